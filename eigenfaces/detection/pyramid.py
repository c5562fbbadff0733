"""Images at falling sizes, to scan for faces of one size and to cut faces from.

A pose is two complex numbers: the centre x + iy, and side * exp(i * tilt).
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.detection.histograms import CELL, pixels_for

WINDOW = 24  # pixels; the side of a face in the level that it is found in
_OCTAVE = 3  # levels
SCALE_STEP = 2 ** (1 / _OCTAVE)
# A window may pass the image's edge, since a tight crop is smaller than its face's square.
MARGIN = 6
_FIRST_SCALE = 34 / WINDOW  # The first level also finds faces a little under 34 pixels.
# Larger pieces of work would spill from the processor's cache.
PIXELS_AT_ONCE = 1 << 16


class Pyramid:
    """For each of some photos, the image itself, and then the levels that are scanned."""

    def __init__(self, greys: Iterable[Image.Image]) -> None:
        stacks = [_levels(grey) for grey in greys]
        levels, counts = [*chain(*stacks)], [*map(len, stacks)]
        self.firsts = np.cumsum([0, *counts])  # of each photo's levels
        self.sizes = np.array([level.size for level in levels])
        self.scales = self.sizes[self.firsts[:-1].repeat(counts)] / self.sizes
        self.starts = np.cumsum([0, *self.sizes.prod(axis=1)])
        self.pixels = np.frombuffer(b"".join(level.tobytes() for level in levels), np.uint8)

    def cuts(self, photos: Integers, poses: Array, side: float, pixels: int) -> Iterator[Pixels]:
        """Stacks (n, pixels, pixels): the faces upright and `side` wide. A photo's edge repeats."""
        centres, steps = poses[:, 0], poses[:, 1] / side
        coarser = np.ceil(_OCTAVE * np.log2(1.1 * abs(steps) / _FIRST_SCALE)).clip(0).astype(int)
        levels = np.minimum(self.firsts[photos] + coarser, self.firsts[photos + 1] - 1)
        terms = np.column_stack([steps, 1j * steps, centres])
        maps = np.array([terms.real, terms.imag]) / self.scales[levels].T[..., None] - [0, 0, 0.5]
        step = 1 + PIXELS_AT_ONCE // (2 * pixels**2)
        for at in range(0, len(poses), step):
            places = (maps[:, at : at + step, None].astype(np.float32) @ _grid(pixels))[:, :, 0]
            yield self._sampled(levels[at : at + step], places).reshape(-1, pixels, pixels)

    def _sampled(self, levels: Integers, places: Floats) -> Pixels:
        """Bilinear values of each level at its `places` (x and y, n, points), which it alters."""
        sizes = self.sizes[levels].T[..., None].astype(np.float32)
        np.minimum(np.maximum(places, 0, out=places), sizes - 1, out=places)
        left, top = corners = np.floor(places)
        x, y = np.subtract(places, corners, out=places)
        at = (top * sizes[0] + left).astype(np.intp) + self.starts[levels, None]
        a, b, c, d = (
            pixels.take(row, mode="clip").astype(np.float32)
            for row in (at, at + self.sizes[levels, :1])
            for pixels in (self.pixels, self.pixels[1:])
        )
        upper, lower = a + (b - a) * x, c + (d - c) * x
        values: Pixels = (upper + (lower - upper) * y + 0.5).astype(np.uint8)
        return values

    def scanned(self, photo: int) -> range:
        return range(self.firsts[photo] + 1, self.firsts[photo + 1])

    def sheet(self, levels: range) -> tuple[Pixels, Integers]:
        """Levels on shelves, to be filtered as one image, and their left and top."""
        padded = (self.sizes[levels] + 2 * MARGIN).tolist()
        corners, left, top, bottom = [], 0, 0, 0
        for width, height in padded:
            if left + width > padded[0][0]:
                left, top = 0, bottom
            corners.append((left, top))
            left, bottom = left + width, max(bottom, top + height)
        sheet = np.zeros([pixels_for(side // CELL) for side in (bottom, padded[0][0])], np.uint8)
        for at, (left, top), (width, height) in zip(levels, corners, padded, strict=True):
            level = self.pixels[self.starts[at] : self.starts[at + 1]].reshape(self.sizes[at, ::-1])
            # The level's edge repeats in its margin. np.pad is slow for such small images.
            place = sheet[top : top + height, left : left + width]
            rows = place[MARGIN:-MARGIN]
            rows[:, :MARGIN], rows[:, MARGIN:-MARGIN] = level[:, :1], level
            rows[:, -MARGIN:] = level[:, -1:]
            place[:MARGIN], place[-MARGIN:] = rows[0], rows[-1]
        return sheet, np.array(corners) + MARGIN


def _levels(grey: Image.Image) -> list[Image.Image]:
    levels, scale = [grey], _FIRST_SCALE
    while min(size := (round(grey.width / scale), round(grey.height / scale))) > 2 * MARGIN:
        # Shrinking each level from the very last would pile up blur.
        levels.append(levels[-2:][0].resize(size, Image.Resampling.BILINEAR))
        scale *= SCALE_STEP
    return levels


@cache
def _grid(pixels: int) -> Floats:
    """(3, pixels squared): each pixel's x and y from the centre of a cut, and 1."""
    y, x = np.indices((pixels, pixels)).reshape(2, -1) - (pixels - 1) / 2
    return np.array([x, y, np.ones_like(x)], np.float32)
