"""Finds the faces in a photo, and cuts them out as a model's own faces are framed."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.detection import cascade, registration
from eigenfaces.detection.registration import learn_guides as learn_guides

# The least side that a large JPEG is decoded at.
DETAIL = 1200
DEFAULT_SIZE = (64, 64)

_SMALLEST_FACE = 30
# A larger photo is searched at this many pixels, which bounds the time.
_SEARCHED_PIXELS = 800 * 600
# Textures draw a few windows to one spot by chance; a clear face draws dozens.
_SURE_VOTES = 10
# The best spots with fewer votes get a close look each.
_DOUBTFUL_VOTES = 3
_MOST_DOUBTFUL = 4
_CONFIRMING_VOTES = 30

_CLOSE_LOOK_SIDE = 120
_CLOSE_LOOK_TILTS = (-12, 0, 12)  # degrees
_CLOSE_LOOK_EVIDENCE = 3
_FILLING_SHARE = 0.38  # of a crop's side; the face in it is no smaller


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


class Framing(NamedTuple):
    """Where a crop lies against a face's box, with the box's side as the unit."""

    right: float  # from the box's centre to the crop's
    down: float
    span: float  # the root of the crop's area


DEFAULT_FRAMING = Framing(0.0, 0.03, 0.9)


def find_faces(grey: Image.Image, *, main_only: bool = False) -> list[Box]:
    """The upright, roughly frontal faces, with the main one, large and central, first."""
    shrinking = math.sqrt(grey.width * grey.height / _SEARCHED_PIXELS)
    smallest = max(_SMALLEST_FACE, cascade.WINDOW * shrinking)
    found = _merged(cascade.face_windows(grey, smallest))
    faces = [face for face in found if face.votes >= _SURE_VOTES] or _close_look(grey)
    doubtful = [
        face
        for face in found
        if face.votes >= _DOUBTFUL_VOTES and not any(_overlap(face, known) for known in faces)
    ][:_MOST_DOUBTFUL]
    ranked = sorted(faces + doubtful, key=lambda face: -face.prominence(grey.size))
    boxes = (face.box() for face in ranked if face in faces or _confirmed(grey, face))
    return list(islice(boxes, 1 if main_only else None))


def crop(
    grey: Image.Image,
    box: Box,
    framing: Framing,
    size: tuple[int, int],
    guides: Array | None = None,
) -> Pixels:
    """The face in `box`, at `size`. Beyond the image, its edge repeats.

    `guides`, from `learn_guides`, refine the crop.
    """
    side = math.sqrt(box.width * box.height)
    scale = side * framing.span / math.sqrt(math.prod(size))
    pose = registration.Pose(
        box.x + box.width / 2 + side * framing.right,
        box.y + box.height / 2 + side * framing.down,
        scale * size[0],
        scale * size[1],
    )
    if guides is not None:
        pose = registration.registered(grey, pose, guides)
    return registration.cut(grey, pose, size)


def learn_framing(faces: Pixels) -> Framing:
    """How crops (n, height, width) are framed; the default if they show no face."""
    height, width = faces.shape[1:]
    root_area = math.sqrt(width * height)
    framings = [
        ((width / 2 - face.x) / face.side, (height / 2 - face.y) / face.side, root_area / face.side)
        for pixels in faces
        for face in _close_look(Image.fromarray(pixels), _FILLING_SHARE)
    ]
    return Framing(*np.median(framings, axis=0).tolist()) if framings else DEFAULT_FRAMING


class _Face(NamedTuple):
    x: float  # of the centre
    y: float
    side: float
    votes: int  # how many windows found it

    @property
    def evidence(self) -> float:
        """A larger face has fewer places to turn up by chance, so its votes count for more."""
        return self.votes * self.side

    def box(self) -> Box:
        side = round(self.side)
        return Box(round(self.x - side / 2), round(self.y - side / 2), side, side)

    def prominence(self, size: tuple[int, int]) -> float:
        off_centre = math.hypot(self.x / size[0] - 0.5, self.y / size[1] - 0.5)
        return self.side * math.exp(-2 * off_centre)


def _close_look(grey: Image.Image, least_share: float = 0.22) -> list[_Face]:
    """One large face, if there is any, by the votes of tilted and mirrored views together.

    Its side is at least `least_share` of the image's.
    """
    root_area = math.sqrt(grey.width * grey.height)
    scale = root_area / _CLOSE_LOOK_SIDE
    size = math.ceil(grey.width / scale), math.ceil(grey.height / scale)
    small = grey.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    middle, fill = complex(*size) / 2, int(np.asarray(small).mean())
    windows = []
    for view, across in (small, 1), (ImageOps.mirror(small), -1):
        for tilt in _CLOSE_LOOK_TILTS:
            tilted = view.rotate(tilt, Image.Resampling.BICUBIC, fillcolor=fill)
            x, y, side = cascade.face_windows(tilted, least_share * _CLOSE_LOOK_SIDE).T
            offset = (x + 1j * y - middle) * np.exp(1j * math.radians(tilt))
            x, y = middle.real + across * offset.real, middle.imag + offset.imag
            windows.append(np.column_stack([x, y, side]))
    scales = grey.width / size[0], grey.height / size[1], scale
    faces = _merged(np.concatenate(windows) * scales)
    return [face for face in faces[:1] if face.evidence >= _CLOSE_LOOK_EVIDENCE * root_area]


def _confirmed(grey: Image.Image, face: _Face) -> bool:
    centre, reach = np.array([face.x, face.y]), 0.9 * face.side
    corners = np.rint([centre - reach, centre + reach]).clip(0, grey.size)
    return any(
        seen.votes >= _CONFIRMING_VOTES and 2 / 3 < seen.side / face.side < 3 / 2
        for seen in _close_look(grey.crop(tuple(corners.flat)), _FILLING_SHARE)
    )


def _merged(windows: Floats) -> list[_Face]:
    """One face for each cluster of windows, the best supported first."""
    clusters = []
    while len(windows):
        centre = windows[0]
        for _ in range(3):
            near = _alike(windows, centre)
            centre = windows[near].mean(axis=0)
        x, y, side = centre.tolist()
        clusters.append(_Face(x, y, side, int(near.sum())))
        windows = windows[~near]
    faces: list[_Face] = []
    for face in sorted(clusters, key=lambda each: -each.evidence):
        if not any(_overlap(face, other) for other in faces):
            faces.append(face)
    return faces


def _alike(windows: Floats, centre: Floats) -> Floats:
    apart = np.hypot(*(windows[:, :2] - centre[:2]).T) / centre[2]
    alike: Floats = (apart < 0.25) & (abs(np.log(windows[:, 2] / centre[2])) < 0.45)
    return alike


def _overlap(first: _Face, second: _Face) -> bool:
    return max(abs(first.x - second.x), abs(first.y - second.y)) < max(first.side, second.side) / 2
