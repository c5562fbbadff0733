"""Writing result files, never over an input, a photo or a model."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading.entries import looks_like_image

# Pictures carry this in their metadata, so that a later run may replace them and nothing else.
MARK = "Drawn by eigenfaces"

_ROW_OF_FILE = re.compile(r"\[\d+\]$")


def suffix_of(path: str, allowed: Collection[str]) -> str:
    suffix = os.path.splitext(path)[1].lower().removeprefix(".")
    if suffix not in allowed:
        raise UsageError(f"{path} must end in {' or '.join('.' + each for each in allowed)}.")
    return suffix


def check(path: str, inputs: Iterable[str] = ()) -> None:
    """Refuse a path that cannot, or must not, be written."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise InputError(f"{path} is a folder, or lies in one that does not exist. Give a file.")
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        head = file.read(1024)
    if head.startswith(b"SQLite format"):
        what = "a model"
    elif _is_among(path, inputs):
        what = "one of the inputs"
    elif looks_like_image(head) and MARK.encode() not in head:
        what = "an image that eigenfaces did not draw"
    else:
        return
    raise InputError(f"{path} is {what}, so it is not overwritten. Give another name.")


def write(path: str, data: bytes, inputs: Iterable[str] = (), *, private: bool = False) -> None:
    check(path, inputs)
    try:
        with open(path, "wb") as file:
            if private:
                os.chmod(path, 0o600)
            file.write(data)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Give another.") from error


def _is_among(path: str, inputs: Iterable[str]) -> bool:
    target = os.stat(path)
    for each in {_ROW_OF_FILE.sub("", source) for source in inputs}:
        with suppress(OSError, ValueError):
            if os.path.samestat(os.stat(each), target):
                return True
    return False
