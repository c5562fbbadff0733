"""A face's outline: its edge directions on a coarse grid, whatever the recipe and the light.

Outlines tell faces from other things and new shots from repeats, and give a second opinion.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Mask, Pixels
from eigenfaces.features.filters import edge_directions, stacks

_SIDE = 16
_SCALE = 80  # Edge strengths stay under 1.6, so this fills a signed byte.
_NO_LAYOUT = -1e9


def outlines_of(faces: Pixels) -> Array:
    """(n, 512) signed bytes; all zero for a blank frame."""
    directions = np.concatenate([edge_directions(each, _SIDE) for each in stacks(faces)])
    rows = directions.reshape(len(faces), -1).view(np.float32)
    outlines: Array = np.rint(np.clip(rows * _SCALE, -127, 127)).astype(np.int8)
    outlines[np.ptp(faces.reshape(len(faces), -1), axis=1) < 2] = 0
    return outlines


def unit(outlines: Array) -> Floats:
    rows = outlines.astype(np.float32)
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-6)
    return scaled


def gaps(first: Array, second: Array) -> Floats:
    """How unlike each pair of outlines is, from 0 to 2."""
    distances: Floats = np.linalg.norm(unit(first) - unit(second), axis=-1)
    return distances


@dataclass(frozen=True, eq=False)
class FaceTest:
    """How strongly an outline shows the layout that the training faces share."""

    layout: Floats
    alien_below: float  # less likeness than any face has
    doubtful_below: float  # too little likeness for a match
    faint_below: float  # as little structure as noise and textures have

    @classmethod
    def fit(cls, outlines: Array) -> "FaceTest":
        layouts = _layouts(outlines)
        total = layouts.sum(axis=0)
        # Each face is scored against the others, as a new one would be.
        likeness = np.sort(np.sum(layouts * unit(total - layouts), axis=1))
        lowest, low, usual = (float(likeness[len(likeness) // part]) for part in (200, 10, 2))
        if usual < _SCALE or low < 0.3 * usual:  # The images share no layout to test for.
            return cls(unit(total), _NO_LAYOUT, _NO_LAYOUT, 0.0)
        structure = float(np.linalg.norm(layouts, axis=1).mean())
        alien = min(0.2 * usual, lowest - 0.4 * usual)
        return cls(unit(total), alien, 0.45 * usual, 0.8 * structure)

    def __call__(self, outlines: Array) -> tuple[Mask, Mask]:
        """Which outlines are plainly not faces, and which are at least doubtful."""
        layouts = _layouts(outlines)
        likeness, structure = layouts @ self.layout, np.linalg.norm(layouts, axis=1)
        doubtful = likeness < self.doubtful_below
        faint = doubtful & (structure < self.faint_below)
        return faint | (likeness < self.alien_below) | ~outlines.any(axis=1), doubtful


def _layouts(outlines: Array) -> Floats:
    """Outlines less their overall grain, which stripes and bricks share with faces."""
    pairs = outlines.reshape(len(outlines), -1, 2).astype(np.float32)
    layouts: Floats = (pairs - pairs.mean(axis=1, keepdims=True)).reshape(len(outlines), -1)
    return layouts
