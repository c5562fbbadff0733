"""The principal axes of centred rows A, by whichever route suits their shape."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core import executor, linalg
from eigenfaces.core.arrays import Array, Floats
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.limits import require_memory
from eigenfaces.core.progress import tracked
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import NO_VARIANCE, DataMatrix
from eigenfaces.methods.span import Span, require_components

_BATCH_BYTES = 192 << 20
_HELD_BYTES = 256 << 20
_SMALL_SLAB_BYTES = 4 << 20
# Past these orders, a pass over the rows for each step costs less than building the scatter matrix:
# if they are held in memory (between Yale B's order and LFW's), and if they are not.
_LARGEST_CHEAP_SCATTER, _LARGEST_SCATTER = 3000, 8192
# Past this share of the order, iterating costs as much as the whole decomposition.
_ITERATED_SHARE = 0.7
# On LFW the iteration takes 1,024 vectors to find 548.
_VECTORS_PER_AXIS = 1.8


class Spectrum(NamedTuple):
    """Leading eigenpairs of AᵀA, or of the Gram matrix AAᵀ (Turk and Pentland 1991)."""

    rows: DataMatrix
    values: Floats
    vectors: Floats
    trace: float
    of_gram: bool
    projections: Floats | None = None  # of the rows on the vectors, if they came for free

    def span(self, count: int) -> Span:
        """The first `count` axes."""
        rows, vectors, degrees = self.rows, self.vectors[:, :count], self.rows.count - 1
        variances = self.values / degrees, self.trace / degrees
        if self.of_gram:
            lengths = np.sqrt(self.values[:count])
            return Span(rows, _from_gram(rows, vectors / lengths), *variances, vectors * lengths)
        known = None if self.projections is None else self.projections[:, :count].copy()
        return Span(rows, vectors.astype(rows.dtype), *variances, known, known is not None)


def principal_axes(
    rows: DataMatrix,
    energy: float | None = None,
    components: int | None = None,
    *,
    at_most: bool = False,
) -> Span:
    """The fewest axes that hold `energy`, or `components` of them, or else all.

    With `at_most`, a rank below `components` is no error.
    """
    found = _leading_spectrum(rows, energy, components) or whole_spectrum(rows)
    count = len(found.values)
    if components is not None:
        count = min(components, count) if at_most else require_components(components, count)
    elif energy is not None:
        count = min(count, linalg.count_for_energy(found.values, found.trace, energy))
    return found.span(count)


def is_small(rows: DataMatrix) -> bool:
    """Whether their whole spectrum is cheap."""
    return rows.order <= linalg.SMALL_ORDER


def in_own_span(rows: DataMatrix) -> DataMatrix:
    """The rows' coordinates, where those are cheap: shorter, at the same distances.

    Any subset of them can then be fitted without another pass over the pixels.
    """
    if not (is_small(rows) and rows.is_wide):
        return rows
    found = whole_spectrum(rows)
    coordinates = found.vectors * np.sqrt(found.values)
    return DataMatrix(Blocks.of(coordinates), original_width=rows.dimension)


def whole_spectrum(rows: DataMatrix) -> Spectrum:
    """All of it, in double precision."""
    require_memory(40 * rows.order**2, f"A full decomposition of {rows.count:,} faces")
    scatter, trace = _scatter(rows, np.dtype(np.float64))
    return Spectrum(rows, *linalg.positive_eigen(scatter), trace, rows.is_wide)


def _leading_spectrum(
    rows: DataMatrix, energy: float | None, components: int | None
) -> Spectrum | None:
    """The start of a large spectrum, in the rows' own precision, or None if that will not do."""
    limit = int(_ITERATED_SHARE * rows.order)
    in_reach = _VECTORS_PER_AXIS * components < limit if components else (energy or 1) < 1
    if is_small(rows) or not in_reach:
        return None

    def needed(values: Floats) -> int:
        return components or linalg.count_for_energy(values, trace, energy or 1)

    held = rows.order > _LARGEST_CHEAP_SCATTER and rows.nbytes <= _HELD_BYTES
    if held or rows.order > _LARGEST_SCATTER:
        trace = _require_variance(rows, rows.total_variance * (rows.count - 1))
        found = (_of_held_rows if held else _of_streamed_rows)(rows, trace, needed, limit)
        if found or components or not held:
            return found
    scatter, trace = _scatter(rows, rows.dtype)
    first = linalg.random_block(rows.order, rows.dtype)
    if not held and (ritz := linalg.leading_eigen(lambda b: b @ scatter, first, needed, limit)):
        return Spectrum(rows, ritz.values, ritz.vectors, trace, rows.is_wide)
    # A count is often a PCA step, whose last axes get whitened and so need double precision.
    pairs = None if components else linalg.eigen_in_place(scatter, needed)
    return pairs and Spectrum(rows, *pairs, trace, rows.is_wide)


