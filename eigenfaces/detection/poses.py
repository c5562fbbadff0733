"""Poses: affine maps (n, 2, 3) from a square, -0.5 to 0.5, into an image, 0 to 1."""

import math
from functools import cache

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Array, Floats, Pixels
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
    grid = _grid(width, height)
    return bilinear(images, x @ grid - 0.5, y @ grid - 0.5).reshape(-1, height, width)


def cut(grey: Image.Image, pose: Floats, size: tuple[int, int]) -> Pixels:
    """As `viewed` for one pose (2, 3) in an image of any size, anti-aliased."""
    pixels = pose * np.array(grey.size)[:, None]
    reach = abs(pixels[:, :2]).sum(axis=1) / 2 + 2
    low = np.floor(pixels[:, 2] - reach).clip(0, np.array(grey.size) - 1)
    high = np.ceil(pixels[:, 2] + reach).clip(low + 1, grey.size)
    # The view is taken at twice the size and then halved, so that its interpolation does not blur.
    density = 2 * math.sqrt(math.prod(size) / abs(np.linalg.det(pixels[:, :2])))
    width, height = np.ceil((high - low) * density).clip(2).astype(int).tolist()
    patch = grey.resize((width, height), Image.Resampling.BICUBIC, (*low, *high), reducing_gap=2)
    pixels[:, 2] -= low
    within = (pixels / (high - low)[:, None]).astype(np.float32)
    view = viewed(np.asarray(patch, np.float32)[None], within[None], 2 * size[0], 2 * size[1])[0]
    return np.asarray(Image.fromarray(np.rint(view).astype(np.uint8)).reduce(2))


@cache
def _grid(width: int, height: int) -> Floats:
    """(3, pixels): the x and y of each pixel's centre in the square, and 1."""
    y, x = np.indices((height, width)).reshape(2, -1) + 0.5
    return np.array([x / width - 0.5, y / height - 0.5, np.ones_like(x)], np.float32)
