"""Finds the faces in a photo."""

import cmath
import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core.learned import learned
from eigenfaces.detection import scanning
from eigenfaces.detection.pyramid import Pyramid
from eigenfaces.detection.scanning import Candidates

# The least side that a large JPEG is decoded at.
DETAIL = 1200
DEFAULT_SIZE = (64, 64)

# A larger photo is searched at this many pixels, which bounds the time.
_SEARCHED_PIXELS = 1600 * 1200
# A face as large as the image needs the first score. A smaller one has more places to turn up by
# chance, and needs the second more for each halving. Tuned on LFW people outside the test set, and
# on clutter, print and scikit-image's sample pictures.
_IN_SCAN, _IN_STAGE, _IN_THE_END = (-0.3, 0.14), (0.1, 0.14), (0.8, 0.2)
_MOST_HALVINGS = 3
_CARRIED = 0.5  # of a score into the next stage's, so that one poor look loses no face
SURE_SCORE = 1  # Nearly all faces in LFW's photos clear the least by more.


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

    def judged(found: Candidates, least: float, per_halving: float) -> Candidates:
        halvings = np.log2(spans[found.photos] / abs(found.poses[:, 1])).clip(0, _MOST_HALVINGS)
        return found._replace(scores=found.scores - least - per_halving * halvings)

    scan, *stages = learned("detection/detector").item()
    found = judged(scanning.candidates(pyramid, scan, _IN_SCAN[0]), *_IN_SCAN).above(0)
    for stage, cut in zip(stages, scanning.CUTS, strict=True):
        closer = judged(scanning.refined(pyramid, found, stage, cut), *_IN_STAGE)
        closer.scores[:] += _CARRIED * found.scores
        found = scanning.distinct(closer.above(0))

    def looked_at(found: Candidates) -> Candidates:
        return judged(scanning.refined(pyramid, found, stages[-1], scanning.CUTS[-1]), *_IN_THE_END)

    # A stage scores a pose before correcting it, so the last one takes a second look. Where that
    # leaves doubt it takes a third, since a false find seldom holds up when it is moved.
    found = looked_at(found)
    doubtful = abs(found.scores) < SURE_SCORE
    again = looked_at(found.only(doubtful))
    found.poses[doubtful] = again.poses
    found.scores[doubtful] = (found.scores[doubtful] + again.scores) / 2
    return found.above(0)


def _overlap(first: Detection, second: Detection) -> bool:
    return math.dist(first[:2], second[:2]) < max(first.side, second.side) / 2
