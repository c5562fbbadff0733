"""Zip and tar archives, read in one pass. Nothing is unpacked under a member's name."""

import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from eigenfaces.core.blocks import Block, Spool
from eigenfaces.core.limits import MAX_FILE_BYTES, check_expansion
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import Content, Entry, Survey, Tree, is_clutter

DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


def read(path: str, survey: Survey) -> Tree:
    tree: Tree = {}
    spool = Spool()
    members = _zip_members(path) if path.lower().endswith(".zip") else _tar_members(path)
    try:
        for member in members:
            parts = tuple(p for p in member.name.replace("\\", "/").split("/") if p.strip("."))
            source = "/".join([path, *parts])
            if survey.excludes(source):
                continue
            if not parts or any(map(is_clutter, parts)) or member.size > MAX_FILE_BYTES:
                survey.passed_over.append(source)
                continue
            data = _bytes_of(member)
            if survey.is_image(source, partial(bytes, data or b"")):
                content: Content = InputError("this link leads out of the archive. Remove it")
                if data is not None:
                    content = partial(_fetch, spool.keep(np.frombuffer(data, np.uint8)))
                tree[parts] = Entry(source, content)
    except (*DAMAGE, NotImplementedError) as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path} is not a readable archive ({cause}). Copy it again.") from error
    return tree


def check_zip(path: str, archive: zipfile.ZipFile) -> None:
    """Refuse a zip file that is locked or expands too far."""
    members = archive.infolist()
    check_expansion(path, os.path.getsize(path), sum(m.file_size for m in members), len(members))
    if any(member.flag_bits & _ZIP_ENCRYPTED for member in members):
        raise InputError(f"{path} needs a password. Unpack it and give the folder.")


def _zip_members(path: str) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        check_zip(path, archive)
        for info in archive.infolist():
            if not info.filename.endswith(("/", "\\")):
                yield _Member(_zip_name(path, info), info.file_size, partial(archive.open, info))


def _zip_name(path: str, info: zipfile.ZipInfo) -> str:
    if info.flag_bits & _ZIP_UTF8:
        return info.filename
    # macOS and Linux write UTF-8 names without saying so.
    try:
        return info.orig_filename.encode("cp437").decode()
    except UnicodeError as error:
        raise InputError(
            f"{path} has file names that are not UTF-8, such as {info.filename}. "
            "Unpack it and give the folder."
        ) from error


def _tar_members(path: str) -> Iterator[_Member]:
    packed, unpacked = os.path.getsize(path), 0
    with tarfile.open(path, encoding="utf-8") as archive:
        for count, info in enumerate(archive, 1):
            unpacked += info.size
            check_expansion(path, packed, unpacked, count)
            if not info.isdir():
                yield _Member(info.name, info.size, partial(archive.extractfile, info))
        # tarfile takes a cut between two members for the end; the real end is zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it is cut short")


def _bytes_of(member: _Member) -> bytes | None:
    try:
        file = member.open()
    except (KeyError, RecursionError):  # A tar link to nothing, or to itself.
        return None
    return file.read(MAX_FILE_BYTES) if file else None


def _fetch(block: Block) -> bytes:
    return block.read().tobytes()
