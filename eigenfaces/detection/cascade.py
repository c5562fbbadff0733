"""Runs the LBP face cascade that scikit-image ships, on an image pyramid.

scikit-image's own runner imports scipy, which takes longer than the search, and it does not say
how many windows agree on a face.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Integers, Mask, Pixels

WINDOW = 24
_SCALE_STEP = 1.15
# A window may pass the image's edge by this much, since a tight crop is smaller than its box.
_MARGIN = 5
# Every second window is tried, and then the neighbours of those that pass this many stages.
_PROMISING_STAGES = 7
_CORNERS_PER_BATCH = 1 << 17
# The blocks around the centre of a 3x3 grid, clockwise, from the pattern's highest bit down.
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


class _Stage(NamedTuple):
    rows: Integers  # (4, 1, features) the edges of each feature's 3x3 blocks
    columns: Integers  # (1, 4, features)
    votes: Floats  # (features, 256) what each pattern adds to the stage's score
    threshold: float


def face_windows(grey: Image.Image, smallest: float) -> Floats:
    """(n, 3): the centre x, centre y and side of each window that looks like a face."""
    levels = _pyramid(grey, smallest)
    if not levels:
        return np.empty((0, 3))
    # With the levels on one sheet, each stage is one pass over all scales.
    tops = np.cumsum([0, *map(len, levels)])
    sheet = np.zeros((tops[-1], levels[0].shape[1]), np.uint8)
    fits = np.zeros(sheet.shape, bool)
    for top, level in zip(tops, levels, strict=False):
        height, width = level.shape
        sheet[top : top + height, :width] = level
        fits[top : top + height - WINDOW + 1, : width - WINDOW + 1] = True
    rows, columns = _search(sheet, fits)
    places = np.searchsorted(tops, rows, side="right") - 1
    sizes = np.array([level.shape[::-1] for level in levels]) - 2 * _MARGIN
    scales = grey.size / sizes[places]
    centres = np.column_stack([columns, rows - tops[places]]) + WINDOW / 2 - _MARGIN
    return np.column_stack([centres * scales, WINDOW * scales.mean(axis=1)])


def _pyramid(grey: Image.Image, smallest: float) -> list[Pixels]:
    levels: list[Pixels] = []
    scale, source = smallest / WINDOW, grey
    while min(size := (round(grey.width / scale), round(grey.height / scale))) >= (
        WINDOW - 2 * _MARGIN + 2
    ):
        level = source.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
        if len(levels) % 5 == 0:  # Shrinking each level from the last would pile up blur.
            source = level
        levels.append(np.pad(np.asarray(level), _MARGIN, mode="edge"))
        scale *= _SCALE_STEP
    return levels


def _search(sheet: Pixels, fits: Mask) -> tuple[Integers, Integers]:
    """The top rows and left columns, among those that `fits` allows, of the accepted windows."""
    # Sums wrap around, but a block's own sum is small, so its four corners still give it exactly.
    integral = np.pad(sheet, (1, 0)).cumsum(axis=1, dtype=np.int16).cumsum(axis=0, dtype=np.int16)
    fits = np.pad(fits, (0, 1))
    width, stages = integral.shape[1], _stages()
    sparse = np.zeros_like(fits)
    sparse[::2, ::2] = fits[::2, ::2]
    promising = _passing(integral, np.flatnonzero(sparse), stages[:_PROMISING_STAGES])
    steps = np.arange(-1, 2)
    near = np.zeros(fits.size, bool)
    near[promising[:, None, None] + width * steps[:, None] + steps] = True
    return np.divmod(_passing(integral, np.flatnonzero(near & fits.ravel()), stages), width)


def _passing(integral: Integers, windows: Integers, stages: list[_Stage]) -> Integers:
    for stage in stages:
        if not len(windows):
            break
        corners = (stage.rows * integral.shape[1] + stage.columns)[..., None]
        batches = np.array_split(windows, 1 + len(windows) * corners.size // _CORNERS_PER_BATCH)
        scores = [_scores(integral.take(corners + batch), stage.votes) for batch in batches]
        windows = windows[np.concatenate(scores) >= stage.threshold]
    return windows


def _scores(corners: Integers, votes: Floats) -> Floats:
    """A stage's score for each window, from the integral image at (4, 4, features, windows)."""
    strips = corners[1:] - corners[:-1]
    blocks = strips[:, 1:] - strips[:, :-1]
    brighter = (blocks >= blocks[1, 1]).view(np.uint8)
    patterns = np.zeros_like(brighter[0, 0])
    for block in _RING:
        patterns += patterns
        patterns += brighter[block]
    scores: Floats = votes.take(patterns + 256 * np.arange(len(votes))[:, None]).sum(axis=0)
    return scores


@cache
def _stages() -> list[_Stage]:
    """Read the cascade, which is in OpenCV's format."""
    from xml.etree import ElementTree

    from skimage.data import lbp_frontal_face_cascade_filename

    def numbers(element: ElementTree.Element, tag: str) -> Floats:
        return np.array([(each.text or "").split() for each in element.iter(tag)], float)

    cascade = ElementTree.parse(lbp_frontal_face_cascade_filename()).getroot()
    first_blocks = numbers(cascade, "rect").astype(np.intp)
    edges = np.arange(4)[:, None]
    stages = []
    for stage in cascade.iterfind("cascade/stages/_"):
        # A node is two unused links, a feature's number, and a set of patterns as 256 bits.
        nodes, leaves = numbers(stage, "internalNodes"), numbers(stage, "leafValues")
        x, y, width, height = first_blocks[nodes[:, 2].astype(np.intp)].T
        in_set = np.unpackbits(nodes[:, 3:].astype("<i4").view(np.uint8), axis=1, bitorder="little")
        votes = np.where(in_set, leaves[:, :1], leaves[:, 1:]).astype(np.float32)
        # A threshold is itself a sum of votes, which round-off must not tip.
        threshold = numbers(stage, "stageThreshold").item() - 1e-5
        stages.append(
            _Stage((y + edges * height)[:, None], (x + edges * width)[None], votes, threshold)
        )
    return stages
