"""Lists of pairs as LFW writes them: `name n m` for one person, `name n other m` for two."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Integers, Mask
from eigenfaces.core.text import canonical_name, counted, some_of
from eigenfaces.errors import InputError
from eigenfaces.reading.delimited import read_rows
from eigenfaces.reading.entries import Entry

_LFW_FOLDS = 10
_NUMBER = re.compile(r"[0-9]+(\.0*)?")
_FOLD_HEADING = re.compile(r"(fold|set|split)", re.I)
# Whether a pair is of one person follows from its names.
_SPARE_HEADING = re.compile(r"(is.?)?(same|match|label|target)|index$", re.I)

Photo = tuple[str, int]  # the person, and the photo's number


class Pairs(NamedTuple):
    name: str
    photos: list[Entry]  # all that the list names, each once
    members: Integers  # (pairs, 2) indices of photos
    same: Mask
    folds: Integers  # from 0


def read(path: str, entries: list[Entry]) -> Pairs:
    """The listed pairs, among labelled `entries`."""
    counts, listed, given_folds = _parsed(path)
    known = dict(_numbered(entries))
    photos = [photo for pair in listed for photo in pair]
    if missing := [f"{name} {n}" for name, n in dict.fromkeys(photos) if (name, n) not in known]:
        raise InputError(
            f"{path} names {counted(len(missing), 'photo')} that the data lacks: "
            f"{some_of(missing)}. Give the whole set, or take those pairs off the list."
        )
    same = np.array([first[0] == second[0] for first, second in listed])
    if len(set(same)) < 2:
        raise InputError(f"{path} needs both pairs of one person and pairs of two.")
    if counts and 2 * np.prod(counts) != len(same):
        raise InputError(
            f"{path} has {len(same):,} pairs, but its counts promise {2 * np.prod(counts):,}. "
            "Get the whole list, or delete the line of counts."
        )
    used, members = np.unique([known[photo] for photo in photos], return_inverse=True)
    folds = np.unique(given_folds or _folds(same, counts), return_inverse=True)[1]
    return Pairs(path, [entries[at] for at in used], members.reshape(-1, 2), same, folds)


def _parsed(path: str) -> tuple[list[int], list[tuple[Photo, Photo]], list[str]]:
    """The numbers on the line of counts, the pairs, and the column of folds if there is one."""
    counts, pairs, folds = [], [], []
    headings: list[str] = []
    for line, row in read_rows(path):
        cells = dict(enumerate(row if len(row) > 1 else row[0].split()))
        fold = [cells.pop(at, "") for at, name in enumerate(headings) if _FOLD_HEADING.match(name)]
        spare = {at for at, name in enumerate(headings) if _SPARE_HEADING.match(name)}
        values = [cell for at, cell in cells.items() if cell and at not in spare]
        match [int(float(cell)) if _NUMBER.fullmatch(cell) else None for cell in values]:
            case []:
                continue
            case [_, int(n), int(m)] | [_, int(n), _, int(m)]:
                first, second = values[0], values[2 if len(values) == 4 else 0]
                pairs.append(((_key(first), n), (_key(second), m)))
                folds += [each.zfill(9) for each in fold[:1]]  # so that 2 sorts before 10
            case [_] | [_, _] if not pairs and all(map(str.isdecimal, values)):
                counts = list(map(int, fold + values))
            case _ if not pairs and not any(map(str.isdecimal, values)):  # or a title above them
                headings = [cells[0] or "index", *list(cells.values())[1:]]
            case _:
                raise InputError(
                    f"{path}, line {line}, is neither 'name 1 2' nor 'name 1 other 2'. Correct "
                    "it. A further column needs a heading row that calls it 'fold' or 'same'."
                )
    return counts, pairs, folds


def _key(name: str) -> str:
    return canonical_name(name.replace("_", " ")).replace(" ", "_")


def _numbered(entries: list[Entry]) -> Iterator[tuple[Photo, int]]:
    """A photo's number ends its file's name. Failing that, it is its place among its person's."""
    places: dict[str, list[int]] = {}
    for at, entry in enumerate(entries):
        places.setdefault(_key(entry.person or ""), []).append(at)
    for person, own in places.items():
        names = (PurePath(entries[at].source).name for at in own)
        ends = (re.search(r"([0-9]+)(\.[a-z]+)?$", name, re.I) for name in names)
        numbers = [int(end[1]) for end in ends if end] or list(range(1, len(own) + 1))
        if len(set(numbers)) == len(own):
            yield from (((person, n), at) for n, at in zip(numbers, own, strict=True))


def _folds(same: Mask, counts: list[int]) -> Integers:
    if len(counts) == 2 and counts[0] > 1:
        return np.arange(len(same)) // (2 * counts[1])
    # In LFW's order, each fold is a run of one kind of pair and then a run of the other.
    runs: Integers = np.append(0, np.cumsum(same[1:] != same[:-1]))
    if runs[-1] % 2 and 1 <= runs[-1] // 2 < _LFW_FOLDS:
        return runs // 2
    places = np.where(same, np.cumsum(same), np.cumsum(~same)) - 1
    dealt: Integers = places * _LFW_FOLDS // np.where(same, same.sum(), (~same).sum())
    return dealt
