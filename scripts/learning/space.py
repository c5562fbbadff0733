"""Learns the general face space from funneled photos of many people."""

from typing import NamedTuple

import numpy as np
from cameras import as_bytes, blurred, framings, in_stacks, lined, pixelated, relit
from PIL import Image

from eigenfaces.core.filters import resampled
from eigenfaces.detection import detector, placement
from eigenfaces.detection.framing import around, cut
from eigenfaces.detection.poses import composed, pose_of, viewed
from eigenfaces.features.general import PARTS, Whitening, logs_of
from eigenfaces.features.signatures import coarse_light

_CAMERAS, _FACES_A_CAMERA = 700, 24


class Measured(NamedTuple):
    crops: np.ndarray  # as `detect` cuts them
    features: list[np.ndarray]  # for each part
    changes: list[np.ndarray]  # for each part: what made-up cameras do to the features


def measured(photos: np.ndarray) -> Measured:
    greys = [Image.fromarray(photo) for photo in photos]
    poses = np.concatenate([around([grey], [detector.FUNNELED])[0] for grey in greys])
    crops = np.stack([cut(*each, detector.DEFAULT_SIZE) for each in zip(greys, poses, strict=True)])
    features = _described(crops)
    chance, changes = np.random.default_rng(0), []
    for _ in range(_CAMERAS):
        chosen = chance.choice(len(photos), _FACES_A_CAMERA, replace=False)
        seen = _described(_through_a_camera(photos[chosen], poses[chosen], chance))
        changes.append([new - old[chosen] for new, old in zip(seen, features, strict=True)])
    return Measured(crops, features, [_weighted(np.array(c)) for c in zip(*changes, strict=True)])


def learn(measures: Measured, labels: np.ndarray, used: np.ndarray) -> list[Whitening]:
    parts = zip(measures.features, measures.changes, strict=True)
    return [Whitening.fit(own[used], labels[used], changes) for own, changes in parts]


def packed(space: list[Whitening], crops: np.ndarray) -> dict[str, np.ndarray]:
    """With a byte for each number of the nuisances."""
    poses = in_stacks(lambda some: placement.placed(some)[0], crops)
    arrays = {"light": coarse_light(logs_of(crops), poses).mean(axis=0)}
    for part, (mean, nuisance) in enumerate(space):
        scales = abs(nuisance).max(axis=1, keepdims=True) / 127
        levels = np.rint(nuisance / scales).astype(np.int8)
        arrays |= {f"mean{part}": mean, f"nuisance{part}": levels, f"scales{part}": scales}
    return arrays


def _described(crops: np.ndarray) -> list[np.ndarray]:
    poses, logs = in_stacks(lambda some: placement.placed(some)[0], crops), logs_of(crops)
    return [in_stacks(part.described, logs, poses, size=16) for part in PARTS]


def _through_a_camera(photos: np.ndarray, poses: np.ndarray, chance) -> np.ndarray:
    """All with one crop, one light, one resolution, one level of noise and perhaps one flaw."""
    errors = pose_of(chance.normal(0, [0.015, 0.015, 0.03, 0.03, 0], (len(photos), 5)))
    frames = composed(poses, composed(framings(1, chance, 1.2), errors))
    crops = relit(viewed(photos.astype(np.float32), frames, 96), chance, alike=True)
    flaw = chance.random()
    if flaw < 0.15:
        crops = blurred(crops, chance.uniform(0.015, 0.05))
    elif flaw < 0.25:
        crops = pixelated(crops, chance.integers(14, 40))
    elif flaw < 0.35:
        crops = lined(
            crops, chance.uniform(10, 36), chance.uniform(0.05, 0.3), chance.choice([1, 2])
        )
    side = round(np.exp(chance.uniform(np.log(28), np.log(90))))
    noise = chance.normal(0, chance.uniform(0, 2) ** 2, (len(photos), side, side))
    return as_bytes(resampled(crops, side, side) + noise)


def _weighted(changes: np.ndarray) -> np.ndarray:
    """What a camera does to all its faces makes strangers alike, so it gets most of the weight."""
    each, shared = changes.reshape(-1, *changes.shape[2:]), changes.mean(axis=1)
    return np.concatenate([each / np.linalg.norm(each), 2 * shared / np.linalg.norm(shared)])
