"""Finds exactly where a face lies, in a crop or around a detection.

A few linear regressions on gradient histograms each correct the pose (Xiong and De la Torre 2013).
A face's square runs from the hairline to the chin: 120 pixels of a funneled LFW photo.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.filters import gradient_histograms, resampled
from eigenfaces.core.linalg import middle
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Detection
from eigenfaces.detection.poses import (
    centred,
    composed,
    cover_of,
    cut,
    inverted,
    moves_of,
    pose_of,
    viewed,
)

SEARCHED_SIDE = 48
_VIEW_SIDE, _CELLS, _DIRECTIONS = 32, 8, 8
# A framing is a crop's pose in its face's square. Photos are cut to the square itself.
USUAL_FRAMING = pose_of([[0, 0, 0, 0, 0]])[0]
# A face that covers less of its frame than this is beyond what the regressions were taught.
LEAST_COVER = 0.45
# Under 1% of Yale B's faces, the darkest, have less likeness than this; most textures do.
NO_FACE_LIKENESS = -2.5


def toned(images: Array) -> Floats:
    """Log brightness, so that light becomes a sum. The lift keeps the noise in shadows down."""
    logs: Floats = np.log(images + (0.08 * images.mean(axis=(1, 2), keepdims=True) + 1))
    return logs


def described(logs: Floats, poses: Floats) -> Floats:
    """(n, features + 1): what the regressions see at each pose, and a 1 for their constants."""
    histograms = gradient_histograms(viewed(logs, poses, _VIEW_SIDE), _CELLS, _DIRECTIONS)
    return np.column_stack([histograms.reshape(len(logs), -1), np.ones(len(logs), np.float32)])


def placed(crops: Array) -> tuple[Floats, Floats]:
    """The pose of the face that about fills each crop, and its likeness: above 0 for a face."""
    height, width = crops.shape[1:]
    aspect = math.sqrt(width / height)
    shape = (max(2, round(SEARCHED_SIDE * factor)) for factor in (1 / aspect, aspect))
    logs = toned(resampled(crops, *shape))
    poses = pose_of([[0.5, 0.5, 0.05, 0, -math.log(aspect)]] * len(crops))
    stages, likeness = _learned()
    for stage in stages:
        poses = composed(poses, pose_of(described(logs, poses) @ stage))
    return poses, described(logs, poses) @ likeness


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


@cache
def _learned() -> tuple[Floats, Floats]:
    with np.load(Path(__file__).with_name("placement.npz")) as arrays:
        return arrays["stages"], arrays["likeness"]
