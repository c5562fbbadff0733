"""Features: stacks of grey faces (n, height, width) in, rows (n, d) out."""

from collections.abc import Callable
from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers
from eigenfaces.features.filters import gaussian, offsets, separable, squared

# Local features are measured on a square of this side, whatever the faces' size.
LOCAL_SIDE = 64

_LBP_CELLS = 8
_LBP_RING = ((0, 0), (0, 2), (0, 4), (2, 4), (4, 4), (4, 2), (4, 0), (2, 0))
_LBP_BINS = 59

_WAVELENGTHS = (3.0, 4.8, 7.6, 12.0)
_ORIENTATIONS = 8
_GABOR_CELLS = 16


def extract(faces: Array, kind: str, mirror: bool = False) -> Floats:
    """One row a face. With `mirror`, the mean of the face's row and its mirror image's."""
    describe = _KINDS[kind]
    rows = describe(faces).reshape(len(faces), -1)
    if not mirror:
        return rows
    if kind == "gabor":
        # A mirror only permutes these features, and half of each sum says it all.
        left, right = _mirror_pairs()
        return _unit(rows.take(left, axis=1) + rows.take(right, axis=1))
    mirrored: Floats = (rows + describe(faces[:, :, ::-1]).reshape(len(faces), -1)) / 2
    return mirrored


def pixels(faces: Array) -> Floats:
    return faces.astype(np.float32)


def equalized(faces: Array) -> Floats:
    """Each grey level becomes the share of the face that is no brighter, on 0 to 255."""
    levels = np.rint(faces).astype(np.intp) + 256 * np.arange(len(faces))[:, None, None]
    counts = np.bincount(levels.ravel(), minlength=256 * len(faces)).reshape(-1, 256)
    ranks: Floats = (counts.cumsum(axis=1) * (255 / faces[0].size)).astype(np.float32)
    return ranks.take(levels)


def tan_triggs(faces: Array) -> Floats:
    """Gamma, a difference of Gaussians and robust contrast, with Tan and Triggs's constants."""
    height, width = faces.shape[1:]
    lifted = faces.astype(np.float32) ** 0.2
    lifted -= lifted[:, :1, :1]  # A blank frame must come out zero, not as magnified round-off.
    fine, coarse = (
        separable(lifted, gaussian(height, height, sigma), gaussian(width, width, sigma))
        for sigma in (1.0, 2.0)
    )
    detail = fine - coarse
    for ceiling in (np.inf, 10):
        contrast = (np.minimum(abs(detail), ceiling) ** 0.1).mean(axis=(1, 2), keepdims=True) ** 10
        detail /= np.maximum(contrast, 1e-12)
    compressed: Floats = 10 * np.tanh(detail / 10)
    return compressed


def lbp(faces: Array) -> Floats:
    """Root histograms of uniform local binary patterns, two pixels wide, on a grid of cells."""
    side, count = LOCAL_SIDE, len(faces)
    # Whole levels keep round-off from deciding the comparisons in flat areas.
    centres = np.rint(squared(faces, side))
    padded = np.pad(centres, ((0, 0), (2, 2), (2, 2)), mode="edge")
    patterns = np.zeros(centres.shape, np.uint8)
    for bit, (top, left) in enumerate(_LBP_RING):
        patterns |= (padded[:, top : top + side, left : left + side] >= centres) * np.uint8(
            1 << bit
        )
    cell = np.arange(side) * _LBP_CELLS // side
    cells = (np.arange(count)[:, None, None] * _LBP_CELLS + cell[:, None]) * _LBP_CELLS + cell
    bins = cells * _LBP_BINS + _uniform_bins().take(patterns)
    counts = np.bincount(bins.ravel(), minlength=count * _LBP_CELLS**2 * _LBP_BINS)
    roots: Floats = np.sqrt(counts.astype(np.float32) / side**2).reshape(count, -1)
    return roots


@cache
def _uniform_bins() -> Integers:
    """A bin for each pattern with at most two changes around the ring, and one for the rest."""
    uniform = np.array([(p ^ (p >> 1 | p << 7 & 255)).bit_count() <= 2 for p in range(256)])
    return np.where(uniform, uniform.cumsum(), 0)


