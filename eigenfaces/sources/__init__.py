"""Finding the images in whatever a user gives: files, folders, archives, lists or arrays."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from eigenfaces.arrays import Array
from eigenfaces.errors import InputError, UsageError
from eigenfaces.images import as_bytes
from eigenfaces.progress import log
from eigenfaces.sources import folders, layouts, matrices
from eigenfaces.sources.entries import Entry, Survey, Tree, looks_like_image
from eigenfaces.text import canonical_name, counted, natural_key, some_of

Path: TypeAlias = str | os.PathLike[str]
# One image, a stack of them, a path, or several of these.
Data: TypeAlias = Path | Array | Iterable[Path | Array]

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_LISTS = (".csv", ".tsv", ".txt", ".lst", ".list", ".ext")
_MATRICES = (".npz", ".mat")
_NO_IMAGES = "No images were given, or --exclude left none."


@dataclass
class Finder:
    """Turns data into entries."""

    survey: Survey
    size: tuple[int, int] | None = None

    def probes(self, data: Data) -> list[Entry]:
        """Every image in input order. An input that fails becomes an entry that says why."""
        entries = []
        for index, item in enumerate(_items(data)):
            try:
                found = self._open(item, index)
                entries += found if isinstance(found, list) else list(found.values())
            except InputError as error:
                entries.append(Entry(item if isinstance(item, str) else "array", error))
        self._report()
        if not entries:
            raise InputError(_NO_IMAGES)
        return entries

    def labelled(
        self, data: Data, labels: str | Iterable[Any] | None = None, pattern: str | None = None
    ) -> list[Entry]:
        """Every image with its person: one name, a label each, a pattern's, or the layout's."""
        if labels is not None and pattern is not None:
            raise UsageError("Give --name or --label-pattern, not both.")
        if isinstance(labels, str) and not canonical_name(labels):
            raise UsageError("The person's name is empty.")
        items = _items(data)
        entries: list[Entry] = []
        files: list[Entry] = []
        several = sum(isinstance(item, str) and os.path.isdir(item) for item in items) > 1
        for index, item in enumerate(items):
            if isinstance(item, str) and not os.path.lexists(item):
                raise InputError(f"{item} does not exist. Check the path.")
            found = self._open(item, index, in_natural_order=True)
            if labels is not None or pattern is not None:
                entries += found if isinstance(found, list) else found.values()
            elif isinstance(found, dict):
                entries += _by_layout(found, str(item), several)
            elif len(found) == 1 and found[0].source is item:
                files += found
            else:
                entries += found
        self._report()
        if pattern is not None:
            entries = layouts.by_pattern(entries, pattern)
        elif labels is not None:
            each = [labels] * len(entries) if isinstance(labels, str) else labels
            entries = matrices.labelled(entries, each)
        entries += _by_own_path(files)
        if not entries:
            raise InputError(_NO_IMAGES)
        if nameless := [entry.source for entry in entries if not entry.person]:
            raise InputError(f"No person is named for {some_of(nameless)}. Give each a label.")
        return entries

    def _open(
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
            from eigenfaces.sources import archives

            return archives.read(path, self.survey)
        if name.endswith(_LISTS):
            from eigenfaces.sources import lists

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

    def _report(self) -> None:
        if files := self.survey.passed_over:
            names = some_of(sorted({os.path.basename(file) for file in files}))
            log.info("Passed over %s: %s", counted(len(files), "other file"), names)


def _items(data: Data) -> list[str | Array]:
    single = isinstance(data, str | os.PathLike) or hasattr(data, "__array_interface__")
    items: Iterable[Any] = [data] if single else data  # type: ignore[assignment]
    return [
        os.fspath(each) if isinstance(each, str | os.PathLike) else np.asarray(each)
        for each in items
    ]


def _by_layout(tree: Tree, path: str, among_others: bool) -> list[Entry]:
    if os.path.isdir(path):
        return layouts.by_layout(
            tree, os.path.basename(os.path.abspath(path)), among_others=among_others
        )
    return layouts.by_layout(tree, None)


def _by_own_path(files: list[Entry]) -> list[Entry]:
    """Label files that were named one by one, as if they were all that their folder held."""
    groups: dict[str, Tree] = {}
    for entry in sorted(files, key=lambda entry: natural_key(entry.source)):
        folder, name = os.path.split(os.path.abspath(entry.source))
        groups.setdefault(folder, {})[(name,)] = entry
    several = len(groups) > 1
    return [entry for folder, tree in groups.items() for entry in _by_layout(tree, folder, several)]
