"""From distances to verdicts: how strange a probe is, and where the thresholds lie."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from eigenfaces.core.arrays import Floats

MOST_RIVALS = 3


class Verdict(StrEnum):
    MATCH = "match"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"
    NO_FACE = "no-face"
    ERROR = "error"


def log_lengths(distances: Floats, angular: bool) -> Floats:
    """Logs of distances as lengths: a cosine distance is half a squared chord."""
    logs: Floats = np.log(np.maximum(distances, 1e-12)) / (2 if angular else 1)
    return logs


def strangeness(lengths: Floats, rivals: int, outline_gaps: Floats | None) -> Floats:
    """Low when one person stands out as nearest. `lengths` are `log_lengths`, best first.

    It is the log of the nearest person's distance over that of the next few, times the gap
    between the two outlines where the recipe asks for that second opinion.
    """
    score: Floats = lengths[:, 0] - lengths[:, 1 : 1 + rivals].mean(axis=1)
    return score if outline_gaps is None else score + np.log(np.maximum(outline_gaps, 1e-3))


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """What held-out strangers and members scored, and so what a new score means."""

    images: int  # in the model, when this was measured
    caveat: str | None = None  # which verdicts the data cannot support, and what would help
    rivals: int = 0  # none if nothing could be measured
    trial_gallery: float = 1.0  # the mean number of images that the trials were matched with
    # A share of the strangers scored below `tail_start`, by `tail_scale` on average.
    tail_share: float = 1.0
    tail_start: float = 0.0
    tail_scale: float = 0.0
    tail_people: int = 1
    member_limit: float | None = None  # beyond almost every true match
    crowding: float = 0.0  # how fast rivals close in, in logs, as the gallery grows

    def thresholds(self, images: int, false_accept: float) -> tuple[float, float]:
        """A score up to the first is a match; one above the second is unknown."""
        if not self.rivals:
            return -math.inf, math.inf
        growth = max(1.0, images / self.trial_gallery)
        # Each further image gives a stranger one more chance to come close.
        rarity = self.tail_share * growth / false_accept
        # The predictive quantile of an exponential tail: the fewer people, the more cautious.
        depth = self.tail_people * (rarity ** (1 / self.tail_people) - 1)
        match = self.tail_start - self.tail_scale * depth
        if self.member_limit is None:
            return match, math.inf
        return match, max(match, self.member_limit + self.crowding * math.log(growth))