def gabor(faces: Array) -> Floats:
    """Pooled Gabor strengths, each relative to the local energy, so that lighting cancels.

    A row is ordered by wavelength, orientation, cell row and cell column.
    """
    count, half = len(faces), LOCAL_SIDE // 2
    logs = np.log(squared(faces, LOCAL_SIDE) + 1)
    logs -= logs.mean(axis=(1, 2), keepdims=True)
    # A blank frame must come out zero, not as magnified round-off.
    logs[np.ptp(logs, axis=(1, 2)) < 1e-4] = 0
    # With the faces side by side, each filter is one product for the whole stack.
    columns = logs.transpose(1, 0, 2).reshape(LOCAL_SIDE, -1)
    pool = gaussian(half, _GABOR_CELLS, 0.4 * half / _GABOR_CELLS)
    cells = []
    for wavelength in _WAVELENGTHS:
        power = _gabor_power(columns, wavelength).reshape(_ORIENTATIONS, half, count, half)
        energy = np.sqrt(power.mean(axis=0))
        energy += 0.6 * energy.mean(axis=(0, 2), keepdims=True) + 1e-4
        strength = np.sqrt(power, out=power)
        strength /= energy
        cells.append(pool @ (strength.reshape(-1, half) @ pool.T).reshape(_ORIENTATIONS, half, -1))
    rows = np.sqrt(cells).reshape(-1, count, _GABOR_CELLS).transpose(1, 0, 2).reshape(count, -1)
    return _unit(rows - rows.mean(axis=1, keepdims=True))


def _gabor_power(columns: Floats, wavelength: float) -> Floats:
    """Squared responses at every second pixel, for each orientation."""
    power = np.empty((_ORIENTATIONS, columns.shape[1] // 2, LOCAL_SIDE // 2), np.float32)
    for turn in range(_ORIENTATIONS // 2 + 1):
        angle = np.pi * turn / _ORIENTATIONS
        down = (_wave(wavelength, np.sin(angle)) @ columns).reshape(2, 1, -1, LOCAL_SIDE)
        (cc, cs), (sc, ss) = down @ _wave(wavelength, np.cos(angle)).transpose(0, 2, 1)
        power[turn] = (cc - ss) ** 2 + (cs + sc) ** 2
        if 0 < turn < _ORIENTATIONS // 2:  # The mirrored angle shares the four products.
            power[-turn] = (cc + ss) ** 2 + (cs - sc) ** 2
    return power


@cache
def _wave(wavelength: float, share: float) -> Floats:
    """The cosine and sine halves of a 1-D Gabor filter that has `share` of the wave vector."""
    sigma = 0.56 * wavelength
    taps = np.arange(-int(3 * sigma) - 2, LOCAL_SIDE + int(3 * sigma) + 2)
    distances = offsets(taps, LOCAL_SIDE, LOCAL_SIDE // 2)
    envelope = np.exp(-((distances / sigma) ** 2) / 2)
    envelope = np.where(envelope > 1e-8, envelope, 0) / envelope.sum(axis=1, keepdims=True)
    wave = envelope * np.exp(2j * np.pi * share / wavelength * distances)
    if share > 0.7:  # A zero sum along the main axis makes the filter blind to brightness.
        wave -= envelope * wave.sum(axis=1, keepdims=True)
    wave = wave @ np.eye(LOCAL_SIDE)[np.clip(taps, 0, LOCAL_SIDE - 1)]  # The edge repeats.
    return np.stack([wave.real, wave.imag]).astype(np.float32)


@cache
def _mirror_pairs() -> tuple[Integers, Integers]:
    index = np.arange(len(_WAVELENGTHS) * _ORIENTATIONS * _GABOR_CELLS**2)
    cells = index.reshape(-1, _ORIENTATIONS, _GABOR_CELLS, _GABOR_CELLS)
    mirror = cells[:, -np.arange(_ORIENTATIONS), :, ::-1].ravel()
    return index[index < mirror], mirror[index < mirror]


def _unit(rows: Floats) -> Floats:
    scaled: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled


_KINDS: dict[str, Callable[[Array], Floats]] = {
    "pixels": pixels,
    "equalized": equalized,
    "tan-triggs": tan_triggs,
    "lbp": lbp,
    "gabor": gabor,
}
