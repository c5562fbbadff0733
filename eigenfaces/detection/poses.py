"""Poses: affine maps (n, 2, 3) from a square, -0.5 to 0.5, into an image, 0 to 1."""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats
from eigenfaces.core.filters import bilinear


def pose_of(moves: Array | list[list[float]]) -> Floats:
    """Poses from rows of x, y, log size, clockwise tilt in radians, and log root of the aspect."""
    x, y, size, tilt, aspect = np.asarray(moves, np.float32).T
    width, height, cos, sin = (
        np.exp(size + aspect),
        np.exp(size - aspect),
        np.cos(tilt),
        np.sin(tilt),
    )
    entries = [cos * width, -sin * height, x, sin * width, cos * height, y]
    return np.stack(entries, axis=1).reshape(-1, 2, 3)


def moves_of(poses: Floats) -> Floats:
    """The inverse of `pose_of`. A shear is dropped."""
    (a, b, x), (c, d, y) = poses.transpose(1, 2, 0)
    width, height = np.hypot(a, c), np.hypot(b, d)
    tilt = np.arctan2(c / width - b / height, a / width + d / height)
    return np.column_stack([x, y, np.log(width * height) / 2, tilt, np.log(width / height) / 2])


def composed(outer: Floats, inner: Floats) -> Floats:
    """`inner`, which is given in the square of `outer`, in the image."""
    poses: Floats = outer[:, :, :2] @ inner
    poses[:, :, 2] += outer[:, :, 2]
    return poses


def inverted(poses: Floats) -> Floats:
    linear = np.linalg.inv(poses[:, :, :2])
    return np.concatenate([linear, -linear @ poses[:, :, 2:]], axis=2)


def centred(poses: Floats) -> Floats:
    """Poses in an image, as poses in the square that the image is a view of."""
    return poses - np.array([0, 0, 0.5], np.float32)


def cover_of(poses: Floats) -> Floats:
    """The share of its image's area that each pose covers."""
    covers: Floats = np.linalg.det(poses[..., :2])
    return covers


def viewed(images: Floats, poses: Floats, width: int, height: int | None = None) -> Floats:
    """What each pose covers of its image, as (n, height, width). Beyond it, its edge repeats."""
    height = height or width
    x, y = (poses * np.array(images.shape[:0:-1], np.float32)[:, None]).swapaxes(0, 1)
    points = grid(width, height)
    return bilinear(images, x @ points - 0.5, y @ points - 0.5).reshape(-1, height, width)


@cache
def grid(width: int, height: int) -> Floats:
    """(3, pixels): the x and y of each pixel's centre in the square, and 1."""
    y, x = np.indices((height, width)).reshape(2, -1) + 0.5
    return np.array([x / width - 0.5, y / height - 0.5, np.ones_like(x)], np.float32)
