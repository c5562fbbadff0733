"""The LDA family. Each variant is a few lines over the same three scatter matrices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenfaces import linalg
from eigenfaces.arrays import Floats, Integers
from eigenfaces.errors import DataError
from eigenfaces.methods.rows import Rows, Span, require_components
from eigenfaces.recipe import Recipe
from eigenfaces.subspace import Linear

_MAX_DEFAULT_SPAN = 800


@dataclass(frozen=True, eq=False)
class Scatter:
    """Scatter matrices in principal coordinates, where the total one is diagonal."""

    span: Span
    total: Floats  # (t,) the diagonal of St
    between: Floats  # (t, t) Sb
    people: int

    @classmethod
    def of(cls, span: Span, labels: Integers) -> "Scatter":
        sums, counts = linalg.group_sums(span.coordinates(), labels)
        spread = sums / np.sqrt(counts * len(labels))[:, None]
        total = span.variances * (len(labels) - 1) / len(labels)
        return cls(span, total, spread.T @ spread, len(counts))

    @property
    def within(self) -> Floats:
        return np.diag(self.total) - self.between

    def most_separating(self, axes: Floats) -> Floats:
        """Rotate `axes` so that Sb is diagonal, largest first, and drop where it is zero."""
        _, rotation = linalg.positive_eigen(axes.T @ self.between @ axes)
        return axes @ rotation[:, : self.people - 1]

    def subspace(self, directions: Floats, recipe: Recipe) -> Linear:
        if not directions.shape[1]:
            raise DataError("Every person has the same mean face. Use --method pca.")
        reason = f"{recipe.method} on {self.people:,} people"
        count = require_components(recipe.components, directions.shape[1], reason)
        return self.span.subspace(directions[:, :count])


def fisherfaces(rows: Rows, labels: Integers, recipe: Recipe) -> Linear:
    freedom = rows.count - _people(rows, labels, recipe)
    if (recipe.pca_components or 0) > freedom:
        raise DataError(
            f"--pca-components can be at most images minus people, here {freedom:,}. "
            "Lower it, or use --method rlda."
        )
    # All n - c dimensions would fit the training faces' noise.
    default = min(max(1, freedom // 2), _MAX_DEFAULT_SPAN)
    scatter = Scatter.of(_reduced(rows, recipe, default), labels)
    values, vectors = linalg.eigen(scatter.within)
    return scatter.subspace(scatter.most_separating(vectors / _floored(values, scatter)), recipe)


def regularized_lda(rows: Rows, labels: Integers, recipe: Recipe) -> Linear:
    scatter = Scatter.of(_reduced(rows, recipe, _MAX_DEFAULT_SPAN), labels)
    values, vectors = linalg.eigen(scatter.within)
    shrinkage = recipe.option("shrinkage")
    # The target comes from St, not Sw, so that one image a person leaves plain PCA.
    target = scatter.span.total_variance * (rows.count - 1) / rows.count / rows.dimension
    whitened = vectors / np.sqrt((1 - shrinkage) * np.maximum(values, 0) + shrinkage * target)
    # Directions that part no two training people still part those enrolled later, so all stay.
    # A little of St orders them, as Sb is zero there.
    ranking = scatter.between + 1e-6 * np.diag(scatter.total)
    _, rotation = linalg.eigen(whitened.T @ ranking @ whitened)
    return scatter.subspace(whitened @ rotation, recipe)


def _in_whole_span(
    solve: Callable[[Scatter], Floats],
) -> Callable[[Rows, Integers, Recipe], Linear]:
    def fit(rows: Rows, labels: Integers, recipe: Recipe) -> Linear:
        _people(rows, labels, recipe)
        scatter = Scatter.of(rows.principal_axes(), labels)
        return scatter.subspace(solve(scatter), recipe)

    return fit


@_in_whole_span
def null_space_lda(scatter: Scatter) -> Floats:
    values, vectors = linalg.eigen(scatter.within)
    precision = np.float64 if scatter.span.rows.is_small else scatter.span.rows.dtype
    null = ~linalg.significant(values.astype(precision), scatter.total[0])
    if not null.any():
        raise DataError(
            "nlda needs a null space, and these images vary within people in every direction. "
            "Use --method rlda, or a larger --size."
        )
    return scatter.most_separating(vectors[:, null])


def _uncorrelated(scatter: Scatter) -> Floats:
    whitened = scatter.most_separating(np.diag(scatter.total**-0.5))
    # With few images every direction separates perfectly. Ordering such ties by length makes
    # the leading components the same whatever the order of the images.
    ratios = np.einsum("ij,ij->j", whitened, scatter.between @ whitened)
    tied = whitened[:, ratios > 1 - 1e-6]
    whitened[:, : tied.shape[1]] = tied @ np.linalg.eigh(tied.T @ tied)[1]
    return whitened


uncorrelated_lda = _in_whole_span(_uncorrelated)
# In whitened St, Sw = I - Sb: its smallest directions are ULDA's. The textbook's last
# scaling, by those eigenvalues, would divide by zero.
direct_lda_total = uncorrelated_lda


@_in_whole_span
def orthogonal_lda(scatter: Scatter) -> Floats:
    return np.linalg.qr(_uncorrelated(scatter))[0]


@_in_whole_span
def direct_lda_between(scatter: Scatter) -> Floats:
    whitened = linalg.whitening(scatter.between)[:, : scatter.people - 1]
    values, rotation = np.linalg.eigh(whitened.T @ scatter.within @ whitened)
    directions: Floats = whitened @ rotation / np.sqrt(np.maximum(values, 1e-6))
    return directions


@_in_whole_span
def maximum_margin(scatter: Scatter) -> Floats:
    values, vectors = linalg.eigen(scatter.between - scatter.within)
    return vectors[:, : scatter.people - 1]


def _reduced(rows: Rows, recipe: Recipe, default: int) -> Span:
    asked = recipe.pca_components
    count = asked or max(default, recipe.components or 0)
    return rows.principal_axes(components=count, at_most=asked is None)


def _floored(values: Floats, scatter: Scatter) -> Floats:
    """Standard deviations, kept off zero where a person's images do not vary."""
    return np.sqrt(np.maximum(values, 1e-9 * scatter.total[0]))


def _people(rows: Rows, labels: Integers, recipe: Recipe) -> int:
    people = int(labels.max()) + 1
    if people < 2:
        raise DataError(
            f"{recipe.method} tells people apart, so it needs more than one class of faces. "
            "Add a second person, or use --method pca."
        )
    if people == rows.count and recipe.method != "mmc":
        raise DataError(
            f"{recipe.method} learns how a person's images vary, and everyone has one image. "
            "Add images, or use --method pca or rlda."
        )
    return people
