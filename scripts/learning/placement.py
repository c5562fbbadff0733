"""Learns placement from funneled photos, whose faces all lie at about one pose."""

import numpy as np
from cameras import Chance, as_bytes, framings, in_stacks, relit
from sklearn.linear_model import LogisticRegression, Ridge

from eigenfaces.core.filters import resampled
from eigenfaces.detection.placement import SEARCHED_SIDE, described, toned
from eigenfaces.detection.poses import composed, inverted, moves_of, pose_of, viewed

FUNNELED = pose_of([[0.5, 128 / 250, np.log(120 / 250), 0, 0]])
_STAGES = 5
_CROPS_A_PHOTO = 4


def learn(photos: np.ndarray) -> dict[str, np.ndarray]:
    chance = np.random.default_rng(0)
    small = in_stacks(lambda some: resampled(some, 100, 100), photos)
    small = np.concatenate([small, small[:, :, ::-1]])
    truth = _congealed(toned(small), chance)

    def cropped(frames: np.ndarray) -> np.ndarray:
        def crop(images: np.ndarray, poses: np.ndarray) -> np.ndarray:
            return toned(relit(viewed(images, poses, SEARCHED_SIDE), chance))

        return in_stacks(crop, small, frames)

    frames = [composed(truth, framings(len(truth), chance, 1.7)) for _ in range(_CROPS_A_PHOTO)]
    logs = np.concatenate([cropped(each) for each in frames])
    wanted = np.concatenate([composed(inverted(each), truth) for each in frames])
    wanted[:, :, 2] += 0.5
    first_guess = pose_of([[0.5, 0.5, 0.05, 0, 0]] * len(logs))
    stages = _cascade(logs, first_guess, wanted, _STAGES)

    # What is no face: parts of the photos away from it, whole photos, and noise.
    places = chance.uniform([0.1, 0.1, -2.5, -3, 0], [0.9, 0.9, 0, 3, 0], (len(small), 5))
    noise = toned(as_bytes(chance.normal(128, 30, (500, SEARCHED_SIDE, SEARCHED_SIDE))))
    others = np.concatenate([cropped(pose_of(places)), noise.astype(np.float32)])
    found = _applied(stages, logs, first_guess)
    error = abs(moves_of(composed(inverted(found), wanted)))[:, :3].max(axis=1)
    right, wrong = np.flatnonzero(error < 0.08)[:: _CROPS_A_PHOTO - 1], error > 0.25
    features = [
        in_stacks(described, logs[right], found[right]),
        in_stacks(described, logs[wrong], found[wrong]),
        in_stacks(described, others, _applied(stages, others, first_guess[: len(others)])),
    ]
    is_face = np.arange(sum(map(len, features))) < len(right)
    test = LogisticRegression(max_iter=300).fit(np.concatenate(features)[:, :-1], is_face)
    return {"stages": stages, "likeness": np.append(test.coef_, test.intercept_).astype(np.float32)}


def _congealed(logs: np.ndarray, chance: Chance) -> np.ndarray:
    """Better poses than the funneling's: a regression learned on them all averages its errors out.

    The second half of `logs` mirrors the first, and each pair is made to agree.
    """
    truth, mirror = FUNNELED.repeat(len(logs), axis=0), np.array([-1, 1, 1, -1, 1])
    for _ in range(2):
        errors = pose_of(chance.normal(0, [0.06, 0.06, 0.1, 0.1, 0.03], (len(logs), 5)))
        stages = _cascade(logs, composed(truth, errors), truth, 2)
        own, mirrored = np.split(moves_of(_applied(stages, logs, truth)), 2)
        moves = (own + mirrored * mirror) * [0.5, 0.5, 0.5, 0.5, 0]
        moves -= moves.mean(axis=0)
        truth = pose_of(np.concatenate([moves, moves * mirror]) + moves_of(FUNNELED))
    return truth


def _cascade(logs: np.ndarray, poses: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
    stages = []
    for stage in range(count):
        features = in_stacks(described, logs, poses)
        moves = moves_of(composed(inverted(poses), wanted))
        # Faces that are lost by now would only blunt the later stages.
        kept = (abs(moves) < (13 if stage < 2 else 7.5) * np.median(abs(moves), axis=0)).all(axis=1)
        fit = Ridge(0.03 * len(logs) * features.var(axis=0).mean())
        fit.fit(features[kept, :-1], moves[kept])
        stages.append(np.vstack([fit.coef_.T, fit.intercept_]).astype(np.float32))
        poses = composed(poses, pose_of(features @ stages[-1]))
    return np.array(stages)


def _applied(stages: np.ndarray, logs: np.ndarray, poses: np.ndarray) -> np.ndarray:
    for stage in stages:
        poses = composed(poses, pose_of(in_stacks(described, logs, poses) @ stage))
    return poses
