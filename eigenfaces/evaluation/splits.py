"""Which faces train and which are probes."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Integers, Mask
from eigenfaces.errors import DataError, InputError, UsageError
from eigenfaces.faces.face_set import Faces

_RULE = re.compile(r"(first|random|kfold):([1-9][0-9]*)|loo|half")


class Split(NamedTuple):
    """Ascending indices of faces."""

    train: Integers
    probes: Integers


@dataclass(frozen=True, eq=False)
class Plan:
    """A run of splits. A rule makes each one when it is asked for, as `loo` has very many."""

    name: str
    rounds: Integers  # (repeats, n) the fold in which each face is a probe, or -1 for none
    absent: Mask  # (repeats, n) faces that may not train, such as strangers
    folds: int = 1
    untested: int = 0  # people with too few images to give a probe
    times_tested: Counter[str] | None = None  # by source, where even a faceless photo has a role
    background: Faces | None = None  # what the space is learned from, in place of those that train

    def __len__(self) -> int:
        return len(self.rounds) * self.folds

    def shortened(self, most: int = 3) -> "Plan":
        """A few splits that stand for all: the first repeat, with its folds joined if many."""
        folds = min(self.folds, most)
        rounds = np.where(self.rounds[:1] < 0, -1, self.rounds[:1] % folds)
        return replace(self, rounds=rounds, absent=self.absent[:1], folds=folds)

    def __getitem__(self, index: int) -> Split:
        repeat, fold = divmod(index, self.folds)
        probes = self.rounds[repeat] == fold
        return Split(np.flatnonzero(~probes & ~self.absent[repeat]), np.flatnonzero(probes))

    def images_a_person(self, labels: Integers) -> float:
        """How many train, in the first split."""
        return len(self[0].train) / len(np.unique(labels[self[0].train]))

    def membership(self, labels: Integers) -> Mask:
        """For each probe of each split, whether its person is in the gallery."""
        splits = map(self.__getitem__, range(len(self)))
        return np.concatenate([np.isin(labels[probes], labels[train]) for train, probes in splits])


def requested(split: Any, repeats: int | None, strangers: float) -> list[Any]:
    """The rules and files that `split` lists; or else itself, as indices or a splitter."""
    if not (isinstance(strangers, Real) and 0 <= strangers < 1):
        raise UsageError(
            f"`strangers` is a share of the people, from 0 to below 1, not {strangers!r}."
        )
    several = np.iterable(split) and not isinstance(split, str)
    items = list(split) if several else ["half" if split is None else split]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        items = list(dict.fromkeys(name for item in items for name in _listed(os.fspath(item))))
    elif several:
        items = [items]
    for item in items:
        if not is_rule(item):
            if repeats or strangers:
                raise UsageError("These splits are fixed: leave out `repeats` and `strangers`.")
        elif (repeats or 1) > 1 and not (strangers or item.startswith(("random", "kfold"))):
            raise UsageError("`repeats` needs chance: `split` random:N or kfold:K, or `strangers`.")
    return items


def is_rule(split: Any) -> bool:
    return isinstance(split, str) and split != "kfold:1" and bool(_RULE.fullmatch(split))


def _listed(text: str) -> list[str]:
    """`random:1,2` as `random:1` and `random:2`."""
    names: list[str] = []
    for name in [text] if os.path.exists(text) else map(str.strip, text.split(",")):
        if names and name.isdecimal() and is_rule(names[-1]):
            name = f"{names[-1].partition(':')[0]}:{name}"
        if not (is_rule(name) or name.lower().endswith((".json", ".mat")) or os.path.isdir(name)):
            raise UsageError(
                "`split` is first:N, random:N, kfold:K (from 2), loo, half, a .json or .mat file, "
                f"or a folder of .mat files, not {name!r}."
            )
        if not (is_rule(name) or os.path.exists(name)):
            raise InputError(f"{name} does not exist. Check the path.")
        names.append(name)
    return names


def by_rule(
    faces: Faces, shots: Integers, split: str, repeats: int | None, strangers: float, seed: int
) -> Plan:
    """Faces with one number in `shots`, such as a clip's frames, stay together as one image."""
    kind, _, digits = split.partition(":")
    number = int(digits or 0)
    owners = faces.labels[np.unique(shots, return_index=True)[1]]
    counts = np.bincount(owners)
    generator = np.random.default_rng(seed)
    rounds, absent = [], []
    for _ in range(repeats or 1):
        shuffled = kind in ("random", "kfold")
        folds = _folds(owners, kind, number, generator if shuffled else None)[shots]
        outsiders = np.isin(faces.labels, _strangers(len(counts), strangers, generator))
        # A stranger's images are all probes, each of them once. No fold loses its own.
        spread = np.cumsum(outsiders) % max(1, folds.max() + 1)
        rounds.append(np.where(outsiders & (folds < 0), spread, folds))
        absent.append(outsiders)
    if not (folds >= 0).any():
        clips = " A clip counts as one image." * (len(owners) < len(faces))
        raise DataError(
            f"With `split` {split}, nobody has an image left to test.{clips} "
            "Train on fewer images a person, or give `test`."
        )
    if kind == "half" and len(set((counts + 1) // 2)) == 1:
        split = f"first:{(counts[0] + 1) // 2}"
    untested = len(counts) - len(set(faces.labels[folds >= 0].tolist()))
    return Plan(split, np.array(rounds), np.array(absent), folds.max() + 1, untested)


def fixed(name: str, train: int, probes: Sequence[bool]) -> Plan:
    """The first `train` faces train. Of the others, those that are marked are probes."""
    rounds = np.array([[-1] * train + [0 if probe else -1 for probe in probes]])
    return Plan(name, rounds, (rounds < 0) & (np.arange(rounds.size) >= train))


def _folds(
    labels: Integers, kind: str, number: int, chance: np.random.Generator | None
) -> Integers:
    order = np.arange(len(labels)) if chance is None else chance.permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    places = np.empty_like(labels)  # each face's place among its person's
    places[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    counts = np.bincount(labels)[labels]
    if kind in ("first", "random", "half"):
        return np.where(places >= (number or (counts + 1) // 2), 0, -1)
    tested = order[counts[order] > 1]
    if number > len(tested) > 0:
        raise DataError(f"kfold:{number} has only {len(tested)} images to test. Use fewer folds.")
    folds = np.full(len(labels), -1)
    # Dealing the faces out person by person gives each fold a fair share of everyone.
    folds[tested] = np.arange(len(tested)) % (number or len(labels))
    return folds


def _strangers(people: int, share: float, generator: np.random.Generator) -> Integers:
    if not share:
        return np.empty(0, np.intp)
    if (count := max(1, round(share * people))) >= people:
        raise DataError(f"`strangers` {share:g} leaves nobody in the gallery. Lower it.")
    return generator.permutation(people)[:count]
