"""Symmetric PCA: the principal axes of a set together with its mirror images.

Kirby and Sirovich 1990.
"""

from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.principal import kept_count
from eigenfaces.methods.span import Span
from eigenfaces.methods.spectrum import in_own_span, is_small, whole_spectrum


@dataclass(frozen=True)
class _Parity:
    """The even or the odd part of images. Its left half says all about it."""

    sign: int
    height: int
    width: int

    def fold(self, images: Floats) -> Floats:
        """Left halves (n, ...) of the part, as long as the whole part."""
        images, weights = images.reshape(-1, self.height, self.width), self._weights(images)
        half = len(weights)
        halves: Floats = images[..., :half] + self.sign * images[..., : -half - 1 : -1]
        halves *= weights
        return halves.reshape(len(images), -1)

    def unfold(self, halves: Floats) -> Floats:
        """The whole images (n, d) that `fold` turns into `halves`."""
        weights = self._weights(halves)
        halves = halves.reshape(len(halves), self.height, -1) * weights
        images = np.zeros((len(halves), self.height, self.width), halves.dtype)
        images[..., : len(weights)] = halves
        images[..., : -len(weights) - 1 : -1] += self.sign * halves
        return images.reshape(len(halves), -1)

    def _weights(self, like: Floats) -> Floats:
        # A middle column is its own mirror, so it is counted twice.
        columns = np.arange((self.width + 1) // 2)
        return np.where(columns < self.width // 2, np.sqrt(0.5), 0.5).astype(like.dtype)


def symmetric_pca(rows: DataMatrix, labels: Integers, recipe: Recipe) -> Linear:
    mean, parts = _parts(rows)
    spectra = {parity: whole_spectrum(part) for parity, part in parts.items()}
    scatter = np.concatenate([each.values for each in spectra.values()])
    owners = np.concatenate([[parity.sign] * len(each.values) for parity, each in spectra.items()])
    order = np.argsort(-scatter, kind="stable")[: np.count_nonzero(linalg.significant(scatter))]
    variances = scatter[order] * 2 / (2 * rows.count - 1)
    owners = owners[order[: kept_count(variances, recipe)]]
    axes = np.empty((len(owners), rows.width), rows.dtype)
    for parity, spectrum in spectra.items():
        if count := int(np.count_nonzero(own := owners == parity.sign)):
            axes[own] = parity.unfold(spectrum.span(count).axes.T)
    span = Span(rows, np.ascontiguousarray(axes.T), variances, float(variances.sum()))
    return replace(span.as_subspace(), mean=mean)


def compressed(rows: DataMatrix) -> DataMatrix:
    """Images two pixels wide that, with their mirrors, lie at the same distances as `rows`."""
    if not (is_small(rows) and rows.is_wide):
        return rows
    parts = {parity: in_own_span(part).whole() for parity, part in _parts(rows)[1].items()}
    height = max(coordinates.shape[1] for coordinates in parts.values())
    images = np.zeros((rows.count, 2 * height))
    for parity, coordinates in parts.items():
        padded = np.pad(coordinates, ((0, 0), (0, height - coordinates.shape[1])))
        images += _Parity(parity.sign, height, 2).unfold(padded)
    return DataMatrix.of(images, (height, 2))


def _parts(rows: DataMatrix) -> tuple[Floats, dict[_Parity, DataMatrix]]:
    """The mean of the images and their mirrors, and each part of them that varies about it."""
    grid = rows.require_grid()
    mean_image = rows.mean.reshape(grid)
    mean = ((mean_image + mean_image[:, ::-1]) / 2).ravel().astype(rows.dtype)
    parts = {}
    for parity in (_Parity(1, *grid), _Parity(-1, *grid)):
        part = DataMatrix(Blocks.collect(parity.fold(batch - mean) for batch in rows.batches()))
        if any(batch.any() for batch in part.batches(16)):
            # Each mirror image cancels its original's odd part, so that must not be centred.
            part.mean = np.zeros(part.width)
            parts[parity] = part
    return mean, parts
