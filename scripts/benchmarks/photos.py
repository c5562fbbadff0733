"""Photos, video and the commands that need no model, beside dlib where it does the same job."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from timing import Command, once, ours, output_of, race, script, table, times

Rows = Iterator[list[object]]


def _dlib(arguments: str) -> Command:
    # dlib has no wheels, so it often lives in an environment of its own.
    return [os.environ.get("DLIB_PYTHON", sys.executable), *script("dlib_peer", arguments)[1:]]


def _some_photos(folder: str, count: int, source: str = "lfw-photos") -> list[Path]:
    files = sorted(Path(source).glob("*/*.jpg"))[:count]
    for file in files:
        Path(folder, file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, Path(folder, file.parent.name))
    return files


def photos() -> None:
    """Photos against dlib, which must be installed here or for $DLIB_PYTHON."""
    first, second, *_ = _some_photos("some", 200)
    output_of(script("sets", "photo lfw-photos group.jpg"))
    output_of(ours("train orl -m crops"))
    output_of(ours("train lfw-photos --preset accurate --detect"))

    def rows() -> Rows:
        for name, work in (
            ("200 photos", "recognize some"),
            ("`verify`", f"verify {first} {second}"),
        ):
            own, peer = race(ours(work), _dlib(work))
            yield [name, own, peer, times(peer, own)]
        for name, work in {
            "12 faces in 12 megapixels": "recognize group.jpg",
            "The same, on a model of ORL's crops": "recognize group.jpg -m crops --detect",
        }.items():
            yield [name, *race(ours(work), seconds=5), "", ""]

    table("Photos", ["Work", "eigenfaces", "dlib", "Times faster"], rows())


def tenfold() -> None:
    """Photos, video and backgrounds at a usual size and at ten times that."""
    [reference, *_] = _some_photos("200", 200, "lfw-others")
    _some_photos("2000", 2000, "lfw-others")
    output_of(ours("train lfw-photos --preset accurate --detect"))
    for count in (200, 2000):
        output_of(script("sets", f"clip lfw-photos {count}.mp4 {count // 40}"))
        Path(f"{count}.txt").write_text("".join(f"{p}\n" for p in Path(str(count)).glob("*/*")))
    works = {
        "`verify`, 200 and 2,000 photos": f"verify {reference} {{}}",
        "`group`, the same": "group {}",
        "`recognize --paths-from`, the same": "recognize --paths-from {}.txt",
        "`train orl --background`, the same": "train orl --detect --background {} -m m --force",
        "720p video, 5 and 50 seconds": "recognize {}.mp4",
    }
    rows = ([name, *(once(ours(w.format(n))) for n in (200, 2000))] for name, w in works.items())
    table("At two sizes", ["Work", "Usual", "Ten times"], rows)
