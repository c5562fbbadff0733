"""Recognising images: from a stream of files to a stream of answers."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import islice
from typing import Any, ClassVar, NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Box
from eigenfaces.errors import EigenfacesError
from eigenfaces.faces import cropping
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import Entry
from eigenfaces.reading.images import Size
from eigenfaces.verdicts.thresholds import Verdict

_PIXELS_PER_BATCH = 1 << 21
_PHOTOS_PER_BATCH = 8  # Detection is slow, and answers should not wait for many photos.
_NEAREST_SHOWN = 5
_FACES_FOR_FRAMING = 12
_FACES_FOR_GUIDES = 2000

# For one face: the verdict, the nearest gallery images and their distances.
_Found = tuple[Verdict, list[int], list[float]]


class Candidate(NamedTuple):
    """A `person`, and the `distance` from a probe to their nearest gallery `image`."""

    person: str
    distance: float
    image: str


@dataclass(frozen=True)
class Recognition:
    """The answer for one face, or for one image that gave none.

    `pandas.DataFrame(answers)` has a column for each attribute.

    Attributes
    ----------
    probe : str
        Where the image came from.
    verdict : Verdict
        How far to trust the nearest person.
    person : str or None
        The nearest person, for `match` and `uncertain`.
    distance : float or None
        The distance to the nearest gallery image.
    candidates : tuple of Candidate
        The nearest distinct people, best first.
    box : (x, y, width, height) or None
        Where in the image the face was detected.
    error : str or None
        Why the image could not be read.
    """

    probe: str
    verdict: Verdict
    person: str | None = field(init=False)
    distance: float | None = field(init=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)
    box: Box | None = None
    error: str | None = None
    # The probe's face, and a way to fetch the candidates'. No field, so no column and no copy.
    _faces: ClassVar[tuple[Pixels, Callable[[], Pixels]] | None] = None

    def __post_init__(self) -> None:
        person, distance, _ = self.candidates[0] if self.candidates else (None, None, None)
        named = self.verdict in (Verdict.MATCH, Verdict.UNCERTAIN)
        vars(self).update(person=person if named else None, distance=distance)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def _repr_html_(self) -> str:
        from eigenfaces.core.cards import card

        nearest = [f"{each.person} at {each.distance:.4g}" for each in self.candidates]
        faces = []
        if self._faces:
            faces.append((self._faces[0], "the probe"))
            with suppress(EigenfacesError):  # The model's file may have changed since.
                faces += zip(self._faces[1](), nearest, strict=False)
        facts = {"verdict": self.verdict, "person": self.person, "error": self.error}
        return card(self.probe, facts | {"nearest": nearest[0] if nearest else None}, faces)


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
    entries: Iterable[Entry],
    cropper: Cropper,
    top: int,
    closed_set: bool,
    false_accept: float | None,
) -> Iterator[tuple[Entry, list[Recognition]]]:
    """Each entry with an answer for each of its faces, in input order and in bounded memory.

    A list goes in batches. Any other source may be live, so each of its entries is answered
    before the next is asked for.
    """
    sizes: Counter[Size] = Counter()
    for run in [entries] if isinstance(entries, list) else ([entry] for entry in entries):
        for batch, matches in _matched(model, run, cropper, top, false_accept):
            sizes.update(cut.size for _, cut in batch if cut.size)
            found = iter(matches)
            for entry, cut in batch:
                yield entry, list(_answers(model, entry.source, cut, found, closed_set))
    if cropper.framing is None:
        cropping.warn_of_photos(sizes.elements(), model.space.size)


def _matched(
    model: Model, entries: list[Entry], cropper: Cropper, top: int, false_accept: float | None
) -> Iterator[tuple[list[tuple[Entry, Crops]], list[_Found]]]:
    step = max(1, _PIXELS_PER_BATCH // model.space.mean_face.size)
    step = _PHOTOS_PER_BATCH if cropper.framing else step
    under_way: deque[list[tuple[Entry, Crops]]] = deque()

    def stacks() -> Iterator[list[Pixels]]:
        pending = zip(entries, cropper.crop(entries), strict=True)
        while batch := list(islice(pending, step)):
            under_way.append(batch)
            yield [face for _, cut in batch for face, _ in cut.faces]

    if executor.on_cluster():  # Its workers need no stored faces.
        faces = replace(model.gallery.faces, pixels=Blocks(()))
        model = replace(model, gallery=replace(model.gallery, faces=faces))
    threads = len(entries) > 2 * step and not cropper.framing  # Detection has the cores.
    for found in executor.run(partial(_match, model, top, false_accept), stacks(), threads=threads):
        yield under_way.popleft(), found


def _match(model: Model, top: int, rate: float | None, faces: list[Pixels]) -> list[_Found]:
    if not faces:
        return []
    found = model.match(np.stack(faces), top, rate)
    return list(zip(found.verdicts, found.images.tolist(), found.distances.tolist(), strict=True))


def _answers(
    model: Model, source: str, cut: Crops, found: Iterator[_Found], closed_set: bool
) -> Iterator[Recognition]:
    """The answers for one image, whose faces are the next ones `found`."""
    if cut.problem:
        yield Recognition(source, Verdict.ERROR, error=cut.problem + ".")
    elif not cut.faces:
        yield Recognition(source, Verdict.NO_FACE)
    known = model.gallery.faces
    for face, box in cut.faces:
        verdict, images, distances = next(found)
        pairs = zip(images, distances, strict=True)
        candidates = tuple(Candidate(known.people[at], gap, known.sources[at]) for at, gap in pairs)
        answer = Recognition(source, Verdict.MATCH if closed_set else verdict, candidates, box)
        vars(answer)["_faces"] = face, partial(known.pixels.take, images[:_NEAREST_SHOWN])
        yield answer
