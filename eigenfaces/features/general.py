"""The general face space: what stays the same in a person's face, learned from many people.

Each part describes a window of the placed face, adds its mirror image, and damps the directions
in which one person's photos differ (within-class covariance normalisation; Hatch et al. 2006).
"""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core import executor, linalg
from eigenfaces.core.arrays import Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.filters import gradient_histograms, stacks
from eigenfaces.core.linalg import unit_rows
from eigenfaces.detection.framing import located
from eigenfaces.detection.placement import toned
from eigenfaces.detection.poses import composed, viewed
from eigenfaces.features.gabor import ORIENTATIONS, gabor_strengths
from eigenfaces.reading.images import resized

_WAVELENGTHS = (3.0, 5.0, 8.5)
_DIRECTIONS = 12
# These and the parts were chosen on people of LFW who were held out of the learning.
_NUISANCES, _SHRINKAGE, _TOTAL_SHARE, _CHANGES_SHARE = 512, 0.3, 0.2, 2.5
# A smaller face would show its pixels' grid in the windows, and a larger one would alias.
_LEAST_SIDE, _GREATEST_SIDE = 64, 160


class Part(NamedTuple):
    """A window of the face's square, and how it is described."""

    down: float
    width: float
    height: float
    side: int  # in pixels
    cells: int
    gabor: bool  # or else gradient histograms
    weight: float = 1.0  # in the cosine

    @property
    def length(self) -> int:
        channels = len(_WAVELENGTHS) * ORIENTATIONS if self.gabor else _DIRECTIONS
        return channels * self.cells**2 // 2

    def viewed(self, logs: Floats, poses: Floats, side: int) -> Floats:
        window = np.array([[[self.width, 0, 0], [0, self.height, self.down]]], np.float32)
        return viewed(logs, composed(poses, window), side)

    def described(self, logs: Floats, poses: Floats) -> Floats:
        both: Floats = np.add(*self.halves(logs, poses))
        return both

    def halves(self, logs: Floats, poses: Floats) -> tuple[Floats, Floats]:
        """The left half of each face and its mirrored right half, as (n, channels, cells)."""
        views = stacks(self.viewed(logs, poses, self.side))
        if self.gabor:
            cells = np.concatenate(
                [gabor_strengths(v, _WAVELENGTHS, self.cells, 0.5) for v in views]
            )
            mirrored = cells[:, :, -np.arange(ORIENTATIONS), :, ::-1]
        else:
            cells = np.concatenate([gradient_histograms(v, self.cells, _DIRECTIONS) for v in views])
            mirrored = cells[:, _DIRECTIONS // 2 - np.arange(_DIRECTIONS), :, ::-1]
        half, shape = self.cells // 2, (len(logs), -1, self.cells**2 // 2)
        return cells[..., :half].reshape(shape), mirrored[..., :half].reshape(shape)


# The face, a wider view of it, and the eyes.
PARTS = (
    Part(0.02, 0.73, 0.85, 48, 12, gabor=True),
    Part(-0.01, 0.89, 1.0, 64, 16, gabor=False, weight=0.5),
    Part(-0.13, 0.67, 0.45, 48, 10, gabor=True),
)


class Whitening(NamedTuple):
    """Damps a part's directions of nuisance, and keeps all the others."""

    mean: Floats  # (channels, cells)
    nuisance: Floats  # (k, channels * cells) orthogonal; a row's squared length is its damping

    @classmethod
    def fit(cls, described: Floats, labels: Integers, changes: Floats | None = None) -> "Whitening":
        """Learn from people with several faces, and from what `changes` of camera do to a face."""
        mean = described.mean(axis=0)
        rows = (described - mean).reshape(len(described), -1)
        people = np.unique(labels, return_inverse=True)[1]
        sums, counts = linalg.group_sums(rows, people)
        within = (rows - (sums / counts[:, None]).astype(np.float32)[people])[counts[people] > 1]
        scatter = _scatter(within) + _TOTAL_SHARE * _scatter(rows)
        if changes is not None:
            scatter += _CHANGES_SHARE * _scatter(changes.reshape(len(changes), -1))
        values, vectors = linalg.eigen(scatter)
        values = values[: _NUISANCES + 1] + _SHRINKAGE
        damping = 1 - np.sqrt(values[-1] / values[:-1])
        return cls(mean, np.ascontiguousarray((vectors[:, :_NUISANCES] * np.sqrt(damping)).T))

    def __call__(self, described: Floats) -> Floats:
        """Unit codes (n, channels * cells)."""
        rows = (described - self.mean).reshape(len(described), -1)
        rows -= (rows @ self.nuisance.T) @ self.nuisance
        # Every cell counts alike, so that a shadow or a hand cannot outvote the rest.
        cells = unit_rows(rows.reshape(described.shape).swapaxes(1, 2), least=1e-3)
        return unit_rows(cells.swapaxes(1, 2).reshape(len(rows), -1))


def features_of(pixels: Blocks) -> list[Floats]:
    """Each part's features, for learning another space."""
    done = executor.run(_features, pixels.batches(64), threads=True)
    return [np.concatenate(part) for part in zip(*done, strict=True)]


def _features(faces: Pixels) -> list[Floats]:
    poses, logs = located(faces)[0], logs_of(faces)
    return [part.described(logs, poses) for part in PARTS]


def codes_of(features: list[Floats], space: list[Whitening]) -> list[Floats]:
    """Each part's weighted code. Side by side they are a face's code, for the cosine."""
    parts = zip(PARTS, features, space, strict=False)
    return [whiten(described) * part.weight**0.5 for part, described, whiten in parts]


def _scatter(rows: Floats) -> Floats:
    """Scaled so that its eigenvalues average 1."""
    scatter: Floats = rows.T @ rows
    return scatter * (len(scatter) / max(float(np.trace(scatter)), 1e-12))


def logs_of(faces: Pixels) -> Floats:
    """A stack's log brightness, in about the detail that the parts use."""
    height, width = faces.shape[1:]
    side = math.sqrt(height * width)
    scale = np.clip(side, _LEAST_SIDE, _GREATEST_SIDE) / side
    size = max(2, round(width * scale)), max(2, round(height * scale))
    if size != (width, height):
        faces = np.stack([resized(Image.fromarray(face), size) for face in faces])
    return toned(faces.astype(np.float32))


@cache
def shipped(part: int) -> Whitening:
    mean, levels, scales = (_learned(f"{name}{part}") for name in ("mean", "nuisance", "scales"))
    return Whitening(mean, levels * scales)


@cache
def usual_light() -> Floats:
    return _learned("light")


@cache
def version() -> str:
    """Changes with all that a signature depends on, so that models can tell theirs are stale."""
    return str(_learned("version"))


def _learned(name: str) -> Floats:
    """One of the arrays that scripts/learn made."""
    with np.load(Path(__file__).with_name("general.npz")) as arrays:
        learned: Floats = arrays[name]
        return learned
