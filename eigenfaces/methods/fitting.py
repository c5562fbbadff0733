"""From a recipe to its subspace and its metric."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.catalog import METHOD_OPTIONS, METRICS, Own
from eigenfaces.core.limits import require_memory
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.core.text import counted
from eigenfaces.errors import DataError
from eigenfaces.matching.metrics import Metric
from eigenfaces.matching.search import Index
from eigenfaces.methods import (
    discriminant,
    em,
    graph,
    independent,
    kernel,
    own,
    principal,
    selection,
    symmetric,
)
from eigenfaces.methods.data_matrix import NO_VARIANCE, DataMatrix
from eigenfaces.methods.spectrum import in_own_span

# Codes this close, for their length, are the same: a hundred times the round-off.
_ROUND_OFF = 1e-5
# With one or two components, a few faces of a large set meet by chance.
_CHANCE_SHARE = 0.02
_CHECKED_FACES = 256
_FACES_BLENDED = 5
_NARROWING = METHOD_OPTIONS | {"select", "keep", "metric"}


class Solver(NamedTuple):
    """A method's function, and the shortcuts that it allows."""

    fit: Callable[..., Subspace]
    # It ends with a slow rotation, which `rotate=False` leaves out.
    rotates: bool = False
    # Its own way to shorten rows, if it is not isometric.
    compress: Callable[[DataMatrix], DataMatrix] = lambda rows: rows


SOLVERS = {
    "pca": Solver(principal.pca),
    "pca-correlation": Solver(principal.correlation_pca),
    "ppca": Solver(principal.probabilistic_pca),
    "empca": Solver(em.em_pca),
    "symmetric": Solver(symmetric.symmetric_pca, compress=symmetric.compressed),
    "2dpca": Solver(principal.two_dimensional_pca),
    "lda": Solver(discriminant.fisherfaces),
    "rlda": Solver(discriminant.regularized_lda),
    "nlda": Solver(discriminant.null_space_lda),
    "ulda": Solver(discriminant.uncorrelated_lda),
    "olda": Solver(discriminant.orthogonal_lda),
    "dlda-st": Solver(discriminant.direct_lda_total),
    "dlda-sb": Solver(discriminant.direct_lda_between),
    "mmc": Solver(discriminant.maximum_margin),
    "ica1": Solver(independent.independent_images, rotates=True),
    "ica2": Solver(independent.independent_codes, rotates=True),
    "kpca": Solver(kernel.kernel_pca),
    "lpp": Solver(graph.locality_preserving),
    "npe": Solver(graph.neighborhood_preserving),
    "random": Solver(principal.random_projection),
}


def fit(
    rows: DataMatrix, people: Integers, recipe: Recipe, *, distances_only: bool = False
) -> Subspace:
    """Fit the recipe's method. `people` has one number for each face.

    `distances_only` allows any subspace that gives the same distances as the method's own.
    """
    if len(people) < 2:
        raise DataError("One image is too few to train on. Give at least two different images.")
    if not rows.differ:
        raise DataError(NO_VARIANCE)
    labels = np.unique(people, return_inverse=True)[1]
    if isinstance(recipe.method, Own):
        return own.transformed(recipe.method.code, rows, labels, recipe)
    method = SOLVERS[recipe.method].fit
    if distances_only and SOLVERS[recipe.method].rotates and not METRICS[recipe.distance].summed:
        method = partial(method, rotate=False)
    if recipe.drop and recipe.components:
        recipe = replace(recipe, components=recipe.components + recipe.drop)
    if recipe.select:
        columns = selection.selected_columns(rows, labels, recipe)
        narrow = DataMatrix(Blocks.collect(block.take(columns, axis=-1) for block in rows.data))
        subspace = selection.widened(method(narrow, labels, recipe), columns, rows)
    else:
        subspace = method(rows, labels, recipe)
    if not recipe.drop:
        return subspace
    if recipe.drop >= subspace.components:
        raise DataError(
            f"`drop` {recipe.drop} leaves none of the {subspace.components} components. Lower it."
        )
    return subspace.between(recipe.drop, None)


def anonymous(rows: DataMatrix, people: Integers, recipe: Recipe) -> tuple[DataMatrix, Integers]:
    """A background to fit on. A method that would keep its faces gets blends of several instead."""
    if not recipe.traits.keeps_rows:
        return rows, people
    order = np.random.default_rng(recipe.seed).permutation(rows.count)
    groups = np.array_split(order, max(min(2, rows.count // 2), rows.count // _FACES_BLENDED, 1))
    blends = [rows.data.take(group).mean(axis=0, dtype=rows.dtype) for group in groups]
    return replace(rows, data=Blocks.of(np.array(blends))), np.arange(len(groups))


def compressed(rows: DataMatrix, recipe: Recipe) -> DataMatrix:
    """The shortest rows on whose subsets the recipe gives the same distances as on `rows`.

    This is how folds share one Gram matrix.
    """
    solver = SOLVERS.get(recipe.method)
    # The search for a rotation magnifies round-off, and a summed metric would see that.
    if not solver or recipe.select or (solver.rotates and METRICS[recipe.distance].summed):
        return rows
    return in_own_span(rows) if recipe.traits.isometric else solver.compress(rows)


def fit_metric(rows: DataMatrix, subspace: Subspace, recipe: Recipe) -> Metric:
    """The recipe's metric; a whitened one learns the training codes' covariance."""
    name = recipe.distance
    if not METRICS[name].whitened:
        return Metric(name, runs=subspace.components if METRICS[name].needs_runs else 1)
    codes = rows.codes(subspace).astype(np.float64)
    require_memory(32 * codes.shape[1] ** 2, "The Mahalanobis metric", "Use fewer `components`.")
    return Metric(name, linalg.whitening(np.atleast_2d(np.cov(codes.T))).astype(rows.dtype))


def require_parted(gallery: Index, sources: Blocks, recipe: Recipe) -> None:
    """Refuse a gallery in which different people's faces got the same code.

    `sources` are the rows or pixels that its codes came from: equal ones are no fault of the fit.
    """
    own = np.arange(0, len(gallery.codes), 1 + len(gallery.codes) // _CHECKED_FACES)
    codes = gallery.codes[own]
    found = gallery.nearest(codes, 2)
    # Each face finds its own person at no distance, so the second one is a rival or ties with one.
    round_off = gallery.metric.paired(codes, codes * (1 + _ROUND_OFF)).mean()
    tied = (found.distances[:, 1:] <= round_off).any(axis=1)
    if not tied.any():
        return
    own, (first, second) = own[tied], found.images[tied].T
    rivals = np.where(gallery.labels[first] == gallery.labels[own], second, first)
    confused = sum(map(np.any, sources.take(own) != sources.take(rivals)))
    if confused > _CHANCE_SHARE * len(codes):
        raise DataError(
            f"{recipe.method} cannot tell these people apart: with "
            f"{counted(codes.shape[1], 'number')} a face and the {recipe.distance} metric, "
            f"different people get the same code. {_way_out(recipe)}"
        )


def _way_out(recipe: Recipe) -> str:
    """A recipe that keeps more of the differences between faces."""
    narrowing = [f"`{name}`" for name in recipe.given() if name in _NARROWING]
    method = "rlda" if recipe.traits.supervised else "pca"
    if narrowing:
        return f"Use `method='{method}'` without {' or '.join(narrowing)}."
    if method != recipe.method:
        return f"Use `method='{method}'`."
    return "Use `method='pca'` with `energy=1`."
