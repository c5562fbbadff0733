import io
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

import eigenfaces
from support import refusal


def people_in(archive, **options):
    return sorted(set(eigenfaces.read_faces(archive, **options)[1]))


def test_a_flipped_bit_is_found(faces):
    with tarfile.open("set.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add("faces")
    data = bytearray(Path("set.tar.gz").read_bytes())
    data[data.index(faces[0].read_bytes()[:80]) + 70] ^= 1
    Path("set.tar.gz").write_bytes(data)
    assert "CRC" in refusal("train", "set.tar.gz")


@pytest.mark.parametrize(
    ("name", "encoding", "field"),
    [("Zoë", "cp437", False), ("Zoë", "utf-8", False), ("Зоя", "cp866", True)],
)
def test_zip_names_from_other_systems(faces, name, encoding, field):
    written = name.encode(encoding)
    stand_in = b"Q" * len(written)
    info = zipfile.ZipInfo(f"{stand_in.decode()}/1.png")
    if field:
        body = struct.pack("<BI", 1, zlib.crc32(written + b"/1.png")) + f"{name}/1.png".encode()
        info.extra = struct.pack("<HH", 0x7075, len(body)) + body
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(info, faces[0].read_bytes())
        archive.write(faces[4], "Bo/1.png")
        archive.writestr("LISEZ-MOI-XX.txt", "")
    foreign = data.getvalue().replace(stand_in, written).replace(b"-XX.", b"-\xff\x82.")
    Path("set.zip").write_bytes(foreign)
    assert people_in("set.zip") == ["Bo", name]


def write_linked(*links):
    with tarfile.open("set.tar", "w") as archive:
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
        archive.add("faces/p1", "set/p1")
        archive.add("faces/p2", "set/p2")
        archive.add("faces/p3", ".store/p3")


@pytest.mark.parametrize(
    "link",
    [
        ("set/p3", tarfile.SYMTYPE, "../.store/p3"),
        ("set/p3/1.png", tarfile.SYMTYPE, "../../.store/p3/1.png"),
        ("set/p3/1.png", tarfile.LNKTYPE, ".store/p3/1.png"),
    ],
)
def test_links_in_a_tar_are_followed(faces, link):
    write_linked(link, ("set/p1/up", tarfile.SYMTYPE, ".."))
    assert people_in("set.tar") == ["p1", "p2", "p3"]


def test_a_person_who_is_only_linked_to_is_not_lost_in_silence(faces):
    write_linked(("set/p4", tarfile.SYMTYPE, "../../faces/p4"))
    assert "set/p4 leads out of the archive" in refusal("train", "set.tar")
    assert people_in("set.tar", exclude="p4") == ["p1", "p2"]


@pytest.mark.parametrize("name", ["set.rar", "set.7z"])
def test_other_archives_are_to_be_unpacked(faces, name):
    Path(name).write_bytes(b"Rar!\x1a\x07\0")
    assert "Unpack it" in refusal("train", name)


def test_a_zip_member_that_ends_early_is_damage(faces, monkeypatch):
    def ends_early(*_):
        raise EOFError  # as zipfile does, with no message

    with zipfile.ZipFile("set.zip", "w") as archive:
        archive.write(faces[0])
    monkeypatch.setattr(zipfile.ZipFile, "read", ends_early)
    assert "cut short" in refusal("train", "set.zip")
