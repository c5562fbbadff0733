"""The LDA family. Each variant is a few lines over the same three scatter matrices."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.span import Span, require_components
from eigenfaces.methods.spectrum import principal_axes

_MAX_DEFAULT_SPAN = 800  # bounds the time of the fit, and the length of rlda's codes
# Along a direction with less than this share of its variance within people, there is none.
_NO_SHARE = 1e-6
# Direct LDA divides by the within-person spread, which is near zero where it has overfitted.
# On ORL, Yale and Yale B, a floor from 0.001 to 0.1 moves rank-1 by at most 1.3 points.
_LEAST_WITHIN = 0.01


@dataclass(frozen=True, eq=False)
class Scatter:
    """Scatter matrices in principal coordinates, where the total one is diagonal."""

    span: Span
    total: Floats  # (t,) the diagonal of St
    spread: Floats  # (c, t) Hb: each person's mean, weighted so that Sb = HbᵀHb

    @classmethod
    def of(cls, span: Span, labels: Integers) -> "Scatter":
        sums, counts = linalg.group_sums(span.coordinates(), labels)
        total = span.variances * (len(labels) - 1) / len(labels)
        return cls(span, total, sums / np.sqrt(counts * len(labels))[:, None])

    @property
    def people(self) -> int:
        return len(self.spread)

    @cached_property
    def between(self) -> Floats:
        between: Floats = self.spread.T @ self.spread
        return between

    @property
    def within(self) -> Floats:
        within: Floats = np.diag(self.total) - self.between
        return within

    def most_separating(self, spread: Floats) -> tuple[Floats, Floats]:
        """The eigenpairs of Sb, from `spread` in any coordinates. It has c - 1 at most."""
        if (self.spread**2 / self.total).sum() < _NO_SHARE:
            raise DataError("Every person has the same mean face. Use `method='pca'`.")
        values, vectors = linalg.singular_directions(spread)
        return values[: self.people - 1], vectors[:, : self.people - 1]

    def subspace(self, directions: Floats, recipe: Recipe) -> Linear:
        cause, way_out = f"{recipe.method} on {self.people:,} people", "use `method='rlda'`"
        if recipe.pca_components == directions.shape[1]:
            cause, way_out = "the PCA step", "raise `pca_components`"
        elif (recipe.components or 0) > self.span.rank:  # No method has that many.
            way_out = ""
        count = require_components(recipe.components, directions.shape[1], cause, way_out)
        return self.span.subspace(directions[:, :count])


def fisherfaces(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    """Belhumeur, Hespanha and Kriegman 1997."""
    freedom = rows.count - _people(labels, recipe)
    for option in ("pca_components", "components"):
        if (recipe.option(option) or 0) > freedom:
            raise DataError(
                f"For lda, `{option}` can be at most images minus people, here {freedom:,}. "
                "Lower it, or use `method='rlda'`."
            )
    # All n - c dimensions would fit the training faces' noise, and one has no angles.
    default = min(max(2, freedom // 2), freedom, _MAX_DEFAULT_SPAN)
    scatter = Scatter.of(_reduced(rows, recipe, default), labels)
    values, vectors = linalg.eigen(scatter.within)
    # The floor is for directions along which no person's images vary.
    whitened = vectors / np.sqrt(np.maximum(values, 1e-9 * scatter.total[0]))
    _, rotation = scatter.most_separating(scatter.spread @ whitened)
    return scatter.subspace(whitened @ rotation, recipe)


def regularized_lda(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    """After Friedman 1989."""
    scatter = Scatter.of(_reduced(rows, recipe, _MAX_DEFAULT_SPAN), labels)
    values, vectors = linalg.eigen(scatter.within)
    shrinkage = recipe.option("shrinkage")
    # The target comes from St, not his Sw, so that one image a person leaves plain PCA.
    target = scatter.span.total_variance * (rows.count - 1) / rows.count / rows.dimension
    whitened = vectors / np.sqrt((1 - shrinkage) * np.maximum(values, 0) + shrinkage * target)
    # Directions that part no two training people still part those enrolled later, so all stay.
    # A little of St orders them, as Sb is zero there.
    ranking = scatter.between + 1e-6 * np.diag(scatter.total)
    _, rotation = linalg.eigen(whitened.T @ ranking @ whitened)
    return scatter.subspace(whitened @ rotation, recipe)


def _in_whole_span(
    solve: Callable[[Scatter], Floats],
) -> Callable[[DataMatrix, Integers, Recipe], Linear]:
    def fit(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
        _people(labels, recipe)
        scatter = Scatter.of(principal_axes(rows), labels)
        return scatter.subspace(solve(scatter), recipe)

    return fit


def _uncorrelated(scatter: Scatter) -> tuple[Floats, Floats]:
    """Directions with GᵀStG = I and GᵀSwG diagonal, and that diagonal, least first (Ye 2005)."""
    scales = scatter.total**-0.5
    between, rotation = scatter.most_separating(scatter.spread * scales)
    directions, within = scales[:, None] * rotation, 1 - between
    # With few images every direction separates perfectly. Making such ties orthogonal, shortest
    # first, keeps the leading components the same whatever the order of the images.
    tied = directions[:, within < _NO_SHARE]
    directions[:, : tied.shape[1]] = tied @ np.linalg.eigh(tied.T @ tied)[1]
    return directions, within


@_in_whole_span
def null_space_lda(scatter: Scatter) -> Floats:
    """Chen, Liao, Ko, Lin and Yu 2000."""
    directions, within = _uncorrelated(scatter)
    # These are already orthogonal, and along them Sb is St.
    null = directions[:, within < _NO_SHARE]
    if not null.shape[1]:
        raise DataError(
            "nlda needs a null space, and these images vary within people in every direction. "
            "Use `method='rlda'`, or a larger `size`."
        )
    orthonormal: Floats = null / np.linalg.norm(null, axis=0)
    return orthonormal


@_in_whole_span
def uncorrelated_lda(scatter: Scatter) -> Floats:
    return _uncorrelated(scatter)[0]


@_in_whole_span
def orthogonal_lda(scatter: Scatter) -> Floats:
    return np.linalg.qr(_uncorrelated(scatter)[0])[0]


@_in_whole_span
def direct_lda_total(scatter: Scatter) -> Floats:
    return _sphered(*_uncorrelated(scatter))


@_in_whole_span
def direct_lda_between(scatter: Scatter) -> Floats:
    """Yu and Yang 2001."""
    values, vectors = scatter.most_separating(scatter.spread)
    whitened = vectors / np.sqrt(values)
    # Where Sb = I, Sw = St - I.
    totals, rotation = np.linalg.eigh((whitened.T * scatter.total) @ whitened)
    return _sphered(whitened @ rotation, totals - 1)


def _sphered(directions: Floats, within: Floats) -> Floats:
    """Direct LDA's last step: unit variance within people, where there is enough of it."""
    sphered: Floats = directions / np.sqrt(np.maximum(within, _LEAST_WITHIN))
    return sphered


def maximum_margin(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    """Li, Jiang and Zhang 2006."""
    _people(labels, recipe, needs_repeats=False)
    scatter = Scatter.of(principal_axes(rows), labels)
    _, vectors = linalg.eigen(scatter.between - scatter.within)
    return scatter.subspace(vectors[:, : scatter.people - 1], recipe)


def _reduced(rows: DataMatrix, recipe: Recipe, default: int) -> Span:
    asked = recipe.pca_components
    count = asked or max(default, recipe.components or 0)
    return principal_axes(rows, components=count, at_most=asked is None)


def _people(labels: Integers, recipe: Recipe, needs_repeats: bool = True) -> int:
    people = int(labels.max()) + 1
    if people < 2:
        raise DataError(
            f"{recipe.method} tells people apart, so it needs more than one class of faces. "
            "Add a second person, or use `method='pca'`."
        )
    if needs_repeats and people == len(labels):
        raise DataError(
            f"{recipe.method} learns how a person's images vary, and everyone has one image. "
            "Add images, or use `method='pca'` or `method='rlda'`."
        )
    return people
