"""Telling a re-encoded or resized copy of an image from another shot of the same scene.

Compression and resizing keep an image's lowest spatial frequencies, and the least movement of a
head does not. So a fingerprint is the corner of the discrete cosine transform, as in perceptual
hashing, but with its values kept, since a burst's frames differ by less than a hash's bits show.
"""

from functools import lru_cache

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Integers, Mask

_FREQUENCIES = 6
_LONGEST_SIDE = 512
_NEIGHBOURS, _STRIP = 16, 256
# The columns of a fingerprint.
_ENCODING, _PIXELS, _BRIGHTNESS, _SHAPE = 0, 1, 2, slice(3, None)

# Tuned on ORL, Yale, Yale B, AR, Faces94 and LFW, and their copies as JPEG, WebP and at half size.
# Noise is the RMS change of an orthonormal coefficient: JPEG gives 3 at quality 75 and 9 at 30.
_NOISE_IF_SAVED_ALIKE = 4.0  # The closest frames of a Faces94 burst are 8.7 apart.
_NOISE_IF_SAVED_OTHERWISE = 11.0
# As shares of the contrast: what clipping does to a large image, and the most for a dark one.
_CLIPPING, _MOST_CHANGE = 0.008, 0.08
_BRIGHTNESS_CHANGE = 0.9  # grey levels


def fingerprint_of(grey: Image.Image, encoding: int = 0) -> Floats:
    """An image's encoding, its number of pixels and its lowest frequencies, as one row."""
    header = encoding % 2**24, grey.width * grey.height  # float32 holds 24 bits.
    if max(grey.size) > _LONGEST_SIDE:
        grey = grey.resize((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.BOX)
    spectrum = _cosines(grey.height) @ np.asarray(grey, np.float32) @ _cosines(grey.width).T
    return np.concatenate([header, spectrum.ravel()], dtype=np.float32)


def copies(fingerprints: Floats, labels: Integers) -> Integers:
    """Pairs (n, 2) of rows that show one image, the earlier row first.

    Copies lie close together when sorted by their coefficients, so only neighbours are compared:
    in several orders within each person, and in one across people.
    """
    keys = fingerprints[:, _SHAPE].T
    orders = [_order(labels, keys[at], keys[at + _FREQUENCIES - 1]) for at in range(4)]
    pairs = [np.empty((0, 2), np.intp)]
    for order in (*orders, _order(np.zeros_like(labels), keys[0], keys[1])):
        brightness = fingerprints[order, _BRIGHTNESS]
        for step in range(1, _NEIGHBOURS + 1):
            close = np.flatnonzero(abs(brightness[step:] - brightness[:-step]) < _BRIGHTNESS_CHANGE)
            pair = np.column_stack([order[close], order[close + step]])
            pairs.append(pair[_alike(*fingerprints[pair.T])])
    return np.sort(np.concatenate(pairs), axis=1)


def _order(labels: Integers, first: Floats, second: Floats) -> Integers:
    """By label, then in strips by the first key, and along each strip by the second."""
    strips = np.argsort(np.lexsort((first, labels))) // _STRIP
    return np.lexsort((second, strips, labels))


def _alike(first: Floats, second: Floats) -> Mask:
    change = np.linalg.norm(first[:, _SHAPE] - second[:, _SHAPE], axis=1)
    contrast = np.linalg.norm(first[:, _SHAPE], axis=1)
    per_noise = _FREQUENCIES / np.sqrt(np.minimum(first[:, _PIXELS], second[:, _PIXELS]))
    # A camera saves all its frames alike, and a copy is nearly always saved another way.
    allowed = np.where(
        first[:, _ENCODING] == second[:, _ENCODING],
        _NOISE_IF_SAVED_ALIKE * per_noise,
        np.maximum(_NOISE_IF_SAVED_OTHERWISE * per_noise, _CLIPPING * contrast),
    )
    alike: Mask = change < np.minimum(allowed, _MOST_CHANGE * contrast)
    return alike


@lru_cache(maxsize=64)
def _cosines(length: int) -> Floats:
    """The first rows of the DCT-II, scaled so that coefficients do not depend on `length`."""
    rows = np.cos(np.pi * np.outer(range(_FREQUENCIES), np.arange(length) + 0.5) / length)
    rows[1:] *= np.sqrt(2)
    scaled: Floats = (rows / length).astype(np.float32)
    return scaled
