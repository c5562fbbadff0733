"""Telling one person's albums from a group of people, where names alone cannot."""

from itertools import islice, permutations
from typing import TypeVar

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.features.signatures import FULL, signatures_of
from eigenfaces.model.verification import CROPPER
from eigenfaces.reading.entries import Entry
from eigenfaces.verdicts.judge import Judge

Item = TypeVar("Item")

_FOLDERS, _NAMES, _IMAGES = 4, 4, 4  # the most of each, which bounds the time
# Names differ if their stranger chances average more than this. Single photos of one person
# often look like strangers, so they need more. Chosen on the public sets.
_STRANGERS, _MORE_FOR_ONE_PHOTO = 0.25, 0.2


def differ(folders: list[list[Entry]]) -> bool:
    """Whether the names within each folder look like different people. With no faces, none do."""
    excess = []
    for names in islice((each for each in map(_by_name, folders) if len(each) > 1), _FOLDERS):
        signed = [each for each in map(_signed, _spread([*names.values()], _NAMES)) if len(each)]
        for references, probes in permutations(signed, 2):
            limit = _STRANGERS + _MORE_FOR_ONE_PHOTO / len(references)
            excess.append(Judge.of(references)(probes).stranger_chances.mean() - limit)
    return bool(sum(excess) > 0)


def _spread(items: list[Item], most: int) -> list[Item]:
    return items[:: len(items) // most or 1][:most]


def _by_name(entries: list[Entry]) -> dict[str | None, list[Entry]]:
    names: dict[str | None, list[Entry]] = {}
    for entry in entries:
        names.setdefault(entry.person, []).append(entry)
    return names


def _signed(entries: list[Entry]) -> Array:
    cuts = CROPPER.crop(_spread(entries, _IMAGES))
    faces = np.array([cut.faces[0][0] for cut in cuts if cut.faces])
    return signatures_of(faces, FULL) if len(faces) else faces
