"""A face's outline: its edge directions on a coarse grid, whatever the recipe and the light.

Outlines tell faces from other things and new shots from repeats, and give a second opinion.
"""

from dataclasses import dataclass

import numpy as np

from eigenfaces.arrays import Array, Floats, Pixels
from eigenfaces.filters import edge_directions, stacks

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
    least_for_face: float
    least_for_match: float

    @classmethod
    def fit(cls, outlines: Array) -> "FaceTest":
        layouts = _layouts(outlines)
        total = layouts.sum(axis=0)
        # Each face is scored against the others, as a new one would be.
        low, usual = np.percentile(np.sum(layouts * unit(total - layouts), axis=1), [10, 50])
        if usual < _SCALE or low < 0.3 * usual:  # The images share no layout to test for.
            return cls(unit(total), _NO_LAYOUT, _NO_LAYOUT)
        return cls(unit(total), 0.25 * float(usual), 0.45 * float(usual))

    def likeness(self, outlines: Array) -> Floats:
        return np.where(outlines.any(axis=1), _layouts(outlines) @ self.layout, -np.inf)


def _layouts(outlines: Array) -> Floats:
    """Outlines less their overall grain, which stripes and bricks share with faces."""
    pairs = outlines.reshape(len(outlines), -1, 2).astype(np.float32)
    layouts: Floats = (pairs - pairs.mean(axis=1, keepdims=True)).reshape(len(outlines), -1)
    return layouts
