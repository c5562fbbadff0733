"""PCA and its close relatives."""

from dataclasses import replace

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear, RowWise
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import NO_VARIANCE, DataMatrix
from eigenfaces.methods.span import Span, require_components
from eigenfaces.methods.spectrum import principal_axes


def pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    return _span(rows, recipe).as_subspace()


def correlation_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    variances = rows.column_variances
    # A constant pixel has no scale, and gets no weight.
    scales = np.where(linalg.significant(variances), np.sqrt(variances), np.inf).astype(rows.dtype)
    standardised = DataMatrix(Blocks.collect(block / scales for block in rows.data))
    subspace = pca(standardised, labels, recipe)
    basis = subspace.basis / scales[:, None]
    basis *= linalg.signs(basis)
    return replace(subspace, mean=rows.mean.astype(rows.dtype), basis=basis)


def probabilistic_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    """Tipping and Bishop 1999."""
    span = _span(rows, recipe)
    left_over = max(0.0, span.total_variance - float(span.variances.sum()))
    noise = left_over / max(1, rows.dimension - span.rank)
    to_posterior_mean = np.sqrt(np.maximum(span.variances - noise, 0)) / span.variances
    subspace = span.as_subspace()
    basis = subspace.basis * to_posterior_mean.astype(rows.dtype)
    return replace(subspace, basis=basis, noise_variance=noise)


def log_likelihood(subspace: Linear, rows: Floats) -> Floats:
    """The log density of each row under a probabilistic PCA model."""
    noise, variances = subspace.noise_variance, subspace.eigenvalues
    if noise is None or not linalg.significant(np.array([noise]), variances[0]).all():
        raise DataError("A likelihood needs `method='ppca'`, with an `energy` below 1.")
    axes = subspace.basis.astype(np.float64)
    lengths = np.linalg.norm(axes, axis=0)
    axes /= np.where(lengths > 0, lengths, 1)  # An axis no stronger than the noise is zero.
    centred = rows.astype(np.float64) - subspace.mean
    squares = (centred @ axes) ** 2
    residuals = (centred**2).sum(axis=1) - squares.sum(axis=1)
    width, count = axes.shape
    log_volume = np.log(variances).sum() + (width - count) * np.log(noise)
    distances = squares @ (1 / variances) + residuals / noise
    likelihoods: Floats = -(width * np.log(2 * np.pi) + log_volume + distances) / 2
    return likelihoods


def two_dimensional_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> RowWise:
    """Yang, Zhang, Frangi and Yang 2004."""
    _, width = rows.require_grid()
    mean = rows.mean.astype(rows.dtype)
    scatter = np.zeros((width, width))
    for batch in rows.batches(32):
        lines = (batch - mean).reshape(-1, width)
        scatter += lines.T @ lines
    values, vectors = linalg.positive_eigen(scatter / rows.count)
    count = kept_count(values, recipe)
    basis = vectors[:, :count].astype(rows.dtype)
    return RowWise(
        mean=mean,
        basis=basis * linalg.signs(basis),
        eigenvalues=values[:count],
        total_variance=float(values.sum()),
        energy=float(values[:count].sum() / values.sum()),
        spectrum=values,
    )


def random_projection(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    count = recipe.components or min(300, rows.width)
    if count > rows.width:
        raise DataError(f"`components` must be at most the {rows.width:,} numbers in a face.")
    draws = np.random.default_rng(recipe.seed).standard_normal((rows.width, count), np.float32)
    basis = np.multiply(draws, count**-0.5, dtype=rows.dtype)
    codes = rows.times(basis).astype(np.float64)
    covariance, overlaps = codes.T @ codes / (rows.count - 1), basis.T @ basis
    inside = float(np.trace(np.linalg.solve(overlaps, covariance)))
    return Linear(
        mean=rows.mean.astype(rows.dtype),
        basis=basis,
        eigenvalues=np.diag(covariance) / np.diag(overlaps),
        total_variance=rows.total_variance,
        energy=min(1.0, inside / rows.total_variance),
        spectrum=np.empty(0),
    )


def kept_count(values: Floats, recipe: Recipe) -> int:
    """How many of a whole descending spectrum the recipe keeps."""
    if not len(values):
        raise DataError(NO_VARIANCE)
    if recipe.components is not None:
        return require_components(recipe.components, len(values))
    return min(len(values), linalg.count_for_energy(values, values.sum(), recipe.option("energy")))


def _span(rows: DataMatrix, recipe: Recipe) -> Span:
    return principal_axes(rows, recipe.option("energy"), recipe.components)
