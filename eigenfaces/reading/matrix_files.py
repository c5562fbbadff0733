"""A matrix and its labels from `.npy`, `.npz`, `.mat` or CSV, at full precision."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.limits import MAX_FILE_BYTES, check_expansion, require_memory
from eigenfaces.core.progress import log
from eigenfaces.errors import EigenfacesError, InputError, LimitError
from eigenfaces.reading.entries import has_image_suffix
from eigenfaces.reading.names import of_label

FEWEST_PIXELS = 64  # A table with fewer columns is a list of files.
_FEWEST_FEATURES = 5  # unless they have this many fractions: one more than a box has.
_VALUE_KEYS = ("fea", "images", "faces", "X", "x", "data", "features", "embeddings", "arr_0")
_LABEL_KEYS = ("gnd", "labels", "people", "names", "target", "y", "Y", "arr_1", "label", "l")
_INDEX_HEADINGS = ("", "Unnamed: 0", "index")
_NUMBER = re.compile(r"\s*[-+]?\.?\d[\d.]*(?:e[-+]?\d+)?\s*", re.IGNORECASE)


class Matrix(NamedTuple):
    values: Array
    labels: Array | None = None
    by_columns: bool | None = False  # whether flat images are column-major; None if unknown


def read(path: str, size: tuple[int, int] | None) -> Matrix:
    """A file's matrix. `size` helps to tell a table's labels from its values."""
    if not path.lower().endswith((".npy", ".npz", ".mat")):
        return _read_csv(path, size)
    arrays = load(path)
    tables = [key for key, array in arrays.items() if np.squeeze(array).ndim > 1]
    key = next((key for key in _VALUE_KEYS if key in arrays), None)
    if key is None and len(tables) != 1:
        raise InputError(
            f"{path} holds no images, or several sets of them. Name them 'images' and 'labels', "
            "or 'fea' and 'gnd'."
        )
    values = arrays.pop(key := key or tables[0])
    vectors = {name: array.ravel() for name, array in arrays.items() if name not in tables}
    fitting = [name for name, vector in vectors.items() if 1 < len(vector) in values.shape]
    if len(fitting) > 1:  # `names` may be those of the files.
        fitting = [key for key in fitting if not has_image_suffix(of_label(vectors[key][0]) or "")]
    label_key = next((name for name in _LABEL_KEYS if name in (fitting or vectors)), None)
    # A vector as long as the longest side may be a mean face.
    if not label_key and len(fitting) == 1 and len(vectors[fitting[0]]) < max(values.shape):
        log.info("The labels in %s are taken from '%s'.", path, label_key := fitting[0])
    by_columns = True if key == "fea" else None if path.lower().endswith(".mat") else False
    return Matrix(values, vectors[label_key] if label_key else None, by_columns)


def load(path: str) -> dict[str, Array]:
    """The variables of a `.mat` or `.npz`, or an `.npy` as `arr_0`. Pickles are never loaded."""
    with _reading(path):
        if path.lower().endswith(".npy"):
            require_memory(os.path.getsize(path), f"Reading {path}", "Split it.")
            # Mapping it first tests the header's shape against the file's length.
            return {"arr_0": np.array(np.load(path, mmap_mode="r"))}
        return _load_mat(path) if path.lower().endswith(".mat") else _load_npz(path)


def holds_labels(path: str) -> bool:
    """Whether an `.npy` file is a vector."""
    with _reading(path):
        return len(np.squeeze(np.load(path, mmap_mode="r")).shape) == 1


def holds_pixels(path: str) -> bool:
    """Whether a text file has long rows of numbers, and so is no list of files."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        lines = [file.readline(1 << 24) for _ in range(2)]
    cells = re.split(r'[,;\s"]+', lines[1].strip() or lines[0])
    numbers = sum(map(_is_number, cells))
    fractions = sum("." in cell for cell in cells if _is_number(cell))
    if fractions >= _FEWEST_FEATURES and not any(map(has_image_suffix, cells)):
        return True
    return numbers >= FEWEST_PIXELS and numbers > 0.9 * len(cells)


