"""A face's signature: its code in the general space, and the conditions that it was seen in."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor, filters
from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import unit_rows
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.detection.framing import located
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import general
from eigenfaces.features.general import PARTS, Whitening

# The first part alone takes a third of the time, and judges studio faces as well as all three.
QUICK, FULL = 1, len(PARTS)

_LIGHT_SIDE = 6
# In the first part, LFW's faces lie this far from their mean, and their halves from each other.
_USUAL_DISTANCES = 9.7, 7.8
_USUAL_BLUR = 1.0  # of LFW
_CONDITIONS = 4 + _LIGHT_SIDE**2
_FACES_PER_TASK = 64
# These fit each kind of number into a signed byte.
_LIKENESS_STEP, _LOG_STEP, _LIGHT_STEP, _CODE_STEP = 1 / 8, 1 / 100, 1 / 127, 1 / 1000


class Signatures(NamedTuple):
    """A row for each face."""

    likeness: Floats  # to a face: about 8 for a clear one, and below 0 for other things
    oddity: Floats  # the log of its distance from the mean face, over the usual one
    asymmetry: Floats  # the same, between its halves: high for a turned head or a side light
    blur: Floats  # the log of coarse detail over fine: about 0 for a photo, 0.5 for a soft one
    light: Floats  # the unit pattern of light and shade
    codes: Floats  # of unit length

    @classmethod
    def unpacked(cls, packed: Array) -> "Signatures":
        levels = packed.astype(np.float32)
        return cls(
            levels[:, 0] * _LIKENESS_STEP,
            levels[:, 1] * _LOG_STEP,
            levels[:, 2] * _LOG_STEP,
            levels[:, 3] * _LOG_STEP,
            levels[:, 4:_CONDITIONS] * _LIGHT_STEP,
            unit_rows(levels[:, _CONDITIONS:]),
        )


def parts_for(recipe: Recipe) -> int:
    return FULL if recipe.general else QUICK


def width_of(parts: int) -> int:
    return _CONDITIONS + sum(part.length for part in PARTS[:parts])


def signatures_of(faces: Pixels, parts: int, space: list[Whitening] | None = None) -> Array:
    """Packed signatures, as signed bytes. Fewer `parts` give the start of the same rows."""
    space = space or [general.shipped(part) for part in range(parts)]
    (poses, likeness), logs = located(faces), general.logs_of(faces)
    left, right = PARTS[0].halves(logs, poses)
    features = [left + right, *(part.described(logs, poses) for part in PARTS[1:parts])]
    gaps = [
        np.linalg.norm(each, axis=(1, 2)) for each in (features[0] - space[0].mean, left - right)
    ]
    columns = [
        likeness / _LIKENESS_STEP,
        np.log(np.column_stack(gaps) / _USUAL_DISTANCES + 1e-3) / _LOG_STEP,
        _blur(PARTS[0].viewed(logs, poses, 40)) / _LOG_STEP,
        unit_rows(coarse_light(logs, poses) - general.usual_light()) / _LIGHT_STEP,
        *(code / _CODE_STEP for code in general.codes_of(features, space)),
    ]
    packed: Array = np.rint(np.column_stack(columns).clip(-127, 127)).astype(np.int8)
    packed[np.ptp(faces, axis=(1, 2)) < 2] = 0  # Blank frames have nothing to share.
    return packed


def signatures(pixels: Blocks, parts: int) -> Blocks:
    """As `signatures_of`, for any number of faces."""
    tasks, work = -(-len(pixels) // _FACES_PER_TASK), partial(signatures_of, parts=parts)
    done = executor.run(work, pixels.batches(_FACES_PER_TASK), threads=tasks > 1)
    return Blocks.collect(tracked(done, tasks, "Describing"))


def signed(faces: Faces, parts: int) -> Faces:
    """The faces with signatures of just so many `parts`. Those that they have are reused."""
    known, width = faces.signatures, width_of(parts)
    held = 0 if known is None else known.blocks[-1].read().shape[1]
    if known is None or held < width:
        return replace(faces, signatures=signatures(faces.pixels, parts))
    if held == width:
        return faces
    return replace(faces, signatures=Blocks.collect(block[:, :width].copy() for block in known))


def coarse_light(logs: Floats, poses: Floats) -> Floats:
    """Unit rows: the face's brightness on a coarse grid, less its mean."""
    views = filters.blurred(PARTS[0].viewed(logs, poses, 24), _LIGHT_SIDE, 0.08)
    rows = views.reshape(len(views), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


def _blur(views: Floats) -> Floats:
    smooth, smoother = (filters.blurred(views, len(views[0]), share) for share in (0.015, 0.05))
    fine, coarse = (each.std(axis=(1, 2)) + 1e-4 for each in (views - smooth, smooth - smoother))
    blur: Floats = np.log(coarse / fine) - _USUAL_BLUR
    return blur
