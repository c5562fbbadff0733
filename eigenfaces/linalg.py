"""Symmetric eigenproblems, with the one rank rule and the one sign rule."""

from collections.abc import Callable

import numpy as np

from eigenfaces.arrays import Floats, Integers, Mask

# Up to this order, a full double-precision decomposition costs less than iterating.
SMALL_ORDER = 1200

_RELATIVE_CUTOFF = {np.dtype(np.float64): 1e-11, np.dtype(np.float32): 5e-7}
_FIRST_WIDTH = 768
_SPARE_SHARE = 0.2
_MAX_ROUNDS = 40


def significant(values: Floats, largest: float | None = None) -> Mask:
    """The rank rule: which eigenvalues stand above the round-off of the largest."""
    scale = values.max(initial=0) if largest is None else largest
    mask: Mask = values > scale * _RELATIVE_CUTOFF[values.dtype]
    return mask


def signs(basis: Floats) -> Floats:
    """The sign rule: factors that make each column's largest entry positive."""
    highest, lowest = basis.max(axis=0), -basis.min(axis=0)
    factors = np.where(highest >= lowest, 1, -1).astype(basis.dtype)
    # Antisymmetric columns tie; there the first of the largest entries decides.
    for column in np.flatnonzero(np.isclose(highest, lowest, rtol=1e-4, atol=0)):
        entries = basis[:, column]
        factors[column] = (
            1 if entries[np.argmax(abs(entries) >= highest[column] * 0.999)] > 0 else -1
        )
    return factors


def eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """All eigenvalues of a symmetric matrix, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], np.ascontiguousarray(vectors[:, ::-1])


def positive_eigen(matrix: Floats) -> tuple[Floats, Floats]:
    """As `eigen`, without the null space."""
    values, vectors = eigen(matrix)
    rank = np.count_nonzero(significant(values))
    return values[:rank], vectors[:, :rank]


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


def leading_eigen(
    matrix: Floats, needed: Callable[[Floats], int], first_width: int = _FIRST_WIDTH
) -> tuple[Floats, Floats]:
    """At least the `needed(values)` leading eigenpairs of a positive semi-definite matrix.

    Subspace iteration, widened until it holds what is needed with some to spare. The values
    are the exact variances along the vectors, so an energy counted from them is really kept.
    """
    order = len(matrix)
    if 2 * first_width > order:
        return positive_eigen(matrix)
    generator = np.random.default_rng(0)

    def fresh(count: int) -> Floats:
        return matrix @ generator.standard_normal((order, count), dtype=matrix.dtype)

    trial, previous = fresh(first_width), None
    for _ in range(_MAX_ROUNDS):
        values, vectors, product = _rayleigh_ritz(matrix, trial)
        width, count = len(values), needed(values)
        if width < trial.shape[1] or not significant(values).all():
            # The trial vectors have run into the null space, so they span the whole range.
            values, vectors, _ = _rayleigh_ritz(matrix, product / values)
            return values[significant(values)], vectors[:, significant(values)]
        # The shift halves the largest unwanted eigenvalue, which doubles the progress.
        trial = (product - values[-1] / 2 * vectors) / values
        if count > width * (1 - _SPARE_SHARE / 2):
            wider = 2 * width if count > width else int(count / (1 - _SPARE_SHARE))
            if 2 * wider > order:
                break
            extra = fresh(wider - width)
            extra -= vectors @ (vectors.T @ extra)
            trial, previous = np.hstack([trial, extra / values[-1]]), None
        elif previous is not None and _settled(values[:count], previous[:count]):
            return values, vectors
        else:
            previous = values
    return positive_eigen(matrix)


def _rayleigh_ritz(matrix: Floats, trial: Floats) -> tuple[Floats, Floats, Floats]:
    """The best eigenpairs within the span of `trial`, and `matrix` times their vectors."""
    precise = trial.astype(np.float64)
    basis = trial @ whitening(precise.T @ precise).astype(trial.dtype)
    product = matrix @ basis
    values, rotation = eigen(basis.T @ product)
    return values, basis @ rotation, product @ rotation


def _settled(values: Floats, previous: Floats) -> bool:
    """Whether the last round's gain in energy was worth under 1% of the components."""
    gain = values.sum(dtype=np.float64) - previous.sum(dtype=np.float64)
    return bool(gain < 0.01 * len(values) * values[-1])
