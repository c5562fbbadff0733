"""Faces that are already arrays: given in Python, or kept in `.npz` and `.mat` files."""

import math
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.limits import check_expansion
from eigenfaces.core.text import canonical_name, counted
from eigenfaces.errors import EigenfacesError, InputError
from eigenfaces.reading.entries import Entry

_IMAGE_KEYS = ("fea", "images", "faces", "X", "x", "data", "arr_0")
_LABEL_KEYS = ("gnd", "labels", "people", "names", "target", "y", "Y", "arr_1")


def read(path: str, size: tuple[int, int] | None) -> tuple[Array, Array | None]:
    """A file's stack of images, and its labels if it has any."""
    try:
        arrays = _load_mat(path) if path.lower().endswith(".mat") else _load_npz(path)
    except (EigenfacesError, MemoryError):
        raise
    except Exception as error:  # numpy and scipy raise many kinds for a damaged file.
        raise InputError(
            f"{path} cannot be read ({str(error).rstrip('.')}). Save it again with plain numbers "
            "and text: numpy.savez, or MATLAB's save -v7."
        ) from error
    key = next((key for key in _IMAGE_KEYS if key in arrays), None)
    if key is None or arrays[key].ndim < 2:
        raise InputError(
            f"{path} holds no images. Name them 'images' and 'labels', or 'fea' and 'gnd'."
        )
    images = arrays[key]
    if images.ndim == 2:
        images = _unflattened(path, images, size, by_columns=key == "fea")
    labels = next((arrays[key] for key in _LABEL_KEYS if key in arrays), None)
    return images, None if labels is None else labels.ravel()


def labelled(entries: list[Entry], labels: Iterable[Any]) -> list[Entry]:
    """The entries, each with its label as a name."""
    names = [_name(label) for label in labels]
    if len(names) != len(entries):
        raise InputError(
            f"There are {counted(len(entries), 'image')} and {counted(len(names), 'label')}. "
            "Give one label for each image."
        )
    return [entry._replace(person=name) for entry, name in zip(entries, names, strict=True)]


def _name(label: Any) -> str | None:
    while isinstance(label, np.ndarray) and label.size == 1:  # MATLAB wraps each cell.
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="surrogateescape")
    if isinstance(label, float | np.floating):
        label = None if math.isnan(label) else int(label) if float(label).is_integer() else label
    return None if label is None else canonical_name(str(label)) or None


def _load_npz(path: str) -> Mapping[str, Array]:
    import zipfile

    from eigenfaces.reading.archives import check_zip

    with zipfile.ZipFile(path) as archive:
        check_zip(path, archive)
    with np.load(path, allow_pickle=False) as arrays:
        return {key: arrays[key] for key in (*_IMAGE_KEYS, *_LABEL_KEYS) if key in arrays}


def _load_mat(path: str) -> Mapping[str, Array]:
    from scipy.io import loadmat, whosmat

    numbers = sum(math.prod(shape) for _, shape, _ in whosmat(path))
    check_expansion(path, os.path.getsize(path), numbers, 1)
    arrays: Mapping[str, Any] = loadmat(path, variable_names=(*_IMAGE_KEYS, *_LABEL_KEYS))
    return arrays


def _unflattened(path: str, rows: Array, size: tuple[int, int] | None, by_columns: bool) -> Array:
    count = rows.shape[1]
    width, height = size if size and math.prod(size) == count else (math.isqrt(count),) * 2
    if width * height != count:
        raise InputError(
            f"{path} has rows of {count:,} pixels, which is no square. "
            "Give the images' shape as `size` WIDTHxHEIGHT."
        )
    if by_columns:
        return rows.reshape(-1, width, height).swapaxes(1, 2)
    return rows.reshape(-1, height, width)
