"""Recognising images: from a stream of files to a stream of answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection.detector import Box
from eigenfaces.errors import EigenfacesError
from eigenfaces.faces import cropping
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.features.signatures import Signatures, signatures
from eigenfaces.model import tracking
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import Clip, Entry
from eigenfaces.reading.images import Size
from eigenfaces.verdicts.verdict import Verdict

_NEAREST_SHOWN = 5

# For one face: the verdict, the stranger chance, the nearest images and their distances.
_Found = tuple[Verdict, float, list[int], list[float]]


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
    stranger_chance : float or None
        At most this share of strangers would come as close. None with no face, or `closed_set`.
    frame, time : int and float, or None
        In a video, the frame's number from 0, and its seconds from the start.
    track : int or None
        In a video, the number of the face's appearance, from 1.
    """

    probe: str
    verdict: Verdict
    person: str | None = field(init=False)
    distance: float | None = field(init=False)
    candidates: tuple[Candidate, ...] = field(default=(), repr=False)
    box: Box | None = None
    error: str | None = None
    stranger_chance: float | None = None
    frame: int | None = None
    time: float | None = None
    track: int | None = None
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
        facts["stranger chance"] = f"{self.stranger_chance:.2g}" if self.stranger_chance else None
        return card(self.probe, facts | {"nearest": nearest[0] if nearest else None}, faces)


def recognize(
    model: Model,
    entries: Iterable[Entry],
    cropper: Cropper,
    watcher: Callable[[], Cropper],
    every: float,
    top: int,
    closed_set: bool,
    false_accept: float | None,
) -> Iterator[tuple[Entry, list[Recognition]]]:
    """Each entry with an answer for each of its faces, in input order and in bounded memory.

    A list goes in batches. Any other source may be live, so each of its entries is answered
    before the next is asked for. A video comes once for each frame. Its cropper may need the
    stored faces, so `watcher` makes it on demand.
    """
    sizes: Counter[Size] = Counter()
    match = partial(_match, top=top, false_accept=false_accept, closed_set=closed_set)
    for run in _runs(entries):
        if isinstance(clip := run[0].content, Clip):
            frames = _sightings(model, run[0].source, watcher().watch(clip, every), match)
            rate = false_accept or model.space.recipe.false_accept
            yield from ((run[0], answers) for answers in tracking.followed(frames, rate))
            continue
        done = cropper.worked(
            partial(match, _portable(model) if len(run) > 1 or executor.on_cluster() else model),
            run,
        )
        for entry, (cut, found) in zip(run, done, strict=True):
            sizes.update([cut.size] if cut.size else [])
            yield entry, list(_answers(model, entry.source, cut, found))
    if not cropper.detects:
        cropping.warn_of_photos(sizes.elements(), model.space.size)


def _runs(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """The images of a list together, and anything else alone."""
    if not isinstance(entries, list):
        yield from ([entry] for entry in entries)
        return
    for moving, run in groupby(entries, lambda entry: isinstance(entry.content, Clip)):
        together = list(run)
        yield from ([entry] for entry in together) if moving else [together]


def _sightings(
    model: Model,
    source: str,
    frames: Iterable[tuple[int, float, Crops]],
    match: Callable[..., list[_Found]],
) -> Iterator[tuple[float, list[tracking.Sighting]]]:
    """Each frame's time, and its answers as if it were a photo."""
    for number, time, cut in frames:
        if not (faces := [face for face, _ in cut.faces]):
            [answer] = _answers(model, source, cut, [])
            yield (
                time,
                [(answer if cut.problem else replace(answer, frame=number, time=time), None)],
            )
            continue
        signed = signatures(Blocks.of(stack := np.stack(faces)), model.space.signature_parts)
        answers = _answers(model, source, cut, match(model, stack, signed=signed))
        sightings: list[tracking.Sighting] = [
            (
                replace(each, frame=number, time=time),
                None if each.verdict == Verdict.NO_FACE else code,
            )
            for each, code in zip(answers, Signatures.unpacked(signed.whole()).codes, strict=True)
        ]
        yield time, sightings


def _portable(model: Model) -> Model:
    """The model with only what matching needs, if it may travel to other processes."""
    if not executor.may_travel():
        return model
    signed = None if model.gallery.templates else model.signatures
    faces = replace(model.gallery.faces, pixels=Blocks(()), signatures=signed)
    return replace(model, gallery=replace(model.gallery, faces=faces))


def _match(model: Model, faces: Pixels, **options: Any) -> list[_Found]:
    found = model.match(faces, **options)
    columns = found.stranger_chances, found.images, found.distances
    return list(zip(found.verdicts, *(each.tolist() for each in columns), strict=True))


def _answers(model: Model, source: str, cut: Crops, found: list[_Found]) -> Iterator[Recognition]:
    """The answers for one image, from what was `found` for each of its faces."""
    if cut.problem:
        yield Recognition(source, Verdict.ERROR, error=cut.problem + ".")
    elif not cut.faces:
        yield Recognition(source, Verdict.NO_FACE)
    known = model.gallery.faces
    for (face, box), (verdict, chance, images, distances) in zip(cut.faces, found, strict=True):
        pairs = zip(images, distances, strict=True)
        candidates = tuple(Candidate(known.people[at], gap, known.sources[at]) for at, gap in pairs)
        judged = verdict != Verdict.NO_FACE and not np.isnan(chance)
        answer = Recognition(source, verdict, candidates, box, None, chance if judged else None)
        vars(answer)["_faces"] = face, partial(known.pixels.take, images[:_NEAREST_SHOWN])
        yield answer
