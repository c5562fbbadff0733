"""A bank of Gabor filters (Daugman 1985), as products of small matrices."""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.filters import gaussian, offsets

ORIENTATIONS = 8


def gabor_strengths(
    logs: Floats, wavelengths: tuple[float, ...], cells: int, width: float
) -> Floats:
    """(n, wavelengths, orientations, cells, cells) for square images of log brightness.

    Each is relative to the local energy, so that lighting cancels. `width` is the envelope's
    standard deviation, in wavelengths.
    """
    count, side, half = len(logs), logs.shape[1], logs.shape[1] // 2
    logs = logs - logs.mean(axis=(1, 2), keepdims=True)
    # A blank frame must come out zero, not as magnified round-off.
    logs[np.ptp(logs, axis=(1, 2)) < 1e-4] = 0
    # With the faces side by side, each filter is one product for the whole stack.
    columns = logs.transpose(1, 0, 2).reshape(side, -1)
    pool = gaussian(half, cells, 0.4 * half / cells)
    pooled = []
    for wavelength in wavelengths:
        power = _power(columns, wavelength, width).reshape(ORIENTATIONS, half, count, half)
        energy = np.sqrt(power.mean(axis=0))
        energy += 0.6 * energy.mean(axis=(0, 2), keepdims=True) + 1e-4
        strength = np.sqrt(power, out=power)
        strength /= energy
        pooled.append(pool @ (strength.reshape(-1, half) @ pool.T).reshape(ORIENTATIONS, half, -1))
    roots: Floats = np.sqrt(pooled).reshape(-1, ORIENTATIONS, cells, count, cells)
    return roots.transpose(3, 0, 1, 2, 4)


def _power(columns: Floats, wavelength: float, width: float) -> Floats:
    """Squared responses at every second pixel, for each orientation."""
    side = len(columns)
    power = np.empty((ORIENTATIONS, columns.shape[1] // 2, side // 2), np.float32)
    for turn in range(ORIENTATIONS // 2 + 1):
        angle = np.pi * turn / ORIENTATIONS
        down, across = (_wave(side, wavelength, width, f(angle)) for f in (np.sin, np.cos))
        (cc, cs), (sc, ss) = (down @ columns).reshape(2, 1, -1, side) @ across.transpose(0, 2, 1)
        power[turn] = (cc - ss) ** 2 + (cs + sc) ** 2
        if 0 < turn < ORIENTATIONS // 2:  # The mirrored angle shares the four products.
            power[-turn] = (cc + ss) ** 2 + (cs - sc) ** 2
    return power


@cache
def _wave(side: int, wavelength: float, width: float, share: float) -> Floats:
    """The cosine and sine halves of a 1-D Gabor filter that has `share` of the wave vector."""
    sigma = width * wavelength
    taps = np.arange(-int(3 * sigma) - 2, side + int(3 * sigma) + 2)
    distances = offsets(taps, side, side // 2)
    envelope = np.exp(-((distances / sigma) ** 2) / 2)
    envelope = np.where(envelope > 1e-8, envelope, 0) / envelope.sum(axis=1, keepdims=True)
    wave = envelope * np.exp(2j * np.pi * share / wavelength * distances)
    if share > 0.7:  # A zero sum along the main axis makes the filter blind to brightness.
        wave -= envelope * wave.sum(axis=1, keepdims=True)
    wave = wave @ np.eye(side)[np.clip(taps, 0, side - 1)]  # The edge repeats.
    return np.stack([wave.real, wave.imag]).astype(np.float32)
