"""What every layout comes down to: a list of images, each perhaps with a person."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from eigenfaces.core.arrays import Array
from eigenfaces.core.progress import log
from eigenfaces.core.text import counted, some_of
from eigenfaces.errors import InputError, UsageError

_IMAGE_SUFFIX = re.compile(
    r"\.(p[bgnp]m|png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|avif|hei[cf])\Z", re.IGNORECASE
)
SIGNATURE_BYTES = 16
# Each group is named as Pillow names its decoder.
_SIGNATURES = re.compile(
    rb"(?P<Ppm>P[1-6f](?:\s+[0-9]|\s*#))|(?P<Png>\x89PNG)|(?P<Jpeg>\xff\xd8\xff)|(?P<Gif>GIF8[79]a)"
    rb"|(?P<Bmp>BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0)|(?P<Tiff>II[*+]\0|MM\0[*+])"
    rb"|(?P<WebP>RIFF.{4}WEBP)|(?P<Avif>.{4}ftyp(?:m[is]f1.{4,20})?avi[fs])"
    rb"|(?P<Heif>.{4}ftyp(?:hei[cxms]|hevc|m[is]f1))",
    re.DOTALL,
)
_SYSTEM_NAMES = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})

# A path, pixels, a file's bytes or a way to fetch them, or the reason why there is nothing to read.
Content = str | bytes | Array | Callable[[], bytes] | InputError


class Entry(NamedTuple):
    source: str
    content: Content
    person: str | None = None

    def fetched(self) -> str | bytes | Array | InputError:
        """The content in a form that another process, in another folder, can read."""
        if isinstance(self.content, str):
            return os.path.join(os.getcwd(), self.content)
        return self.content() if callable(self.content) else self.content


# Images by their path within a folder or an archive.
Tree = dict[tuple[str, ...], Entry]


@dataclass
class Survey:
    """Decides which files are images to use, and counts the others."""

    exclude: tuple[str, ...] = ()
    # Opening the model as a plain file would drop this process's locks on it.
    model: str | None = None
    matched_patterns: set[str] = field(default_factory=set)
    more_to_come: bool = False  # further data will be read with the same patterns
    passed_over: list[str] = field(default_factory=list)

    def excludes(self, path: str) -> bool:
        """Whether a pattern matches the path, or a run of its folders and name."""
        if not self.exclude:
            return False
        slashed = "/" + path.replace(os.sep, "/") + "/"
        matching = {
            pattern
            for pattern in self.exclude
            if fnmatchcase(
                slashed, f"*/{pattern.replace(os.sep, '/').removeprefix('./').strip('/')}/*"
            )
        }
        self.matched_patterns |= matching
        return bool(matching)

    def report(self) -> None:
        """Say which files were passed over, and which patterns left nothing out."""
        if files := self.passed_over:
            names = some_of(sorted({os.path.basename(file) for file in files}))
            log.info("Passed over %s: %s", counted(len(files), "other file"), names)
        idle = [pattern for pattern in self.exclude if pattern not in self.matched_patterns]
        if idle and not self.more_to_come:
            log.warning("`exclude` matches no file or folder: %s", some_of(idle))

    def is_image(self, path: str, head: Callable[[], bytes]) -> bool:
        if has_image_suffix(path) or looks_like_image(head()):
            return True
        self.passed_over.append(path)
        return False

    def head_of(self, path: str) -> bytes:
        """The first bytes of a regular file; none if it is anything else."""
        if not os.path.isfile(path) or os.path.realpath(path) == self.model:
            return b""
        with open(path, "rb") as file:
            return file.read(SIGNATURE_BYTES)


def patterns_of(exclude: Any) -> tuple[str, ...]:
    """The patterns in an `exclude` option, which may be one, several or None."""
    several = isinstance(exclude, Iterable) and not isinstance(exclude, str)
    given: list[Any] = [*exclude] if several else [] if exclude is None else [exclude]
    if not all(isinstance(each, str | os.PathLike) for each in given):
        raise UsageError(f"`exclude` takes patterns such as 's3*', not {exclude!r}.")
    return tuple(map(os.fspath, given))


def has_image_suffix(name: str) -> bool:
    return _IMAGE_SUFFIX.match(name, name.rfind(".")) is not None


def looks_like_image(head: bytes) -> bool:
    return format_of(head) is not None


def format_of(head: bytes) -> str | None:
    found = _SIGNATURES.match(head)
    return found.lastgroup if found else None


def is_clutter(name: str) -> bool:
    """Hidden files, and the folders that operating systems leave behind."""
    return name.startswith(".") or name in _SYSTEM_NAMES
