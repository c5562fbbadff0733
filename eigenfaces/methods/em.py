"""PCA by expectation-maximisation, which also copes with missing pixels (Roweis 1998)."""

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.span import Span, require_components
from eigenfaces.methods.spectrum import principal_axes

DEFAULT_COMPONENTS = 50  # where rank-1 levels off on ORL and Yale
_MAX_ROUNDS = 200
_RESTORING_ROUNDS = 30


def em_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    wanted = recipe.components or DEFAULT_COMPONENTS
    # Spare columns keep a flat stretch of the spectrum from slowing the wanted ones.
    width = min(wanted * 3 // 2 + 8, rows.count - 1, rows.width)
    basis = np.random.default_rng(recipe.seed).standard_normal((rows.width, width))
    mean = rows.mean.astype(rows.dtype)
    tolerance, captured = float(np.finfo(rows.dtype).eps) ** 0.8, 0.0
    for _ in range(_MAX_ROUNDS):
        # With an orthonormal basis, the E-step's least squares is a plain projection.
        basis = (basis @ linalg.whitening(basis.T @ basis)).astype(rows.dtype)
        moments, pulled = np.zeros((basis.shape[1],) * 2), np.zeros(basis.shape)
        for batch in rows.batches():
            centred = batch - mean
            codes = centred @ basis
            moments += codes.T.astype(np.float64) @ codes
            pulled += centred.T @ codes
        values, rotation = linalg.positive_eigen(moments)
        axes = basis @ rotation.astype(rows.dtype)
        gain, captured = values[:wanted].sum() - captured, values[:wanted].sum()
        if abs(gain) <= tolerance * captured:
            break
        basis = pulled @ (rotation / values)
    else:
        log.warning("EM-PCA did not converge in %d rounds; `method='pca'` is exact.", _MAX_ROUNDS)
    count = min(wanted, require_components(recipe.components, len(values)))
    variances = values[:count] / (rows.count - 1)
    return Span(rows, axes[:, :count], variances, rows.total_variance).as_subspace()


def fill_missing(matrix: Floats, components: int | None = None) -> Floats:
    """Replace each NaN in rows (n, d) by its estimate in a subspace learned from the rest."""
    missing = np.isnan(matrix)
    if not missing.any():
        return matrix.astype(np.float64)
    if missing.all(axis=0).any() or missing.all(axis=1).any():
        raise DataError("Each pixel must be known in some image, and each image in some pixel.")
    count = components or max(1, min(DEFAULT_COMPONENTS, len(matrix) // 4))
    filled: Floats = np.where(missing, np.nanmean(matrix, axis=0), matrix)
    for _ in range(_RESTORING_ROUNDS):
        span = principal_axes(DataMatrix.of(filled), components=count, at_most=True)
        estimate = restore(span.as_subspace(), matrix)
        change, filled = np.abs(estimate - filled)[missing].mean(), estimate
        if change <= 1e-3 * np.sqrt(span.total_variance / matrix.shape[1]):
            break
    return filled


def restore(subspace: Linear, matrix: Floats) -> Floats:
    """Replace each NaN in rows (n, d), by least squares on the row's known pixels."""
    basis = subspace.basis.astype(np.float64)
    overlaps, restored = basis.T @ basis, matrix.astype(np.float64)
    for row in restored:
        if (missing := np.isnan(row)).any():
            hidden, known = basis[missing], np.where(missing, 0, row - subspace.mean)
            code = np.linalg.lstsq(overlaps - hidden.T @ hidden, known @ basis, rcond=1e-8)[0]
            row[missing] = subspace.mean[missing] + hidden @ code
    return restored
