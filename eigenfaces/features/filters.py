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
    """Resample to side x side, anti-aliased."""
    height, width = images.shape[-2:]
    if height == width == side:
        return images.astype(np.float32)
    return separable(images, _triangle(height, side), _triangle(width, side))


def edge_directions(faces: Array, side: int) -> Array:
    """(n, side, side) complex: edge angles, doubled so that light from either side looks alike.

    The length is the edge's strength against its surroundings.
    """
    smooth = blurred(np.log(faces + np.float32(4)), 2 * side, 0.3 / side)
    down, across = np.gradient(smooth, axis=(1, 2))
    strength = np.sqrt(across * across + down * down) + 1e-6
    surroundings = blurred(strength, side, 1 / 16)
    surroundings += 0.2 * surroundings.mean(axis=(1, 2), keepdims=True) + 1e-4
    real = blurred((across * across - down * down) / strength, side, 0.65 / side)
    imaginary = blurred(2 * across * down / strength, side, 0.65 / side)
    directions: Array = (real + np.complex64(1j) * imaginary) / surroundings
    return directions


def symmetric_mean(directions: Array) -> Array:
    """The mean of edge directions and their mirror images."""
    mean = directions.mean(axis=0)
    symmetric: Array = (mean + mean[:, ::-1].conj()) / 2
    return symmetric
