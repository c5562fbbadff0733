"""What a method returns: data that turns feature rows into codes. There are four kinds."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.blocks import Blocks


@dataclass(frozen=True, kw_only=True, eq=False)
class _Projection:
    mean: Floats  # (d,)
    basis: Floats  # a column for each of the k components
    eigenvalues: Floats  # (k,) variance of the training rows along each component
    total_variance: float
    energy: float  # share of the total variance that lies in the subspace
    # Every eigenvalue that is known, kept or not; empty unless the method ranks by variance.
    spectrum: Floats

    @property
    def components(self) -> int:
        return int(self.basis.shape[1])

    @property
    def contributions(self) -> Floats:
        """Each component's share of the total variance."""
        return self.eigenvalues / self.total_variance

    def between(self, start: int, stop: int | None) -> Self:
        """Only the components from `start` up to `stop`."""
        kept = self.eigenvalues[start:stop]
        energy = self.energy * float(kept.sum() / self.eigenvalues.sum())
        basis = np.ascontiguousarray(self.basis[:, start:stop])
        return replace(self, basis=basis, eigenvalues=kept, energy=energy)


class _Invertible(_Projection):
    """The basis applies to each of a row's lines: its consecutive stretches of that length."""

    def project(self, rows: Floats) -> Floats:
        lines = (rows - self.mean).reshape(-1, len(self.basis))
        codes: Floats = (lines @ self.basis).reshape(len(rows), self._lines, self.components)
        return codes.swapaxes(1, 2).reshape(len(rows), self._lines * self.components)

    def decode(self, codes: Floats) -> Floats:
        """The rows in the subspace that have these codes. The basis need not be orthonormal."""
        basis = self.basis.astype(np.float64)
        lines = codes.reshape(-1, self.components, self._lines).swapaxes(1, 2)
        weights = lines.reshape(-1, self.components) @ np.linalg.pinv(basis.T @ basis)
        rows: Floats = self.mean + (weights @ basis.T).reshape(-1, len(self.mean))
        return rows

    def reconstruct(self, rows: Floats, components: int | None = None) -> Floats:
        """The nearest points to `rows` in the span of the leading components."""
        leading = self.between(0, components)
        return leading.decode(leading.project(rows.astype(np.float64)))

    @property
    def _lines(self) -> int:
        return len(self.mean) // len(self.basis)


@dataclass(frozen=True, kw_only=True, eq=False)
class Linear(_Invertible):
    """`(row - mean) @ basis`, with a basis of shape (d, k)."""

    noise_variance: float | None = None  # probabilistic PCA's σ²


class RowWise(_Invertible):
    """2DPCA: each row of the image is projected on a basis of shape (width, k).

    A code is k runs of `height` numbers.
    """


@dataclass(frozen=True, kw_only=True, eq=False)
class Kernel(_Projection):
    """Kernel PCA: similarities to m training rows, projected on a basis of shape (m, k)."""

    columns: Integers  # the features that the kernel looks at
    landmarks: Floats  # (m, len(columns)), centred
    kernel_mean: Floats  # (m,)
    gamma: float
    degree: int | None  # None for the Gaussian kernel

    def project(self, rows: Floats) -> Floats:
        centred = (rows - self.mean).take(self.columns, axis=1)
        similarities = kernel_matrix(centred, self.landmarks, self.gamma, self.degree)
        similarities -= self.kernel_mean
        codes: Floats = (similarities - similarities.mean(axis=1, keepdims=True)) @ self.basis
        return codes


@dataclass(frozen=True, kw_only=True, eq=False)
class Transformed(_Projection):
    """A user's fitted transformer. The basis, of shape (0, k), only counts its outputs."""

    transformer: Any

    def project(self, rows: Floats) -> Floats:
        codes = self.transformer.transform(rows.astype(np.float64))
        return np.asarray(codes.toarray() if hasattr(codes, "toarray") else codes, np.float64)


Subspace: TypeAlias = Linear | RowWise | Kernel | Transformed


def codes_of(rows: Blocks, subspace: Subspace) -> Floats:
    return np.concatenate([subspace.project(batch) for batch in rows.batches(256)])


def kernel_matrix(rows: Floats, landmarks: Floats, gamma: float, degree: int | None) -> Floats:
    """The Gaussian kernel or, given a degree, the polynomial one."""
    products = rows @ landmarks.T
    if degree is not None:
        similarities: Floats = (gamma * products + 1) ** degree
    else:
        lengths = [np.einsum("ij,ij->i", each, each) for each in (rows, landmarks)]
        similarities = np.exp(gamma * (2 * products - lengths[0][:, None] - lengths[1]))
    return similarities