def _of_held_rows(
    rows: DataMatrix, trace: float, needed: Callable[[Floats], int], limit: int
) -> Spectrum | None:
    """Iterating on the rows costs about what their scatter matrix would, and projects them too."""
    _require_memory(rows, 2 * rows.nbytes)
    centred, halfway = rows.centred(), []

    def multiply(block: Floats) -> Floats:
        halfway.append(block @ centred.T)
        product: Floats = halfway[-1] @ centred
        return product

    first = linalg.random_block(rows.count, rows.dtype) @ centred
    if not (ritz := linalg.leading_eigen(multiply, first, needed, limit)):
        return None
    projections = np.concatenate(halfway).T @ ritz.weights
    return Spectrum(rows, ritz.values, ritz.vectors, trace, False, projections)


def _of_streamed_rows(
    rows: DataMatrix, trace: float, needed: Callable[[Floats], int], limit: int
) -> Spectrum | None:
    mean = rows.mean.astype(rows.dtype)

    def multiply(block: Floats) -> Floats:
        tasks = ((batch, mean, block) for batch in rows.batches())
        return linalg.total(executor.run(_through_batch, tasks, threads=True))

    ritz = linalg.leading_eigen(
        multiply, linalg.random_block(rows.width, rows.dtype), needed, limit
    )
    return ritz and Spectrum(rows, ritz.values, ritz.vectors, trace, of_gram=False)


def _scatter(rows: DataMatrix, dtype: np.dtype[Any]) -> tuple[Floats, float]:
    """AAᵀ or AᵀA, whichever is smaller, and its trace."""
    held = rows.count * rows.width * 5 if rows.is_wide else _BATCH_BYTES
    _require_memory(rows, 3 * rows.order**2 * dtype.itemsize + held)
    mean = rows.mean.astype(dtype)
    budget = _SMALL_SLAB_BYTES if is_small(rows) else _BATCH_BYTES
    length = max(rows.order // 4, budget // (rows.order * dtype.itemsize))
    if rows.is_wide:
        matrix = rows.whole()
        slabs = ((matrix[:, s].T, mean[s, None]) for s in _slices(rows.width, length))
    else:
        slabs = ((batch, mean) for batch in rows.batches(length))
    steps = -(-max(rows.count, rows.width) // length)
    scatter = linalg.total(tracked(executor.run(_centred_product, slabs), steps, "Fitting"))
    return scatter, _require_variance(rows, float(np.trace(scatter, dtype=np.float64)))


def _require_memory(rows: DataMatrix, needed: int) -> None:
    require_memory(needed, f"Fitting {rows.count:,} faces of {rows.width:,} numbers")


def _require_variance(rows: DataMatrix, trace: float) -> float:
    """`trace`, unless it is no more than the round-off of the mean."""
    if trace <= np.finfo(rows.dtype).eps ** 2 * rows.count * float(rows.mean @ rows.mean):
        raise DataError(NO_VARIANCE)
    return trace


def _from_gram(rows: DataMatrix, weights: Floats) -> Floats:
    """Aᵀ·weights, a slab of columns at a time."""
    matrix, mean, weights = rows.whole(), rows.mean.astype(rows.dtype), weights.astype(rows.dtype)
    axes = np.empty((rows.width, weights.shape[1]), rows.dtype)
    for slab in _slices(rows.width, 2048):
        np.matmul((matrix[:, slab] - mean[slab]).T, weights, out=axes[slab])
    return axes


def _centred_product(slab: tuple[Array, Floats]) -> Floats:
    centred = slab[0] - slab[1]
    product: Floats = centred.T @ centred
    return product


def _through_batch(task: tuple[Array, Floats, Floats]) -> Floats:
    batch, mean, block = task
    centred = batch - mean
    product: Floats = (block @ centred.T) @ centred
    return product


def _slices(total: int, length: int) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, total, length))
