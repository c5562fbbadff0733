"""Noticing that one person seems to be filed under two names, or two under one."""

import numpy as np

from eigenfaces.core.arrays import Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import middle, unit_rows
from eigenfaces.core.progress import log
from eigenfaces.faces.cropping import FEWEST_REFERENCES
from eigenfaces.model.model import Model
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.templates import sums_by_person
from eigenfaces.verdicts.verdict import Verdict

_MOST_FACES = 1000  # of the latest, which bounds the time
_PAIRS_TRIED, _ONLOOKERS, _FACES_EACH = 3, 6, 5
# For a whole gallery. At this, none of the public sets gives a false alarm.
_CHANCE = 0.1


def warn_of_two_names(model: Model, newest: int) -> None:
    """Try the likeliest pairs that have a person of the `newest` faces."""
    if model.space.framing is None:  # They are no faces that the judge knows.
        return
    faces = model.gallery.faces
    latest = np.arange(len(faces))[-_MOST_FACES:]
    people, labels = np.unique(faces.labels[latest], return_inverse=True)
    signatures = model.signatures.select(latest).whole()
    means = unit_rows(sums_by_person(Blocks.of(signatures), labels).codes)
    cosines = means @ means.T
    new = np.isin(np.arange(len(people)), labels[-newest:])
    untried = np.where(np.triu(new | new[:, None], 1), cosines, -np.inf)
    for _ in range(_PAIRS_TRIED):
        first, second = divmod(int(untried.argmax()), len(people))
        if untried[first, second] == -np.inf:
            break
        untried[first, second] = -np.inf
        onlookers = [
            each for each in np.argsort(-cosines[first]).tolist() if each not in (first, second)
        ]
        shown = [signatures[_some(labels, each)] for each in [first, *onlookers[:_ONLOOKERS]]]
        chances = Judge.of(*shown)(signatures[_some(labels, second)]).stranger_chances
        if middle(chances) * len(people) * new.sum() / len(shown) <= 2 * _CHANCE:
            log.warning(
                "%s and %s seem to be one person. If so, `rename` can merge them.",
                *(faces.names[people[each]] for each in (first, second)),
            )


def warn_of_two_people(model: Model, newest: int) -> None:
    """Name each person whose `newest` faces are all `unknown` to their earlier ones."""
    if model.space.framing is None:
        return
    faces = model.gallery.faces
    earlier, new = np.split(np.arange(len(faces)), [-newest])
    for person in np.intersect1d(faces.labels[earlier], faces.labels[new]):
        own, probes = (
            model.signatures.select(each[faces.labels[each] == person][-_MOST_FACES:])
            for each in (earlier, new)
        )
        if len(own) < FEWEST_REFERENCES:
            continue
        verdicts = Judge.of(own.whole())(probes.whole(), false_accept=_CHANCE).verdicts
        if set(verdicts) == {Verdict.UNKNOWN}:
            log.warning(
                "The new images of %s do not look like the earlier ones. If they show "
                "someone else, `remove` the name and enroll each person again.",
                faces.names[person],
            )


def _some(labels: Integers, person: int) -> Integers:
    return np.flatnonzero(labels == person)[:_FACES_EACH]
