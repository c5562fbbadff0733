"""Whether faces show the person in a reference, with no gallery to choose from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

import numpy as np

from eigenfaces.core.arrays import Array, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import log
from eigenfaces.detection.detector import DEFAULT_SIZE, Box
from eigenfaces.faces.cropping import FEWEST_REFERENCES, Cropper
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.spotting import Pictures
from eigenfaces.features.signatures import FULL, signatures, signed
from eigenfaces.reading.entries import Entry
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.templates import cohort_of
from eigenfaces.verdicts.verdict import Verdict

CROPPER = Cropper(DEFAULT_SIZE, Pictures.EITHER)

_MOST_ONLOOKING_FACES = 150
# Someone with a face this close to the reference may be its person, and must not count against it.
_PERHAPS_THE_PERSON = 0.01
_FACES_CHECKED = 6
# A stranger chance, over the square of the number of faces that it is against. On the public sets,
# up to 6% of true references pass it, and about half of those that mix people.
_LIKE_A_STRANGER = 1.8


class Sameness(StrEnum):
    """The verdicts of `verify`. Each equals its text, such as `"same"`."""

    SAME = "same"
    UNCERTAIN = "uncertain"
    DIFFERENT = "different"
    NO_FACE = "no-face"
    ERROR = "error"


_WORDS = {Verdict.MATCH: Sameness.SAME, Verdict.UNKNOWN: Sameness.DIFFERENT}


@dataclass(frozen=True)
class Verification:
    """The answer for one face, or for one image that gave none.

    Attributes
    ----------
    probe : str
        Where the image came from.
    verdict : {"same", "uncertain", "different", "no-face", "error"}
    distance : float or None
        One minus the cosine with the reference, in the general face space.
    stranger_chance : float or None
        At most this share of strangers would come as close.
    box : (x, y, width, height) or None
        Where in the image the face was detected.
    error : str or None
        Why the image could not be read.
    """

    probe: str
    verdict: Sameness
    distance: float | None = None
    stranger_chance: float | None = None
    box: Box | None = None
    error: str | None = None


def full_signatures(faces: Pixels) -> Array:
    return signatures(Blocks.of(faces), FULL).whole()


def disagree(packed: Array) -> bool:
    """Whether most of some faces are no more like the rest than a stranger's would be."""
    if len(packed := packed[:: len(packed) // _FACES_CHECKED + 1]) < FEWEST_REFERENCES:
        return False
    rests = (Judge.of(np.delete(packed, at, axis=0)) for at in range(len(packed)))
    chances = [
        rest(face[None]).stranger_chances[0] for rest, face in zip(rests, packed, strict=True)
    ]
    return bool(np.median(chances) > _LIKE_A_STRANGER / (len(packed) - 1) ** 2)


def judge_of(references: Pixels, gallery: Faces | None = None) -> Judge:
    """A judge of one person. The people of a `gallery` show it what their camera shares."""
    alone = Judge.of(own := full_signatures(references))
    if disagree(own):
        log.warning("The reference's faces look like different people, and any of them may match.")
    if gallery is None:
        return alone
    faces = gallery.select(cohort_of(gallery.labels, _MOST_ONLOOKING_FACES))
    packed = (signed(faces, FULL).signatures or Blocks(())).whole()
    people = (packed[faces.labels == label] for label in range(len(faces.names)))
    others = [each for each in people if alone(each).stranger_chances.min() > _PERHAPS_THE_PERSON]
    return Judge.of(own, *others)._replace(claims=1)


def verify(judge: Judge, entries: list[Entry], false_accept: float) -> Iterator[Verification]:
    """An answer for each face, in input order."""
    judged = partial(_judged, judge, false_accept)
    for entry, (crops, found) in zip(entries, CROPPER.worked(judged, entries), strict=True):
        if crops.problem:
            yield Verification(entry.source, Sameness.ERROR, error=crops.problem + ".")
        elif not crops.faces:
            yield Verification(entry.source, Sameness.NO_FACE)
        for (_, box), (score, chance, verdict) in zip(crops.faces, found, strict=True):
            if verdict == Verdict.NO_FACE:
                yield Verification(entry.source, Sameness.NO_FACE, box=box)
            else:
                word = _WORDS.get(verdict, Sameness.UNCERTAIN)
                yield Verification(entry.source, word, max(0.0, 1 - score), chance, box)


def _judged(
    judge: Judge, false_accept: float, faces: Pixels
) -> Iterable[tuple[float, float, Verdict]]:
    scores, chances, verdicts = judge(full_signatures(faces), false_accept=false_accept)
    return zip(scores.tolist(), chances.tolist(), verdicts, strict=True)
