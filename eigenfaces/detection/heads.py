"""Undoing a head's turn and nod, so that a window shows the same parts of every face.

All heads are given one shape, as by Hassner et al. (2015). A few linear regressions find how it is
turned. They were taught by symmetry and by the mean face, with no landmarks.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.filters import bilinear, edge_histograms
from eigenfaces.core.learned import learned
from eigenfaces.detection.poses import composed, grid, pose_of

_VIEW_SIDE, _CELLS = 40, 10


class Window(NamedTuple):
    """A rectangle about the middle line of a face's square."""

    down: float
    width: float
    height: float


# From the forehead to below the mouth. Hair and background would only mislead.
FEATURES = Window(0.04, 0.7, 0.8)


class Heads(NamedTuple):
    """How each head lies in its image."""

    poses: Floats  # (n, 2, 3)
    turns: Floats  # (n, 2) how far right and down a point moves for its depth: about the sines

    @classmethod
    def found(cls, logs: Floats, poses: Floats) -> Self:
        """The heads at about these `poses`."""
        heads = cls(poses, np.zeros((len(poses), 2), np.float32))
        for stage in learned("detection/placement")["turning"]:
            heads = heads.moved(heads.described(logs) @ stage)
        return heads

    def moved(self, moves: Floats) -> Self:
        """`moves` has the five columns of `pose_of`, and two that add to the turns."""
        turns = (self.turns + moves[:, 5:]).clip(-1, 1)
        return type(self)(composed(self.poses, pose_of(moves[:, :5])), turns)

    def described(self, logs: Floats) -> Floats:
        """What the regressions see."""
        return edge_histograms(self.viewed(logs, FEATURES, _VIEW_SIDE), _CELLS)

    def viewed(self, logs: Floats, window: Window, side: int) -> Floats:
        """(n, side, side): the window as it would look from the front."""
        camera = np.concatenate([self.poses, self.poses[:, :, :2] @ self.turns[..., None]], axis=2)
        x, y = (camera * np.array(logs.shape[:0:-1], np.float32)[:, None]).swapaxes(0, 1)
        surface = _surface(window, side)
        return bilinear(logs, x @ surface - 0.5, y @ surface - 0.5).reshape(-1, side, side)


@cache
def _surface(window: Window, side: int) -> Floats:
    """(4, pixels): x, y, 1 and the depth toward the camera, of a rounded face with a nose."""
    x, y, ones = grid(side, side)
    x, y = x * window.width, y * window.height + window.down
    below = y - 0.05  # the tip of the nose
    nose = np.exp(-((x / 0.075) ** 2 + (below / np.where(below < 0, 0.11, 0.07)) ** 2) / 2)
    depth = 0.05 + 0.09 * nose - 1.25 * x**2 - 3 * x**4 - 0.3 * below**2
    return np.array([x, y, ones, depth], np.float32)
