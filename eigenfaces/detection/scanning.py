"""Looks for faces with linear filters on histograms.

Coarse filters, one for each tilt, scan the pyramid. Each later stage cuts the candidates out
upright, scores them with a finer filter, and corrects their poses by linear regression (Xiong and
De la Torre 2013). A matrix of filters has a row for each feature, and then one of constants.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.detection.histograms import CELL, binary_patterns, gradients, normalised, pixels_for
from eigenfaces.detection.pyramid import MARGIN, PIXELS_AT_ONCE, WINDOW, Pyramid

TILTS = np.radians([-32, -16, 0, 16, 32])
SCAN_CELLS = WINDOW // CELL
# For each stage, the side of the face and of the cut around it. Tuned on held-out LFW people.
CUTS = (27, pixels_for(7)), (34, pixels_for(9)), (46, pixels_for(12))
_PATTERN_CELLS, _PATTERN_WEIGHT = 6, 9
_NEARLY = 0.2  # of a face's side


class Candidates(NamedTuple):
    """A row for each place where a face may be."""

    photos: Integers
    poses: Array
    scores: Floats

    def only(self, rows: Array) -> "Candidates":
        return Candidates(*(column[rows] for column in self))

    def above(self, score: float) -> "Candidates":
        return self.only(self.scores > score)


def candidates(pyramid: Pyramid, filters: Floats, least: float = 0) -> Candidates:
    """Where the best of `filters`, one for each tilt, peaks above `least`."""
    found = [(np.empty(0, int), np.empty((0, 2)), np.empty((0, len(TILTS))))]
    for photo in range(len(pyramid.firsts) - 1):
        if levels := pyramid.scanned(photo):
            found.append(_peaks(pyramid, levels, filters, least))
    level, places, scores = map(np.concatenate, zip(*found, strict=True))
    scales, tilts = pyramid.scales[level], TILTS[scores.argmax(axis=1)]
    poses = [(places * scales) @ [1, 1j], WINDOW * scales.mean(axis=1) * np.exp(1j * tilts)]
    photos = pyramid.firsts.searchsorted(level) - 1
    return Candidates(photos, np.transpose(poses), scores.max(axis=1))


def _peaks(
    pyramid: Pyramid, levels: range, filters: Floats, least: float
) -> tuple[Integers, Array, Floats]:
    """The level of each peak, its x and y there, and its score for each tilt."""
    sheet, corners = pyramid.sheet(levels)
    rows, rim = CELL * (1 + PIXELS_AT_ONCE // (CELL * sheet.shape[1])), pixels_for(0)
    bands = [sheet[None, top : top + rows + rim] for top in range(0, len(sheet) - rim, rows)]
    cells = normalised(np.concatenate([*map(gradients, bands)], 2))[:, 0]
    scores, columns = _correlated(cells, filters), cells.shape[2]
    best = scores.max(axis=0)
    peaks = np.flatnonzero(best > least)
    around = np.add.outer([-columns, 0, columns], [-1, 0, 1]).reshape(-1, 1)
    peaks = peaks[best[peaks] == best.take(peaks + around, mode="clip").max(axis=0)]
    firsts = np.array([peaks % columns, peaks // columns]).T[:, None]
    places = CELL * firsts + (pixels_for(SCAN_CELLS) / 2 - corners)
    inside = (places >= MARGIN) & (places <= pyramid.sizes[levels] - MARGIN)
    peak, level = np.nonzero(inside.all(axis=2))
    return level + levels.start, places[peak, level], scores.T[peaks[peak]]


def described(cuts: Pixels) -> Floats:
    """(n, features). Only the last stage's few cuts are worth the time for binary patterns."""
    signed = normalised(gradients(cuts))
    # Without its sign, an edge is the same in light from either side.
    both = np.concatenate([signed, np.sqrt(sum(np.split(signed**2, 2)))])
    rows = both.swapaxes(0, 1).reshape(len(cuts), -1)
    if cuts.shape[1] < CUTS[-1][1]:
        return rows
    return np.hstack([rows, _PATTERN_WEIGHT * binary_patterns(cuts[:, 1:-1, 1:-1], _PATTERN_CELLS)])


def refined(pyramid: Pyramid, found: Candidates, stage: Floats, cut: tuple[int, int]) -> Candidates:
    """The candidates as a stage scores them, with their poses corrected.

    The columns of `stage` give the shift across and down, the zoom, the turn and the score.
    """
    if not len(found.poses):
        return found
    # With a product for each row, no rounding depends on what other photos are searched.
    outputs = [described(cuts)[:, None] @ stage[:-1] for cuts in pyramid.cuts(*found[:2], *cut)]
    across, down, zoom, turn, scores = (np.concatenate(outputs)[:, 0] + stage[-1]).T
    centres, axes = found.poses.T
    poses = [centres + axes * (across + 1j * down), axes * np.exp(zoom + 1j * turn)]
    return Candidates(found.photos, np.transpose(poses), scores)


def distinct(found: Candidates) -> Candidates:
    """Candidates on one face converge, and the best one will do."""
    photos, poses, scores = found
    waiting, kept = np.lexsort([-scores, photos]), np.zeros(len(photos), bool)
    while len(waiting):
        best = waiting[photos[waiting].searchsorted(photos[waiting])]  # of each one's photo
        kept[best] = True
        apart = abs(poses[waiting] - poses[best]) @ [1, 0.5]
        waiting = waiting[apart > _NEARLY * abs(poses[best, 1])]
    return found.only(kept)


def _correlated(cells: Floats, filters: Floats) -> Floats:
    """(tilts, rows * columns): each filter's score for each window, by its first cell."""
    # On flattened cells a step is a plain offset, and one product serves each filter's columns.
    count, columns, last = cells[0].size, cells.shape[2], SCAN_CELLS - 1
    flat = np.zeros((len(cells), count + last * (columns + 1)), np.float32)
    flat[:, :count] = cells.reshape(len(cells), -1)
    strips = sliding_window_view(flat, count + last, axis=1)[:, ::columns]
    weights = filters[:-1].reshape(-1, SCAN_CELLS * len(TILTS)).T
    scores, step = np.repeat(filters[-1, :, None], count, axis=1), PIXELS_AT_ONCE // CELL**2
    for at in range(0, count, step):
        parts = weights @ strips[..., at : at + step + last].reshape(weights.shape[1], -1)
        for column, part in enumerate(parts.reshape(SCAN_CELLS, len(TILTS), -1)):
            scores[:, at : at + step] += part[:, column : column - last or None]
    return scores
