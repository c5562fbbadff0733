"""Reading a matrix as images: which axis counts them, and how their pixels are laid out."""

import math
from contextlib import suppress

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.linalg import unit_rows
from eigenfaces.core.progress import log
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import Entry, RowSize
from eigenfaces.reading.images import Size, as_bytes, white_level
from eigenfaces.reading.matrix_files import Matrix, row_shape
from eigenfaces.reading.names import with_labels

# A cut that goes against the custom must be this much smoother. Tuned on ORL, AR and Faces94.
_CLEARLY = 0.6
_MORE_SYMMETRIC = 0.8  # The mean faces of ORL, AR, Yale B and LFW give 0.2 to 0.6.
_NOISE = 0.75  # Faces are smoother than this, and unrelated pixels reach 1.1.
# Colours of LFW and Faces94 share more of their grain, and three faces of Yale B less. Shrinking
# leaves less grain of their own, so the cosine that is asked depends on the shorter side.
_SIDES, _SAME_GRAIN, _TINT = (32, 84), (0.93, 0.75), 0.02
_SMALLEST_SIDE, _MOST_OBLONG = 8, 3
_SAMPLE = 16
_AS_GIVEN = "A recipe with `features='given'` takes rows as they are"


class NotPixelsError(InputError):
    """A matrix holds numbers that would not survive being made into images."""


def entries_of(name: str, matrix: Matrix, size: Size | None, count: int | None) -> list[Entry]:
    """A matrix's images, with its labels. `count` is the number of labels given apart from it."""
    try:
        if matrix.values.dtype.kind not in "buif" or not matrix.values.size:
            raise InputError(f"it holds no pixels ({matrix.values.dtype}, {matrix.values.shape})")
        matrix = matrix._replace(values=np.atleast_2d(matrix.values))
        count = count if matrix.labels is None else len(matrix.labels)
        if isinstance(size, RowSize):
            stack = _rows(matrix.values, size.width, count)
        else:
            stack = _images(name, matrix, size, count)
    except InputError as error:
        raise type(error)(f"{name}: {error}.") from error
    entries = [Entry(f"{name}[{index}]", image) for index, image in enumerate(stack)]
    return entries if matrix.labels is None else with_labels(entries, matrix.labels)


def is_one_image(array: Array, size: Size | None, count: int | None) -> bool:
    """Whether an array is a picture, and not a stack of them or their flat rows."""
    if isinstance(size, RowSize):
        return False
    if array.ndim != 2 or array.dtype.kind not in "buif" or not array.size:
        return array.ndim == 3 and array.shape[2] <= 4
    if count and count > 1 and count in array.shape:
        return False
    if size and math.prod(size) in array.shape and min(array.shape) > 1:
        rows = array if array.shape[1] == math.prod(size) else array.T
        as_rows = _roughness(rows[:_SAMPLE].reshape(-1, *size[::-1]))
        return _roughness(array[None]) < _CLEARLY * as_rows
    return bool(max(array.shape) < _SMALLEST_SIDE * min(array.shape))


def _rows(values: Array, width: int, count: int | None) -> Array:
    """A row for each index of the first axis, unless only the last fits the labels or `width`."""
    if not np.isfinite(values).all():
        raise InputError("some values are not finite numbers. Fill them in, or drop their rows")
    turned = np.moveaxis(values, -1, 0)
    cuts = values, turned, values[None]
    fitting = (cut for cut in cuts if (cut[0].size == width if width else len(cut) == count))
    rows = next(fitting, values)
    return rows.reshape(len(rows), -1).astype(np.float64)


def _images(name: str, matrix: Matrix, size: Size | None, count: int | None) -> Array:
    """Rows that rounding would change are images only if they look so, or `size` says so."""
    values = matrix.values
    if count in (None, 1) and _are_channels(values):
        return np.moveaxis(values, 0, -1)[None]
    try:
        levels = as_bytes(values[None])[0]
    except InputError as error:
        if not np.isfinite(values).all():
            raise
        raise NotPixelsError(f"{str(error).partition('. ')[0]}. {_AS_GIVEN}") from error
    if size or values.ndim > 2 or levels.dtype == values.dtype or _kept(values, levels):
        return _stack(matrix._replace(values=levels), size, count)
    with suppress(InputError):
        if _roughness(stack := _stack(matrix._replace(values=levels), size, count)) < _NOISE:
            log.warning("%s looks like images, so it gets 256 grey levels. %s.", name, _AS_GIVEN)
            return stack
    raise NotPixelsError(f"its rows are no square images. Give their `size`. {_AS_GIVEN}")


