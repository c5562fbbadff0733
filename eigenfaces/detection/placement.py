"""Finds exactly where a face lies, in a crop that it about fills.

A few linear regressions on gradient histograms each correct the pose (Xiong and De la Torre 2013).
A face's square runs from the hairline to the chin: 120 pixels of a funneled LFW photo.
"""

import math

import numpy as np

from eigenfaces.core.arrays import Array, Floats
from eigenfaces.core.filters import edge_histograms, resampled
from eigenfaces.core.learned import learned
from eigenfaces.detection.poses import composed, pose_of, viewed

SEARCHED_SIDE = 48
_VIEW_SIDE, _CELLS = 32, 8
# A face that covers less of its frame than this is beyond what the regressions were taught.
LEAST_COVER = 0.45
# Under 1% of Yale B's faces, the darkest, have less likeness than this; most textures do.
NO_FACE_LIKENESS = -2.5


def toned(images: Array) -> Floats:
    """Log brightness, so that light becomes a sum. The lift keeps the noise in shadows down."""
    logs: Floats = np.log(images + (0.08 * images.mean(axis=(1, 2), keepdims=True) + 1))
    return logs


def described(logs: Floats, poses: Floats) -> Floats:
    """What the regressions see at each pose."""
    return edge_histograms(viewed(logs, poses, _VIEW_SIDE), _CELLS)


def placed(crops: Array) -> tuple[Floats, Floats]:
    """The pose of the face that about fills each crop, and its likeness: above 0 for a face."""
    height, width = crops.shape[1:]
    aspect = math.sqrt(width / height)
    shape = (max(2, round(SEARCHED_SIDE * factor)) for factor in (1 / aspect, aspect))
    logs = toned(resampled(crops, *shape))
    poses = pose_of([[0.5, 0.5, 0.05, 0, -math.log(aspect)]] * len(crops))
    arrays = learned("detection/placement")
    for stage in arrays["stages"]:
        seen = described(logs, poses)
        poses = composed(poses, pose_of(seen @ stage))
    return poses, seen @ arrays["likeness"]  # The last move is small.
