"""Telling one person's albums from a group of people, where names alone cannot."""

from itertools import islice, permutations

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.blocks import Blocks
from eigenfaces.features.signatures import FULL, signatures_of
from eigenfaces.model.verification import CROPPER
from eigenfaces.reading.entries import Entry
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.templates import Templates

_FOLDERS, _NAMES, _IMAGES = 4, 4, 4  # the most of each, which bounds the time
# A mean stranger chance. Chosen on ORL, Yale, Yale B, AR, Faces94 and LFW, to err towards a stop.
_STRANGERS = 0.3


def differ(folders: list[list[Entry]]) -> bool:
    """Whether the names within each folder look like different people. With no faces, none do."""
    chances = []
    for names in islice((each for each in map(_by_name, folders) if len(each) > 1), _FOLDERS):
        signed = [each for each in map(_signed, islice(names.values(), _NAMES)) if len(each)]
        chances += [_stranger_chance(*pair) for pair in permutations(signed, 2)]
    return bool(chances and np.mean(chances) > _STRANGERS)


def _by_name(entries: list[Entry]) -> dict[str | None, list[Entry]]:
    names: dict[str | None, list[Entry]] = {}
    for entry in entries:
        names.setdefault(entry.person, []).append(entry)
    return names


def _signed(entries: list[Entry]) -> Array:
    cuts = CROPPER.crop(entries[:: len(entries) // _IMAGES or 1][:_IMAGES])
    faces = np.array([cut.faces[0][0] for cut in cuts if cut.faces])
    return signatures_of(faces, FULL) if len(faces) else faces


def _stranger_chance(probes: Array, references: Array) -> float:
    judge = Judge(Templates.of(Blocks.of(references), np.zeros(len(references), np.intp)), FULL, 1)
    return float(judge(probes, np.zeros(len(probes), np.intp), _STRANGERS).stranger_chances.mean())
