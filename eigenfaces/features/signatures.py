"""A face's signature: its code in the general space, and the conditions that it was seen in."""

from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor, filters
from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.learned import learned
from eigenfaces.core.linalg import unit_rows
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import general
from eigenfaces.features.general import LOOK_LENGTH, PartSpace
from eigenfaces.features.parts import PARTS, joined, seen

# The first part alone takes half the time, and judges studio faces as well as all three.
QUICK, FULL = 1, len(PARTS)

LIGHT_SIDE = 6
_CONDITIONS = 5 + LIGHT_SIDE**2
_FACES_PER_TASK = 64
# These fit each kind of number into a signed byte.
_LIKENESS_STEP, _LOG_STEP, _LIGHT_STEP, _CODE_STEP = 1 / 8, 1 / 100, 1 / 127, 1 / 1000
_NOVELTY_STEP = 1 / 300
# A packed row has the conditions, and then each part's novelty and code. This is where parts end.
_ENDS = [*accumulate((LOOK_LENGTH + part.length for part in PARTS), initial=_CONDITIONS)]


class Signatures(NamedTuple):
    """A row for each face."""

    likeness: Floats  # to a face: about 8 for a clear one, and below 0 for other things
    oddity: Floats  # the log of its distance from the mean face, over the usual one
    asymmetry: Floats  # the same, between its halves: high for a turned head or a side light
    blur: Floats  # the log of coarse detail over fine: about 0 for a photo, 0.5 for a soft one
    turn: Floats  # about the sine of the angle by which the head is turned to a side
    light: Floats  # the unit pattern of light and shade
    novelty: Floats  # for each part in turn, what is unlike any usual look: mostly the camera's
    strangeness: Floats  # the parts' mean squared novelty: about 0.15, and 0.3 for a poor image
    codes: Floats  # of unit length
    shown: Floats  # 1, or 0 for a blank frame, whose other numbers are 0 too

    @classmethod
    def unpacked(cls, packed: Array) -> "Signatures":
        levels = packed[:, :_CONDITIONS].astype(np.float32)
        oddity, asymmetry, blur, turn = levels[:, 1:5].T * _LOG_STEP
        parts = [packed[:, start:end] for start, end in pairwise(_ENDS) if end <= packed.shape[1]]
        novelty = np.hstack([part[:, :LOOK_LENGTH] for part in parts]) * np.float32(_NOVELTY_STEP)
        return cls(
            levels[:, 0] * _LIKENESS_STEP,
            oddity,
            asymmetry,
            blur,
            turn,
            levels[:, 5:] * _LIGHT_STEP,
            novelty,
            np.vecdot(novelty, novelty) / len(parts),
            unit_rows(np.hstack([part[:, LOOK_LENGTH:] for part in parts], dtype=np.float32)),
            np.sign(abs(levels).max(axis=1)),
        )


def parts_for(recipe: Recipe) -> int:
    return FULL if recipe.general else QUICK


def width_of(parts: int) -> int:
    return _ENDS[parts]


def signatures_of(faces: Pixels, parts: int, space: list[PartSpace] | None = None) -> Array:
    """Packed signatures, as signed bytes. Fewer `parts` give the start of the same rows."""
    space = space or [general.shipped(part) for part in range(parts)]
    logs, heads, likeness = seen(faces)
    halves = PARTS[0].halves(views := PARTS[0].viewed(logs, heads))
    unusual = conditions(views, *halves, space[0].mean) - learned("features/general")["conditions"]
    features = [joined(*halves, heads), *(part.described(logs, heads) for part in PARTS[1:parts])]
    columns = [
        likeness / _LIKENESS_STEP,
        unusual[:, :3] / _LOG_STEP,
        abs(heads.turns[:, 0]) / _LOG_STEP,
        unit_rows(unusual[:, 3:]) / _LIGHT_STEP,
    ]
    for part, described, coded in zip(PARTS, features, space, strict=False):
        novelty, codes = coded(described)
        columns += [novelty / _NOVELTY_STEP, codes * (part.weight**0.5 / _CODE_STEP)]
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


def conditions(views: Floats, left: Floats, right: Floats, mean: Floats) -> Floats:
    """The oddity, the asymmetry, the blur and the light, before the usual ones are taken off."""
    smooth, smoother = (filters.blurred(views, len(views[0]), share) for share in (0.015, 0.05))
    gaps = left + right - mean, left - right, smooth - smoother, views - smooth
    odd, uneven, coarse, fine = (np.log(np.einsum("ijk,ijk->i", g, g) + 1e-4) / 2 for g in gaps)
    light = filters.blurred(views, LIGHT_SIDE, 0.08).reshape(len(views), -1)
    light = unit_rows(light - light.mean(axis=1, keepdims=True))
    return np.column_stack([odd, uneven, coarse - fine, light])
