"""Finds the faces in a photo."""

import cmath
import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats
from eigenfaces.detection import scanning
from eigenfaces.detection.pyramid import Pyramid
from eigenfaces.detection.scanning import Candidates

# The least side that a large JPEG is decoded at.
DETAIL = 1200
DEFAULT_SIZE = (64, 64)

# A larger photo is searched at this many pixels, which bounds the time.
_SEARCHED_PIXELS = 1600 * 1200
# A face as large as the image needs this score in the end. A smaller one has more places to turn up
# by chance, and needs more for each halving: in the scan, and then at each closer look. Tuned on
# LFW people outside the test set, and on scikit-image's sample pictures.
_LEAST_SCORE, _SCORES_PER_HALVING, _MOST_HALVINGS = 0.65, (0.04, 0.05, 0.1, 0.15, 0.28), 3


class Box(NamedTuple):
    """Where a face is, in pixels from the top left. It may pass the image's edge."""

    x: int
    y: int
    width: int
    height: int

    def within(self, decoded_size: tuple[int, int], true_size: tuple[int, int]) -> "Box":
        """This box in the pixels of the image's file, clipped to the image."""
        corners = np.array([[self.x, self.y], [self.x + self.width, self.y + self.height]])
        scaled = np.rint(corners / decoded_size * true_size).clip(0, true_size).astype(int)
        (left, top), (right, bottom) = scaled.tolist()
        return Box(left, top, right - left, bottom - top)


class Detection(NamedTuple):
    """A face: a square from the middle of the forehead to the chin."""

    x: float  # of the centre, in pixels
    y: float
    side: float
    tilt: float  # radians, clockwise
    score: float  # how far it clears the least that counts as a face

    def box(self) -> Box:
        side = round(self.side)
        return Box(round(self.x - side / 2), round(self.y - side / 2), side, side)

    def prominence(self, size: tuple[int, int]) -> float:
        """The side, lessened with the distance from the centre of an image of `size`."""
        off_centre = math.hypot(self.x / size[0] - 0.5, self.y / size[1] - 0.5)
        return self.side * math.exp(-2 * off_centre)


# Where the square lies on average in a funneled 250x250 LFW photo: from 68.5 to 181.5 both ways.
FUNNELED = Detection(125, 125, 113, 0, 0)


def detect(grey: Image.Image) -> list[Detection]:
    """The faces in an image of mode L, with the main one, large and central, first."""
    return detect_all([grey])[0]


def detect_all(greys: list[Image.Image]) -> list[list[Detection]]:
    """As `detect` for each image. Several small ones together take less time."""
    if not greys:
        return []
    shrinkings = [max(1, math.sqrt(math.prod(grey.size) / _SEARCHED_PIXELS)) for grey in greys]
    searched = [
        grey.resize((math.ceil(grey.width / by), math.ceil(grey.height / by)), Image.Resampling.BOX)
        for grey, by in zip(greys, shrinkings, strict=True)
    ]
    found = _found(searched)
    faces: list[list[Detection]] = [[] for _ in greys]
    for photo, pose, score in zip(*found.only(np.argsort(-found.scores)), strict=True):
        centre, axis = (pose * shrinkings[photo]).tolist()
        face = Detection(centre.real, centre.imag, *cmath.polar(axis), float(score))
        if not any(_overlap(face, better) for better in faces[photo]):
            faces[photo].append(face)
    for grey, each in zip(greys, faces, strict=True):
        each.sort(key=lambda face: -face.prominence(grey.size))
    return faces


def _found(greys: list[Image.Image]) -> Candidates:
    """The candidates that pass every stage."""
    pyramid, spans = Pyramid(greys), np.sqrt([math.prod(grey.size) for grey in greys])

    def handicapped(found: Candidates, look: int) -> Candidates:
        halvings = np.log2(spans[found.photos] / abs(found.poses[:, 1])).clip(0, _MOST_HALVINGS)
        return found._replace(scores=found.scores - _SCORES_PER_HALVING[look] * halvings)

    scan, *stages = _learned()
    found = handicapped(scanning.candidates(pyramid, scan), 0)
    found = found.only(found.scores > 0)
    steps = list(zip(stages, scanning.CUTS, strict=True))
    # A stage scores a pose before correcting it, so the last one takes a second look.
    for look, step in enumerate([*steps, steps[-1]], 1):
        found = scanning.distinct(handicapped(scanning.refined(pyramid, found, *step), look))
    return found._replace(scores=found.scores - _LEAST_SCORE).only(found.scores > _LEAST_SCORE)


def _overlap(first: Detection, second: Detection) -> bool:
    return max(abs(first.x - second.x), abs(first.y - second.y)) < max(first.side, second.side) / 2


@cache
def _learned() -> list[Floats]:
    """The filters, as scripts/learning/detector.py learned them."""
    with np.load(Path(__file__).with_name("detector.npz")) as arrays:
        return [arrays[name] for name in sorted(arrays)]
