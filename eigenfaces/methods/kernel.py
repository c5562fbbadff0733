"""Kernel PCA (Schölkopf, Smola and Müller 1998)."""

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Integers
from eigenfaces.core.catalog import KERNELS
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, kernel_matrix
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.principal import kept_count

# The model holds its landmarks, and the fit is cubic in their number.
MAX_LANDMARKS = 2000
_LEAST_SIMILARITY = np.finfo(np.float32).eps


def kernel_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Kernel:
    sample = np.random.default_rng(recipe.seed).permutation(rows.count)[:MAX_LANDMARKS]
    landmarks = rows.select(np.sort(sample)).whole() - rows.mean
    spread = float(np.einsum("ij,ij->", landmarks, landmarks)) / len(landmarks)
    # Two faces are on average 2·spread apart, squared: wide enough that all of them interact.
    gamma = recipe.gamma or 1 / (4 * spread)
    degree = (recipe.degree or 2) if "degree" in KERNELS[recipe.option("kernel")] else None
    with np.errstate(over="ignore"):
        matrix = kernel_matrix(landmarks, landmarks, gamma, degree)
    if not (largest := np.abs(matrix).max()) < 1e30:
        raise DataError("The kernel overflows. Use a lower `degree`, or the default `gamma`.")
    if degree is None and np.median(matrix.sum(axis=0) - matrix.diagonal()) < _LEAST_SIMILARITY:
        raise DataError(
            "The kernel is zero between these faces, so new ones would all get the same code. "
            "Lower `gamma`, or leave it out."
        )
    kernel_mean = matrix.mean(axis=0)
    matrix -= kernel_mean
    values, vectors = linalg.positive_eigen(matrix - matrix.mean(axis=1, keepdims=True))
    # Centring cancels the kernel's constant part, but not the round-off that came with it.
    values = values[linalg.significant(values, largest)]
    if not len(values):
        raise DataError(
            "The kernel is the same for all faces. Raise `gamma`, or use `method='pca'`."
        )
    count = kept_count(values, recipe)
    basis = vectors[:, :count] / np.sqrt(values[:count])
    variances = values / (len(landmarks) - 1)
    return Kernel(
        mean=rows.mean.astype(rows.dtype),
        basis=(basis * linalg.signs(basis)).astype(rows.dtype),
        eigenvalues=variances[:count],
        total_variance=float(variances.sum()),
        energy=float(values[:count].sum() / values.sum()),
        spectrum=variances,
        columns=np.arange(rows.width),
        landmarks=landmarks.astype(rows.dtype),
        kernel_mean=kernel_mean.astype(rows.dtype),
        gamma=gamma,
        degree=degree,
    )
