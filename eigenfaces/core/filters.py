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


@cache
def _difference(length: int) -> Floats:
    return np.asarray(np.gradient(np.eye(length, dtype=np.float32), axis=0))


def edge_histograms(images: Floats, cells: int) -> Floats:
    """(n, 8 * cells² + 1) for square images: rough histograms of gradients, and a 1 for a constant.

    They take half the time of `gradient_histograms`, as only four slopes are measured.
    """
    count, side, _ = images.shape
    slopes = np.empty((4, count, side, side), np.float32)
    np.matmul(images.reshape(-1, side), _difference(side).T, out=slopes[0].reshape(-1, side))
    np.matmul(_difference(side), images, out=slopes[1])
    np.add(slopes[0], slopes[1], out=slopes[2])
    np.subtract(slopes[0], slopes[1], out=slopes[3])
    pool = gaussian(side, cells, 0.45 * side / cells)
    net, total = separable(slopes, pool, pool), separable(np.abs(slopes, out=slopes), pool, pool)
    rising_and_falling = np.maximum(np.concatenate([total + net, total - net]), 0)
    rows = _roots(rising_and_falling).reshape(count, -1)
    return np.column_stack([rows, np.ones(count, np.float32)])


def gradient_histograms(images: Floats, cells: int, directions: int) -> Floats:
    """(n, directions, cells, cells) for square images: dense SIFT, as square roots.

    After Lowe (2004), and Arandjelović and Zisserman (2012).
    """
    count, side, _ = images.shape
    difference = _difference(side)
    slopes = np.stack([images @ difference.T, difference @ images]).reshape(2, -1)
    angles = np.arange(directions, dtype=np.float32) * (2 * np.pi / directions)
    votes = np.column_stack([np.cos(angles), np.sin(angles)]) @ slopes
    # A gradient votes for the directions within 1.4 steps of its own.
    votes -= np.cos(1.4 * angles[1]) * np.sqrt(slopes[0] ** 2 + slopes[1] ** 2)
    pool = gaussian(side, cells, 0.45 * side / cells)
    votes = np.maximum(votes, 0, out=votes).reshape(directions, count, side, side)
    return _roots(separable(votes, pool, pool))


def _roots(pooled: Floats) -> Floats:
    """Votes (directions, n, cells, cells) against those around them, with the images first."""
    around = gaussian(pooled.shape[-1], pooled.shape[-1], 1.0)
    strength = separable(pooled.sum(axis=0), around, around)
    strength += 0.3 * strength.mean(axis=(1, 2), keepdims=True) + 1e-4
    roots: Floats = np.sqrt(pooled / strength).swapaxes(0, 1)
    return roots
