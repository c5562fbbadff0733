"""A bank of Gabor filters (Daugman 1985), as products of small matrices."""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.filters import gaussian, offsets

ORIENTATIONS = 8
# From the products cos·cos, cos·sin, sin·cos and sin·sin to two angles' real and imaginary parts.
_PARTS = np.array([[1, 0, 0, -1], [0, 1, 1, 0], [1, 0, 0, 1], [0, 1, -1, 0]], np.float32)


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
        down, across = _waves(side, wavelength, width, turn)
        products = (down @ columns).reshape(len(down), 1, -1, side) @ across
        parts = products.reshape(-1, power[0].size)
        # A slanted wave shares its four products with the mirrored angle.
        parts = _PARTS @ parts if len(parts) == 4 else parts
        squares = np.square(parts, out=parts).reshape(-1, 2, *power[0].shape)
        for at, (real, imaginary) in zip((turn, -turn), squares, strict=False):
            np.add(real, imaginary, out=power[at])
    return power


@cache
def _waves(side: int, wavelength: float, width: float, turn: int) -> tuple[Floats, Floats]:
    """The filters for the columns and, transposed, for the rows."""
    angle = np.pi * turn / ORIENTATIONS
    down, across = (_wave(side, wavelength, width, f(angle)) for f in (np.sin, np.cos))
    return down, np.ascontiguousarray(across.transpose(0, 2, 1))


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
    halves = np.array([wave.real, wave.imag] if share > 1e-6 else [wave.real], np.float32)
    # The edge repeats.
    folded: Floats = halves @ np.eye(side, dtype=np.float32)[np.clip(taps, 0, side - 1)]
    return folded
