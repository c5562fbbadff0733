"""Finding the images in whatever a user gives: files, folders, archives, lists or arrays."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.text import natural_key
from eigenfaces.errors import InputError
from eigenfaces.reading import folders, matrices
from eigenfaces.reading.entries import Entry, Survey, Tree, looks_like_image
from eigenfaces.reading.images import as_bytes

Path: TypeAlias = str | os.PathLike[str]
# One image, a stack of them, a path, or several of these.
Data: TypeAlias = Path | Array | Iterable[Path | Array]

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_LISTS = (".csv", ".tsv", ".txt", ".lst", ".list", ".ext")
_MATRICES = (".npz", ".mat")
NO_IMAGES = "No images were given, or `exclude` left none."


@dataclass
class Finder:
    """Turns data into entries."""

    survey: Survey
    size: tuple[int, int] | None = None

    def probes(self, data: Data) -> list[Entry]:
        """Every image in input order. An input that fails becomes an entry that says why."""
        entries = []
        for index, item in enumerate(items_of(data)):
            try:
                found = self.open(item, index)
                entries += found if isinstance(found, list) else list(found.values())
            except InputError as error:
                entries.append(Entry(item if isinstance(item, str) else "array", error))
        self.report()
        if not entries:
            raise InputError(NO_IMAGES)
        return entries

    def open(
        self, item: str | Array, index: int, in_natural_order: bool = False
    ) -> Tree | list[Entry]:
        if not isinstance(item, str):
            if item.ndim == 2 or (item.ndim == 3 and item.shape[2] in (1, 3, 4)):
                return [Entry(f"array[{index}]", item)]
            return self._stack("array", item)
        if self.survey.excludes(item):
            return []
        try:
            found = self._open_path(item)
        except OSError as error:
            raise InputError(
                f"{error.filename or item}: {error.strerror}. Check the path and its permissions."
            ) from error
        if not found:
            raise InputError(
                f"There are no images in {item}. Give a folder with a folder per person."
            )
        if isinstance(found, dict):
            return dict(sorted(found.items(), key=lambda pair: natural_key("/".join(pair[0]))))
        return (
            sorted(found, key=lambda entry: natural_key(entry.source))
            if in_natural_order
            else found
        )

    def _open_path(self, path: str) -> Tree | list[Entry]:
        if os.path.isdir(path):
            return folders.walk(path, self.survey)
        name = path.lower()
        if not name.endswith(_ARCHIVES + _LISTS + _MATRICES) or looks_like_image(
            self.survey.head_of(path)
        ):
            return [Entry(path, path)]
        os.stat(path)  # A missing file is not a damaged one.
        # The readers below load modules that a plain folder does not need.
        if name.endswith(_ARCHIVES):
            from eigenfaces.reading import archives

            return archives.read(path, self.survey)
        if name.endswith(_LISTS):
            from eigenfaces.reading import lists

            return [each for each in lists.read(path) if not self.survey.excludes(each.source)]
        images, labels = matrices.read(path, self.size)
        entries = self._stack(path, images)
        return entries if labels is None else matrices.labelled(entries, labels)

    def _stack(self, name: str, images: Array) -> list[Entry]:
        if images.ndim not in (3, 4):
            raise InputError(f"{name} has shape {images.shape}; images are (count, height, width).")
        try:
            scaled = as_bytes(images)
        except InputError as error:
            raise InputError(f"{name}: {error}.") from error
        return [Entry(f"{name}[{index}]", image) for index, image in enumerate(scaled)]

    def report(self) -> None:
        self.survey.report()


def items_of(data: Data) -> list[str | Array]:
    single = isinstance(data, str | os.PathLike) or hasattr(data, "__array_interface__")
    items: Iterable[Any] = [data] if single else data  # type: ignore[assignment]
    return [
        os.fspath(each) if isinstance(each, str | os.PathLike) else np.asarray(each)
        for each in items
    ]
