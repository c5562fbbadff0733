"""Separable image filters as small matrices, which beat loops and FFTs on stacks of faces."""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats

# A stack this small keeps a filter's temporaries in the processor's cache.
FACES_PER_STACK = 16


def stacks(faces: Array) -> list[Array]:
    return [faces[at : at + FACES_PER_STACK] for at in range(0, len(faces), FACES_PER_STACK)]


def offsets(taps: Array, length: int, count: int) -> Floats:
    """(count, taps): how far each input pixel lies from each of `count` even samples."""
    distances: Floats = taps + 0.5 - (np.arange(count)[:, None] + 0.5) * length / count
    return distances


@cache
def gaussian(length: int, count: int, sigma: float) -> Floats:
    """(count, length): blur by `sigma` pixels and take `count` samples."""
    exponents = (offsets(np.arange(length), length, count) / sigma) ** 2 / 2
    return _normalised(np.exp(exponents.min(axis=1, keepdims=True) - exponents))


@cache
def _triangle(length: int, count: int) -> Floats:
    reach = max(1, length / count)
    return _normalised(np.maximum(0, 1 - abs(offsets(np.arange(length), length, count)) / reach))


def _normalised(weights: Floats) -> Floats:
    # Subnormal weights would slow every product that they enter.
    weights = np.where(weights > 1e-8, weights, 0)
    normalised: Floats = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    return normalised


def separable(images: Array, down: Floats, across: Floats) -> Floats:
    """Filter each column by `down` and each row by `across`."""
    narrowed = images.reshape(-1, images.shape[-1]) @ across.T
    filtered: Floats = down @ narrowed.reshape(*images.shape[:-1], -1)
    return filtered


def blurred(images: Array, side: int, share: float) -> Floats:
    """Blur by a `share` of the image's side, and sample side x side points."""
    height, width = images.shape[-2:]
    return separable(
        images, gaussian(height, side, share * height), gaussian(width, side, share * width)
    )


def squared(images: Array, side: int) -> Floats:
    return resampled(images, side, side)


def resampled(images: Array, height: int, width: int) -> Floats:
    """At another size, anti-aliased."""
    if images.shape[-2:] == (height, width):
        return images.astype(np.float32)
    return separable(images, *map(_triangle, images.shape[-2:], (height, width)))


def bilinear(images: Array, x: Floats, y: Floats) -> Array:
    """Each image's values at its own points (n, points). Beyond the image, its edge repeats."""
    count, height, width = images.shape
    x, y = np.clip(x, 0, width - 1.001), np.clip(y, 0, height - 1.001)
    left, top = np.floor(x), np.floor(y)
    x -= left
    y -= top
    at = (top * width + left).astype(np.intp) + np.arange(count)[:, None] * (height * width)
    flat = images.ravel()
    upper, lower = flat.take(at), flat[width:].take(at)
    upper += x * (flat[1:].take(at) - upper)
    lower += x * (flat[width + 1 :].take(at) - lower)
    values: Array = upper + y * (lower - upper)
    return values


def gradient_histograms(images: Floats, cells: int, directions: int) -> Floats:
    """(n, directions, cells, cells) for square images: dense SIFT, as square roots.

    After Lowe (2004), and Arandjelović and Zisserman (2012).
    """
    count, side, _ = images.shape
    difference = np.asarray(np.gradient(np.eye(side, dtype=np.float32), axis=0))
    slopes = np.stack([images @ difference.T, difference @ images]).reshape(2, -1)
    angles = np.arange(directions, dtype=np.float32) * (2 * np.pi / directions)
    votes = np.column_stack([np.cos(angles), np.sin(angles)]) @ slopes
    # A gradient votes for the directions within 1.4 steps of its own.
    votes -= np.cos(1.4 * angles[1]) * np.sqrt(slopes[0] ** 2 + slopes[1] ** 2)
    pool, around = gaussian(side, cells, 0.45 * side / cells), gaussian(cells, cells, 1.0)
    votes = np.maximum(votes, 0, out=votes).reshape(directions, count, side, side)
    pooled = separable(votes, pool, pool)
    strength = separable(pooled.sum(axis=0), around, around)
    strength += 0.3 * strength.mean(axis=(1, 2), keepdims=True) + 1e-4
    roots: Floats = np.sqrt(pooled / strength).swapaxes(0, 1)
    return roots
