"""Cutting a face out of a photo, framed as a model's own crops are."""

import math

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


def located(crops: Pixels) -> tuple[Floats, Floats]:
    """As `placed`, also where the face is a small part of the frame."""
    poses, likeness = placed(crops)
    for at in np.flatnonzero((likeness < 0) | (cover_of(poses) < LEAST_COVER)):
        grey = Image.fromarray(crops[at])
        for face in detector.detect(grey)[:1]:
            (pose,), (better,) = around(grey, [face])
            if better > likeness[at]:
                poses[at], likeness[at] = pose, better
    return poses, likeness


def around(grey: Image.Image, faces: list[Detection]) -> tuple[Floats, Floats]:
    """As `placed`, for one or more detections in a photo."""
    to_shares = np.array(grey.size, np.float32)[:, None]
    rough = pose_of([[f.x, f.y, math.log(1.2 * f.side), f.tilt, 0] for f in faces]) / to_shares
    poses, likeness = placed(np.stack([cut(grey, each, (SEARCHED_SIDE,) * 2) for each in rough]))
    moves = moves_of(centred(poses))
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
    grey: Image.Image, faces: list[Detection], framing: Floats, size: tuple[int, int]
) -> list[Pixels]:
    """A crop of each detected face."""
    return [cut(grey, pose, size) for pose in composed(around(grey, faces)[0], framing[None])]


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
