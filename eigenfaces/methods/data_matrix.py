"""Training rows, which may be too many for memory, and their simple statistics."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.subspace import Subspace, codes_of
from eigenfaces.errors import DataError

NO_VARIANCE = "The images do not differ. Give at least two different images."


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
        self.order = min(self.count, self.width)  # of the smaller of AAᵀ and AᵀA
        self.is_wide = self.count < self.width
        self.dimension = self.original_width or self.width
        self.dtype: np.dtype[Any] = np.dtype("f8" if first.dtype == np.float64 else "f4")
        self.nbytes = self.count * self.width * self.dtype.itemsize  # once they are centred
        self.known_codes: tuple[Subspace, Floats] | None = None  # left here by a fit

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

    def codes(self, subspace: Subspace) -> Floats:
        """The rows' codes, which fitting `subspace` may already have given."""
        if self.known_codes and self.known_codes[0] is subspace:
            return self.known_codes[1]
        return codes_of(self.data, subspace)

    def centred(self) -> Floats:
        """All the rows at once, less their mean."""
        rows, start = np.empty((self.count, self.width), self.dtype), 0
        for block in self.data:
            np.subtract(block, self.mean.astype(self.dtype), out=rows[start : start + len(block)])
            start += len(block)
        return rows

    def times(self, basis: Floats) -> Floats:
        """The centred rows times `basis`."""
        mean = self.mean.astype(basis.dtype)
        return np.concatenate([(batch - mean) @ basis for batch in self.batches()])
