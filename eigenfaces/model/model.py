"""A trained model: everything that is needed to match faces, and to refit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.faces.face_set import digests_of
from eigenfaces.features import outlines
from eigenfaces.matching.search import Index, Nearest
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.verdicts import thresholds
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.thresholds import Verdict


class Matches(NamedTuple):
    """For each of p probes, its nearest people, and what that is worth."""

    images: Integers  # (p, top) the nearest gallery image of each of them
    distances: Floats  # (p, top)
    strangeness: Floats  # (p,)
    verdicts: list[Verdict]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    space: FaceSpace
    gallery: Gallery
    judge: Judge

    @cached_property
    def index(self) -> Index:
        """The gallery's codes, ready to be searched."""
        metric = self.space.metric
        return Index(metric.prepare(self.gallery.codes.whole()), self.gallery.faces.labels, metric)

    @cached_property
    def _digests(self) -> set[int]:
        return set(self.gallery.faces.digests.tolist())

    def thresholds(self, false_accept: float | None = None) -> tuple[float, float]:
        """The strangeness up to which a face matches, and that above which it is unknown."""
        rate = false_accept or self.space.recipe.false_accept
        return self.judge.calibration.thresholds(len(self.gallery.faces), rate)

    def match(
        self,
        faces: Pixels,
        top: int = 1,
        false_accept: float | None = None,
        codes: Floats | None = None,
    ) -> Matches:
        """Match faces (p, height, width) at the model's size, whose `codes` may be known."""
        probes = self.space.metric.prepare(
            self.space.encode(Blocks.of(faces)) if codes is None else codes
        )
        nearest = self.index.nearest(probes, max(top, 1 + self.judge.calibration.rivals))
        seen = outlines.outlines_of(faces)
        scores = self._strangeness(nearest, seen)
        no_face, doubtful = self.judge.face_test(seen)
        most_for_match, most_for_member = self.thresholds(false_accept)
        rules = [
            ([digest in self._digests for digest in digests_of(faces).tolist()], Verdict.MATCH),
            (no_face, Verdict.NO_FACE),
            (scores > most_for_member, Verdict.UNKNOWN),
            (doubtful, Verdict.UNCERTAIN),
            (scores <= most_for_match, Verdict.MATCH),
        ]
        conditions, outcomes = zip(*rules, strict=True)
        found = list(map(Verdict, np.select(conditions, outcomes, Verdict.UNCERTAIN)))
        return Matches(nearest.images[:, :top], nearest.distances[:, :top], scores, found)

    def _strangeness(self, nearest: Nearest, seen: Array) -> Floats:
        if not self.judge.calibration.rivals:
            return np.zeros(len(seen))
        gaps = None
        if self.space.recipe.second_opinion:
            gaps = outlines.gaps(seen, self.judge.outlines.take(nearest.images[:, 0]))
        lengths = thresholds.log_lengths(nearest.distances, self.space.metric.angular)
        return thresholds.strangeness(lengths, self.judge.calibration.rivals, gaps)
