"""Linear projections that keep a graph of nearest neighbours: LPP and NPE (He 2005)."""

from typing import NamedTuple

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError
from eigenfaces.matching.metrics import Metric
from eigenfaces.matching.search import Index
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.span import Span, require_components
from eigenfaces.methods.spectrum import principal_axes


class Graph(NamedTuple):
    """Undirected edges with heat-kernel weights."""

    first: Integers
    second: Integers
    weights: Floats
    degrees: Floats

    @classmethod
    def of(cls, points: Floats, neighbors: int) -> "Graph":
        others, distances = nearest_others(points, neighbors)
        own = np.repeat(np.arange(len(points)), others.shape[1])
        ends = np.sort([own, others.ravel()], axis=0)
        _, unique = np.unique(ends[0] * len(points) + ends[1], return_index=True)
        first, second = ends[:, unique]
        squares = distances.ravel()[unique] ** 2
        weights = np.exp(-squares / (squares.mean() or 1))
        degrees = sum(np.bincount(end, weights, len(points)) for end in (first, second))
        return cls(first, second, weights, np.asarray(degrees))


def nearest_others(points: Floats, neighbors: int) -> tuple[Integers, Floats]:
    """Each point's nearest other points, and their distances."""
    own = np.arange(len(points))
    found = Index(points, own, Metric("euclidean")).nearest(points, neighbors + 1)
    # A point is not always first among its exact copies.
    order = np.argsort(found.images == own[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(found.images, order, 1), np.take_along_axis(found.distances, order, 1)


def locality_preserving(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    span = _span(rows, recipe)
    points = span.coordinates().astype(np.float64)
    graph = Graph.of(points, recipe.option("neighbors"))
    edges = (points[graph.first] - points[graph.second]) * np.sqrt(graph.weights)[:, None]
    return _least(span, edges.T @ edges, (points.T * graph.degrees) @ points, recipe)


def neighborhood_preserving(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    span = _span(rows, recipe)
    points = span.coordinates().astype(np.float64)
    offsets = points[nearest_others(points, recipe.option("neighbors"))[0]] - points[:, None]
    local = offsets @ offsets.swapaxes(1, 2)
    # LLE's ridge, as in scikit-learn: neighbours may coincide, or outnumber the dimensions.
    ridge = 1e-3 * np.trace(local, axis1=1, axis2=2)
    local += np.where(ridge > 0, ridge, 1)[:, None, None] * np.eye(local.shape[1])
    weights = np.linalg.solve(local, np.ones((*local.shape[:2], 1)))
    residuals = (weights * offsets).sum(axis=1) / weights.sum(axis=1)
    return _least(span, residuals.T @ residuals, points.T @ points, recipe)


def _span(rows: DataMatrix, recipe: Recipe) -> Span:
    if (recipe.neighbors or 0) >= rows.count:
        raise DataError(
            f"`neighbors` must be below the number of images, {rows.count:,}. "
            "Lower it, or use `method='pca'`."
        )
    # In the whole span any graph can be fitted exactly, and nothing is learned.
    default = max(min(rows.count // 2, 150), recipe.components or 2)
    asked = recipe.pca_components
    return principal_axes(rows, components=asked or default, at_most=asked is None)


def _least(span: Span, cost: Floats, scale: Floats, recipe: Recipe) -> Linear:
    """The directions of least `cost` among those of unit `scale`."""
    whitened = linalg.whitening(scale)
    _, rotation = np.linalg.eigh(whitened.T @ cost @ whitened)
    available = whitened.shape[1]
    wanted = recipe.components or (2 * available + 2) // 3
    count = require_components(wanted, available, "the PCA step", "raise `pca_components`")
    return span.subspace(whitened @ rotation[:, :count])
