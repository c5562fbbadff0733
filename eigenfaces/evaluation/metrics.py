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
    low, high = ((share + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return low if share else 0.0, high if share < 1 else 1.0


class Curve(NamedTuple):
    """Rates when every score up to each threshold is accepted; the first accepts none."""

    thresholds: Floats
    false_accepts: Floats
    true_accepts: Floats
    claims: int  # how many false ones there were

    @classmethod
    def of(cls, genuine: Floats, impostor: Floats, right: Mask | None = None) -> "Curve":
        """The ROC. With `right`, only those genuine scores can count as true accepts."""
        thresholds = np.unique(np.concatenate([[-np.inf], genuine, impostor]))
        countable = genuine if right is None else genuine[right]
        false, true = (
            np.sort(each).searchsorted(thresholds, "right") for each in (impostor, countable)
        )
        return cls(thresholds, false / len(impostor), true / len(genuine), len(impostor))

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


def threshold(distances: Floats, same: Mask) -> float:
    """The distance up to which pairs are best called the same.

    The very best cut is noisy, so this is the median of those within a standard error of it.
    """
    seen = np.unique(np.append(distances[np.isfinite(distances)], 0))
    cuts = np.append((seen[:-1] + seen[1:]) / 2, seen[-1])
    true, false = (np.sort(distances[kind]).searchsorted(cuts, "right") for kind in (same, ~same))
    accuracies = (true + np.count_nonzero(~same) - false) / len(same)
    best = accuracies.max()
    return float(np.median(cuts[accuracies >= best - math.sqrt(best * (1 - best) / len(same))]))


def paired_margin(gains: Integers, totals: Integers, distinct: int, rivals: int = 1) -> float:
    """Half the 95% interval for a difference in accuracy on `distinct` shared probes.

    Each cluster, such as a person, has `totals` answers, with `gains` more right on one side.
    Repeats add to the clusters, not to their number, so they do not narrow it falsely.
    """
    from scipy.special import stdtrit

    if (clusters := len(totals)) < 2:
        return math.inf
    # The variance of a ratio under cluster sampling (Cochran, Sampling Techniques).
    residuals = (gains - totals * gains.sum() / totals.sum()) / totals.sum()
    variance = clusters / (clusters - 1) * float(residuals @ residuals)
    # One made-up disagreement each way keeps a few agreeing probes from proving equality.
    variance += 2 / distinct**2
    # The best was picked after the fact, which Bonferroni's correction pays for.
    return float(stdtrit(clusters - 1, 1 - 0.025 / rivals)) * math.sqrt(variance)
