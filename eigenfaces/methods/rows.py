"""Training rows, and their principal axes by whichever route suits their shape."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from eigenfaces import executor, linalg
from eigenfaces.arrays import Array, Floats, Integers
from eigenfaces.blocks import Blocks
from eigenfaces.errors import DataError
from eigenfaces.limits import require_memory
from eigenfaces.progress import tracked
from eigenfaces.subspace import Linear

NO_VARIANCE = "The images do not differ. Give at least two different images."

_BATCH_BYTES = 192 << 20
_SMALL_SLAB_BYTES = 4 << 20


@dataclass(eq=False)
class Rows:
    """n rows of d numbers, read a batch at a time."""

    data: Blocks
    grid: tuple[int, int] | None = None  # height and width, when a row is an image
    original_width: int | None = None  # set when the rows are coordinates of wider ones

    def __post_init__(self) -> None:
        first = next(iter(self.data))
        self.count = len(self.data)
        self.width: int = first.shape[1]
        self.dimension = self.original_width or self.width
        self.dtype = np.dtype(np.float64 if first.dtype == np.float64 else np.float32)

    @classmethod
    def of(cls, matrix: Array, grid: tuple[int, int] | None = None) -> "Rows":
        return cls(Blocks.of(matrix), grid)

    def select(self, indices: Integers) -> "Rows":
        return replace(self, data=self.data.select(indices))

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
        squares = np.zeros(self.width)
        for batch in self.batches(64):
            centred = batch - self.mean
            squares += np.einsum("ij,ij->j", centred, centred)
        return squares / max(1, self.count - 1)

    def times(self, basis: Floats) -> Floats:
        """The centred rows times `basis`."""
        mean = self.mean.astype(basis.dtype)
        return np.concatenate([(batch - mean) @ basis for batch in self.batches()])

    @property
    def is_small(self) -> bool:
        """Whether the whole spectrum is computed, once, in double precision."""
        return min(self.count, self.width) <= linalg.SMALL_ORDER

    @property
    def is_wide(self) -> bool:
        return self.count <= self.width

    def compressed(self) -> "Rows":
        """The rows in their own span, where that is cheap: shorter, at the same distances.

        Any subset of them can then be fitted without another pass over the pixels.
        """
        if not (self.is_small and self.is_wide):
            return self
        values, vectors, _ = self._whole_spectrum
        return Rows(Blocks.of(vectors * np.sqrt(values)), original_width=self.dimension)

    def principal_axes(
        self, energy: float | None = None, components: int | None = None, *, at_most: bool = False
    ) -> "Span":
        """The fewest axes that hold `energy`, or `components` of them, or else all.

        With `at_most`, a rank below `components` is no error.
        """
        if self.is_small:
            values, vectors, trace = self._whole_spectrum
        else:
            values, vectors, trace = self._leading_spectrum(energy, components)
        count = len(values)
        if components is not None:
            count = min(components, count) if at_most else require_components(components, count)
        elif energy is not None:
            count = min(count, linalg.count_for_energy(values, trace, energy))
        vectors, coordinates = vectors[:, :count], None
        if self.is_wide:
            lengths = np.sqrt(values[:count])
            axes, coordinates = self._from_gram(vectors / lengths), vectors * lengths
        else:
            axes = vectors.astype(self.dtype)
        degrees = self.count - 1
        return Span(self, axes, values.astype(np.float64) / degrees, trace / degrees, coordinates)

    @cached_property
    def _whole_spectrum(self) -> tuple[Floats, Floats, float]:
        scatter, trace = self._scatter(np.dtype(np.float64))
        return (*linalg.positive_eigen(scatter), trace)

    def _leading_spectrum(
        self, energy: float | None, components: int | None
    ) -> tuple[Floats, Floats, float]:
        scatter, trace = self._scatter(self.dtype)
        if components is not None:
            found = linalg.leading_eigen(scatter, lambda _: components, components * 4 // 3 + 16)
        elif energy is not None and energy < 1:
            needed = partial(linalg.count_for_energy, total=trace, energy=energy)
            found = linalg.leading_eigen(scatter, needed)
        else:
            require_memory(36 * scatter.size, f"A full decomposition of {self.count:,} faces")
            found = linalg.positive_eigen(scatter)
        return (*found, trace)

    def _scatter(self, dtype: np.dtype[np.floating]) -> tuple[Floats, float]:
        """AAᵀ or AᵀA for the centred rows A, whichever is smaller, and its trace."""
        order = min(self.count, self.width)
        held = self.count * self.width * 5 if self.is_wide else _BATCH_BYTES
        require_memory(
            3 * order**2 * dtype.itemsize + held,
            f"Fitting {self.count:,} faces of {self.width:,} numbers",
        )
        mean = self.mean.astype(dtype)
        length = self._slab_length(order, dtype.itemsize)
        if self.is_wide:
            matrix = self.whole()
            slabs = ((matrix[:, s].T, mean[s, None]) for s in _slices(self.width, length))
        else:
            slabs = ((batch, mean) for batch in self.batches(length))
        steps = -(-max(self.count, self.width) // length)
        products = iter(tracked(executor.run(_centred_product, slabs), steps, "Fitting"))
        scatter = next(products)
        for product in products:
            scatter += product
            del product  # or two of them would be held while the next is made
        trace = float(np.trace(scatter, dtype=np.float64))
        if trace <= np.finfo(dtype).eps ** 2 * self.count * float(self.mean @ self.mean):
            raise DataError(NO_VARIANCE)
        return scatter, trace

    def _slab_length(self, order: int, itemsize: int) -> int:
        budget = _SMALL_SLAB_BYTES if self.is_small else _BATCH_BYTES
        return max(order // 4, budget // (order * itemsize))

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

    rows: Rows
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
        kept = (self.variances @ np.linalg.qr(directions)[0] ** 2).sum()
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


def require_components(asked: int | None, available: int, reason: str = "") -> int:
    """`asked`, or all that are available if nothing was asked."""
    if asked is not None and asked > available:
        raise DataError(
            f"{asked:,} components were asked for, but {reason or 'the rank of these faces'} "
            f"allows at most {available:,}. Ask for fewer, or use --method random."
        )
    return available if asked is None else asked


def _centred_product(slab: tuple[Array, Floats, Integers]) -> Floats:
    centred = slab[0] - slab[1]
    product: Floats = centred.T @ centred
    return product


def _slices(total: int, length: int) -> Iterator[slice]:
    return (slice(start, start + length) for start in range(0, total, length))