def row_shape(pixels: int, size: tuple[int, int] | None) -> tuple[int, int] | None:
    """The width and height of a flat image: `size` if that fits, or else a square."""
    shapes = size, (math.isqrt(pixels),) * 2
    return next((shape for shape in shapes if shape and math.prod(shape) == pixels), None)


def of_rows(
    name: str, headings: Iterable[Any], rows: Iterable[Any], size: tuple[int, int] | None
) -> Matrix:
    """A table's numbers. An index may come first, and the labels first or last."""
    with _reading(name):
        split = [((*row[:2], row[-1]), np.array(row[2:-1], float)) for row in rows]
        *left, last = np.array([ends for ends, _ in split], str).T
        middle, right, labels = np.stack([numbers for _, numbers in split]), [last], None
        counting = any(left[0].tolist() == [*map(str, range(n, n + len(split)))] for n in (0, 1))
        if counting or next(iter(headings), None) in _INDEX_HEADINGS:
            del left[0]
        width = len(left) + middle.shape[1] + 1
        # A label is no fraction, and differs from its neighbour as a pixel does not.
        gaps = _gap(*[*left, middle[:, 0]][:2]), _gap(last, middle[:, -1])
        unfit = not row_shape(width, size) or (size and math.prod(size) == width - 1)
        if max(gaps) == math.inf or (unfit and max(gaps) >= 0):
            leading = gaps[0] > gaps[1]
            labels = (left if leading else right).pop(0)
            if all(_is_number(label) and "." in label for label in labels):
                labels = labels.astype(float)
        columns = [each.astype(float, copy=False) for each in (*left, middle, *right)]
    return Matrix(np.column_stack(columns), labels)


def _gap(column: Array, neighbour: Array) -> float:
    if not all(map(_is_number, column)):
        return math.inf
    if (column.astype(float) % 1).any():
        return -1
    return float(abs(column.astype(float) - neighbour.astype(float)).mean())


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (EigenfacesError, MemoryError):
        raise
    except Exception as error:  # numpy and scipy raise many kinds for a damaged file.
        raise InputError(
            f"{name} cannot be read ({str(error).rstrip('.')}). Save it again with plain numbers "
            "and text: numpy.savez, MATLAB's save -v7, or UTF-8 CSV with rows of one length."
        ) from error


def _read_csv(path: str, size: tuple[int, int] | None) -> Matrix:
    import csv

    if os.path.getsize(path) > MAX_FILE_BYTES:
        raise LimitError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB. Use .npy.")
    with _reading(path), open(path, encoding="utf-8-sig") as file:
        line = file.readline()
        separator = max(",;\t ", key=line.count)
        lines = (each.rstrip().rstrip(separator) for each in chain([line], file))
        rows = filter(None, csv.reader(lines, delimiter=separator, skipinitialspace=True))
        first = next(rows)
        inner = first[2:-1]
        # pandas heads unnamed columns 0, 1, 2...
        if not all(map(_is_number, inner)) or (np.diff(np.array(inner, float)) == 1).all():
            return of_rows(path, first, rows, size)
        return of_rows(path, [], chain([first], rows), size)


def _load_npz(path: str) -> dict[str, Array]:
    import zipfile

    from eigenfaces.reading.archives import check_zip

    with zipfile.ZipFile(path) as archive:
        check_zip(path, archive)
    with np.load(path, allow_pickle=False) as arrays:
        # Where the images and labels have their usual names, the rest may be anything.
        named = {*arrays} & {*_VALUE_KEYS} and {*arrays} & {*_LABEL_KEYS}
        return {key: arrays[key] for key in arrays if not named or key in _VALUE_KEYS + _LABEL_KEYS}


def _load_mat(path: str) -> dict[str, Array]:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, _ in whosmat(path)}
    check_expansion(path, os.path.getsize(path), sum(map(math.prod, shapes.values())), 1)
    arrays: list[Any] = [each for each in loadmat(path).items() if each[0] in shapes]
    return {name: a.toarray() if hasattr(a, "toarray") else a for name, a in arrays}
