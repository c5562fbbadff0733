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

_IMAGE_SUFFIXES = (
    *(".pbm", ".pgm", ".pnm", ".ppm", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif"),
    *(".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"),
)
# The video patterns are compiled only if they are used.
_VIDEO_SUFFIX = (
    r"(?i)\.(mp4|m4v|mov|3gp|mkv|webm|avi|wmv|flv|ogv|mpe?g|m2?ts|ts|y4m|h26[45]|mjpe?g|m3u8?)\Z"
)
# MP4, Matroska, AVI, FLV, Ogg, ASF, NUT, IVF, Y4M, MPEG's raw and program streams, and MPEG-TS.
_VIDEO_SIGNATURES = (
    rb"(?s).{4}ftyp|\x1aE\xdf\xa3|RIFF.{4}AVI |FLV\x01|OggS|0&\xb2u|nut/|DKIF|YUV4MPEG2"
    rb"|\0{2,3}\x01|G.{187}G.{187}G"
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


class RowSize(NamedTuple):
    """In place of the images' size, this asks for a matrix's rows as they are."""

    width: int = 0  # 0 for any
    height: int = 1


class Clip(NamedTuple):
    """A video, not yet opened."""

    file: Any  # a path, or an open file
    temporary: bool = False  # the file is a copy, to be closed when it is read

    @property
    def is_live(self) -> bool:
        return not (isinstance(self.file, str) or self.file.seekable())


# A path, pixels, a file's bytes or a way to fetch them, or the reason why there is nothing to read.
Content = str | bytes | Array | Callable[[], bytes] | Clip | InputError


class Entry(NamedTuple):
    source: str
    content: Content
    person: str | None = None

    def fetched(self) -> str | bytes | Array | InputError:
        """The content in a form that another process, in another folder, can read."""
        if isinstance(self.content, str):
            return os.path.join(os.getcwd(), self.content)
        if isinstance(self.content, Clip):
            return InputError("this is a video, and a photo is needed here. Save one of its frames")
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
    # The archives, lists and matrices that were read, by their full paths.
    data_files: set[str] = field(default_factory=set)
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
        if videos := self.videos():
            log.warning("Passed over %s. A video is read only if given by its own path.", videos)
        if files := [file for file in self.passed_over if not has_video_suffix(file)]:
            names = some_of(sorted({os.path.basename(file) for file in files}))
            log.info("Passed over %s: %s", counted(len(files), "other file"), names)
        idle = [pattern for pattern in self.exclude if pattern not in self.matched_patterns]
        if idle and not self.more_to_come:
            log.warning("`exclude` matches no file or folder: %s", some_of(idle))

    def videos(self) -> str:
        """Those that were passed over, in words."""
        return some_of(list(filter(has_video_suffix, self.passed_over)))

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
    return name.lower().endswith(_IMAGE_SUFFIXES)


def has_video_suffix(name: str) -> bool:
    return re.search(_VIDEO_SUFFIX, name) is not None


def looks_like_video(head: bytes) -> bool:
    return re.match(_VIDEO_SIGNATURES, head) is not None and not looks_like_image(head)


def looks_like_image(head: bytes) -> bool:
    return format_of(head) is not None


def format_of(head: bytes) -> str | None:
    found = _SIGNATURES.match(head)
    return found.lastgroup if found else None


def is_clutter(name: str) -> bool:
    """Hidden files, and the folders that operating systems leave behind."""
    return name.startswith(".") or name in _SYSTEM_NAMES
