"""Choosing the most telling pixels before a method sees them."""

from dataclasses import replace

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, Subspace
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.graph import Graph
from eigenfaces.methods.spectrum import is_small, principal_axes

_DEFAULT_SHARE = 0.5  # Fisher's selection loses nothing on ORL with it, and 4 points with half
_NEIGHBORS = 5  # scikit-learn's default for a neighbour search


def selected_columns(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Integers:
    """The best-scoring share of the columns, in ascending order."""
    score = {"variance": variance_scores, "fisher": fisher_scores, "laplacian": laplacian_scores}
    scores = score[str(recipe.select)](rows, labels)
    scores = np.where(linalg.significant(rows.column_variances), scores, -np.inf)
    count = max(1, round((recipe.keep or _DEFAULT_SHARE) * rows.width))
    return np.sort(np.argsort(-scores, kind="stable")[:count])


def widened(subspace: Subspace, columns: Integers, rows: DataMatrix) -> Subspace:
    """A subspace fitted on some columns, as one that takes whole rows."""
    mean = rows.mean.astype(rows.dtype)
    if isinstance(subspace, Kernel):
        return replace(subspace, mean=mean, columns=columns)
    basis = np.zeros((rows.width, subspace.components), rows.dtype)
    basis[columns] = subspace.basis
    return replace(subspace, mean=mean, basis=basis)


def variance_scores(rows: DataMatrix, labels: Integers) -> Floats:
    return rows.column_variances


def fisher_scores(rows: DataMatrix, labels: Integers) -> Floats:
    """Variance between people over variance within them."""
    if not 1 < labels.max() + 1 < rows.count:
        raise DataError(
            "`select='fisher'` needs two people, and two images of someone. "
            "Use `select='variance'`."
        )
    sums, counts = linalg.group_sums(rows.whole(), labels)
    between = counts @ (sums / counts[:, None] - rows.mean) ** 2
    total = rows.column_variances * (rows.count - 1)
    return _ratio(between, total - between)


def laplacian_scores(rows: DataMatrix, labels: Integers) -> Floats:
    """The score of He, Cai and Niyogi 2005, negated: high where neighbours differ little."""
    graph = Graph.of(
        principal_axes(rows, energy=1 if is_small(rows) else 0.99).coordinates(), _NEIGHBORS
    )
    matrix, scores = rows.whole(), []
    for start in range(0, rows.width, 256):
        slab = matrix[:, start : start + 256].astype(np.float64)
        slab -= graph.degrees @ slab / graph.degrees.sum()
        roughness = graph.weights @ (slab[graph.first] - slab[graph.second]) ** 2
        scores.append(-_ratio(roughness, graph.degrees @ slab**2))
    return np.concatenate(scores)


def _ratio(above: Floats, below: Floats) -> Floats:
    ratio: Floats = above / np.maximum(below, 1e-12 * above + np.finfo(np.float64).tiny)
    return ratio
