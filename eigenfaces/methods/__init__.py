"""Subspace methods. Each is a function `(rows, labels, recipe) -> Subspace`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.limits import require_memory
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.errors import DataError
from eigenfaces.matching.metrics import Metric
from eigenfaces.methods import (
    discriminant,
    em,
    graph,
    independent,
    kernel,
    principal,
    selection,
    symmetric,
)
from eigenfaces.methods.data_matrix import NO_VARIANCE, DataMatrix

Fit = Callable[[DataMatrix, Integers, Recipe], Subspace]

FITS: dict[str, Fit] = {
    "pca": principal.pca,
    "pca-correlation": principal.correlation_pca,
    "ppca": principal.probabilistic_pca,
    "empca": em.em_pca,
    "symmetric": symmetric.symmetric_pca,
    "2dpca": principal.two_dimensional_pca,
    "lda": discriminant.fisherfaces,
    "rlda": discriminant.regularized_lda,
    "nlda": discriminant.null_space_lda,
    "ulda": discriminant.uncorrelated_lda,
    "olda": discriminant.orthogonal_lda,
    "dlda-st": discriminant.direct_lda_total,
    "dlda-sb": discriminant.direct_lda_between,
    "mmc": discriminant.maximum_margin,
    "ica1": independent.independent_images,
    "ica2": independent.independent_codes,
    "kpca": kernel.kernel_pca,
    "lpp": graph.locality_preserving,
    "npe": graph.neighborhood_preserving,
    "random": principal.random_projection,
}

# ICA's slow last step is a rotation, which changes no distance but L1.
_UNROTATED: dict[str, Fit] = {
    "ica1": partial(independent.independent_images, rotate=False),
    "ica2": partial(independent.independent_codes, rotate=False),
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
    method = FITS[recipe.method]
    if distances_only and recipe.distance != "l1":
        method = _UNROTATED.get(recipe.method, method)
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


def compressed(rows: DataMatrix, recipe: Recipe) -> DataMatrix:
    """The shortest rows on whose subsets the recipe gives the same distances as on `rows`.

    This is how folds share one Gram matrix.
    """
    # L1 measures along the components, and ICA's search for them magnifies round-off.
    if recipe.select or (recipe.method in _UNROTATED and recipe.distance == "l1"):
        return rows
    if recipe.method == "symmetric":
        return symmetric.compressed(rows)
    return rows.compressed() if METHODS[recipe.method].isometric else rows


def fit_metric(rows: DataMatrix, subspace: Subspace, recipe: Recipe) -> Metric:
    """The recipe's metric; the Mahalanobis ones learn the training codes' covariance."""
    name = recipe.distance
    if not name.startswith("mahalanobis"):
        return Metric(name, runs=subspace.components if name == "yang" else 1)
    codes = np.concatenate([subspace.project(batch) for batch in rows.batches()], dtype=np.float64)
    require_memory(32 * codes.shape[1] ** 2, "The Mahalanobis metric", "Use fewer `components`.")
    return Metric(name, linalg.whitening(np.atleast_2d(np.cov(codes.T))).astype(rows.dtype))
