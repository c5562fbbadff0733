"""Distances between codes: exact ones, and fast scores with a known error."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats
from eigenfaces.core.catalog import METRICS, Distance

# Below this many probes, OpenBLAS is faster with the gallery on the left of the product.
_FEW_PROBES = 128
# Rounding to 16 bits may move an L1 distance by k / 2¹⁵ of the longest code: here 3%.
_WIDEST_IN_16_BITS = 1024


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance between codes; smaller is closer."""

    name: str
    whitening: Floats | None = None  # (k, k) for the Mahalanobis metrics
    runs: int = 1  # Yang's distance sums over this many equal runs of a code

    @property
    def angular(self) -> bool:
        return self._form.angular

    @property
    def summed(self) -> bool:
        return self._form.summed

    def prepare(self, codes: Floats) -> Floats:
        """Move codes to where the distance is a plain one. The other methods expect this."""
        if self.whitening is not None:
            codes = codes @ self.whitening
        return linalg.unit_rows(codes) if self.angular else codes

    def paired(self, first: Floats, second: Floats) -> Floats:
        """Distances along the last axis, from the differences, so nothing cancels."""
        differences = first - second
        if self._is_l1:
            terms = np.abs(differences)
        else:
            runs = differences.reshape(*differences.shape[:-1], self.runs, -1)
            terms = self._from_squares(squared_lengths(runs).astype(np.float64))
        distances: Floats = terms.sum(axis=-1, dtype=np.float64)
        return distances

    def table(self, probes: Floats, gallery: Floats) -> Floats:
        """The distance from each probe to each gallery code."""
        if self._is_l1:
            from scipy.spatial.distance import cdist

            # Each probe passes over the whole piece, so a piece must fit the processor's cache.
            pieces = np.array_split(gallery, 1 + min(len(gallery) // 16, gallery.size >> 15))
            precise = probes.astype(np.float64)
            return np.hstack([cdist(precise, piece, "cityblock") for piece in pieces])
        runs = zip(np.hsplit(probes, self.runs), np.hsplit(gallery, self.runs), strict=True)
        squares = (_squared_distances(own, others, squared_lengths(others)) for own, others in runs)
        return linalg.total(self._from_squares(np.maximum(each, 0)) for each in squares)

    def scores(self, probes: Floats, gallery: Floats, squares: Floats) -> tuple[Floats, Floats]:
        """A fast table in the order of the distances, and how far off each row of it may be.

        `squares` are the gallery's squared lengths.
        """
        # Round-off in a sum of k terms grows as √k: Wilkinson's rule of thumb.
        root = probes.shape[1] ** 0.5
        relative = (2 + root) * max(float(np.finfo(x.dtype).eps) for x in (probes, gallery))
        lengths = np.sqrt(squared_lengths(probes)) + np.sqrt(squares.max())
        if self._is_l1:
            table, rounding = _rounded_l1(probes, gallery)
            return table, rounding + relative * root * lengths
        if self.summed:
            return self.table(probes, gallery), (relative * self.runs) ** 0.5 * lengths
        return _squared_distances(probes, gallery, squares), relative * lengths**2

    def score_of(self, distances: Floats) -> Floats:
        """The scores that stand for `distances`."""
        if self.summed:
            return distances
        scores: Floats = 2 * distances if self.angular else distances**2
        return scores

    @property
    def _form(self) -> Distance:
        return METRICS[self.name]

    @property
    def _is_l1(self) -> bool:
        return self.summed and not self._form.needs_runs

    def _from_squares(self, squares: Floats) -> Floats:
        # Between unit vectors, half the squared distance is one minus the cosine.
        distances: Floats = squares / 2 if self.angular else np.sqrt(squares)
        return distances


def squared_lengths(codes: Floats) -> Floats:
    squares: Floats = np.einsum("...i,...i->...", codes, codes)
    return squares


def _squared_distances(probes: Floats, gallery: Floats, squares: Floats) -> Floats:
    """‖a‖² + ‖b‖² - 2a·b, given the gallery's `squares`."""
    own, others = squared_lengths(probes)[:, None], squares[:, None]
    if len(probes) < probes.shape[1]:
        few, doubled = len(probes) < _FEW_PROBES, -2 * probes
        distances: Floats = (gallery @ doubled.T).T if few else doubled @ gallery.T
        distances += others.T
        distances += own
    else:
        # Two more columns let the product add the lengths, sparing two passes over the result.
        left = np.hstack([-2 * probes, own, np.ones_like(own)])
        distances = left @ np.hstack([gallery, np.ones_like(others), others]).T
    return distances


def _rounded_l1(probes: Floats, gallery: Floats) -> tuple[Floats, float]:
    """L1 distances between codes rounded to short integers, and the most that rounding moves one.

    L1 has no matrix product to use, but a processor compares many short integers at once.
    """
    width = probes.shape[1]
    signed, unsigned = ("i2", "u2") if width <= _WIDEST_IN_16_BITS else ("i4", "u4")
    longest = max(float(np.abs(codes).sum(axis=1).max()) for codes in (probes, gallery))
    step = (longest or 1) / (0.999 * np.iinfo(signed).max - width)
    rows, columns = (np.rint(x / step).astype(signed, order="C") for x in (probes, gallery.T))
    # |a - b| = 2·max(a, b) - a - b. The sums may wrap around, since the result fits.
    table = 2 * np.array([np.maximum(columns, row[:, None]).sum(0, signed) for row in rows])
    table -= rows.sum(1, signed)[:, None] + columns.sum(0, signed)
    return np.multiply(table.view(unsigned), step, dtype=probes.dtype), width * step
