"""Finds exactly where a face lies, in a crop that it about fills.

A few linear regressions on gradient histograms each correct the pose (Xiong and De la Torre 2013).
A face's square runs from the hairline to the chin: 120 pixels of a funneled LFW photo.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from eigenfaces.core.arrays import Array, Floats
from eigenfaces.core.filters import gradient_histograms, resampled
from eigenfaces.detection.poses import (
    composed,
    pose_of,
    viewed,
)

SEARCHED_SIDE = 48
_VIEW_SIDE, _CELLS, _DIRECTIONS = 32, 8, 8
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


@cache
def _learned() -> tuple[Floats, Floats]:
    with np.load(Path(__file__).with_name("placement.npz")) as arrays:
        return arrays["stages"], arrays["likeness"]
