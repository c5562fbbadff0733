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

# The least side that a large JPEG is decoded at.
DETAIL = 1200
DEFAULT_SIZE = (64, 64)

# A larger photo is searched at this many pixels, which bounds the time.
_SEARCHED_PIXELS = 1600 * 1200
# A face as large as the image needs the first score. A smaller one has more places to turn up by
# chance, and needs the second more for each halving. Tuned on held-out LFW people, and on
# scikit-image's sample pictures.
_LEAST_SCORE, _SCORE_PER_HALVING, _MOST_HALVINGS = 0.65, 0.28, 3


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
    shrinking = max(1, math.sqrt(grey.width * grey.height / _SEARCHED_PIXELS))
    size = math.ceil(grey.width / shrinking), math.ceil(grey.height / shrinking)
    pyramid = Pyramid(grey.resize(size, Image.Resampling.BOX))
    scan, *stages = _learned()
    poses = scanning.candidates(pyramid, scan)
    steps = list(zip(stages, scanning.CUTS, strict=True))
    # A stage scores a pose before correcting it, so the last one takes a second look.
    for stage, cut in *steps, steps[-1]:
        poses, scores = scanning.refined(pyramid, poses, stage, cut)
    halvings = np.log2(math.sqrt(math.prod(size)) / abs(poses[:, 1])).clip(0, _MOST_HALVINGS)
    scores = scores - _LEAST_SCORE - _SCORE_PER_HALVING * halvings
    faces: list[Detection] = []
    for best in np.argsort(-scores)[: np.count_nonzero(scores > 0)]:
        centre, axis = (poses[best] * shrinking).tolist()
        face = Detection(centre.real, centre.imag, *cmath.polar(axis), float(scores[best]))
        if not any(_overlap(face, better) for better in faces):
            faces.append(face)
    return sorted(faces, key=lambda face: -face.prominence(grey.size))


def _overlap(first: Detection, second: Detection) -> bool:
    return max(abs(first.x - second.x), abs(first.y - second.y)) < max(first.side, second.side) / 2


@cache
def _learned() -> list[Floats]:
    """The filters, as scripts/learning/detector.py learned them."""
    with np.load(Path(__file__).with_name("detector.npz")) as arrays:
        return [arrays[name] for name in sorted(arrays)]
