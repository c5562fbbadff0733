"""How many faces the detector finds, how many false boxes it gives, and how fast.

python detection.py [FOLDER]   the folder with the public sets; by default, the current one
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np
from PIL import Image
from skimage import data
from timing import table

from eigenfaces.detection.detector import FUNNELED, Detection, detect, detect_all

Rows = Iterator[list[object]]
Place = tuple[float, float, float]  # a face's centre and side

_FACELESS = ("brick", "grass", "gravel", "coffee", "coins", "rocket", "page", "text", "moon")


def _read(folder: Path) -> list[Image.Image]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [Image.open(path).convert("L") for path in paths if path.stem.upper() != "README"]


def _is_at(face: Detection, place: Place) -> bool:
    x, y, side = place
    return math.hypot(face.x - x, face.y - y) < side / 4 and 2 / 3 < face.side / side < 3 / 2


def _is_subject(face: Detection) -> bool:
    """LFW's subject is the face on the central pixel. Its size and place vary."""
    holds = max(abs(face.x - FUNNELED.x), abs(face.y - FUNNELED.y)) < face.side / 2
    return holds and face.side > FUNNELED.side / 2


def _share(hits: list[bool]) -> str:
    return f"{100 * sum(hits) / len(hits):.1f}% of {len(hits):,}"


def _collages(photos: list[Image.Image], grounds: list[Image.Image]) -> Rows:
    """Twenty heads at a time, 37 to 110 pixels wide and tilted up to 25 degrees, on a texture."""
    chance, hits, false = np.random.default_rng(0), [], []
    for first in range(0, len(photos), 20):
        collage, places = grounds[first // 20 % len(grounds)].resize((800, 640)), []
        for cell, photo in enumerate(photos[first : first + 20]):
            head = photo.rotate(chance.uniform(-25, 25), Image.Resampling.BICUBIC)
            width = round(37 * (110 / 37) ** chance.random() * 150 / FUNNELED.side)
            left, top = 160 * np.array([cell % 5, cell // 5]) + chance.integers(0, 161 - width, 2)
            collage.paste(head.resize((width, width), box=(50, 50, 200, 200)), (left, top))
            places.append((left + width / 2, top + width / 2, width * FUNNELED.side / 150))
        faces = detect(collage)
        hits += [any(_is_at(face, place) for face in faces) for place in places]
        false.append(sum(not any(_is_at(face, place) for place in places) for face in faces))
    yield ["Collages: faces of 37 to 110 pixels", _share(hits)]
    yield ["Collages: other boxes", f"{sum(false)} in {len(false)} collages"]


def _milliseconds(photos: list[Image.Image], together: int = 1) -> str:
    times = []
    for at in range(0, len(photos), together):
        started = process_time()
        detect_all(photos[at : at + together])
        times.append((process_time() - started) / together)
    return f"{1000 * median(times):.1f} ms"


def main(sets: str = ".") -> None:
    photos = _read(Path(sets, "lfw-photos"))
    grounds = [Image.fromarray(getattr(data, name)()).convert("L") for name in _FACELESS]

    def rows() -> Rows:
        for name, tilt in ("`lfw-photos`", 0), ("The same, tilted 25 degrees", 25):
            tilted = (
                photo.rotate(tilt * (-1) ** at, Image.Resampling.BICUBIC)
                for at, photo in enumerate(photos)
            )
            yield [name, _share([any(map(_is_subject, detect(each))) for each in tilted])]
        yield from _collages(photos, grounds)
        for name in ("orl", "ar", "lfwcrop-10", "yale", "yaleb", "faces94"):
            counts = [len(detect(image)) for image in _read(Path(sets, name))]
            yield [f"`{name}`: just one face", _share([count == 1 for count in counts])]
        false = sum(len(detect(photo.rotate(180))) for photo in photos)
        yield ["`lfw-photos` upside down: boxes", f"{false} in {len(photos)} photos"]
        faceless = [
            each.rotate(turn, expand=True) for each in grounds for turn in (0, 90, 180, 270)
        ]
        false = sum(len(detect(each)) for each in faceless)
        yield ["Pictures with no face: boxes", f"{false} in {len(faceless)} pictures"]
        yield ["Time for 250x250", _milliseconds(photos[::4])]
        yield ["The same, 16 at once", _milliseconds(photos[:192], 16)]
        for size in (1280, 720), (4000, 3000):
            scene = Image.fromarray(data.astronaut()).convert("L").resize(size)
            yield ["Time for {}x{}".format(*size), _milliseconds([scene] * 5)]

    table("Detection", ["Test", "Result"], rows())


if __name__ == "__main__":
    main(*sys.argv[1:])
