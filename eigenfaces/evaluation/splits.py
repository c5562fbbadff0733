"""Which faces train and which are probes."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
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


def by_rule(faces: Faces, split: str, repeats: int | None, strangers: float, seed: int) -> Plan:
    kind, _, digits = split.partition(":")
    number = int(digits or 0)
    counts = np.bincount(faces.labels)
    generator = np.random.default_rng(seed)
    rounds, absent = [], []
    for _ in range(repeats or 1):
        shuffled = kind in ("random", "kfold")
        folds = _folds(faces.labels, kind, number, generator if shuffled else None)
        outsiders = np.isin(faces.labels, _strangers(len(counts), strangers, generator))
        # A stranger's images are all probes, each of them once. No fold loses its own.
        spread = np.cumsum(outsiders) % max(1, folds.max() + 1)
        rounds.append(np.where(outsiders & (folds < 0), spread, folds))
        absent.append(outsiders)
    if not (folds >= 0).any():
        raise DataError(
            f"With `split` {split}, nobody has an image left to test. "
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
        raise DataError(f"kfold:{number} needs {number} images to test; there are {len(tested)}.")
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


def as_json(plans: list[Plan], faces: Faces) -> str:
    """The splits by file name, so that they can be repeated here or elsewhere."""
    shared = {"images": faces.short_sources, "people": faces.people}
    records = []
    for plan in plans:
        rounds = zip(plan.rounds.tolist(), plan.absent.tolist(), strict=True)
        repeats = [{"probe_in_fold": folds, "stranger": absent} for folds, absent in rounds]
        records.append({"split": plan.name, **shared, "repeats": repeats})
    return json.dumps(records if len(records) > 1 else records[0]) + "\n"


def from_json(path: str, faces: Faces) -> list[Plan]:
    try:
        saved = json.loads(Path(path).read_bytes())
        if isinstance(saved, list) and saved:
            return [_plan_of(each, each["split"], path, faces) for each in saved]
        return [_plan_of(saved, path, path, faces)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is not a split file ({error}). Give one that an evaluation saved."
        ) from error


def _plan_of(record: Any, name: str, path: str, faces: Faces) -> Plan:
    places = {image: place for place, image in enumerate(record["images"])}
    rounds = np.array([each["probe_in_fold"] for each in record["repeats"]], np.intp)
    absent = np.array([each["stranger"] for each in record["repeats"]], bool)
    if not rounds.shape[1:] == absent.shape[1:] == (len(places),):
        raise ValueError("its lists differ in length")
    if not 0 <= rounds.max() < len(places):
        raise ValueError("its folds are out of range")
    images = faces.short_sources
    if odd := places.keys() ^ set(images):
        raise InputError(f"{path} was made for other images: only one side has {min(odd)}.")
    order = [places[image] for image in images]
    untested = len(faces.names) - len(set(faces.labels[(rounds[:, order] >= 0).any(axis=0)]))
    return Plan(name, rounds[:, order], absent[:, order], int(rounds.max()) + 1, untested)
