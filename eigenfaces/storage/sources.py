"""The files that a model's faces came from, and which faces exist only in the model."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

import numpy as np

from eigenfaces.core.text import counted
from eigenfaces.errors import ModelError
from eigenfaces.faces.face_set import Faces
from eigenfaces.model.model import Model

# Sources are kept as typed. Each run of faces has the folder that they start from, if relative.
Folders: TypeAlias = list[tuple[str | None, int]]

_ROW_OF_FILE = re.compile(r"\[\d+\]$")
_IN_MEMORY = re.compile(r"\w+(\[\d+\])+")  # such as array[3]


class Saved(NamedTuple):
    """What a model's file holds."""

    model: Model
    folders: Folders

    def folder_of_each(self) -> list[str | None]:
        return [folder for folder, count in self.folders for _ in range(count)]


def folders_of(faces: Faces, earlier: Saved | None) -> Folders:
    """Faces that `earlier` has keep their folders. The others were read from the current one."""
    known: dict[int, str | None] = {}
    if earlier:
        digests = earlier.model.gallery.faces.digests.tolist()
        known = dict(zip(digests, earlier.folder_of_each(), strict=True))
    here = os.path.realpath(os.curdir)
    folders = (
        None if os.path.isabs(source) or _IN_MEMORY.fullmatch(source) else known.get(digest, here)
        for source, digest in zip(faces.sources, faces.digests.tolist(), strict=True)
    )
    return [(folder, len(list(run))) for folder, run in groupby(folders)]


def check_nothing_lost(path: str, earlier: Saved, model: Model) -> None:
    """Refuse to replace `earlier` if that drops enrolled faces, or the last copy of any."""
    old, folders = earlier.model.gallery, earlier.folder_of_each()
    kept = set(model.gallery.faces.digests.tolist())
    dropped = np.array([digest not in kept for digest in old.faces.digests.tolist()])

    def locate(at: int) -> str | None:
        return _locate(old.faces.sources[at], folders[at], path)

    enrolled = np.flatnonzero(dropped & old.enrolled).tolist()
    # At another size, or cropped anew, the same file gives other pixels.
    spaces = earlier.model.space, model.space
    if enrolled and (spaces[0].size != spaces[1].size or any(s.recipe.detect for s in spaces)):
        read_again = {_locate(each, None, path) for each in model.gallery.faces.sources} - {None}
        enrolled = [at for at in enrolled if locate(at) not in read_again]
    if enrolled:
        what = f"{counted(len(enrolled), 'face')} added by `enroll`"
    elif gone := [
        old.faces.sources[at]
        for at in np.flatnonzero(dropped).tolist()
        if not (_IN_MEMORY.fullmatch(old.faces.sources[at]) or locate(at))
    ]:
        what = f"{counted(len(gone), 'face')} whose files are gone, such as {gone[0]}"
    else:
        return
    raise ModelError(
        f"{path} holds {what}, which this would drop. "
        "Use `retrain` to refit with them, or `force=True` to drop them."
    )


def is_among(path: str, sources: Iterable[str]) -> bool:
    """Whether the file at `path` is one of the sources, or the archive or matrix that holds one.

    A source that is not found from the current folder may have been typed in any above the file.
    """
    target, above = os.stat(path), PurePath(os.path.abspath(path)).parents
    files: set[PurePath] = set()
    for holders in map(_holders, sources):
        found = next(filter(os.path.isfile, holders), None)
        files.update([found] if found else (start / each for start in above for each in holders))
    for file in files:
        with suppress(OSError, ValueError):
            if os.path.samestat(os.stat(file), target):
                return True
    return False


def _holders(source: str) -> list[PurePath]:
    """The paths that may be the file which a source lies in."""
    file = PurePath(_ROW_OF_FILE.sub("", source))
    return [file, *file.parents]


def _locate(source: str, folder: str | None, model_path: str) -> str | None:
    """A source's full path, if its image, archive or matrix is still there."""
    # A folder that is no more has probably been moved, along with the model.
    starts = [folder] if folder and os.path.isdir(folder) else ["", os.path.dirname(model_path)]
    for start in starts:
        path = os.path.join(start, source)
        if os.path.isfile(path) or any(map(os.path.isfile, _holders(path))):
            return os.path.normcase(os.path.realpath(path))
    return None
