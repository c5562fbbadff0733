"""An image at falling sizes, to scan for faces of one size and to cut faces from.

A pose is two complex numbers: the centre x + iy, and side * exp(i * tilt).
"""

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Array, Integers, Pixels
from eigenfaces.detection.histograms import CELL, pixels_for

WINDOW = 24  # pixels; the side of a face in the level that it is found in
SCALE_STEP = 2 ** (1 / 3)
# A window may pass the image's edge, since a tight crop is smaller than its face's square.
MARGIN = 6
_FIRST_FACE = 34  # pixels; the first level also finds faces a little smaller


class Pyramid:
    """The image itself, and then the levels that are scanned."""

    def __init__(self, grey: Image.Image) -> None:
        levels, scale = [grey], _FIRST_FACE / WINDOW
        while min(size := (round(grey.width / scale), round(grey.height / scale))) > 2 * MARGIN:
            # Shrinking each level from the very last would pile up blur.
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
        terms = np.array([centres, steps, 1j * steps])
        terms = np.stack([terms.real, terms.imag], axis=1) / self.scales[level].T
        middle, across, down = terms.astype(np.float32)[..., None, None]
        offsets = np.arange(pixels, dtype=np.float32) - (pixels - 1) / 2
        sizes = self.sizes[level].T[..., None, None]
        places = middle - 0.5 + across * offsets + down * offsets[:, None]
        places = places.clip(0, sizes.astype(np.float32) - 1)
        corners = np.floor(places)
        (left, top), (x, y), width = corners.astype(np.intp), places - corners, sizes[0]
        at = self.starts[level, None, None] + top * width + left
        a, b, c, d = (
            self.pixels.take(at + step, mode="clip").astype(np.float32)
            for step in (0, 1, width, width + 1)
        )
        upper, lower = a + (b - a) * x, c + (d - c) * x
        cuts: Pixels = (upper + (lower - upper) * y + 0.5).astype(np.uint8)
        return cuts

    def sheet(self) -> tuple[Pixels, Integers]:
        """The scanned levels on shelves, to be filtered as one image, and their left and top."""
        padded = (self.sizes[1:] + 2 * MARGIN).tolist()
        corners, left, top, bottom = [], 0, 0, 0
        for width, height in padded:
            if left + width > padded[0][0]:
                left, top = 0, bottom
            corners.append((left, top))
            left, bottom = left + width, max(bottom, top + height)
        sheet = np.zeros([pixels_for(side // CELL) for side in (bottom, padded[0][0])], np.uint8)
        for at, ((left, top), (width, height)) in enumerate(zip(corners, padded, strict=True), 1):
            level = self.pixels[self.starts[at] : self.starts[at + 1]].reshape(self.sizes[at, ::-1])
            sheet[top : top + height, left : left + width] = np.pad(level, MARGIN, "edge")
        return sheet, np.array(corners) + MARGIN
