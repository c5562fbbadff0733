"""Face sets derived from a public one, for timing only.

python sets.py copies SOURCE FOLDER COUNT WIDTHxHEIGHT   shifted and mirrored copies
python sets.py layouts SOURCE NAME                       NAME.zip, .tar.gz, .csv and .npz
python sets.py photo SOURCE FILE                         12 photos in one of 12 megapixels
python sets.py clip SOURCE FILE SECONDS                  a photo drifting over 720p, at 25 a second
"""

import csv
import shutil
import sys
from itertools import islice, product
from pathlib import Path

import numpy as np
from PIL import Image

import eigenfaces

# Sideways, down, mirrored. The face itself is not among them, so copies can serve as probes.
MOVES = list(product((1, -1, 2), (1, -1), (False, True)))


def copies(source: str, folder: str, count: str, size: str) -> None:
    faces, people = eigenfaces.read_faces(source, size=tuple(map(int, size.split("x"))))
    made = product(MOVES, zip(faces, people, strict=True))
    for number, ((right, down, mirrored), (face, person)) in enumerate(islice(made, int(count))):
        moved = np.pad(face, 2, "edge")[2 - down :, 2 - right :][: len(face), : face.shape[1]]
        path = Path(folder, person, f"{number}.pgm")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(moved[:, ::-1] if mirrored else moved).save(path)


def layouts(source: str, name: str) -> None:
    for kind in ("zip", "gztar"):
        shutil.make_archive(name, kind, source)
    faces, people = eigenfaces.read_faces(source)
    np.savez(name, images=faces, labels=people)
    with open(f"{name}.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows((path, path.parent.name) for path in Path(source).glob("*/*.p*"))


def photo(source: str, file: str) -> None:
    sheet = Image.new("RGB", (4000, 3000))
    for place, path in enumerate(sorted(Path(source).rglob("*.jpg"))[:120:10]):
        sheet.paste(Image.open(path).resize((1000, 1000)), (place % 4 * 1000, place // 4 * 1000))
    sheet.save(file, quality=92)


def clip(source: str, file: str, seconds: str) -> None:
    import av

    photos = [
        Image.open(path).resize((500, 500)) for path in sorted(Path(source).glob("*/*"))[::10]
    ]
    with av.open(file, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=1280, height=720, bit_rate=4_000_000)
        for number in range(25 * int(seconds)):
            frame = Image.new("RGB", (1280, 720), "grey")
            frame.paste(photos[number // 100], (100 + 4 * (number % 100), 100))
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


if __name__ == "__main__":
    {"copies": copies, "layouts": layouts, "photo": photo, "clip": clip}[sys.argv[1]](*sys.argv[2:])
