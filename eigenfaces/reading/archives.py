"""Zip and tar archives, read in one pass. Nothing is unpacked under a member's name."""

import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from eigenfaces.core.blocks import Block, Spool
from eigenfaces.core.limits import MAX_FILE_BYTES, check_expansion
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import (
    Content,
    Entry,
    Survey,
    Tree,
    has_image_suffix,
    is_clutter,
    looks_like_image,
)

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ZIP_ENCRYPTED, _ZIP_UTF8, _ZIP_UNICODE_PATH = 0x1, 0x800, b"up"
_MOST_HOPS = 8

_Place = tuple[str, ...]


class _Member(NamedTuple):
    name: str
    data: bytes = b""
    target: str | None = None  # where a link leads, from the archive's root


def read(path: str, survey: Survey) -> Tree:
    contents: dict[_Place, Content | None] = {}  # None for what is no image
    links: dict[_Place, str] = {}
    spool = Spool()
    members = _zip_members(path) if path.lower().endswith(".zip") else _tar_members(path)
    try:
        for name, data, target in members:
            contents[_place(name)] = None
            if target is not None:
                links[_place(name)] = posixpath.normpath(target)
            elif has_image_suffix(name) or looks_like_image(data):
                contents[_place(name)] = partial(_fetch, spool.keep(np.frombuffer(data, np.uint8)))
    except (*_DAMAGE, NotImplementedError, UnicodeError) as error:
        cause = str(error).partition("\n")[0].rstrip(":") or "it is cut short"
        raise InputError(
            f"{path} is damaged or not a readable archive ({cause}). Copy it again, or unpack it."
        ) from error

    def wanted(place: _Place) -> bool:
        return not (any(map(is_clutter, place)) or survey.excludes("/".join([path, *place])))

    for link in filter(wanted, links):
        _follow(path, link, links, contents, wanted)
    tree: Tree = {}
    for place, content in contents.items():
        source = "/".join([path, *place])
        if place and content is not None and wanted(place):
            tree[place] = Entry(source, content)
        elif not survey.excludes(source):
            survey.passed_over.append(source)
    return tree


def _follow(
    path: str,
    link: _Place,
    links: dict[_Place, str],
    contents: dict[_Place, Content | None],
    wanted: Callable[[_Place], bool],
) -> None:
    """Put what a link leads to in its place. As on disk, a folder is read only once."""
    target = link
    for _ in range(_MOST_HOPS):
        if via := next((target[:n] for n in range(len(target) + 1) if target[:n] in links), None):
            target = (*links[via].split("/"), *target[len(via) :])
    if target in contents and target not in links:
        contents[link] = contents[target]
    elif has_image_suffix(link[-1]):
        contents[link] = InputError("this link leads out of the archive. Remove it")
    elif below := [place for place in contents if place[: len(target)] == target]:
        if not wanted(target):
            contents |= {link + place[len(target) :]: contents[place] for place in below}
    elif "." not in link[-1] and target != (".",):  # It may be a person's folder.
        raise InputError(
            f"{path}: the link {'/'.join(link)} leads out of the archive. Pack what it points to "
            "(tar -h), or leave it out with `exclude`."
        )


def _place(name: str) -> _Place:
    return tuple(part for part in name.replace("\\", "/").split("/") if part.strip("."))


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
            name = _zip_name(info)
            if not name.endswith(("/", "\\")):
                data = archive.read(info) if info.file_size <= MAX_FILE_BYTES else b""
                linked = stat.S_ISLNK(info.external_attr >> 16)
                yield _Member(name, data, _beside(name, data.decode()) if linked else None)


def _zip_name(info: zipfile.ZipInfo) -> str:
    """The name, by sections 4.6.9 and D.2 of PKWARE's APPNOTE."""
    if info.flag_bits & _ZIP_UTF8:
        return info.filename
    written, extra = info.orig_filename.encode("cp437"), info.extra
    checksum = zlib.crc32(written).to_bytes(4, "little")
    while extra:
        end = 4 + int.from_bytes(extra[2:4], "little")
        if extra[:2] == _ZIP_UNICODE_PATH and extra[5:9] == checksum:
            return extra[9:end].decode()
        extra = extra[end:]
    try:
        return written.decode()  # macOS and Linux write UTF-8 without saying so.
    except UnicodeError:
        return info.filename


def _tar_members(path: str) -> Iterator[_Member]:
    packed, unpacked = os.path.getsize(path), 0
    with tarfile.open(path, encoding="utf-8") as archive:
        for count, info in enumerate(archive, 1):
            unpacked += info.size
            check_expansion(path, packed, unpacked, count)
            if info.issym() or info.islnk():
                target = _beside(info.name, info.linkname) if info.issym() else info.linkname
                yield _Member(info.name, target=target)
            elif file := archive.extractfile(info):
                yield _Member(info.name, file.read() if info.size <= MAX_FILE_BYTES else b"")
        # tarfile takes a cut between two members for the end; the real end is zeros.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError
        # The checksum is tested only when the very end is read.
        while rest := archive.fileobj.read(1 << 20):
            check_expansion(path, packed, unpacked := unpacked + len(rest), 0)


def _beside(name: str, target: str) -> str:
    return posixpath.join(posixpath.dirname(name), target)


def _fetch(block: Block) -> bytes:
    return block.read().tobytes()
