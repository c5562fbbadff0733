"""A trained model: everything that is needed to match faces, and to refit."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces import outlines, verdicts
from eigenfaces.arrays import Array, Floats, Integers, Mask, Pixels
from eigenfaces.blocks import Blocks
from eigenfaces.extraction import Extractor
from eigenfaces.faces import Faces, digests_of
from eigenfaces.matching import Gallery, Metric, Nearest
from eigenfaces.outlines import FaceTest
from eigenfaces.recipe import Recipe
from eigenfaces.subspace import Subspace
from eigenfaces.verdicts import Calibration, Verdict


class Matches(NamedTuple):
    """For each of p probes, its nearest people, and what that is worth."""

    images: Integers  # (p, top) the nearest gallery image of each of them
    distances: Floats  # (p, top)
    strangeness: Floats  # (p,)
    verdicts: list[Verdict]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    recipe: Recipe
    extractor: Extractor
    subspace: Subspace
    metric: Metric
    mean_face: Floats  # (height, width), at the size of the stored faces
    face_test: FaceTest
    calibration: Calibration
    faces: Faces
    # A row or a value for each face:
    codes: Blocks
    outlines: Blocks
    fitted: Mask  # it shaped the mean and the basis
    enrolled: Mask  # it came from `enroll`, not from `train`

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the stored faces, which new images are brought to."""
        return self.mean_face.shape[1], self.mean_face.shape[0]

    @cached_property
    def gallery(self) -> Gallery:
        return Gallery(self.metric.prepare(self.codes.whole()), self.faces.labels, self.metric)

    @cached_property
    def _digests(self) -> set[int]:
        return set(self.faces.digests.tolist())

    def encode(self, pixels: Blocks) -> Floats:
        """Codes (n, k) for faces at the model's size."""
        rows = self.extractor.rows(pixels)
        return np.concatenate([self.subspace.project(batch) for batch in rows.batches(256)])

    def thresholds(self, false_accept: float | None = None) -> tuple[float, float]:
        """The strangeness up to which a face matches, and that above which it is unknown."""
        rate = false_accept or self.recipe.false_accept
        return self.calibration.thresholds(len(self.faces), rate)

    def match(
        self,
        faces: Pixels,
        top: int = 1,
        false_accept: float | None = None,
        codes: Floats | None = None,
    ) -> Matches:
        """Match faces (p, height, width) at the model's size, whose `codes` may be known."""
        probes = self.metric.prepare(self.encode(Blocks.of(faces)) if codes is None else codes)
        nearest = self.gallery.nearest(probes, max(top, 1 + self.calibration.rivals))
        seen = outlines.outlines_of(faces)
        scores = self._strangeness(nearest, seen)
        no_face, doubtful = self.face_test(seen)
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
        if not self.calibration.rivals:
            return np.zeros(len(seen))
        gaps = None
        if self.recipe.second_opinion:
            gaps = outlines.gaps(seen, self.outlines.take(nearest.images[:, 0]))
        lengths = verdicts.log_lengths(nearest.distances, self.metric.angular)
        return verdicts.strangeness(lengths, self.calibration.rivals, gaps)
