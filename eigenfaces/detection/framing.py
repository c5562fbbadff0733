"""Cutting a face out of a photo, framed as a model's own crops are."""

import math
from functools import partial

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.linalg import middle
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Detection
from eigenfaces.detection.placement import LEAST_COVER, SEARCHED_SIDE, placed
from eigenfaces.detection.poses import (
    centred,
    composed,
    cover_of,
    inverted,
    moves_of,
    pose_of,
    viewed,
)

# A framing is a crop's pose in its face's square. Photos are cut to the square itself.
USUAL_FRAMING = pose_of([[0, 0, 0, 0, 0]])[0]

_SEARCHED_SIZE = SEARCHED_SIDE, SEARCHED_SIDE
# A product's rounding varies with the size of its stack. Steps keep that out of a face's pixels.
_LEAST_MOVE = 1 / 512


def located(crops: Pixels) -> tuple[Floats, Floats]:
    """As `placed`, also where the face is a small part of the frame."""
    poses, likeness = placed(crops)
    unsure = np.flatnonzero((likeness < 0) | (cover_of(poses) < LEAST_COVER))
    greys = [Image.fromarray(crops[at]) for at in unsure]
    for at, grey, faces in zip(unsure, greys, detector.detect_all(greys), strict=True):
        if faces:
            (pose,), (better,) = around([grey], faces[:1])
            if better > likeness[at]:
                poses[at], likeness[at] = pose, better
    return poses, likeness


def around(greys: list[Image.Image], faces: list[Detection]) -> tuple[Floats, Floats]:
    """As `placed`, for one or more detections, each in its own one of `greys`."""
    to_shares = np.array([grey.size for grey in greys], np.float32)[..., None]
    rough = pose_of([[f.x, f.y, math.log(1.2 * f.side), f.tilt, 0] for f in faces]) / to_shares
    poses, likeness = placed(np.stack([*map(partial(cut, size=_SEARCHED_SIZE), greys, rough)]))
    moves = np.rint(moves_of(centred(poses)) / _LEAST_MOVE) * _LEAST_MOVE
    moves[:, 4] = 0  # A photo's pixels are square.
    return composed(rough, pose_of(moves)), likeness


def framing_of(crops: Pixels) -> Floats | None:
    """Where such crops lie against their faces' squares, if most show a face."""
    poses, likeness = located(crops)
    faces = likeness > 0
    if 2 * faces.sum() <= len(faces):
        return None
    return middle(inverted(centred(poses[faces])))


def framed(
    greys: list[Image.Image], faces: list[Detection], framing: Floats, size: tuple[int, int]
) -> list[Pixels]:
    """A crop of each detected face."""
    poses = composed(around(greys, faces)[0], framing[None])
    return [*map(partial(cut, size=size), greys, poses)]


def cut(grey: Image.Image, pose: Floats, size: tuple[int, int]) -> Pixels:
    """As `viewed` for one pose (2, 3) in an image of any size, anti-aliased."""
    whole = np.array(grey.size)
    pixels = pose * whole[:, None]
    reach = abs(pixels[:, :2]).sum(axis=1) / 2 + 2
    low = np.minimum(np.maximum(np.floor(pixels[:, 2] - reach), 0), whole - 1)
    high = np.minimum(np.maximum(np.ceil(pixels[:, 2] + reach), low + 1), whole)
    # The patch is twice as fine as the view, so that its interpolation does not blur.
    density = 2 * math.sqrt(math.prod(size) / abs(np.linalg.det(pixels[:, :2])))
    fine = np.maximum(np.ceil((high - low) * density), 3).astype(int)
    patch = grey.resize(fine.tolist(), Image.Resampling.BICUBIC, (*low, *high), reducing_gap=2)
    # Each sum of two by two has the area of a pixel of the view. The sums lack a rim of a half.
    sums = np.asarray(patch, np.float32)
    sums = sums[:-1] + sums[1:]
    sums, rim = sums[:, :-1] + sums[:, 1:], (high - low) / fine / 2
    pixels[:, 2] -= low + rim
    within = (pixels / (high - low - 2 * rim)[:, None]).astype(np.float32)
    crop: Pixels = np.rint(viewed(sums[None], within[None], *size)[0] / 4).astype(np.uint8)
    return crop
