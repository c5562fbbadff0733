"""Small warps that bring faces onto their mean, by Lucas-Kanade steps on edge directions."""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats
from eigenfaces.core.filters import bilinear, blurred, stacks

# Chosen on random splits of ORL and Yale B.
_SIDE = 32
_STEPS = 5
_STEP_LENGTH = 0.8  # Full steps overshoot on a sharp template.
_STIFFNESS = 0.1  # The pull toward no warp, relative to the curvature for a shift.
_MOTIONS = 8
_SHADOW = 1 / 3  # of the face's mean brightness


def learn_template(faces: Array) -> Array:
    """The faces' mean edge directions. It is symmetric, so mirror images align alike."""
    mean = np.concatenate([edge_directions(each, _SIDE) for each in stacks(faces)]).mean(axis=0)
    symmetric: Array = (mean + mean[:, ::-1].conj()) / 2
    return symmetric


class Aligner:
    """Warps stacks of faces onto one template."""

    def __init__(self, template: Array) -> None:
        grid, motions = _motions(_SIDE, _SIDE)
        central = np.exp(-(((grid + 0.5) / (_SIDE / 2) - 1) ** 2).sum(axis=0)).repeat(2)
        down, across = np.gradient(template)
        slopes = (motions[0] * across.ravel() + motions[1] * down.ravel()).view(np.float32)
        curvature = (slopes * central) @ slopes.T
        shift_curvature = (curvature[0, 0] + curvature[4, 4]) / 2
        prior = (_STIFFNESS * shift_curvature + 1e-3) * _resistance()
        inverse = _STEP_LENGTH * np.linalg.inv(curvature + prior)
        self._template = template
        self._residual_to_step = (slopes * central).T @ inverse
        self._move_to_step = prior @ inverse

    def __call__(self, faces: Array) -> Floats:
        directions = edge_directions(faces, _SIDE)
        moves = np.zeros((len(faces), _MOTIONS), np.float32)
        for step in range(_STEPS):
            residuals = (_warped(directions, moves) if step else directions) - self._template
            flat = residuals.reshape(len(faces), -1).view(np.float32)
            moves -= flat @ self._residual_to_step + moves @ self._move_to_step
        # The edge of a shadow pulls like a feature, so a face half in the dark is trusted by half.
        return _warped(faces.astype(np.float32), moves * _lit_share(faces)[:, None])


def edge_directions(faces: Array, side: int) -> Array:
    """(n, side, side) complex: edge angles, doubled so that light from either side looks alike.

    The length is the edge's strength against its surroundings.
    """
    smooth = blurred(np.log(faces + np.float32(4)), 2 * side, 0.3 / side)
    down, across = np.gradient(smooth, axis=(1, 2))
    strength = np.sqrt(across * across + down * down) + 1e-6
    surroundings = blurred(strength, side, 1 / 16)
    surroundings += 0.2 * surroundings.mean(axis=(1, 2), keepdims=True) + 1e-4
    real = blurred((across * across - down * down) / strength, side, 0.65 / side)
    imaginary = blurred(2 * across * down / strength, side, 0.65 / side)
    directions: Array = (real + np.complex64(1j) * imaginary) / surroundings
    return directions


def _resistance() -> Floats:
    """(8, 8): how stiffly motions are held back. Heads do tilt and turn, so those are freer."""
    each = np.eye(_MOTIONS, dtype=np.float32)
    tilt, turn = (each[2] - each[5]) / 2**0.5, each[3]
    resistance: Floats = each - 0.9 * np.outer(tilt, tilt) - 0.6 * np.outer(turn, turn)
    return resistance


def _lit_share(faces: Array) -> Floats:
    """How much of each face, without its rim of hair and background, is out of deep shadow."""
    _, height, width = faces.shape
    middle = faces[:, height // 8 : height - height // 8, width // 8 : width - width // 8]
    lit = middle > _SHADOW * middle.mean(axis=(1, 2), keepdims=True)
    share: Floats = lit.mean(axis=(1, 2), dtype=np.float32)
    return share


@cache
def _motions(height: int, width: int) -> tuple[Floats, Floats]:
    """The pixel grid (2, pixels) and the motions (2, 8, pixels), x first.

    Six are affine. Two move the middle of the face against its rim, as a turn or a nod does.
    """
    grid = np.indices((height, width))[::-1].reshape(2, -1)
    half = np.array([[width / 2], [height / 2]])
    x, y = (grid + 0.5) / half - 1
    shapes = np.stack([np.ones_like(x), x, y, np.exp(-(x * x + y * y / 2) / 0.4)])
    motions = np.zeros((2, _MOTIONS, x.size), np.float32)
    motions[0, :4], motions[1, 4:] = shapes * half[0], shapes * half[1]
    return grid.astype(np.float32), motions


def _warped(images: Array, moves: Floats) -> Array:
    _, height, width = images.shape
    if min(height, width) < 2:
        return images
    grid, motions = _motions(height, width)
    x, y = grid[0] + moves @ motions[0], grid[1] + moves @ motions[1]
    return bilinear(images, x, y).reshape(images.shape)
