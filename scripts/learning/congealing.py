"""Finds how each head of a set lies, with no landmarks, by bringing all onto their own mean.

This is congealing (Learned-Miller 2006). The second half of the images mirrors the first, and each
pair is made to agree, so a head that looks the same from both sides is frontal.
"""

import numpy as np
from cameras import Chance, in_stacks

from eigenfaces.core.filters import gradient_histograms
from eigenfaces.detection.heads import FEATURES, Heads
from eigenfaces.detection.poses import moves_of, pose_of

_MIRROR = np.array([-1, 1, 1, -1, 1, -1, 1])
_FREE = [0, 1, 2, 3, 5, 6]  # A photo's pixels are square, so its aspect is not.
_NUDGES = np.array([0.015, 0.015, 0.025, 0.025, 0, 0.2, 0.15])
# With less, the turn would pass for a usual look of faces, and stay. Tuned on held-out LFW people.
_RIDGES = (30, 30, 10, 10)


def agreed(heads: Heads, usual: np.ndarray) -> Heads:
    """Each head and its mirror image at their mean, and all at the `usual` pose on average."""
    own, mirrored = np.split(np.hstack([moves_of(heads.poses), heads.turns]), 2)
    moves = (own + mirrored * _MIRROR) / 2
    moves[:, 4] = 0
    moves -= moves.mean(axis=0)
    moves = np.concatenate([moves, moves * _MIRROR]).astype(np.float32)
    return Heads(pose_of(moves[:, :5] + moves_of(usual)), moves[:, 5:])


def congealed(logs: np.ndarray, heads: Heads, usual: np.ndarray, chance: Chance) -> Heads:
    """Lucas-Kanade steps on gradient histograms, whose slopes are measured by nudging."""
    for ridge in _RIDGES:
        nudges = (chance.normal(size=(len(logs), 7)) * _NUDGES).astype(np.float32)
        seen = _described(logs, heads)
        changes = _described(logs, heads.moved(nudges)) - seen
        slopes = np.linalg.lstsq(nudges[:, _FREE], changes)[0]
        mean, scatter = seen.mean(axis=0), np.cov(seen.T, dtype=np.float32)
        scatter += ridge * scatter.diagonal().mean() * np.eye(len(scatter))
        weighted = np.linalg.solve(scatter, slopes.T)
        to_moves = np.zeros((len(mean), 7), np.float32)
        to_moves[:, _FREE] = 0.8 * weighted @ np.linalg.inv(slopes @ weighted)
        for _ in range(2):
            heads = agreed(heads.moved((mean - _described(logs, heads)) @ to_moves), usual)
    return heads


def _described(logs: np.ndarray, heads: Heads) -> np.ndarray:
    def histograms(some: np.ndarray, *rest: np.ndarray) -> np.ndarray:
        return gradient_histograms(Heads(*rest).viewed(some, FEATURES, 40), 10, 8)

    return in_stacks(histograms, logs, *heads).reshape(len(logs), -1)
