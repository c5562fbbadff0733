"""Features: stacks of grey faces (n, height, width) in, rows (n, d) out."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers
from eigenfaces.core.catalog import Own
from eigenfaces.core.filters import gaussian, separable, squared
from eigenfaces.core.linalg import unit_rows
from eigenfaces.detection.histograms import binary_patterns
from eigenfaces.errors import UsageError
from eigenfaces.features.gabor import ORIENTATIONS, gabor_strengths

# Local features are measured on a square of this side, whatever the faces' size.
LOCAL_SIDE = 64

_LBP_CELLS = 8

# Chosen on random splits of ORL and Yale B.
_WAVELENGTHS = (3.0, 4.8, 7.6, 12.0)
_GABOR_CELLS = 16


def extract(faces: Array, kind: str, mirror: bool = False) -> Floats:
    """One row a face. With `mirror`, the mean of the face's row and its mirror image's."""
    describe = partial(_own, kind) if isinstance(kind, Own) else _KINDS[kind]
    rows = describe(faces).reshape(len(faces), -1)
    if not mirror:
        return rows
    if kind == "gabor":
        # A mirror only permutes these features, and half of each sum says it all.
        left, right = _mirror_pairs()
        return unit_rows(rows.take(left, axis=1) + rows.take(right, axis=1))
    mirrored: Floats = (rows + describe(faces[:, :, ::-1]).reshape(len(faces), -1)) / 2
    return mirrored


def _own(function: Own, faces: Array) -> Floats:
    try:
        return np.asarray_chkfinite([np.ravel(function.code(f.copy())) for f in faces], np.float64)
    except (ValueError, TypeError, IndexError) as error:
        raise UsageError(
            f"{function} must turn one face {faces.shape[1:]} into finite numbers, as many for "
            f"every face: {error}"
        ) from error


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
    # Whole levels keep round-off from deciding the comparisons in flat areas.
    levels = np.rint(squared(faces, LOCAL_SIDE))
    return binary_patterns(np.pad(levels, ((0, 0), (2, 2), (2, 2)), mode="edge"), _LBP_CELLS)


def gabor(faces: Array) -> Floats:
    """Gabor strengths, ordered by wavelength, orientation, cell row and cell column."""
    logs = np.log(squared(faces, LOCAL_SIDE) + 1)
    rows = gabor_strengths(logs, _WAVELENGTHS, _GABOR_CELLS, 0.56).reshape(len(faces), -1)
    return unit_rows(rows - rows.mean(axis=1, keepdims=True))


@cache
def _mirror_pairs() -> tuple[Integers, Integers]:
    index = np.arange(len(_WAVELENGTHS) * ORIENTATIONS * _GABOR_CELLS**2)
    cells = index.reshape(-1, ORIENTATIONS, _GABOR_CELLS, _GABOR_CELLS)
    mirror = cells[:, -np.arange(ORIENTATIONS), :, ::-1].ravel()
    return index[index < mirror], mirror[index < mirror]


_KINDS: dict[str, Callable[[Array], Floats]] = {
    "pixels": pixels,
    "equalized": equalized,
    "tan-triggs": tan_triggs,
    "lbp": lbp,
    "gabor": gabor,
}
