"""Looks for faces with linear filters on gradient histograms.

Coarse filters, one for each tilt, scan an image pyramid. Each later stage cuts the candidates out
upright, scores them with finer filters, and corrects their poses by linear regression (Xiong and
De la Torre 2013). A pose is two complex numbers: the centre x + iy, and side * exp(i * tilt).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.detection.histograms import CELL, histograms, normalised, pixels_for

SMALLEST_FACE = 34  # pixels; the first level's, which also finds faces a little smaller
SCALE_STEP = 2 ** (1 / 3)
TILTS = np.radians([-32, -16, 0, 16, 32])
SCAN_CELLS, SCAN_DIRECTIONS = 6, 8
WINDOW = SCAN_CELLS * CELL
_FINE_CELLS, _FINE_DIRECTIONS = 10, 12
_FINE_SIDE = 36  # of the face, in a cut's pixels
# A window may pass the image's edge, since a tight crop is smaller than its face's box.
_MARGIN = 6
# Larger pieces of work would spill from the processor's cache.
_PIXELS_AT_ONCE = 1 << 16


class Pyramid:
    """An image at falling sizes: its own, and then those that are scanned."""

    def __init__(self, grey: Image.Image) -> None:
        levels, scale = [grey], SMALLEST_FACE / WINDOW
        while min(size := (round(grey.width / scale), round(grey.height / scale))) >= WINDOW * 0.55:
            # Shrinking each level from the last would pile up blur.
            levels.append(levels[-2:][0].resize(size, Image.Resampling.BILINEAR))
            scale *= SCALE_STEP
        self.sizes = np.array([level.size for level in levels])
        self.scales = grey.size / self.sizes
        self.starts = np.cumsum([0, *self.sizes.prod(axis=1)])
        self.pixels = np.frombuffer(b"".join(level.tobytes() for level in levels), np.uint8)

    def cut(self, poses: Array, side: float, pixels: int) -> Pixels:
        """(n, pixels, pixels): the faces upright and `side` wide. The image's edge repeats."""
        centres, steps = poses[:, 0], poses[:, 1] / side
        level = np.searchsorted(self.scales[1:, 0], 1.1 * abs(steps))
        offsets = np.arange(pixels, dtype=np.float32) - (pixels - 1) / 2
        places = []
        for axis, part in enumerate([np.real, np.imag]):
            terms = part(np.array([centres, steps, 1j * steps])) / self.scales[level, axis]
            middle, across, down = terms.astype(np.float32)[..., None, None]
            place = middle - 0.5 + across * offsets + down * offsets[:, None]
            places.append(place.clip(0, self.sizes[level, axis, None, None].astype(np.float32) - 1))
        (x, y), (left, top) = places, map(np.floor, places)
        width = self.sizes[level, :1, None]
        at = self.starts[level, None, None] + top.astype(np.intp) * width + left.astype(np.intp)
        a, b, c, d = (
            self.pixels.take(at + step, mode="clip").astype(np.float32)
            for step in (0, 1, width, width + 1)
        )
        upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
        cuts: Pixels = (upper + (lower - upper) * (y - top) + 0.5).astype(np.uint8)
        return cuts

    def sheet(self) -> tuple[Pixels, Array]:
        """The scanned levels on shelves, to be filtered as one image, and their left and top."""
        padded = self.sizes[1:] + 2 * _MARGIN
        corners, left, top, bottom = [], 0, 0, 0
        for width, height in padded.tolist():
            if left + width > padded[0, 0]:
                left, top = 0, bottom
            corners.append((left, top))
            left, bottom = left + width, max(bottom, top + height)
        shape = pixels_for(bottom // CELL + 1), pixels_for(padded[0, 0] // CELL + 1)
        sheet = np.zeros(shape, np.uint8)
        for (left, top), (width, height), start in zip(
            corners, self.sizes[1:], self.starts[1:], strict=False
        ):
            level = self.pixels[start : start + width * height].reshape(height, width)
            level = np.pad(level, _MARGIN, "edge")
            sheet[top : top + len(level), left : left + level.shape[1]] = level
        return sheet, np.array(corners) + _MARGIN


def candidates(pyramid: Pyramid, filters: Floats) -> Array:
    """The poses (n, 2) at which `filters` (features + 1, tilts) peak above zero."""
    if len(pyramid.sizes) == 1:
        return np.empty((0, 2), complex)
    sheet, corners = pyramid.sheet()
    band = CELL * (1 + _PIXELS_AT_ONCE // (CELL * sheet.shape[1]))
    bands = [
        sheet[None, top : top + band + CELL + 2] for top in range(0, len(sheet) - CELL - 2, band)
    ]
    cells = np.concatenate([histograms(each, SCAN_DIRECTIONS) for each in bands], axis=2)
    scores = _correlated(normalised(cells)[:, 0], filters)
    best = scores.max(axis=0)
    around = np.pad(best, 1, "edge")
    around = np.maximum(np.maximum(around[:-2], around[2:]), around[1:-1])
    around = np.maximum(np.maximum(around[:, :-2], around[:, 2:]), around[:, 1:-1])
    rows, columns = np.nonzero((best > 0) & (best == around))
    places = CELL * np.column_stack([columns, rows])[:, None] + pixels_for(SCAN_CELLS) / 2 - corners
    inside = (places > _MARGIN - 1) & (places < pyramid.sizes[1:] - _MARGIN + 1)
    peak, level = np.nonzero(inside.all(axis=2))
    rows, columns, scales = rows[peak], columns[peak], pyramid.scales[1:][level]
    centres = (places[peak, level] * scales) @ [1, 1j]
    axes = (
        WINDOW * scales.mean(axis=1) * np.exp(1j * TILTS[scores[:, rows, columns].argmax(axis=0)])
    )
    return np.column_stack([centres, axes])


def described(pyramid: Pyramid, poses: Array) -> Floats:
    """(n, features): the fine histograms at one or more poses."""
    pixels, parts = pixels_for(_FINE_CELLS), []
    for some in np.array_split(poses, 1 + len(poses) * pixels**2 // _PIXELS_AT_ONCE):
        signed = normalised(histograms(pyramid.cut(some, _FINE_SIDE, pixels), _FINE_DIRECTIONS))
        # Without its sign, an edge is the same in light from either side.
        both = np.concatenate([signed, np.hypot(*np.split(signed, 2))])
        parts.append(both.swapaxes(0, 1).reshape(len(some), -1))
    return np.concatenate(parts)


def refined(poses: Array, features: Floats, stage: Floats) -> tuple[Array, Floats]:
    """Better poses, and the given ones' scores.

    The columns of `stage` are four regressions and then filters. Its last row is their constants.
    """
    outputs = features @ stage[:-1] + stage[-1]
    shift, change = (outputs[:, 0:4:2] + 1j * outputs[:, 1:4:2]).T
    centres, axes = poses.T
    return np.column_stack([centres + axes * shift, axes * np.exp(change)]), outputs[:, 4:].max(1)


def _correlated(cells: Floats, filters: Floats) -> Floats:
    """(tilts, rows, columns): each filter's score for each window, by its first cell."""
    _, rows, columns = cells.shape
    # On flattened rows, a filter's row is one product, and a step down is a plain offset.
    flat = np.pad(cells.reshape(len(cells), -1), ((0, 0), (0, SCAN_CELLS * (columns + 1))))
    runs = sliding_window_view(flat, SCAN_CELLS, axis=1).swapaxes(1, 2)
    runs = runs.reshape(-1, runs.shape[2])
    weights = filters[:-1].T.reshape(len(TILTS), -1, SCAN_CELLS, SCAN_CELLS)
    scores = np.repeat(filters[-1, :, None], rows * columns, axis=1)
    for row in range(SCAN_CELLS):
        scores += (
            weights[:, :, row].reshape(len(TILTS), -1)
            @ runs[:, row * columns :][:, : rows * columns]
        )
    return scores.reshape(-1, rows, columns)