def _are_channels(values: Array) -> bool:
    """Whether planes are the colours of one picture, as PyTorch holds it, and not a few faces."""
    if values.ndim != 3 or len(values) not in (3, 4) or min(values.shape[1:]) < _SMALLEST_SIDE:
        return False
    planes = values[:3].astype(np.float32)
    grain = unit_rows(np.diff(np.diff(planes, axis=1), axis=2).reshape(3, -1))
    # The frames of a burst can share their grain too, but then they share their brightness.
    tinted = np.ptp(planes.mean(axis=(1, 2))) > _TINT * abs(planes).mean()
    shared = (grain @ grain.T).min() > np.interp(min(values.shape[1:]), _SIDES, _SAME_GRAIN)
    return bool((planes == planes[0]).all() or (tinted and shared))


def _kept(values: Array, levels: Array) -> bool:
    change = values[:_SAMPLE] * (255 / white_level(values)) - levels[:_SAMPLE]
    return bool(abs(change).max() <= 1e-5 * np.ptp(levels))


def _stack(matrix: Matrix, size: Size | None, count: int | None) -> Array:
    """Of the ways to cut the matrix, the one that fits the labels, the size and a face's looks."""
    values = matrix.values
    if values.ndim == 2:
        sides = [rows for rows in (values, values.T) if len(rows) == count] or [values, values.T]
        cuts = [
            cut
            for rows in sides
            for cut in _unflattened(rows, size, matrix.by_columns, rows is not values)
        ]
        sized = size and math.prod(size) in values.shape
        # A tall matrix whose rows are squares by chance has its images in the columns.
        doubtful = len(sides) > 1 and not sized and not row_shape(max(values.shape), size)
        if not cuts or (
            doubtful and len(values) > values.shape[1] and _roughness(cuts[0]) > _NOISE
        ):
            raise InputError(
                f"its shape is {values.shape}, and its images are no squares. "
                f"Give their shape as `size` WIDTHxHEIGHT. {_AS_GIVEN}"
            )
    elif values.ndim == 3:
        cuts = [values, np.moveaxis(values, 2, 0)]
        if matrix.by_columns is not False and values.shape[0] == values.shape[1] != values.shape[2]:
            cuts.reverse()  # MATLAB's squares, stacked along the last axis.
    else:
        moves = (0, 0), (1, -1), (-1, 0)  # As Keras, PyTorch and MATLAB stack colour images.
        cuts = [np.moveaxis(values, *move) for move in moves]
        if not (cuts := [cut for cut in cuts if cut.shape[3:] in ((1,), (3,), (4,))]):
            raise InputError(f"its shape is {values.shape}; images are (count, height, width)")
    # A wrong number of labels may equal a side by chance, and must not force a rough cut.
    bearable = _roughness(cuts[0]) / _CLEARLY if _could_be_faces(cuts[0]) else math.inf
    if values.ndim > 2:
        cuts = [cut for cut in cuts if len(cut) == count and _roughness(cut) <= bearable] or cuts
    cuts = [cut for cut in cuts if cut.shape[2:0:-1] == size] or cuts
    cuts = [cut for cut in cuts if _could_be_faces(cut)] or cuts[:1]
    smoothest = min(cuts, key=_roughness)
    stack = smoothest if _roughness(smoothest) < _CLEARLY * _roughness(cuts[0]) else cuts[0]
    if values.ndim == 2 and matrix.by_columns is None and stack.shape[1] == stack.shape[2]:
        # A square is as smooth on its side, but only upright is a face its own mirror image.
        mean = stack.mean(axis=0)
        if _asymmetry(mean.T) < _MORE_SYMMETRIC * _asymmetry(mean):
            return stack.swapaxes(1, 2)
    return stack


def _unflattened(
    rows: Array, size: Size | None, by_columns: bool | None, turned: bool
) -> list[Array]:
    """The rows as row-major and as column-major images, the customary way first."""
    shape = row_shape(rows.shape[1], size)
    if not shape or (shape != size and shape[0] < (_SMALLEST_SIDE if turned else 2)):
        return []
    cuts = [rows.reshape(-1, *shape[::-1]), rows.reshape(-1, *shape).swapaxes(1, 2)]
    return cuts[::-1] if by_columns or (by_columns is None and turned) else cuts


def _asymmetry(face: Array) -> float:
    """How unlike its mirror image a face is, in its level edges, which side light spares."""
    edges = np.diff(face, axis=0)
    return float(abs(edges - edges[:, ::-1]).sum() / (abs(edges).sum() + 1e-9))


def _could_be_faces(stack: Array) -> bool:
    short, long = sorted(map(int, stack.shape[1:3]))
    return short >= _SMALLEST_SIDE and long <= _MOST_OBLONG * short


def _roughness(stack: Array) -> float:
    """The step between neighbouring pixels, in the rougher direction, over the images' spread."""
    some = stack[:: len(stack) // _SAMPLE + 1].astype(np.float32)
    step = max(abs(np.diff(some, axis=axis)).sum() for axis in (1, 2)) / some.size
    return float(step / (some.std(axis=(1, 2)).mean() + 1e-9))
