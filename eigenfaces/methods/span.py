"""The span of some principal axes: most methods solve their problem in it, and map that back."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix


@dataclass(frozen=True, eq=False)
class Span:
    """The t leading principal axes of some rows."""

    rows: DataMatrix
    axes: Floats  # (d, t), orthonormal
    spectrum: Floats  # the variance along every axis that was found: t or more
    total_variance: float
    known_coordinates: Floats | None = None
    # Whether those can serve as codes. A Gram matrix's lack the axes' round-off, which probes get.
    gives_codes: bool = False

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
        """The axes themselves as the basis. They and the coordinates get their signs in place."""
        variances = self.variances
        return self._linear(
            self.axes, self.known_coordinates, variances, variances.sum(), self.spectrum
        )

    def subspace(self, directions: Floats) -> Linear:
        """The basis whose columns have the coordinates `directions`, (t, k)."""
        squares = directions**2
        variances = self.variances @ squares / squares.sum(axis=0)
        inside = 1.0  # the share of each axis that lies in the subspace
        if directions.shape[1] < self.rank:
            inside = (np.linalg.qr(directions)[0] ** 2).sum(axis=1)
        kept = (self.variances * inside).sum()
        directions = directions.astype(self.axes.dtype)
        codes = self.coordinates() @ directions if self.gives_codes else None
        return self._linear(self.axes @ directions, codes, variances, kept, np.empty(0))

    def _linear(
        self, basis: Floats, codes: Floats | None, variances: Floats, kept: float, spectrum: Floats
    ) -> Linear:
        basis *= (signs := linalg.signs(basis))
        subspace = Linear(
            mean=self.rows.mean.astype(basis.dtype),
            basis=basis,
            eigenvalues=variances,
            total_variance=self.total_variance,
            energy=min(1.0, float(kept / self.total_variance)),
            spectrum=spectrum,
        )
        if codes is not None:
            codes *= signs
            self.rows.known_codes = (subspace, codes) if self.gives_codes else None
        return subspace


def require_components(
    asked: int | None, available: int, cause: str = "the rank of these faces", way_out: str = ""
) -> int:
    """`asked`, or all that are available if nothing was asked."""
    if asked is not None and asked > available:
        raise DataError(
            f"{asked:,} components are needed, but {cause} allows at most {available:,}. "
            f"Ask for fewer{way_out and ', or '}{way_out}."
        )
    return available if asked is None else asked
