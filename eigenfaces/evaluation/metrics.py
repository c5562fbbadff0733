"""Measures of recognition, as pure functions of distances. Smaller is always closer."""

import math
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats, Integers, Mask

_Z_95 = 1.959963984540054


def ranks(distances: Floats, truth: Integers) -> Integers:
    """The place of column `truth` in each row of distances. A tie counts against it."""
    own = distances[np.arange(len(truth)), truth]
    places: Integers = np.count_nonzero(distances <= own[:, None], axis=1)
    return places


def cmc(ranks: Integers, most: int) -> Floats:
    """The share of probes at rank 1, within rank 2, ... within rank `most`."""
    shares: Floats = np.bincount(ranks, minlength=most + 1)[1 : most + 1].cumsum() / len(ranks)
    return shares


def wilson_interval(share: float, trials: int) -> tuple[float, float]:
    """The 95% interval for a share of independent trials."""
    pull = _Z_95**2 / trials
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (share + pull / 2 - half) / (1 + pull)), min(
        1.0, (share + pull / 2 + half) / (1 + pull)
    )


class Curve(NamedTuple):
    """Rates when every score up to each threshold is accepted; the first accepts none."""

    thresholds: Floats
    false_accepts: Floats
    true_accepts: Floats

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats, right: Mask | None = None) -> "Curve":
        """The ROC. With `right`, only those genuine scores can count as true accepts."""
        thresholds = np.unique(np.concatenate([[-np.inf], genuine, impostor]))
        countable = genuine if right is None else genuine[right]
        false, true = (
            np.sort(each).searchsorted(thresholds, "right") for each in (impostor, countable)
        )
        return cls(thresholds, false / len(impostor), true / len(genuine))

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_accepts, self.false_accepts))

    @property
    def equal_error(self) -> tuple[float, float]:
        """The rate at which false accepts equal false rejects, and the threshold there."""
        excess = self.false_accepts + self.true_accepts - 1
        rate = float(np.interp(0, excess, self.false_accepts))
        return rate, float(self.thresholds[min(len(excess) - 1, int(excess.searchsorted(0)))])

    def at(self, false_accept: float) -> tuple[float, float]:
        """The most true accepts with no more than that many false ones, and the threshold."""
        last = np.searchsorted(self.false_accepts, false_accept, "right") - 1
        return float(self.true_accepts[last]), float(self.thresholds[last])
