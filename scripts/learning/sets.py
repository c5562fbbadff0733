"""The cameras that the judge is fitted on: public sets, and altered copies of them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shading
from cameras import (
    as_bytes,
    blurred,
    compressed,
    cornered,
    degraded,
    dressed,
    in_stacks,
    lined,
    pixelated,
    relit,
    stamped,
)
from PIL import Image
from trials import Camera

import eigenfaces
from eigenfaces.core.filters import resampled
from eigenfaces.detection.detector import DEFAULT_SIZE
from eigenfaces.detection.framing import cut, located
from eigenfaces.detection.poses import pose_of, viewed
from eigenfaces.features.general import PartSpace
from eigenfaces.features.parts import seen
from eigenfaces.features.signatures import FULL, signatures_of

_FRAMES, _BURSTS_A_PERSON = 5, 4
_FLAWS_OF = {
    "orl": (
        "32",
        "tiny",
        "shades",
        "noisy",
        "blurred",
        "pixelated",
        "stamped",
        "lamps",
        "tight",
        "sideways",
    ),
    "ar": ("soft", "lined", "cornered", "jpeg", "glasses"),
    "yale": ("mask",),
    "faces94": ("32",),
}
FEWEST_PHOTOS = 6  # for a person to be in a gallery: five, and a probe


def read(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    faces, people = eigenfaces.read_faces(folder)
    return faces, np.unique(people, return_inverse=True)[1]


def cameras(data: Path, lfw: tuple[np.ndarray, ...], space: list[PartSpace]) -> list[Camera]:
    """`lfw` has the photos, crops and labels of people whom `space` did not learn from."""
    chance = np.random.default_rng(0)
    return [_camera(*each, space, chance) for each in _faces(data, lfw, chance)]


def _faces(data: Path, lfw: tuple[np.ndarray, ...], chance) -> Iterator[tuple]:
    flaws = {
        "32": lambda faces: as_bytes(resampled(faces, 32, 32)),
        "tiny": lambda faces: degraded(faces, chance, 20, 0),
        "noisy": lambda faces: degraded(faces, chance, 50, 3),
        "soft": lambda faces: blurred(faces, 0.02),
        "blurred": lambda faces: blurred(faces, 0.033),
        "pixelated": lambda faces: pixelated(faces, 26),
        "lined": lambda faces: lined(faces, 30, 0.2),
        "stamped": lambda faces: stamped(faces, chance),
        "lamps": lambda faces: _under_lamps(faces, chance),
        "cornered": lambda faces: cornered(faces, 20),
        "jpeg": lambda faces: compressed(faces, 12),
        "glasses": lambda faces: dressed(faces, located(faces)[0], "glasses", chance),
        "shades": lambda faces: dressed(faces, located(faces)[0], "shades", chance),
        "mask": lambda faces: dressed(faces, located(faces)[0], "mask", chance),
        "tight": lambda faces: _framed(faces, 0.68),
        # Nothing on its side fits the general space, as profiles and other things do not.
        "sideways": lambda faces: np.ascontiguousarray(faces.swapaxes(1, 2)),
    }
    for name in ("orl", "ar", "yale", "yaleb", "faces94"):
        faces, labels = (each[:: 2 if name == "yaleb" else 1] for each in read(data / name))
        yield name, faces, labels
        yield f"{name}/framed", _framed(faces), labels
        for flaw in _FLAWS_OF.get(name, ()):
            yield f"{name}/{flaw}", flaws[flaw](faces), labels
    yield from _one_light_each(*read(data / "yaleb"), chance)
    photos, crops, labels = lfw
    yield "lfw", crops, labels
    yield "lfw/tight", (tight := as_bytes(resampled(photos[:, 83:167, 83:167], 64, 64))), labels
    yield "lfw/cornered", cornered(tight, -12), labels
    for seed, pixels, noise in (3, 30, 2), (5, 64, 6):
        lit = relit(crops, np.random.default_rng(seed), alike=True)
        yield f"lfw/camera{seed}", degraded(lit, chance, pixels, noise), labels


def _framed(faces: np.ndarray, size: float = 1) -> np.ndarray:
    """As `verify` and `detect` cut them, or to a share of that."""
    poses = in_stacks(lambda some: located(some)[0], faces)
    poses[..., :2] *= size
    each = zip(faces, poses, strict=True)
    return np.stack([cut(Image.fromarray(face), pose, DEFAULT_SIZE) for face, pose in each])


def _one_light_each(faces: np.ndarray, labels: np.ndarray, chance) -> Iterator[tuple]:
    """Yale B under a few of its 64 lights, one at a time, as with a fixed lamp."""
    own = [np.flatnonzero(labels == each) for each in np.flatnonzero(np.bincount(labels) == 64)]
    for light in (14, 26, 40, 54):
        chosen = np.array(own)[:, light].repeat(FEWEST_PHOTOS)
        yield f"yaleb/light{light}", _shaken(faces[chosen], 0.5, chance), labels[chosen]


def _shaken(faces: np.ndarray, shake: float, chance) -> np.ndarray:
    spread = shake * np.array([0.012, 0.012, 0.01, 0.01, 0])
    poses = pose_of(chance.normal([0.5, 0.5, 0, 0, 0], spread, (len(faces), 5)))
    frames = viewed(faces.astype(np.float32), poses, *faces.shape[:0:-1])
    return as_bytes(frames + chance.normal(0, 2 * shake, frames.shape))


def _under_lamps(faces: np.ndarray, chance) -> np.ndarray:
    """Each under one of a few hard lights, so that many strangers share theirs."""
    maps = shading.lamps(8, chance)[chance.integers(8, size=len(faces))]
    return shading.shaded(faces.astype(np.float32), seen(faces)[1], maps)


def _camera(name: str, faces: np.ndarray, labels: np.ndarray, space: list, chance) -> Camera:
    def signed(some: np.ndarray) -> np.ndarray:
        return in_stacks(lambda stack: signatures_of(stack, FULL, space), some)

    bursts = {}
    for person in np.flatnonzero(np.bincount(labels) >= FEWEST_PHOTOS).repeat(_BURSTS_A_PERSON):
        face, shake = chance.choice(np.flatnonzero(labels == person)), chance.uniform(0.3, 2)
        bursts[face] = signed(_shaken(faces[[face] * _FRAMES], shake, chance))
    return Camera(name, signed(faces), labels, bursts)
