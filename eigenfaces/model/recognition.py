"""Recognising images: from a stream of files to a stream of answers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Box
from eigenfaces.faces import cropping
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.model.model import Matches, Model
from eigenfaces.reading.entries import Entry
from eigenfaces.reading.images import Size
from eigenfaces.verdicts.thresholds import Verdict

_PIXELS_PER_BATCH = 1 << 21
_FACES_FOR_FRAMING = 12
_FACES_FOR_GUIDES = 2000


class Candidate(NamedTuple):
    """A person, with their gallery image that is nearest to a probe."""

    person: str
    distance: float
    image: str


@dataclass(frozen=True)
class Recognition:
    """The answer for one face, or for one image that gave none."""

    probe: str
    verdict: Verdict
    candidates: tuple[Candidate, ...] = ()  # nearest first
    box: Box | None = None  # where in the image the face was detected
    error: str | None = None

    @property
    def person(self) -> str | None:
        """The nearest person, for `match` and `uncertain`."""
        named = self.verdict in (Verdict.MATCH, Verdict.UNCERTAIN)
        return self.candidates[0].person if named else None

    @property
    def distance(self) -> float | None:
        return self.candidates[0].distance if self.candidates else None


def cropper_for(model: Model, detect: bool | None = None, *, every_face: bool = False) -> Cropper:
    """What turns new images into faces like the model's own."""
    if not (model.space.recipe.detect if detect is None else detect):
        return Cropper(model.space.size)
    if model.space.recipe.detect:
        return Cropper(model.space.size, detector.DEFAULT_FRAMING, every_face=every_face)
    framing = detector.learn_framing(model.gallery.faces.sample(_FACES_FOR_FRAMING))
    guides = detector.learn_guides(model.gallery.faces.sample(_FACES_FOR_GUIDES))
    return Cropper(model.space.size, framing, guides, every_face)


def recognize(
    model: Model,
    entries: list[Entry],
    cropper: Cropper,
    top: int,
    closed_set: bool,
    false_accept: float | None,
) -> Iterator[Recognition]:
    """An answer for each face, in input order."""
    sizes: list[Size] = []
    step = max(1, _PIXELS_PER_BATCH // model.space.mean_face.size)

    def batches() -> Iterator[list[tuple[str, Crops]]]:
        pending = zip((entry.source for entry in entries), cropper.crop(entries), strict=True)
        while batch := list(islice(pending, step)):
            sizes.extend(cut.size for _, cut in batch if cut.size)
            yield batch

    if executor.on_cluster():  # Its workers need no stored faces.
        faces = replace(model.gallery.faces, pixels=Blocks(()))
        model = replace(model, gallery=replace(model.gallery, faces=faces))
    work = partial(_answers, model, top, closed_set, false_accept)
    for answers in executor.run(work, batches(), threads=len(entries) > 2 * step):
        yield from answers
    if cropper.framing is None:
        cropping.warn_of_photos(sizes, model.space.size)


def _named(model: Model, matches: Matches) -> Iterator[tuple[Verdict, tuple[Candidate, ...]]]:
    people, sources = model.gallery.faces.people, model.gallery.faces.sources
    each = zip(matches.verdicts, matches.images.tolist(), matches.distances.tolist(), strict=True)
    for verdict, images, distances in each:
        pairs = zip(images, distances, strict=True)
        yield verdict, tuple(Candidate(people[at], distance, sources[at]) for at, distance in pairs)


def _answers(
    model: Model,
    top: int,
    closed_set: bool,
    false_accept: float | None,
    batch: list[tuple[str, Crops]],
) -> list[Recognition]:
    faces = [face for _, cut in batch for face, _ in cut.faces]
    found = _named(model, model.match(np.stack(faces), top, false_accept)) if faces else iter(())
    answers = []
    for source, cut in batch:
        if cut.problem:
            answers.append(Recognition(source, Verdict.ERROR, error=cut.problem + "."))
        elif not cut.faces:
            answers.append(Recognition(source, Verdict.NO_FACE))
        for _, box in cut.faces:
            verdict, candidates = next(found)
            answers.append(
                Recognition(source, Verdict.MATCH if closed_set else verdict, candidates, box)
            )
    return answers
