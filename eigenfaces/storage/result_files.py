"""Writing result files: private, and never over an input, a photo or a model."""

import os
import re
from collections.abc import Collection, Iterable

from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading.entries import looks_like_image
from eigenfaces.storage import privacy
from eigenfaces.storage.sources import is_among

# Pictures carry this in their metadata, so that a later run may replace them and nothing else.
MARK = "Drawn by eigenfaces"

_HEAD_BYTES = 1024
# Faces are read from no such file, unless it is an image.
_NEVER_DATA = (".html", ".json", ".pdf", ".png", ".svg")
# The name of the first array of an .npz or a .mat file, or the first word of a text.
_FIRST_NAME = re.compile(rb"(?:PK\x03\x04.{26}|MATLAB.{170})?\W*(\w*)", re.DOTALL)


def suffix_of(path: str, allowed: Collection[str]) -> str:
    suffix = os.path.splitext(path)[1].lower().removeprefix(".")
    if suffix not in allowed:
        raise UsageError(f"{path} must end in {' or '.join('.' + each for each in allowed)}.")
    return suffix


def check(path: str, inputs: Iterable[str] = (), data: bytes | None = None) -> None:
    """Refuse a path that cannot, or must not, be written, with `data` if that is known."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"{path} is a folder, or lies in one that does not exist. Give a file.")
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"SQLite format"):
        what = "a model"
    elif is_among(path, inputs):
        what = "one of the inputs"
    elif looks_like_image(head) and MARK.encode() not in head:
        what = "an image that eigenfaces did not draw"
    elif data and _may_hold_faces(path, head) and _first_name(head) != _first_name(data):
        # `inputs` cannot tell: they may be relative to another folder, and name no list.
        what = "no earlier result of this kind, and may be training data"
    else:
        return
    raise InputError(f"{path} is {what}, so it is not overwritten. Give another name.")


def write(path: str, data: bytes, inputs: Iterable[str] = (), *, private: bool = True) -> None:
    check(path, inputs, data)
    try:
        with open(path, "wb", opener=privacy.opener if private else None) as file:
            file.write(data)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Give another.") from error


def _may_hold_faces(path: str, head: bytes) -> bool:
    one_line = len(head) < _HEAD_BYTES and head.isascii() and len(head.splitlines()) < 2
    return not (one_line or os.path.realpath(path).lower().endswith(_NEVER_DATA))


def _first_name(content: bytes) -> bytes:
    return next(_FIRST_NAME.finditer(content))[1]
