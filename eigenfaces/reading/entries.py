"""What every layout comes down to: a list of images, each perhaps with a person."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from eigenfaces.core.arrays import Array
from eigenfaces.errors import InputError

_IMAGE_SUFFIX = re.compile(r"\.(p[bgnp]m|png|jpe?g|jpe|jfif|bmp|gif|tiff?|webp|hei[cf])\Z", re.I)
SIGNATURE_BYTES = 16
_SIGNATURES = re.compile(
    rb"P[1-6]\s+[#0-9]|\x89PNG|\xff\xd8\xff|BM.{4}\0{4}|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP"
    rb"|.{4}ftyp(?:hei[cxms]|hevc|m[is]f1)",
    re.DOTALL,
)
_SYSTEM_NAMES = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})

# A path, pixels, a way to fetch a file's bytes, or the reason why there is nothing to read.
Content = str | Array | Callable[[], bytes] | InputError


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
    passed_over: list[str] = field(default_factory=list)

    def excludes(self, path: str) -> bool:
        """Whether a pattern matches the path, or a run of its folders and name."""
        if not self.exclude:
            return False
        slashed = "/" + path.replace(os.sep, "/") + "/"
        patterns = (
            each.replace(os.sep, "/").removeprefix("./").strip("/") for each in self.exclude
        )
        return any(fnmatchcase(slashed, f"*/{pattern}/*") for pattern in patterns)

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


def has_image_suffix(name: str) -> bool:
    return _IMAGE_SUFFIX.match(name, name.rfind(".")) is not None


def looks_like_image(head: bytes) -> bool:
    return _SIGNATURES.match(head) is not None


def is_clutter(name: str) -> bool:
    """Hidden files, and the folders that operating systems leave behind."""
    return name.startswith(".") or name in _SYSTEM_NAMES
