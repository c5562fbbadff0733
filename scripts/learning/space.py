"""Learns the general face space from funneled photos of many people."""

from typing import NamedTuple

import numpy as np
import shading
from cameras import as_bytes, blurred, framings, in_stacks, lined, pixelated, relit
from PIL import Image

from eigenfaces.core.filters import resampled
from eigenfaces.detection.detector import DEFAULT_SIZE, FUNNELED
from eigenfaces.detection.framing import USUAL_FRAMING, around, framed
from eigenfaces.detection.heads import Heads
from eigenfaces.detection.poses import composed, inverted, pose_of, viewed
from eigenfaces.features import parts
from eigenfaces.features.general import AS_BYTES, PartSpace
from eigenfaces.features.learning import part_space
from eigenfaces.features.parts import PARTS
from eigenfaces.features.signatures import conditions

_CAMERAS, _FACES_A_CAMERA = 700, 16


class Measured(NamedTuple):
    crops: np.ndarray  # as `detect` cuts them
    features: list[np.ndarray]  # for each part
    changes: list[np.ndarray]  # for each part: what made-up cameras do to the features


def measured(photos: np.ndarray) -> Measured:
    greys, found = [Image.fromarray(photo) for photo in photos], [FUNNELED] * len(photos)
    poses = in_stacks(lambda *some: around(*some)[0], greys, found)
    crops = in_stacks(lambda *some: framed(*some, USUAL_FRAMING, DEFAULT_SIZE), greys, found)
    heads = Heads(poses, in_stacks(lambda some: parts.seen(some)[1].turns, crops))
    described = map(parts.features_of, np.array_split(crops, len(crops) // 32))
    features = [np.concatenate(part) for part in zip(*described, strict=True)]
    chance, changes = np.random.default_rng(0), []
    for chosen in chance.integers(len(photos), size=(_CAMERAS, _FACES_A_CAMERA)):
        own = Heads(heads.poses[chosen], heads.turns[chosen])
        seen = parts.features_of(_through_a_camera(photos[chosen], own, chance))
        changes.append([new - old[chosen] for new, old in zip(seen, features, strict=True)])
    return Measured(crops, features, [_weighted(np.array(c)) for c in zip(*changes, strict=True)])


def learn(measures: Measured, labels: np.ndarray, used: np.ndarray) -> list[PartSpace]:
    each = zip(measures.features, measures.changes, strict=True)
    return [part_space(own[used], labels[used], changes) for own, changes in each]


def packed(space: list[PartSpace], crops: np.ndarray) -> dict[str, object]:
    """With a byte for each number of the large matrices."""

    def measured_in(some: np.ndarray) -> np.ndarray:
        logs, heads, _ = parts.seen(some)
        views = PARTS[0].viewed(logs, heads)
        return conditions(views, *PARTS[0].halves(views), space[0].mean)

    fields = {"conditions": in_stacks(measured_in, crops).mean(axis=0)}
    for part, learned in zip(PARTS, space, strict=True):
        fields[part.name] = arrays = learned._asdict()
        for name in AS_BYTES:
            arrays[f"{name} scales"] = scales = abs(arrays[name]).max(axis=1, keepdims=True) / 127
            arrays[name] = np.rint(arrays[name] / scales).astype(np.int8)
    return fields


def _through_a_camera(photos: np.ndarray, heads: Heads, chance) -> np.ndarray:
    """All with one crop, one light, one resolution, one level of noise and perhaps one flaw."""
    errors = pose_of(chance.normal(0, [0.015, 0.015, 0.03, 0.03, 0], (len(photos), 5)))
    frames = composed(heads.poses, composed(framings(1, chance, 1.2), errors))
    crops = viewed(photos.astype(np.float32), frames, 96)
    if chance.random() < 0.4:
        poses = composed(inverted(frames), heads.poses) + np.array([0, 0, 0.5], np.float32)
        lamp = shading.lamps(1, chance).repeat(len(crops), axis=0)
        crops = shading.shaded(crops, Heads(poses, heads.turns), lamp)
    else:
        crops = relit(crops, chance, alike=True)
    flaw = chance.random()
    if flaw < 0.15:
        crops = blurred(crops, chance.uniform(0.015, 0.05))
    elif flaw < 0.25:
        crops = pixelated(crops, chance.integers(14, 40))
    elif flaw < 0.35:
        crops = lined(
            crops, chance.uniform(10, 36), chance.uniform(0.05, 0.3), chance.choice([1, 2])
        )
    side = round(np.exp(chance.uniform(np.log(28), np.log(110))))
    noise = chance.normal(0, chance.uniform(0, 2) ** 2, (len(photos), side, side))
    return as_bytes(resampled(crops, side, side) + noise)


def _weighted(changes: np.ndarray) -> np.ndarray:
    """What a camera does to all its faces makes strangers alike, so it gets most of the weight."""
    each, shared = changes.reshape(-1, *changes.shape[2:]), changes.mean(axis=1)
    return np.concatenate([each / np.linalg.norm(each), 2 * shared / np.linalg.norm(shared)])
