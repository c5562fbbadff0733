"""Looks for faces with linear filters on histograms.

Coarse filters, one for each tilt, scan the pyramid. Each later stage cuts the candidates out
upright, scores them with a finer filter, and corrects their poses by linear regression (Xiong and
De la Torre 2013). A matrix of filters has a row for each feature, and then one of constants.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.detection.histograms import CELL, binary_patterns, gradients, normalised, pixels_for
from eigenfaces.detection.pyramid import MARGIN, WINDOW, Pyramid

TILTS = np.radians([-32, -16, 0, 16, 32])
SCAN_CELLS = WINDOW // CELL
# For each stage, the side of the face and of the cut around it. Tuned on held-out LFW people.
CUTS = (27, pixels_for(7)), (34, pixels_for(9)), (46, pixels_for(12))
_PATTERN_CELLS, _PATTERN_WEIGHT = 6, 9
_NEARLY = 0.2  # of a face's side
# Larger pieces of work would spill from the processor's cache.
_PIXELS_AT_ONCE = 1 << 16


def candidates(pyramid: Pyramid, filters: Floats) -> Array:
    """The poses (n, 2) at which the best of `filters`, one for each tilt, peaks above zero."""
    if len(pyramid.sizes) == 1:
        return np.empty((0, 2), complex)
    sheet, corners = pyramid.sheet()
    rows, rim = CELL * (1 + _PIXELS_AT_ONCE // (CELL * sheet.shape[1])), pixels_for(0)
    bands = [sheet[None, top : top + rows + rim] for top in range(0, len(sheet) - rim, rows)]
    scores = _correlated(normalised(np.concatenate([*map(gradients, bands)], 2))[:, 0], filters)
    best = scores.max(axis=0)
    around = np.pad(best, 1, "edge")
    around = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
    around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    peaks = (best > 0) & (best == around)
    places = CELL * np.argwhere(peaks)[:, None, ::-1] + pixels_for(SCAN_CELLS) / 2 - corners
    inside = (places >= MARGIN) & (places <= pyramid.sizes[1:] - MARGIN)
    peak, level = np.nonzero(inside.all(axis=2))
    scales, tilts = pyramid.scales[1:][level], TILTS[scores[:, peaks].argmax(axis=0)[peak]]
    centres = (places[peak, level] * scales) @ [1, 1j]
    return np.column_stack([centres, WINDOW * scales.mean(axis=1) * np.exp(1j * tilts)])


def described(cuts: Pixels) -> Floats:
    """(n, features). Only the last stage's few cuts are worth the time for binary patterns."""
    signed = normalised(gradients(cuts))
    # Without its sign, an edge is the same in light from either side.
    both = np.concatenate([signed, np.hypot(*np.split(signed, 2))])
    rows = both.swapaxes(0, 1).reshape(len(cuts), -1)
    if cuts.shape[1] < CUTS[-1][1]:
        return rows
    return np.hstack([rows, _PATTERN_WEIGHT * binary_patterns(cuts[:, 1:-1, 1:-1], _PATTERN_CELLS)])


def refined(
    pyramid: Pyramid, poses: Array, stage: Floats, cut: tuple[int, int]
) -> tuple[Array, Floats]:
    """The poses that pass a stage, corrected, and their scores, the best first.

    The columns of `stage` give the shift across and down, the zoom, the turn and the score.
    """
    if not len(poses):
        return poses, np.empty(0)
    batches = np.array_split(poses, 1 + len(poses) * cut[1] ** 2 // _PIXELS_AT_ONCE)
    outputs = np.concatenate([described(pyramid.cut(some, *cut)) @ stage[:-1] for some in batches])
    across, down, zoom, turn, scores = (outputs + stage[-1]).T
    centres, axes = poses.T
    poses = np.column_stack(
        [centres + axes * (across + 1j * down), axes * np.exp(zoom + 1j * turn)]
    )
    waiting, kept = np.argsort(-scores)[: np.count_nonzero(scores > 0)], []
    while len(waiting):  # Candidates on one face converge, and the best one will do.
        kept.append(waiting[0])
        apart = abs(poses[waiting] - poses[waiting[0]]) @ [1, 0.5]
        waiting = waiting[apart > _NEARLY * abs(poses[waiting[0], 1])]
    return poses[kept], scores[kept]


def _correlated(cells: Floats, filters: Floats) -> Floats:
    """(tilts, rows, columns): each filter's score for each window, by its first cell."""
    _, rows, columns = cells.shape
    # On flattened cells, a filter's row is one product, and a step down is a plain offset.
    flat = np.pad(cells.reshape(len(cells), -1), ((0, 0), (0, SCAN_CELLS * (columns + 1))))
    runs = np.concatenate(sliding_window_view(flat, SCAN_CELLS, axis=1).swapaxes(1, 2))
    weights = filters[:-1].T.reshape(len(TILTS), -1, SCAN_CELLS, SCAN_CELLS)
    scores = np.repeat(filters[-1, :, None], rows * columns, axis=1)
    for row in range(SCAN_CELLS):
        below = runs[:, row * columns : (row + rows) * columns]
        scores += weights[:, :, row].reshape(len(TILTS), -1) @ below
    return scores.reshape(-1, rows, columns)
