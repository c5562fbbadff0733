"""A trained model: a face space, a gallery in it, and the judge of that gallery."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.faces.cropping import Cropper
from eigenfaces.faces.face_set import digests_of
from eigenfaces.features import signatures
from eigenfaces.matching.search import Index
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.registration import Registration
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.templates import Templates
from eigenfaces.verdicts.verdict import Verdict


class Matches(NamedTuple):
    """For each of p probes, its nearest people, and what that is worth."""

    codes: Floats  # (p, k), prepared for the metric
    images: Integers  # (p, top) the nearest gallery image of each of those people
    distances: Floats  # (p, top)
    stranger_chances: Floats  # (p,); NaN in a closed set, and for rows
    verdicts: list[Verdict]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    space: FaceSpace
    gallery: Gallery

    @cached_property
    def signatures(self) -> Blocks:
        """The gallery's. A model from before the shipped space gets them on first use."""
        return self.space.signatures(self.gallery.faces)

    @cached_property
    def judge(self) -> Judge:
        faces = self.gallery.faces
        people = self.gallery.templates or Templates.of(self.signatures, faces.labels)
        return Judge(people, len(faces.names))

    @cached_property
    def index(self) -> Index:
        """The gallery's codes, ready to be searched."""
        metric = self.space.metric
        return Index(metric.prepare(self.gallery.codes.whole()), self.gallery.faces.labels, metric)

    @cached_property
    def _own_faces(self) -> set[tuple[int, int]]:
        faces = self.gallery.faces
        return set(zip(faces.digests.tolist(), faces.labels.tolist(), strict=True))

    @cached_property
    def _registration(self) -> Registration:
        return Registration.of(self.gallery.faces, self.signatures)

    def cropper(self, detect: bool | None = None, *, enrolling: bool = False) -> Cropper:
        """As the space's. Photos for a gallery of crops are cut as its own faces were."""
        cropper, space = self.space.cropper(detect, enrolling=enrolling), self.space
        if not cropper.detects or space.recipe.detect or space.framing is None:
            return cropper
        return replace(cropper, guide=self._registration)

    def match(
        self,
        faces: Pixels,
        top: int = 1,
        false_accept: float | None = None,
        *,
        closed_set: bool = False,
        signed: Blocks | None = None,
    ) -> Matches:
        """Match faces (p, height, width) at the model's size, whose signatures may be known."""
        space, pixels = self.space, Blocks.of(faces)
        judged = not closed_set and space.recipe.features != "given"  # Rows show no face.
        if signed is None and judged:
            signed = signatures.signatures(pixels, space.signature_parts)
        codes = space.metric.prepare(space.encode(pixels, signed))
        nearest = self.index.nearest(codes, top)
        if signed is None or not judged:
            verdict = Verdict.MATCH if closed_set else Verdict.UNCERTAIN
            return Matches(codes, *nearest, np.full(len(faces), np.nan), [verdict] * len(faces))
        named = self.gallery.faces.labels[nearest.images[:, 0]]
        rate = false_accept or space.recipe.false_accept
        _, chances, verdicts = self.judge(signed.whole(), named, rate)
        for at, face in enumerate(zip(digests_of(faces).tolist(), named.tolist(), strict=True)):
            if face in self._own_faces:  # No stranger has the very same pixels.
                chances[at], verdicts[at] = 0, Verdict.MATCH
        return Matches(codes, *nearest, chances, verdicts)
