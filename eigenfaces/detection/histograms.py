"""Histograms of gradients and of binary patterns, for stacks of images (n, height, width).

scikit-image's versions take one image at a time and import scipy, which outlasts a search.
"""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels

CELL = 4  # pixels
DIRECTIONS = 8
_STEEPEST = np.int16(127)  # grey levels over two pixels
# Added to a neighbourhood's strength, so that the noise in flat areas stays faint.
_FAINT = 8.0
_RING = ((0, 0), (0, 2), (0, 4), (2, 4), (4, 4), (4, 2), (4, 0), (2, 0))
_PATTERNS = 59


def pixels_for(cells: int) -> int:
    """The side that `gradients` needs of an image to give so many cells."""
    return CELL * (cells + 1) + 2


def gradients(images: Pixels) -> Floats:
    """(directions, n, rows, columns): histograms of oriented gradients (Dalal and Triggs 2005)."""
    count, height, width = images.shape
    # Flat arrays are quicker. What runs over an image's edge is dropped.
    grey = np.zeros(images.size + 2 * width + 1, np.int16)
    grey[: images.size] = images.ravel()
    across = (grey[width + 2 : 1 - width] - grey[width : -width - 1]).clip(-_STEEPEST, _STEEPEST)
    down = (grey[2 * width + 1 :] - grey[1 : -2 * width]).clip(-_STEEPEST, _STEEPEST)
    codes = (down * (2 * _STEEPEST + 1) + across + _STEEPEST * (2 * _STEEPEST + 2)).view(np.uint16)
    codes = codes.reshape(images.shape)[:, :-2, :-2]
    rows, columns = height // CELL, width // CELL
    votes, downwards, sideways = _tables()
    # Each block of lines is shared among two strips of cells, and then likewise sideways.
    shares = downwards @ votes.take(codes, axis=0).reshape(count, rows, CELL, -1)
    strips = shares[:, :-1, 0] + shares[:, 1:, 1]
    shares = sideways @ strips.reshape(count, -1, CELL * DIRECTIONS).mT
    left, right = shares.reshape(count, 2, DIRECTIONS, rows - 1, columns).transpose(1, 2, 0, 3, 4)
    cells: Floats = left[..., :-1] + right[..., 1:]
    return cells


def normalised(cells: Floats) -> Floats:
    """The roots of `gradients`, each against the strength of the cells around it."""
    roots: Floats = np.sqrt(cells / (_smoothed(_smoothed(cells.sum(axis=0))) + _FAINT))
    return roots


def _smoothed(grids: Floats) -> Floats:
    """Each column by 1, 2, 1, with its ends repeated, and then transposed."""
    padded = np.concatenate([grids[:, :1], grids, grids[:, -1:]], axis=1)
    smooth: Floats = (padded[:, :-2] + padded[:, 2:] + 2 * grids) / 4
    return smooth.swapaxes(1, 2)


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
def _tables() -> tuple[Floats, Floats, Floats]:
    """Each gradient's votes for its two nearest directions, and a pixel's shares of two cells."""
    across = np.arange(-_STEEPEST, _STEEPEST + 1, dtype=np.float32)
    down = across[:, None]
    turns = np.arctan2(down, across).ravel() * (DIRECTIONS / (2 * np.pi))
    # The power keeps one hard edge from drowning the soft ones beside it.
    strengths = (across**2 + down**2).ravel() ** (0.75 / 2)
    votes, before = np.zeros((len(turns), DIRECTIONS), np.float32), np.floor(turns)
    for direction in before, before + 1:
        nearness = 1 - abs(turns - direction)
        votes[np.arange(len(turns)), direction.astype(int)] = nearness * strengths
    ramp = (np.arange(CELL, dtype=np.float32) + 0.5) / CELL
    shares = np.array([ramp, 1 - ramp])
    return votes, shares, np.kron(shares, np.eye(DIRECTIONS, dtype=np.float32))


@cache
def _uniform_bins() -> Integers:
    """A bin for each pattern with at most two changes around the ring, and one for the rest."""
    uniform = np.array([(p ^ (p >> 1 | p << 7 & 255)).bit_count() <= 2 for p in range(256)])
    return np.where(uniform, uniform.cumsum(), 0)
