"""Histograms of gradients and of binary patterns, for stacks of images (n, height, width).

scikit-image's versions take one image at a time and import scipy, which outlasts a search.
"""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels

CELL = 4  # pixels
DIRECTIONS = 8
_STEEPEST = 127  # grey levels over two pixels
# Added to a neighbourhood's strength, so that the noise in flat areas stays faint.
_FAINT = 8.0
_RING = ((0, 0), (0, 2), (0, 4), (2, 4), (4, 4), (4, 2), (4, 0), (2, 0))
_PATTERNS = 59


def pixels_for(cells: int) -> int:
    """The side that `gradients` needs of an image to give so many cells."""
    return CELL * (cells + 1) + 2


def gradients(images: Pixels) -> Floats:
    """(directions, n, rows, columns): histograms of oriented gradients (Dalal and Triggs 2005)."""
    grey = images.astype(np.int16)
    across = (grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2]).clip(-_STEEPEST, _STEEPEST) + _STEEPEST
    down = (grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1]).clip(-_STEEPEST, _STEEPEST) + _STEEPEST
    codes = down.view(np.uint16) * (2 * _STEEPEST + 1) + across.view(np.uint16)
    count, rows, columns = len(codes), codes.shape[1] // CELL, codes.shape[2] // CELL
    # With the place within a block first, one product shares each block among its four corners.
    blocks = codes.reshape(count, rows, CELL, columns, CELL).transpose(2, 4, 0, 1, 3)
    votes, shares = _tables()
    pooled = shares @ votes.take(blocks, axis=0).reshape(CELL * CELL, -1)
    a, b, c, d = pooled.reshape(4, count, rows, columns, DIRECTIONS)
    cells = a[:, :-1, :-1] + b[:, :-1, 1:] + c[:, 1:, :-1] + d[:, 1:, 1:]
    return np.ascontiguousarray(cells.transpose(3, 0, 1, 2))


def normalised(cells: Floats) -> Floats:
    """The roots of `gradients`, each against the strength of the cells around it."""
    strength = np.pad(cells.sum(axis=0), ((0, 0), (1, 1), (1, 1)), "edge")
    strength = strength[:, :-2] + 2 * strength[:, 1:-1] + strength[:, 2:]
    strength = strength[..., :-2] + 2 * strength[..., 1:-1] + strength[..., 2:]
    roots: Floats = np.sqrt(cells / (strength / 16 + _FAINT))
    return roots


def binary_patterns(squares: Array, cells: int) -> Floats:
    """(n, features): root histograms of uniform patterns (Ahonen 2006), within a rim of two."""
    count, side = len(squares), squares.shape[1] - 4
    centres, patterns = squares[:, 2:-2, 2:-2], np.zeros((count, side, side), np.uint8)
    for bit, (top, left) in enumerate(_RING):
        patterns |= (squares[:, top:, left:][:, :side, :side] >= centres) * np.uint8(1 << bit)
    cell = np.arange(side) * cells // side
    places = (np.arange(count)[:, None, None] * cells + cell[:, None]) * cells + cell
    bins = places * _PATTERNS + _uniform_bins().take(patterns)
    counts = np.bincount(bins.ravel(), minlength=count * cells**2 * _PATTERNS)
    roots: Floats = np.sqrt(counts.astype(np.float32) / side**2).reshape(count, -1)
    return roots


@cache
def _tables() -> tuple[Floats, Floats]:
    """Each gradient's votes for its two nearest directions, and each pixel's for four cells."""
    steps = np.arange(-_STEEPEST, _STEEPEST + 1, dtype=np.float32)
    slopes = (steps + 1j * steps[:, None]).reshape(-1, 1)
    turns = np.angle(-slopes) * (DIRECTIONS / (2 * np.pi)) + DIRECTIONS / 2
    apart = abs(turns - np.arange(DIRECTIONS, dtype=np.float32))
    nearness = (1 - np.minimum(apart, DIRECTIONS - apart)).clip(0)
    ramp = (np.arange(CELL, dtype=np.float32) + 0.5) / CELL
    # The power keeps one hard edge from drowning the soft ones beside it.
    return nearness * abs(slopes) ** 0.75, np.kron([ramp, 1 - ramp], [ramp, 1 - ramp])


@cache
def _uniform_bins() -> Integers:
    """A bin for each pattern with at most two changes around the ring, and one for the rest."""
    uniform = np.array([(p ^ (p >> 1 | p << 7 & 255)).bit_count() <= 2 for p in range(256)])
    return np.where(uniform, uniform.cumsum(), 0)
