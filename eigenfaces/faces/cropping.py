"""From images to faces: decode, then crop or resize."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.progress import log, tracked
from eigenfaces.core.text import counted, some_of
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Box, Framing
from eigenfaces.errors import InputError
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.reading import images
from eigenfaces.reading.entries import Entry
from eigenfaces.reading.images import Size

CAMERA_PIXELS = 640 * 480
# From here on decoding outweighs the Python around it, and threads pay.
_THREADED_PIXELS = 200 * 200
_PIXELS_PER_TASK = 1 << 20


class Crops(NamedTuple):
    """What one image gave: its faces, main one first, or the reason for none."""

    faces: list[tuple[Pixels, Box | None]]
    size: Size | None = None
    problem: str | None = None
    fingerprint: Floats | None = None


@dataclass(frozen=True, eq=False)
class Cropper:
    """Turns images into faces of one size: whole frames or, given a framing, detected faces."""

    size: Size
    framing: Framing | None = None
    guides: Array | None = None  # what to register detected faces to
    every_face: bool = False
    fingerprinted: bool = False  # for telling copies, which recognising has no need of

    def crop(self, entries: list[Entry]) -> Iterator[Crops]:
        """One cut for each entry, in order."""
        native = first_size(entries) if len(entries) > 1 else None
        pixels = max(math.prod(native or self.size), math.prod(self.size))
        step = max(1, _PIXELS_PER_TASK // pixels // (8 if self.framing else 1))
        starts = range(0, len(entries), step)
        tasks = ([entry.fetched() for entry in entries[at : at + step]] for at in starts)
        heavy = self.framing is not None or pixels >= _THREADED_PIXELS
        done = executor.run(self._crop_all, tasks, threads=heavy and len(starts) > 1)
        for cuts in tracked(done, len(starts), "Reading"):
            yield from cuts

    def every_one(self, entries: list[Entry]) -> Pixels:
        """The main face of each entry. It is an error for one to have none."""
        cuts = list(self.crop(entries))
        problems = [
            f"{entry.source}: {cut.problem or 'no face was found'}"
            for entry, cut in zip(entries, cuts, strict=True)
            if not cut.faces
        ]
        if problems:
            raise InputError(some_of(problems) + ".")
        return np.stack([cut.faces[0][0] for cut in cuts])

    def _crop_all(self, contents: list[str | bytes | Array | InputError]) -> list[Crops]:
        return [self._crop_one(content) for content in contents]

    def _crop_one(self, content: str | bytes | Array | InputError) -> Crops:
        try:
            detail = detector.DETAIL if self.framing else 4 * max(self.size)
            grey, size, encoding = images.read(content, at_least=detail)
        except InputError as error:
            return Crops([], problem=str(error).rstrip("."))
        fingerprint = fingerprint_of(grey, encoding) if self.fingerprinted else None
        if self.framing is None:
            return Crops([(images.resized(grey, self.size), None)], size, None, fingerprint)
        boxes = detector.find_faces(grey, main_only=not self.every_face)
        crops = [detector.crop(grey, box, self.framing, self.size, self.guides) for box in boxes]
        shown = [box.within(grey.size, size) for box in boxes]
        return Crops(list(zip(crops, shown, strict=True)), size, None, fingerprint)


def warn_of_photos(sizes: Iterable[Size], model_size: Size) -> None:
    """Say so when images look like whole photos and not like face crops."""
    count = sum(math.prod(size) >= CAMERA_PIXELS and size != model_size for size in sizes)
    if count:
        log.warning(
            "%s camera-sized. Taken whole, a photo is matched by its background. "
            "Add `detect=True`, or crop the faces first.",
            counted(count, "image is", "images are"),
        )


def first_size(entries: list[Entry]) -> Size | None:
    """The size of the first image that can be read."""
    for content in map(Entry.fetched, entries):
        try:
            return images.read(content, at_least=64).size
        except InputError:
            continue  # It is reported with the others, when all are read.
    return None
