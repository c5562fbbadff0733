"""Training rows, and their principal axes by whichever route suits their shape."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core import executor, linalg
from eigenfaces.core.arrays import Array, Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.limits import require_memory
from eigenfaces.core.progress import tracked
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError

NO_VARIANCE = "The images do not differ. Give at least two different images."

_BATCH_BYTES = 192 << 20
_SMALL_SLAB_BYTES = 4 << 20
# Past this order, a pass over the rows for each step costs less than building the scatter matrix.
_LARGEST_SCATTER = 8192
# Past this share of the order, iterating costs as much as the whole decomposition.
_ITERATED_SHARE = 0.7


class _Spectrum(NamedTuple):
    """Leading eigenpairs of AᵀA, or of the Gram matrix AAᵀ, for the centred rows A."""

    values: Floats
    vectors: Floats
    trace: float
    of_gram: bool


@dataclass(eq=False)
class DataMatrix:
    """n rows of d numbers, read a batch at a time."""

    data: Blocks
    grid: tuple[int, int] | None = None  # height and width, when a row is an image
    original_width: int | None = None  # set when the rows are coordinates of wider ones

    def __post_init__(self) -> None:
        first = next(iter(self.data))
        self.count = len(self.data)
        self.width: int = first.shape[1]
        self.dimension = self.original_width or self.width
        self.dtype: np.dtype[Any] = np.dtype("f8" if first.dtype == np.float64 else "f4")
        self._known_spectrum: _Spectrum | None = None

    @classmethod
    def of(cls, matrix: Array, grid: tuple[int, int] | None = None) -> "DataMatrix":
        return cls(Blocks.of(matrix), grid)

    def select(self, indices: Integers) -> "DataMatrix":
        return replace(self, data=self.data.select(indices))

    def require_grid(self) -> tuple[int, int]:
        if self.grid is None:
            raise DataError(
                "This method works on whole images. Give their shape, or use `method='pca'`."
            )
        return self.grid

    def batches(self, size: int = 512) -> Iterator[Array]:
        return self.data.batches(size)

    def whole(self) -> Array:
        return self.data.whole()

    @cached_property
    def mean(self) -> Floats:
        total = sum((batch.sum(axis=0, dtype=np.float64) for batch in self.batches()), np.zeros(1))
        return total / self.count

    @cached_property
    def column_variances(self) -> Floats:
        squares, mean = np.zeros(self.width), self.mean.astype(self.dtype)
        for batch in self.batches(32):
            centred = batch - mean
            squares += np.einsum("ij,ij->j", centred, centred)
        return squares / max(1, self.count - 1)

    @property
    def total_variance(self) -> float:
        return float(self.column_variances.sum())

    @property
    def differ(self) -> bool:
        """Whether any two rows are unlike."""
        first = next(self.batches(1))
        return any((batch != first).any() for batch in self.batches(16))

    def times(self, basis: Floats) -> Floats:
        """The centred rows times `basis`."""
        mean = self.mean.astype(basis.dtype)
        return np.concatenate([(batch - mean) @ basis for batch in self.batches()])

    @property
    def is_small(self) -> bool:
        """Whether the whole spectrum is computed, once, in double precision."""
        return self._order <= linalg.SMALL_ORDER

    @property
    def _order(self) -> int:
        return min(self.count, self.width)

    @property
    def is_wide(self) -> bool:
        return self.count < self.width

    def compressed(self) -> "DataMatrix":
        """The rows in their own span, where that is cheap: shorter, at the same distances.

        Any subset of them can then be fitted without another pass over the pixels.
        """
        if not (self.is_small and self.is_wide):
            return self
        spectrum = self._whole_spectrum
        coordinates = spectrum.vectors * np.sqrt(spectrum.values)
        return DataMatrix(Blocks.of(coordinates), original_width=self.dimension)

    @property
    def scatter_eigenvalues(self) -> Floats:
        """The whole spectrum of AᵀA, without the cost of the axes."""
        return self._whole_spectrum.values

    def principal_axes(
        self, energy: float | None = None, components: int | None = None, *, at_most: bool = False
    ) -> "Span":
        """The fewest axes that hold `energy`, or `components` of them, or else all.

        With `at_most`, a rank below `components` is no error.
        """
        found = self._leading_spectrum(energy, components) or self._whole_spectrum
        values, count = found.values, len(found.values)
        if components is not None:
            count = min(components, count) if at_most else require_components(components, count)
        elif energy is not None:
            count = min(count, linalg.count_for_energy(values, found.trace, energy))
        vectors, coordinates = found.vectors[:, :count], None
        if found.of_gram:
            lengths = np.sqrt(values[:count])
            axes, coordinates = self._from_gram(vectors / lengths), vectors * lengths
        else:
            axes = vectors.astype(self.dtype)
        degrees = self.count - 1
        return Span(self, axes, values / degrees, found.trace / degrees, coordinates)

    @property
    def _whole_spectrum(self) -> _Spectrum:
        # In Python 3.11 `cached_property` has one lock for all objects, so folds would queue here.
        if self._known_spectrum is None:
            require_memory(40 * self._order**2, f"A full decomposition of {self.count:,} faces")
            scatter, trace = self._scatter(np.dtype(np.float64))
            self._known_spectrum = _Spectrum(*linalg.positive_eigen(scatter), trace, self.is_wide)
        return self._known_spectrum

    def _leading_spectrum(self, energy: float | None, components: int | None) -> _Spectrum | None:
        """The start of the spectrum, or None where the whole of it is as cheap."""
        limit = int(_ITERATED_SHARE * self._order)
        # The iteration takes nearly twice as many vectors as it finds.
        in_reach = 1.8 * components < limit if components else (energy or 1) < 1
        if self.is_small or self._known_spectrum or not in_reach:
            return None

        def needed(values: Floats) -> int:
            return components or linalg.count_for_energy(values, trace, energy or 1)

        def multiply(block: Floats) -> Floats:
            return self._times_scatter(block) if scatter is None else block @ scatter

        if self._order > _LARGEST_SCATTER:
            scatter, trace = None, self._require_variance(self.total_variance * (self.count - 1))
        else:
            scatter, trace = self._scatter(self.dtype)
        order = self.width if scatter is None else self._order
        found = linalg.leading_eigen(multiply, order, self.dtype, needed, limit)
        return found and _Spectrum(*found, trace, self.is_wide and scatter is not None)

    def _scatter(self, dtype: np.dtype[Any]) -> tuple[Floats, float]:
        """AAᵀ or AᵀA for the centred rows A, whichever is smaller, and its trace."""
        held = self.count * self.width * 5 if self.is_wide else _BATCH_BYTES
        require_memory(
            3 * self._order**2 * dtype.itemsize + held,
            f"Fitting {self.count:,} faces of {self.width:,} numbers",
        )
        mean = self.mean.astype(dtype)
        budget = _SMALL_SLAB_BYTES if self.is_small else _BATCH_BYTES
        length = max(self._order // 4, budget // (self._order * dtype.itemsize))
        if self.is_wide:
            matrix = self.whole()
            slabs = ((matrix[:, s].T, mean[s, None]) for s in _slices(self.width, length))
        else:
            slabs = ((batch, mean) for batch in self.batches(length))
        steps = -(-max(self.count, self.width) // length)
        scatter = _total(tracked(executor.run(_centred_product, slabs), steps, "Fitting"))
        return scatter, self._require_variance(float(np.trace(scatter, dtype=np.float64)))

    def _times_scatter(self, block: Floats) -> Floats:
        """block·AᵀA, in one pass over the rows."""
        mean = self.mean.astype(self.dtype)
        tasks = ((batch, mean, block) for batch in self.batches())
        return _total(executor.run(_through_batch, tasks, threads=True))

    def _require_variance(self, trace: float) -> float:
        """`trace`, unless it is no more than the round-off of the mean."""
        if trace <= np.finfo(self.dtype).eps ** 2 * self.count * float(self.mean @ self.mean):
            raise DataError(NO_VARIANCE)
        return trace

    def _from_gram(self, weights: Floats) -> Floats:
        """Aᵀ·weights, a slab of columns at a time."""
        matrix, mean = self.whole(), self.mean.astype(self.dtype)
        weights = weights.astype(self.dtype)
        axes = np.empty((self.width, weights.shape[1]), self.dtype)
        for slab in _slices(self.width, 2048):
            np.matmul((matrix[:, slab] - mean[slab]).T, weights, out=axes[slab])
        return axes


@dataclass(frozen=True, eq=False)
class Span:
    """The t leading principal axes of some rows. Most methods solve their problem in here."""

    rows: DataMatrix
    axes: Floats  # (d, t), orthonormal
    spectrum: Floats  # the variance along every axis that was found: t or more
    total_variance: float
    known_coordinates: Floats | None = None

    @property
    def rank(self) -> int:
        return int(self.axes.shape[1])

    @property
    def variances(self) -> Floats:
        return self.spectrum[: self.rank]

    def coordinates(self) -> Floats:
        """The rows along the axes, (n, t)."""
        known = self.known_coordinates
        return self.rows.times(self.axes) if known is None else known

    def as_subspace(self) -> Linear:
        """The axes themselves as the basis."""
        return self._linear(self.axes, self.variances, self.variances.sum(), self.spectrum)

    def subspace(self, directions: Floats) -> Linear:
        """The basis whose columns have the coordinates `directions`, (t, k)."""
        squares = directions**2
        variances = self.variances @ squares / squares.sum(axis=0)
        inside = 1.0  # the share of each axis that lies in the subspace
        if directions.shape[1] < self.rank:
            inside = (np.linalg.qr(directions)[0] ** 2).sum(axis=1)
        kept = (self.variances * inside).sum()
        basis = self.axes @ directions.astype(self.axes.dtype)
        return self._linear(basis, variances, kept, np.empty(0))

    def _linear(self, basis: Floats, variances: Floats, kept: float, spectrum: Floats) -> Linear:
        return Linear(
            mean=self.rows.mean.astype(basis.dtype),
            basis=basis * linalg.signs(basis),
            eigenvalues=variances,
            total_variance=self.total_variance,
            energy=min(1.0, float(kept / self.total_variance)),
            spectrum=spectrum,
        )


def require_components(
    asked: int | None,
    available: int,
    cause: str = "the rank of these faces",
    way_out: str = "use `method='random'`",
) -> int:
    """`asked`, or all that are available if nothing was asked."""
    if asked is not None and asked > available:
        raise DataError(
            f"{asked:,} components were asked for, but {cause} allows at most {available:,}. "
            f"Ask for fewer, or {way_out}."
        )
    return available if asked is None else asked


def _centred_product(slab: tuple[Array, Floats]) -> Floats:
    centred = slab[0] - slab[1]
    product: Floats = centred.T @ centred
    return product


def _through_batch(task: tuple[Array, Floats, Floats]) -> Floats:
    batch, mean, block = task
    centred = batch - mean
    product: Floats = (block @ centred.T) @ centred
    return product


def _total(products: Iterable[Floats]) -> Floats:
    remaining = iter(products)
    total = next(remaining)
    for product in remaining:
        total += product
        del product  # or two of them would be held while the next is made
    return total


def _slices(total: int, length: int) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, total, length))
