"""Which faces train and which are probes."""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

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
    absent: Mask  # (repeats, n) faces that may not train: strangers
    folds: int = 1
    untested: int = 0  # people with too few images to give a probe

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


def plan(faces: Faces, split: str | None, repeats: int | None, strangers: float, seed: int) -> Plan:
    """Splits by a rule, or from a file that `as_json` made."""
    if split is not None and split.lower().endswith(".json"):
        if repeats or strangers:
            raise UsageError("A split file fixes the splits: leave out `repeats` and `strangers`.")
        return _read(split, faces)
    kind, number = parsed(split, repeats, strangers)
    counts = np.bincount(faces.labels)
    generator = np.random.default_rng(seed)
    rounds, absent = [], []
    for _ in range(repeats or 1):
        shuffled = kind in ("random", "kfold")
        folds = _folds(faces.labels, kind, number, generator if shuffled else None)
        outsiders = np.isin(faces.labels, _strangers(len(counts), strangers, generator))
        # A stranger's images are all probes, each of them once.
        spread = np.cumsum(outsiders) % max(1, folds.max() + 1)
        rounds.append(np.where(outsiders, spread, folds))
        absent.append(outsiders)
    if not (folds >= 0).any():
        raise DataError(
            f"With `split` {split or 'half'}, nobody has an image left to test. "
            "Train on fewer images a person, or give `test`."
        )
    if kind == "half" and len(set((counts + 1) // 2)) == 1:
        split = f"first:{(counts[0] + 1) // 2}"
    untested = len(counts) - len(set(faces.labels[folds >= 0].tolist()))
    return Plan(split or "half", np.array(rounds), np.array(absent), folds.max() + 1, untested)


def parsed(split: str | None, repeats: int | None, strangers: float) -> tuple[str, int]:
    """The kind of rule and its number."""
    match = _RULE.fullmatch(split or "half")
    if not match or split == "kfold:1":
        raise UsageError(
            f"`split` is first:N, random:N, kfold:K (from 2), loo, half or a .json file, "
            f"not {split!r}."
        )
    kind = match[1] or match[0]
    if repeats and repeats > 1 and kind not in ("random", "kfold") and not strangers:
        raise UsageError("`repeats` needs chance: `split` random:N or kfold:K, or `strangers`.")
    if not 0 <= strangers < 1:
        raise UsageError(
            f"`strangers` is a share of the people, from 0 to below 1, not {strangers}."
        )
    return kind, int(match[2] or 0)


def fixed(name: str, train: int, probes: int) -> Plan:
    """The first `train` faces train, and the others are probes."""
    rounds = np.repeat([[-1, 0]], [train, probes], axis=1)
    return Plan(name, rounds, np.zeros(rounds.shape, bool))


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


def as_json(plan: Plan, faces: Faces) -> str:
    """The splits by file name, so that they can be repeated here or elsewhere."""
    rounds = [
        {"probe_in_fold": folds.tolist(), "stranger": absent.tolist()}
        for folds, absent in zip(plan.rounds, plan.absent, strict=True)
    ]
    record = {
        "split": plan.name,
        "images": _names(faces),
        "people": faces.people,
        "repeats": rounds,
    }
    return json.dumps(record) + "\n"


def _read(path: str, faces: Faces) -> Plan:
    try:
        record = json.loads(Path(path).read_bytes())
        places = {name: place for place, name in enumerate(record["images"])}
        rounds = np.array([each["probe_in_fold"] for each in record["repeats"]], np.intp)
        absent = np.array([each["stranger"] for each in record["repeats"]], bool)
        if not rounds.shape[1:] == absent.shape[1:] == (len(places),):
            raise ValueError("its lists differ in length")
        if not 0 <= rounds.max() < len(places):
            raise ValueError("its folds are out of range")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} is not a split file ({error}). Make one with --save-split."
        ) from error
    names = _names(faces)
    if odd := places.keys() ^ set(names):
        raise InputError(f"{path} was made for other images: only one side has {min(odd)}.")
    order = [places[name] for name in names]
    untested = len(faces.names) - len(set(faces.labels[(rounds[:, order] >= 0).any(axis=0)]))
    return Plan(path, rounds[:, order], absent[:, order], int(rounds.max()) + 1, untested)


def _names(faces: Faces) -> list[str]:
    """The sources without the folders that they share, so that the set may move."""
    origin = faces.origin
    return [os.path.relpath(source, origin).replace(os.sep, "/") for source in faces.sources]
