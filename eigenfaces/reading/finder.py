"""Finding the images in whatever a user gives: files, folders, archives, lists or arrays.

Each reader is imported where it is called, as a plain file or folder needs none of them.
"""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Number
from typing import IO, Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Array
from eigenfaces.core.text import natural_key
from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading import folders, video
from eigenfaces.reading.entries import (
    Clip,
    Entry,
    Survey,
    Tree,
    has_image_suffix,
    has_video_suffix,
    looks_like_image,
    looks_like_video,
)
from eigenfaces.reading.images import content_of

Path: TypeAlias = str | os.PathLike[str]
# A path, an image (array, Pillow image, bytes or open file), a stack, a table, or several of these.
Data: TypeAlias = Path | Array | Image.Image | bytes | IO[bytes] | Iterable[Any]
Labels: TypeAlias = str | Iterable[Any] | None

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tar.gz", ".tar.bz2", ".tar.xz")
_OTHER_ARCHIVES = (".rar", ".7z", ".zst")
_LISTS = (".csv", ".tsv", ".txt", ".lst", ".list", ".ext")
_SPREADSHEETS = (".xlsx", ".xls", ".ods")
_MATRICES = (".npy", ".npz", ".mat")
NO_IMAGES = "No images were given, or `exclude` left none."


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that say which files to take, and how to label them."""

    exclude: str | Iterable[str]
    label_pattern: str | None
    skip_bad: bool
    keep_duplicates: bool


class _ArrayFiles(NamedTuple):
    """An `.npy` of images, and one of their labels."""

    images: str
    labels: str


@dataclass
class Finder:
    """Turns data into entries."""

    survey: Survey
    size: tuple[int, int] | None = None

    def probes(self, data: Data) -> list[Entry]:
        """Every image in input order. An input that fails becomes an entry that says why."""
        if not (entries := list(self.arriving(items_of(data)))):
            raise InputError(NO_IMAGES)
        return entries

    def arriving(self, items: Iterable[Any]) -> Iterator[Entry]:
        """As `probes`, but an item is drawn only when the entries before it are used up."""
        for index, item in enumerate(map(_settled, items)):
            try:
                found = self.open(item, index)
            except InputError as error:
                found = [Entry(item if isinstance(item, str) else "array", error)]
            yield from found if isinstance(found, list) else found.values()
        self.survey.report()

    def open(self, item: Any, index: int, count: int | None = None) -> Tree | list[Entry]:
        """The images in one of `items_of`. `count` is how many labels came with it, if known."""
        if isinstance(item, Entry):
            return [item._replace(source=item.source or f"image[{index}]")]
        if not isinstance(item, str):
            return self._open_numbers(item, index, count)
        if self.survey.excludes(item):
            return []
        try:
            found = self._open_path(item, count)
        except OSError as error:
            raise InputError(
                f"{error.filename or item}: {error.strerror}. Check the path and its permissions."
            ) from error
        if not found:
            videos = self.survey.videos()
            advice = f"Give each video by its path: {videos}" if videos else "Check the path"
            raise InputError(f"There are no images in {item}. {advice}.")
        if isinstance(found, dict):
            return dict(sorted(found.items(), key=lambda pair: natural_key("/".join(pair[0]))))
        return found

    def _open_path(self, path: str, count: int | None) -> Tree | list[Entry]:
        if os.path.isdir(path):
            return folders.walk(path, self.survey)
        name = path.lower()
        if has_image_suffix(name):
            return [Entry(path, path)]
        head = self.survey.head_of(path)
        if looks_like_image(head) and not name.endswith((".mjpg", ".mjpeg")):
            return [Entry(path, path)]
        if name.endswith(_SPREADSHEETS) and head:
            raise InputError(f'{path} is a spreadsheet. Save it as "CSV UTF-8".')
        if not name.endswith(_ARCHIVES + _OTHER_ARCHIVES + _LISTS + _MATRICES):
            moving = has_video_suffix(name) or looks_like_video(head)
            return [Entry(path, Clip(path) if moving else path)]
        os.stat(path)  # A missing file is not a damaged one.
        self.survey.data_files.add(os.path.abspath(path))
        if name.endswith(_OTHER_ARCHIVES):
            raise InputError(f"{path} is neither zip nor tar. Unpack it and give the folder.")
        if name.endswith(_ARCHIVES):
            from eigenfaces.reading import archives

            return archives.read(path, self.survey)
        from eigenfaces.reading import lists, matrices, matrix_files

        if name.endswith(_LISTS) and not matrix_files.holds_pixels(path):
            return [each for each in lists.read(path) if not self.survey.excludes(each.source)]
        matrix = matrix_files.read(path, self.size)
        if name.endswith(".npy") and matrices.is_one_image(matrix.values, self.size, count):
            return [Entry(f"{path}[0]", matrix.values)]
        return matrices.entries_of(path, matrix, self.size, count)

    def _open_numbers(self, item: Any, index: int, count: int | None) -> list[Entry]:
        from eigenfaces.reading import matrices
        from eigenfaces.reading.matrix_files import Matrix, read

        if isinstance(item, _ArrayFiles):
            self.survey.data_files.update(map(os.path.abspath, item))
            images, labels = (read(path, self.size).values for path in item)
            return matrices.entries_of(item.images, Matrix(images, labels.ravel()), self.size, None)
        if not isinstance(item, np.ndarray):
            return self._open_table(item)
        if matrices.is_one_image(item, self.size, count):
            return [Entry(f"array[{index}]", item)]
        entries = matrices.entries_of("array", Matrix(item), self.size, count)
        return [entries[0]._replace(source=f"array[{index}]")] if len(entries) == 1 else entries

    def _open_table(self, table: Any) -> list[Entry]:
        from eigenfaces.reading import lists, matrices, matrix_files

        floats = sum(getattr(each, "kind", "") == "f" for each in getattr(table, "dtypes", ()))
        # A list of paths may have a box's four numbers, and embeddings have more.
        if len(getattr(table, "columns", ())) >= matrix_files.FEWEST_PIXELS or floats > 4:
            matrix = matrix_files.of_rows("table", table.columns, table.to_numpy(), self.size)
            return matrices.entries_of("table", matrix, self.size, len(table))
        return [each for each in lists.from_table(table) if not self.survey.excludes(each.source)]


def items_of(data: Any) -> list[Any]:
    """The things in `data`, each a path as text or something else that `Finder.open` takes."""
    if hasattr(data, "__array__") and not hasattr(data, "columns"):
        array = np.asarray(data)  # It may be an array or a column of paths.
        data = array.astype(str) if array.dtype.kind == "S" else array
        data = data.ravel().tolist() if array.dtype.kind in "OSTU" else [data]
    elif _is_one_item(data):
        data = [data]
    elif not isinstance(data, Iterable):
        raise UsageError(f"Give paths, images or arrays, not {data!r:.40}.")
    items = list(map(_settled, data))
    if len(items) == 2 and all(isinstance(each, str) and each.endswith(".npy") for each in items):
        from eigenfaces.reading.matrix_files import holds_labels

        for images, labels in (items, items[::-1]):
            if holds_labels(labels):
                return [_ArrayFiles(images, labels)]
    return items


def _is_one_item(data: Any) -> bool:
    if isinstance(data, list | tuple) and data:  # Numbers, and rows of numbers, are one matrix.
        first = data[0]
        row = isinstance(first, list | tuple | np.ndarray) and getattr(first, "ndim", 1) == 1
        return isinstance(first[0] if row and len(first) else first, Number)
    kinds = str, os.PathLike, bytes, bytearray, memoryview, Image.Image, Mapping
    return isinstance(data, kinds) or any(hasattr(data, n) for n in ("read", "columns", "toarray"))


def _settled(item: Any) -> Any:
    """Read at once what may be closed, or turned to another frame, when the next item is drawn."""
    if isinstance(item, str | os.PathLike):
        return str(os.fsdecode(item))
    if isinstance(item, Entry | _ArrayFiles | Mapping) or hasattr(item, "columns"):
        return item
    name = getattr(item, "filename", None) or getattr(item, "name", None)
    source = "-" if name == "<stdin>" else name if isinstance(name, str) else ""
    try:
        if isinstance(item, Image.Image):
            return Entry(source, content_of(item))
        if hasattr(item, "read"):
            if getattr(item, "seekable", bool)():
                item.seek(0)
            if not isinstance(item.read(0), bytes):
                raise InputError("the file is open as text. Open it with 'rb', or give its path")
            return Entry(source, video.image_or_clip(item))
        if isinstance(item, bytes | bytearray | memoryview):
            return Entry(source, video.image_or_clip(io.BytesIO(item)))
        array = np.asarray(item.toarray() if hasattr(item, "toarray") else item)
        if not array.ndim or array.dtype.kind not in "buif":
            raise InputError(f"{item!r:.40} is no image. Give a path, an image or an array")
        return array
    except InputError as error:
        return Entry(source, error)
    except (OSError, ValueError) as error:
        return Entry(source, InputError(f"it cannot be read ({error}). Give a path or an array"))
