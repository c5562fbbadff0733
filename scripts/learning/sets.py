"""The cameras that the judge is fitted on: public sets, and altered copies of them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cameras import as_bytes, blurred, degraded, in_stacks, lined, pixelated, relit
from judge import Camera
from PIL import Image

import eigenfaces
from eigenfaces.core.filters import resampled
from eigenfaces.detection.framing import cut, located
from eigenfaces.detection.poses import pose_of, viewed
from eigenfaces.features.general import Whitening
from eigenfaces.features.signatures import FULL, signatures_of

_FRAMES = 5
FEWEST_PHOTOS = 6  # for a person to be in a gallery: five, and a probe


def read(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    faces, people = eigenfaces.read_faces(folder)
    return faces, np.unique(people, return_inverse=True)[1]


def cameras(data: Path, lfw: tuple[np.ndarray, ...], space: list[Whitening]) -> list[Camera]:
    """`lfw` has the photos, crops and labels of people whom `space` did not learn from."""
    chance = np.random.default_rng(0)
    return [_camera(*each, space, chance) for each in _faces(data, lfw, chance)]


def _faces(data: Path, lfw: tuple[np.ndarray, ...], chance) -> Iterator[tuple]:
    for name in ("orl", "ar", "yale", "yaleb", "faces94"):
        faces, labels = (each[:: 2 if name == "yaleb" else 1] for each in read(data / name))
        yield name, faces, labels
        yield f"{name}/framed", _framed(faces), labels
        if name in ("orl", "ar"):
            yield f"{name}/32", as_bytes(resampled(faces, 32, 32)), labels
        if name == "orl":
            yield "orl/noisy", degraded(faces, chance, 50, 3), labels
            yield "orl/soft", blurred(faces, 0.02), labels
            yield "orl/blurred", blurred(faces, 0.033), labels
            yield "orl/pixelated", pixelated(faces, 26), labels
            yield "orl/lined", lined(faces, 30, 0.2), labels
            # Nothing on its side fits the general space, as profiles and other things do not.
            yield "orl/sideways", np.ascontiguousarray(faces.swapaxes(1, 2)), labels
    photos, crops, labels = lfw
    yield "lfw", crops, labels
    yield "lfw/tight", as_bytes(resampled(photos[:, 83:167, 83:167], 64, 64)), labels
    for seed, pixels, noise in (3, 30, 2), (5, 64, 6):
        lit = relit(crops, np.random.default_rng(seed), alike=True)
        yield f"lfw/camera{seed}", degraded(lit, chance, pixels, noise), labels


def _framed(faces: np.ndarray) -> np.ndarray:
    """As `verify` and `detect` cut them."""
    poses = in_stacks(lambda some: located(some)[0], faces)
    each = zip(faces, poses, strict=True)
    return np.stack([cut(Image.fromarray(face), pose, (64, 64)) for face, pose in each])


def _camera(name: str, faces: np.ndarray, labels: np.ndarray, space: list, chance) -> Camera:
    def signed(some: np.ndarray) -> np.ndarray:
        return in_stacks(lambda stack: signatures_of(stack, FULL, space), some)

    bursts = {}
    for person in np.flatnonzero(np.bincount(labels) >= FEWEST_PHOTOS):
        face, shake = chance.choice(np.flatnonzero(labels == person)), chance.uniform(0.3, 2)
        spread = shake * np.array([0.012, 0.012, 0.01, 0.01, 0])
        poses = pose_of(chance.normal([0.5, 0.5, 0, 0, 0], spread, (_FRAMES, 5)))
        frames = viewed(faces[[face] * _FRAMES].astype(np.float32), poses, *faces.shape[:0:-1])
        bursts[face] = signed(as_bytes(frames + chance.normal(0, 2 * shake, frames.shape)))
    return Camera(name, signed(faces), labels, bursts)
