"""Splits given as row numbers: Deng Cai's files, index pairs and scikit-learn's splitters."""

import os
from collections import Counter
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Mask
from eigenfaces.core.text import natural_key
from eigenfaces.errors import DataError, InputError, UsageError
from eigenfaces.evaluation.splits import Plan
from eigenfaces.reading import matrix_files
from eigenfaces.reading.entries import Entry, is_clutter

_KEYS = ("trainIdx", "testIdx")


def plan(split: Any, rows: list[Entry], files: list[str]) -> Plan:
    """`rows` are all the images as they were given, and `files` the sources of the faces left."""
    places = {entry.source: at for at, entry in enumerate(rows)}
    if len(places) < len(rows):
        raise UsageError("With indices as `split`, give one array, or each file once.")
    name, masks = _masks(split, rows)
    train, test = np.array(masks).swapaxes(0, 1)
    if (both := np.argwhere(train & test)).size:
        raise DataError(f"{name} trains and tests on {rows[both[0, 1]].source}. Keep them apart.")
    kept = [places[file] for file in files]
    times = Counter(dict(zip(places, test.sum(axis=0).tolist(), strict=True)))
    return Plan(name, test[:, kept] - 1, ~(train | test)[:, kept], times_tested=times)


def _masks(split: Any, rows: list[Entry]) -> tuple[str, list[list[Mask]]]:
    if isinstance(split, str):
        return split, [_read(file, len(rows)) for file in _files(split)]
    name = type(split).__name__ if hasattr(split, "split") else "indices"
    try:
        if hasattr(split, "split"):
            people = np.array([entry.person for entry in rows], str)
            # Numbers sort otherwise than their names, and the splitter would draw other splits.
            numbered = np.char.isdecimal(people).all()
            split = list(split.split(people[:, None], people.astype(int) if numbered else people))
        elif all(np.isscalar(index) for index in split[0]):
            split = [split]
        return name, [[_mask(train, len(rows)), _mask(test, len(rows))] for train, test in split]
    except (TypeError, ValueError, LookupError) as error:
        raise UsageError(
            f"`split` gives no pairs of training and test indices: {str(error).rstrip('.')}."
        ) from error


def _files(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    names = sorted((name for name in os.listdir(path) if not is_clutter(name)), key=natural_key)
    if files := [os.path.join(path, name) for name in names if name.lower().endswith(".mat")]:
        return files
    raise InputError(f"{path} holds no .mat files. Give `split` the folder that does.")


def _read(path: str, count: int) -> list[Mask]:
    arrays = matrix_files.load(path)
    if not arrays.keys() >= set(_KEYS):
        raise InputError(f"{path} lacks trainIdx or testIdx. Give `split` a file that has both.")
    try:
        return [_mask(np.squeeze(arrays[key]), count, 1) for key in _KEYS]
    except ValueError as error:
        raise InputError(f"{path} is no split of these images: {error}.") from error


def _mask(given: Any, count: int, first: int = 0) -> Mask:
    indices, numbers = np.atleast_1d(given), np.arange(count) + first
    if indices.dtype == bool and indices.shape == (count,):
        return indices
    if indices.dtype == bool or indices.ndim > 1 or not np.isin(indices, numbers).all():
        raise ValueError(f"indices must be a list of whole numbers from {first} to {numbers[-1]:,}")
    return np.isin(numbers, indices)
