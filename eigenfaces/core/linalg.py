"""Symmetric eigenproblems, with the one rank rule and the one sign rule."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats, Integers, Mask

# Up to this order, a full double-precision decomposition costs less than iterating.
SMALL_ORDER = 1200

# In single precision this is four times the round-off; double has room for a wider margin.
_RELATIVE_CUTOFF = {np.dtype(np.float64): 1e-11, np.dtype(np.float32): 5e-7}
# An eigenvalue this many times the cutoff is a hundred times the round-off.
_CLEARANCE = 20
_BLOCK = 64
_FIRST_CHECK = 4 * _BLOCK
# The iteration stops when its last stretch gained less than this share of the components.
# Rows in double precision ask for exact axes, not only for the right count.
_SETTLED_SHARE = {np.dtype(np.float64): 1e-9, np.dtype(np.float32): 0.005}


def significant(values: Floats, largest: float | None = None) -> Mask:
    """The rank rule: which eigenvalues stand above the round-off of the largest."""
    scale = values.max(initial=0) if largest is None else largest
    mask: Mask = values > scale * _RELATIVE_CUTOFF[values.dtype]
    return mask


def signs(basis: Floats) -> Floats:
    """scikit-learn's sign rule: factors that make each column's largest entry positive."""
    highest, lowest = basis.max(axis=0), -basis.min(axis=0)
    factors = np.where(highest >= lowest, 1, -1).astype(basis.dtype)
    # Antisymmetric columns tie; there the first of the largest entries decides.
    for column in np.flatnonzero(np.isclose(highest, lowest, rtol=2e-6, atol=0)):
        entries = basis[:, column]
        factors[column] = (
            1 if entries[np.argmax(abs(entries) >= highest[column] * 0.999)] > 0 else -1
        )
    return factors


def middle(values: Floats) -> Floats:
    """The median along the first axis. numpy's own first imports 5 ms of code."""
    ordered = np.sort(values, axis=0)
    median: Floats = (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
    return median


def unit_rows(rows: Floats, least: float = 1e-12) -> Floats:
    """Rows scaled to length 1 along the last axis. Those shorter than `least` stay short."""
    scaled: Floats = rows / np.maximum(np.sqrt(np.vecdot(rows, rows)), least)[..., None]
    return scaled


def total(arrays: Iterable[Floats]) -> Floats:
    """The sum of `arrays`, built up in the first of them."""
    remaining = iter(arrays)
    summed = next(remaining)
    for array in remaining:
        summed += array
        del array  # or two of them would be held while the next is made
    return summed


def eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """All eigenvalues of a symmetric matrix, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], np.ascontiguousarray(vectors[:, ::-1])


def positive_eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """As `eigen`, without the null space."""
    values, vectors = eigen(matrix)
    rank = np.count_nonzero(significant(values))
    return values[:rank], vectors[:, :rank]


def singular_directions(matrix: Floats) -> tuple[Floats, Floats]:
    """As `positive_eigen(matrix.T @ matrix)`, through the smaller of the two products."""
    if len(matrix) >= matrix.shape[1]:
        return positive_eigen(matrix.T @ matrix)
    values, vectors = positive_eigen(matrix @ matrix.T)
    return values, matrix.T @ (vectors / np.sqrt(values))


def whitening(matrix: Floats) -> Floats:
    """W with Wᵀ·matrix·W = I, over the range of a positive semi-definite matrix."""
    values, vectors = positive_eigen(matrix)
    whitened: Floats = vectors / np.sqrt(values)
    return whitened


def count_for_energy(values: Floats, total: float, energy: float) -> int:
    """The fewest leading values that sum to `energy` of `total`; one too many if none do."""
    return int(np.searchsorted(np.cumsum(values, dtype=np.float64), energy * total)) + 1


def group_sums(rows: Floats, labels: Integers) -> tuple[Floats, Integers]:
    """The sum and the number of rows for each label 0, 1, 2, ..."""
    counts = np.bincount(labels)
    order = np.argsort(labels, kind="stable")
    starts = np.cumsum(counts) - counts
    sums = np.zeros((len(counts), rows.shape[1]))
    # One pass for each group size, not for each group.
    for size in set(counts.tolist()):
        groups = np.flatnonzero(counts == size)
        sums[groups] = rows[order[starts[groups, None] + np.arange(size)]].sum(1, dtype=np.float64)
    return sums, counts


class Ritz(NamedTuple):
    """Leading eigenpairs, whose vectors are combinations of the rows that were multiplied."""

    values: Floats
    vectors: Floats  # (order, k)
    weights: Floats  # (m, k), of those m rows


def random_block(order: int, dtype: np.dtype[Any]) -> Floats:
    """A start for `leading_eigen`."""
    return np.random.default_rng(0).standard_normal((_BLOCK, order), dtype)


def leading_eigen(
    multiply: Callable[[Floats], Floats],
    first: Floats,
    needed: Callable[[Floats], int],
    limit: int,
) -> Ritz | None:
    """The `needed(values)` leading eigenpairs of a positive semi-definite matrix M.

    `multiply(rows)` gives `rows @ M`. Block Lanczos grows a basis from the `first` block until the
    answer settles; the result is None if that takes more than `limit` vectors. The values are the
    variances along the vectors, so an energy counted from them is really kept.

    On Yale B and LFW this takes a half and a third of the time of scipy's best solver, which must
    also be told the count: see docs/scale.md.
    """
    order, dtype = first.shape[1], first.dtype
    if (limit := min(limit, order - 2 * _BLOCK)) < _FIRST_CHECK:
        return None
    generator = np.random.default_rng(1)
    basis, projected = np.empty((0, order), dtype), np.empty((0, 0))
    block = _new_directions(first, basis, generator)
    size = _FIRST_CHECK
    previous: Floats = np.empty(0)
    while size <= limit:
        done = len(basis)
        basis = np.pad(basis, ((0, size - done), (0, 0)))
        projected = np.pad(projected, (0, size - done))
        for start in range(done, size, _BLOCK):
            stop = start + _BLOCK
            basis[start:stop] = block
            # M moves a block only into the span of its two neighbours.
            near = slice(max(0, start - _BLOCK), stop)
            product = multiply(block)
            projected[start:stop, near] = overlaps = product @ basis[near].T
            block = _new_directions(product - overlaps @ basis[near], basis[:stop], generator)
        # The diagonal has the eigenvalues' sum, so it tells for free when to start looking,
        # and when to give up: on average, later vectors add under half of what the last ones did.
        diagonal = projected.diagonal()
        at_best = np.append(diagonal, np.full(limit - size, diagonal[-_BLOCK:].mean() / 2))
        if size > _FIRST_CHECK and needed(at_best) > limit:
            return None
        if needed(diagonal) <= size:
            values = np.linalg.eigvalsh(projected)[::-1]
            count = min(needed(values), int(significant(values.astype(dtype)).sum()))
            gain = values[:count].sum() - previous[:count].sum()
            if gain <= _SETTLED_SHARE[dtype] * count * values[count - 1]:
                values, rotation = eigen(projected)
                weights = rotation[:, :count].astype(dtype)
                return Ritz(values[:count], basis.T @ weights, weights)
            previous = values
        size += _BLOCK * max(2, size // (8 * _BLOCK))
    return None


def eigen_in_place(matrix: Floats, needed: Callable[[Floats], int]) -> tuple[Floats, Floats] | None:
    """As `leading_eigen`, by decomposing `matrix` whole, in its own precision and memory.

    The result is None if the last value that is needed lies too near the round-off.
    """
    from scipy.linalg import eigh  # numpy's works in double precision, at twice the cost.

    values, vectors = eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evd")
    values, count = values[::-1], needed(values[::-1])
    if count > significant(values, _CLEARANCE * values[0]).sum():
        return None
    return values[:count].astype(np.float64), np.ascontiguousarray(vectors[:, : -count - 1 : -1])


def _new_directions(block: Floats, basis: Floats, generator: "np.random.Generator") -> Floats:
    """As many orthonormal rows as `block` has, outside `basis`. Random ones make up its rank."""
    wanted, block = len(block), _orthonormal(block)
    while True:
        if missing := wanted - len(block):
            extra = generator.standard_normal((missing, block.shape[1]), block.dtype)
            block = np.vstack([block, _orthonormal(extra)])
        # A row that loses most of its length was round-off, and what is left is not orthogonal.
        block = _orthonormal(block - (block @ basis.T) @ basis, least_square=0.01)
        if len(block) == wanted:
            return block


def _orthonormal(rows: Floats, least_square: float = 0) -> Floats:
    precise = rows.astype(np.float64)
    values, vectors = positive_eigen(precise @ precise.T)
    kept = values > least_square
    spanning: Floats = (vectors[:, kept] / np.sqrt(values[kept])).T @ precise
    return spanning.astype(rows.dtype)
