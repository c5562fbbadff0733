"""Learns the general face space from funneled photos of many people."""

from typing import NamedTuple

import numpy as np
import shading
from cameras import (
    as_bytes,
    blurred,
    compressed,
    cornered,
    dressed,
    framings,
    in_stacks,
    lined,
    pixelated,
    relit,
)
from PIL import Image
from scipy.optimize import minimize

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

_CAMERAS, _FACES_A_CAMERA = 1200, 12
_NOVELTY_RIDGE = 150  # Chosen on cameras that were held out.


class Measured(NamedTuple):
    crops: np.ndarray  # as `detect` cuts them
    features: list[np.ndarray]  # for each part
    chosen: np.ndarray  # (cameras, faces) the photos that each made-up camera saw
    altered: list[np.ndarray]  # for each part: (cameras, faces, ...) their features through it


def measured(photos: np.ndarray) -> Measured:
    greys, found = [Image.fromarray(photo) for photo in photos], [FUNNELED] * len(photos)
    poses = in_stacks(lambda *some: around(*some)[0], greys, found)
    crops = in_stacks(lambda *some: framed(*some, USUAL_FRAMING, DEFAULT_SIZE), greys, found)
    heads = Heads(poses, in_stacks(lambda some: parts.seen(some)[1].turns, crops))
    described = map(parts.features_of, np.array_split(crops, len(crops) // 32))
    features = [np.concatenate(part) for part in zip(*described, strict=True)]
    chance = np.random.default_rng(0)
    chosen = chance.integers(len(photos), size=(_CAMERAS, _FACES_A_CAMERA))
    seen = (_through_a_camera(photos[at], Heads(*(h[at] for h in heads)), chance) for at in chosen)
    altered = [np.array(part) for part in zip(*map(parts.features_of, seen), strict=True)]
    return Measured(crops, features, chosen, altered)


def learn(measures: Measured, labels: np.ndarray, used: np.ndarray) -> list[PartSpace]:
    learned = []
    for own, altered in zip(measures.features, measures.altered, strict=True):
        part = part_space(own[used], labels[used], _weighted(altered - own[measures.chosen]))
        learned.append(part._replace(to_novelty=_to_novelty(part, altered)))
    return learned


def _to_novelty(part: PartSpace, altered: np.ndarray) -> np.ndarray:
    """Least squares on the cosines between the strangers of each camera."""
    looks, codes = map(np.array, zip(*map(part, altered), strict=True))
    pairs, length = 1 - np.eye(_FACES_A_CAMERA, dtype=np.float32), looks.shape[2]
    cosines, products = codes @ codes.mT * pairs, looks @ looks.mT * pairs
    plain = np.eye(length) * np.sqrt(0.5 * (cosines * products).sum() / (products**2).sum())

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        matrix = flat.reshape(length, length)
        novelty = looks @ matrix.astype(np.float32)
        errors = novelty @ novelty.mT * pairs - cosines
        slopes = 4 * np.tensordot(looks, errors @ novelty, ([0, 1], [0, 1]))
        value = (errors**2).sum() + _NOVELTY_RIDGE * ((matrix - plain) ** 2).sum()
        return value, (slopes + 2 * _NOVELTY_RIDGE * (matrix - plain)).ravel()

    found = minimize(loss, plain.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 80})
    return found.x.reshape(length, length).astype(np.float32)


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
    poses = composed(inverted(frames), heads.poses) + np.array([0, 0, 0.5], np.float32)
    if chance.random() < 0.15:
        crops = dressed(
            crops, poses, chance.choice(["glasses", "glasses", "shades", "mask"]), chance
        )
    if chance.random() < 0.4:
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
    elif flaw < 0.5:
        crops = cornered(crops, chance.normal(0, 14), chance.choice([0, 0, 255]))
    side = round(np.exp(chance.uniform(np.log(28), np.log(110))))
    noise = chance.normal(0, chance.uniform(0, 2) ** 2, (len(photos), side, side))
    crops = as_bytes(resampled(crops, side, side) + noise)
    return compressed(crops, chance.integers(6, 30)) if chance.random() < 0.15 else crops


def _weighted(changes: np.ndarray) -> np.ndarray:
    """What a camera does to all its faces makes strangers alike, so it gets most of the weight."""
    each, shared = changes.reshape(-1, *changes.shape[2:]), changes.mean(axis=1)
    return np.concatenate([each / np.linalg.norm(each), 2 * shared / np.linalg.norm(shared)])
