"""Learns placement and heads' turns from funneled photos, whose faces lie at about one pose."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import shading
from cameras import Chance, as_bytes, framings, in_stacks, relit
from congealing import agreed, congealed
from sklearn.linear_model import LogisticRegression, Ridge

from eigenfaces.core.filters import resampled
from eigenfaces.detection.heads import Heads
from eigenfaces.detection.placement import SEARCHED_SIDE, described, toned
from eigenfaces.detection.poses import composed, inverted, moves_of, pose_of, viewed

FUNNELED = pose_of([[0.5, 128 / 250, np.log(120 / 250), 0, 0]])
_STAGES, _TURNING_STAGES = 5, 3
_CROPS_A_PHOTO, _CROP_SIDE = 4, 64
_SHADED_SHARE = 0.45


class Cascade(NamedTuple):
    """What its regressions see, and how many of a head's seven moves they make."""

    see: Callable[[Heads, np.ndarray], np.ndarray]
    moves: int

    def seen(self, logs: np.ndarray, heads: Heads) -> np.ndarray:
        return in_stacks(lambda some, *rest: self.see(Heads(*rest), some), logs, *heads)

    def learn(
        self, logs: np.ndarray, heads: Heads, wanted: Heads, count: int
    ) -> tuple[np.ndarray, Heads]:
        """The stages, and where they take the heads."""
        stages = []
        for stage in range(count):
            seen, moves = self.seen(logs, heads), _moves(heads, wanted)[:, : self.moves]
            # Faces that are lost by now would only blunt the later stages.
            limits = (13 if stage < 2 else 7.5) * np.median(abs(moves), axis=0)
            kept = (abs(moves) < limits).all(axis=1)
            fit = Ridge(0.03 * len(logs) * seen.var(axis=0).mean())
            fit.fit(seen[kept, :-1], moves[kept])
            stages.append(np.vstack([fit.coef_.T, fit.intercept_]).astype(np.float32))
            heads = self._moved(heads, seen @ stages[-1])
        return np.array(stages), heads

    def applied(self, stages: np.ndarray, logs: np.ndarray, heads: Heads) -> Heads:
        for stage in stages:
            heads = self._moved(heads, self.seen(logs, heads) @ stage)
        return heads

    def _moved(self, heads: Heads, moves: np.ndarray) -> Heads:
        return heads.moved(np.pad(moves, ((0, 0), (0, 7 - self.moves))))


_FLAT = Cascade(lambda heads, logs: described(logs, heads.poses), 5)
_TURNING = Cascade(Heads.described, 7)


def learn(photos: np.ndarray) -> dict[str, np.ndarray]:
    chance = np.random.default_rng(0)
    small = in_stacks(lambda some: resampled(some, 125, 125), photos)
    small = np.concatenate([small, small[:, :, ::-1]])
    truth = _truth(toned(small), chance)
    lamps = shading.lamps(500, chance)
    sets = [_cropped(small, truth, lamps, chance) for _ in range(_CROPS_A_PHOTO)]
    crops, *wanted = map(np.concatenate, zip(*sets, strict=True))
    logs, wanted = _searched(crops), Heads(*wanted)
    stages, found = _FLAT.learn(logs, _first_guess(len(logs)), wanted, _STAGES)
    turning, _ = _TURNING.learn(toned(crops.astype(np.float32)), found, wanted, _TURNING_STAGES)

    # What is no face: parts of the photos away from it, whole photos, and noise.
    places = chance.uniform([0.1, 0.1, -2.5, -3, 0], [0.9, 0.9, 0, 3, 0], (len(small), 5))
    parts = relit(in_stacks(_viewed, small, pose_of(places)), chance)
    others = np.concatenate([parts, as_bytes(chance.normal(128, 30, parts[:500].shape))])
    error = abs(_moves(found, wanted))[:, :3].max(axis=1)
    right, wrong = np.flatnonzero(error < 0.1)[:: _CROPS_A_PHOTO - 1], error > 0.25
    logs = np.concatenate([logs[right], logs[wrong], _searched(others)])
    seen = _FLAT.seen(logs, _FLAT.applied(stages[:-1], logs, _first_guess(len(logs))))
    test = LogisticRegression(max_iter=300).fit(seen[:, :-1], np.arange(len(seen)) < len(right))
    likeness = np.append(test.coef_, test.intercept_).astype(np.float32)
    return {"stages": stages, "likeness": likeness, "turning": turning}


def _truth(logs: np.ndarray, chance: Chance) -> Heads:
    """A regression learned on all the photos averages the funneling's errors out."""
    truth = Heads(FUNNELED.repeat(len(logs), axis=0), np.zeros((len(logs), 2), np.float32))
    for _ in range(2):
        errors = chance.normal(0, [0.06, 0.06, 0.1, 0.1, 0.03, 0, 0], (len(logs), 7))
        stages, _ = _FLAT.learn(logs, truth.moved(errors), truth, 2)
        truth = agreed(_FLAT.applied(stages, logs, truth), FUNNELED)
    return congealed(logs, truth, FUNNELED, chance)


def _cropped(small: np.ndarray, truth: Heads, lamps: np.ndarray, chance: Chance) -> tuple:
    """A crop of each photo, in another light, and the poses and turns of their heads."""
    frames = composed(truth.poses, framings(len(small), chance, 1.7))
    poses = composed(inverted(frames), truth.poses)
    poses[:, :, 2] += 0.5
    crops = in_stacks(_viewed, small, frames)
    lit, some = relit(crops, chance), chance.random(len(crops)) < _SHADED_SHARE
    maps = lamps[chance.integers(len(lamps), size=some.sum())]
    lit[some] = shading.shaded(crops[some], Heads(poses[some], truth.turns[some]), maps)
    return lit, poses, truth.turns


def _viewed(images: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return viewed(images, poses, _CROP_SIDE)


def _searched(crops: np.ndarray) -> np.ndarray:
    return in_stacks(lambda some: toned(resampled(some, SEARCHED_SIDE, SEARCHED_SIDE)), crops)


def _first_guess(count: int) -> Heads:
    return Heads(pose_of([[0.5, 0.5, 0.05, 0, 0]] * count), np.zeros((count, 2), np.float32))


def _moves(heads: Heads, wanted: Heads) -> np.ndarray:
    flat = moves_of(composed(inverted(heads.poses), wanted.poses))
    return np.hstack([flat, wanted.turns - heads.turns])
