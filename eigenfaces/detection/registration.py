"""Cuts a face from a photo at a pose, and finds the pose at which it best fits known faces."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.features.filters import edge_directions, stacks

_CELLS = 24  # Faces are compared on a grid of this side.
_SHIFT_CELLS = 4
_ZOOMS = 0.06 * np.arange(-3, 4)  # natural logarithms
_TILTS = (-0.2, 0.0, 0.2)  # radians
# Steps across, down, wider, taller and around, each of which moves the rim by about half a cell.
_FINE_STEPS = np.diag([0.02, 0.02, 0.04, 0.04, 0.05])
_FINE_ROUNDS = 12
_FINEST_SHARE = 1 / 4
_SEARCHED_SPAN = 2.2  # times the first pose's longer side


class Pose(NamedTuple):
    """A rectangle in a photo: its centre, its sides, and its clockwise tilt in radians."""

    x: float
    y: float
    width: float
    height: float
    tilt: float = 0.0

    def moved(self, right: float, down: float, wider: float, taller: float, turn: float) -> "Pose":
        """Shifted by shares of its sides, scaled by logarithms, and turned."""
        shift = complex(right * self.width, down * self.height) * np.exp(1j * self.tilt)
        sides = self.width * math.exp(wider), self.height * math.exp(taller)
        return Pose(self.x + shift.real, self.y + shift.imag, *sides, self.tilt + turn)


def cut(grey: Image.Image, pose: Pose, size: tuple[int, int]) -> Pixels:
    """The rectangle at `size`, anti-aliased. Beyond the photo, its edge repeats."""
    if not pose.tilt:
        return np.asarray(_upright(grey, pose, size))
    span = 1.1 * math.hypot(pose.width, pose.height)
    return _Surroundings.of(grey, pose, span, size).view(pose, size)


def learn_guides(faces: Array) -> Array:
    """What `registered` needs to know of faces (n, height, width)."""
    directions = np.concatenate(
        [edge_directions(each, _CELLS) for each in stacks(faces.astype(np.float32))]
    )
    # Their mean guides a face that is like none of them.
    guides = np.concatenate([directions, directions.mean(axis=0, keepdims=True)])
    return _unit_rows(guides).reshape(len(guides), _CELLS, -1)


def registered(grey: Image.Image, start: Pose, guides: Array) -> Pose:
    """The pose near `start` that is most like any one guide.

    Hand-made crops differ from person to person in how much of the frame the face fills, and
    eigenfaces learn that. So the best guide is the person's own face, not the mean.
    """
    size = 2 * _CELLS, 2 * _CELLS
    near = _Surroundings.of(grey, start, _SEARCHED_SPAN * max(start.width, start.height), size)
    pose = _best_on_grid(near, start, guides)
    moves = np.concatenate([np.zeros((1, len(_FINE_STEPS))), _FINE_STEPS, -_FINE_STEPS])
    share = 1.0
    for _ in range(_FINE_ROUNDS):
        poses = [pose.moved(*move) for move in share * moves]
        views = np.stack([near.view(each, size) for each in poses])
        best = _best(edge_directions(views, _CELLS), guides)
        pose = poses[best]
        if not best and (share := share / 2) < _FINEST_SHARE:
            break
    return pose


class _Surroundings(NamedTuple):
    """A square of a photo, shrunk once so that tilted views of it do not alias."""

    image: Image.Image
    square: Pose

    @classmethod
    def of(
        cls, grey: Image.Image, pose: Pose, span: float, size: tuple[int, int]
    ) -> "_Surroundings":
        """Around `pose`, in as much detail as a view of it at `size` shows."""
        square = Pose(pose.x, pose.y, span, span)
        pixels = math.ceil(span * size[0] / pose.width), math.ceil(span * size[1] / pose.height)
        return cls(_upright(grey, square, pixels), square)

    def view(self, pose: Pose, size: tuple[int, int]) -> Pixels:
        cos, sin = math.cos(pose.tilt), math.sin(pose.tilt)
        axes = np.array([[cos, -sin], [sin, cos]]) * (pose.width, pose.height)
        corner = np.subtract(pose[:2], self.square[:2]) + (self.square.width - axes.sum(axis=1)) / 2
        density = np.array(self.image.size)[:, None] / self.square.width
        matrix = (density * np.column_stack([axes / size, corner])).ravel().tolist()
        view = self.image.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
        return np.asarray(view)


def _upright(grey: Image.Image, pose: Pose, size: tuple[int, int]) -> Image.Image:
    centre, half = np.array([pose.x, pose.y]), np.array([pose.width, pose.height]) / 2
    low, high = np.floor(centre - half).astype(int), np.ceil(centre + half).astype(int)
    columns, rows = (np.arange(low[a], high[a]).clip(0, grey.size[a] - 1) for a in (0, 1))
    inside = np.asarray(grey.crop((columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)))
    patch = Image.fromarray(inside.take(rows - rows[0], 0).take(columns - columns[0], 1))
    (left, top), (right, bottom) = centre - half - low, centre + half - low
    return patch.resize(size, Image.Resampling.LANCZOS, (left, top, right, bottom))


def _best_on_grid(near: _Surroundings, start: Pose, guides: Array) -> Pose:
    poses = [
        start.moved(0, 0, zoom, zoom, tilt) for zoom, tilt in itertools.product(_ZOOMS, _TILTS)
    ]
    # One wider view of each pose holds all of its shifts.
    cells = _CELLS + 2 * _SHIFT_CELLS
    wider = math.log(cells / _CELLS)
    views = [near.view(pose.moved(0, 0, wider, wider, 0), (2 * cells, 2 * cells)) for pose in poses]
    shifted = sliding_window_view(edge_directions(np.stack(views), cells), (_CELLS, _CELLS), (1, 2))
    best = _best(shifted.reshape(-1, _CELLS, _CELLS), guides)
    place, down, right = map(int, np.unravel_index(best, shifted.shape[:3]))
    return poses[place].moved(
        (right - _SHIFT_CELLS) / _CELLS, (down - _SHIFT_CELLS) / _CELLS, 0, 0, 0
    )


def _best(directions: Array, guides: Array) -> int:
    likeness = _unit_rows(directions) @ guides.reshape(len(guides), -1).T
    return int(likeness.max(axis=1).argmax())


def _unit_rows(directions: Array) -> Floats:
    rows = directions.reshape(len(directions), -1).view(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Floats = rows / np.maximum(lengths, 1e-6)[:, None]
    return scaled
