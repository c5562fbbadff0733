"""Histograms of oriented gradients (Dalal and Triggs 2005), for stacks of images.

scikit-image's `hog` takes one image at a time, drops the gradient's sign, and imports scipy.
"""

from functools import cache

import numpy as np

from eigenfaces.core.arrays import Floats, Pixels

CELL = 4  # pixels
_STEEPEST = 127  # grey levels over two pixels
# Added to a neighbourhood's strength, so that the noise in flat areas stays faint.
_FAINT = 8.0


def histograms(images: Pixels, directions: int) -> Floats:
    """(directions, n, rows, columns): each cell's gradients, in images (n, height, width).

    A pixel's vote is shared among the nearest two directions and four cells. The first cell's
    centre is `CELL + 1` pixels from the top and left, and `pixels_for` gives the images' sides.
    """
    grey = images.astype(np.int16)
    across = (grey[:, 1:-1, 2:] - grey[:, 1:-1, :-2]).clip(-_STEEPEST, _STEEPEST)
    down = (grey[:, 2:, 1:-1] - grey[:, :-2, 1:-1]).clip(-_STEEPEST, _STEEPEST)
    codes = (down * (2 * _STEEPEST + 1) + across).view(np.uint16) + 2 * _STEEPEST * (_STEEPEST + 1)
    count, rows, columns = len(codes), codes.shape[1] // CELL, codes.shape[2] // CELL
    # With the place within a block as the first axis, one product pools every block.
    blocks = codes.reshape(count, rows, CELL, columns, CELL).transpose(2, 4, 0, 1, 3)
    votes = _votes(directions).take(blocks, axis=0).reshape(CELL * CELL, -1)
    ramp = (np.arange(CELL, dtype=np.float32) + 0.5) / CELL
    shares = np.kron([ramp, 1 - ramp], [ramp, 1 - ramp])
    a, b, c, d = (shares @ votes).reshape(4, count, rows, columns, directions)
    cells = a[:, :-1, :-1] + b[:, :-1, 1:] + c[:, 1:, :-1] + d[:, 1:, 1:]
    return np.ascontiguousarray(np.moveaxis(cells, -1, 0))


def pixels_for(cells: int) -> int:
    return CELL * (cells + 1) + 2


def normalised(cells: Floats) -> Floats:
    """Histograms against the strength of the 3x3 cells around them, as square roots."""
    strength = np.pad(cells.sum(axis=0), ((0, 0), (1, 1), (1, 1)), "edge")
    strength = strength[:, :-2] + 2 * strength[:, 1:-1] + strength[:, 2:]
    strength = strength[..., :-2] + 2 * strength[..., 1:-1] + strength[..., 2:]
    roots: Floats = np.sqrt(cells / (strength / 16 + _FAINT))
    return roots


@cache
def _votes(directions: int) -> Floats:
    """(gradients, directions): what each possible gradient adds to a histogram."""
    steps = np.arange(-_STEEPEST, _STEEPEST + 1, dtype=np.float32)
    gradients = (steps + 1j * steps[:, None]).ravel()
    lower, share = np.divmod(np.angle(gradients) * (directions / (2 * np.pi)), 1)
    votes = np.zeros((len(gradients), directions), np.float32)
    for step, part in enumerate([1 - share, share]):
        votes[np.arange(len(votes)), (lower.astype(int) + step) % directions] = (
            part * abs(gradients) ** 0.75
        )
    return votes
