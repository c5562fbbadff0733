"""Learning a part of the general space: for the package, and for each fold of a list of pairs."""

import numpy as np
from sklearn.cluster import KMeans

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.features.general import PartSpace

# Chosen on people of LFW who were held out of the learning.
_NUISANCES, _SHRINKAGE, _TOTAL_SHARE, _CHANGES_SHARE = 384, 0.3, 0.2, 1.5
_KINDS, _FACES_A_KIND, _RIDGE = 256, 32, 1.0


def part_space(described: Floats, labels: Integers, changes: Floats | None = None) -> PartSpace:
    """Learn from people with several faces, and from what `changes` of camera do to a face."""
    mean, people = described.mean(axis=0), np.unique(labels, return_inverse=True)[1]
    nuisance = nuisances((described - mean).reshape(len(described), -1), people, changes)
    space = PartSpace(mean, nuisance, np.ones(mean.shape[1], np.float32), *np.empty((4, 0, 0)))
    cells = space.whitened(described)[1].reshape(described.shape)
    space = space._replace(weights=_weights(cells, people))
    looks, codes = space.whitened(described)
    count = min(_KINDS, 1 + len(described) // _FACES_A_KIND)
    kinds = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(linalg.unit_rows(looks))
    space = space._replace(kinds=linalg.unit_rows(kinds.cluster_centers_))
    shares = space.shares(looks)
    overlaps = shares.T @ shares + _RIDGE * np.eye(count, dtype=np.float32)
    blends = np.linalg.solve(overlaps, shares.T)
    unscaled = np.eye(looks.shape[1], dtype=np.float32)
    return space._replace(
        usual_looks=blends @ looks, usual_codes=blends @ codes, to_novelty=unscaled
    )


def nuisances(rows: Floats, people: Integers, changes: Floats | None) -> Floats:
    """N such that I - NᵀN whitens the leading directions of the scatter within people."""
    sums, counts = linalg.group_sums(rows, people)
    within = (rows - (sums / counts[:, None]).astype(np.float32)[people])[counts[people] > 1]
    scatter = _scatter(within) + _TOTAL_SHARE * _scatter(rows)
    if changes is not None:
        scatter += _CHANGES_SHARE * _scatter(changes.reshape(len(changes), -1))
    values, vectors = linalg.eigen(scatter)
    values = values[: _NUISANCES + 1] + _SHRINKAGE
    damping = 1 - np.sqrt(values[-1] / values[:-1])
    return np.ascontiguousarray((vectors[:, :_NUISANCES] * np.sqrt(damping)).T)


def _weights(cells: Floats, people: Integers) -> Floats:
    """Of unit length: the root of each cell's mean cosine between two photos of one person."""
    sums, counts = linalg.group_sums(cells.reshape(len(cells), -1), people)
    products = (sums**2).sum(axis=0).reshape(cells.shape[1:]) - (cells**2).sum(axis=0)
    cosines = products.sum(axis=0) / max(1, counts @ (counts - 1))
    return linalg.unit_rows(np.sqrt(cosines.clip(0.01), dtype=np.float32))


def _scatter(rows: Floats) -> Floats:
    """Scaled so that its eigenvalues average 1."""
    scatter: Floats = rows.T @ rows
    return scatter * (len(scatter) / max(float(np.trace(scatter)), 1e-12))
