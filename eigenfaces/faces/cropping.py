"""From images to faces: decode, then crop or resize."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core import executor
from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.progress import log, tracked
from eigenfaces.core.text import counted, some_of
from eigenfaces.detection import detector, placement
from eigenfaces.detection.detector import SURE_SCORE, Box, Detection
from eigenfaces.detection.framing import USUAL_FRAMING, around, cut, framed
from eigenfaces.detection.poses import composed, cover_of
from eigenfaces.errors import InputError
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.reading import images, video
from eigenfaces.reading.entries import Clip, Entry
from eigenfaces.reading.images import Picture, Size

CAMERA_PIXELS = 640 * 480
RIVALS = "it shows several faces, and none is clearly the one meant. Crop it to one"
# From here on even raw pixels outweigh the Python around them, and threads pay.
_THREADED_PIXELS = 200 * 200
_PHOTOS_FOR_PROCESSES = 64  # They take longer than a process takes to start.
_PIXELS_PER_TASK, _PHOTOS_PER_TASK = 1 << 20, 16
_CLEAR_LIKENESS = 3  # Over nine in ten crops of ORL, AR and LFW have more.
# A face that the detector misses is mostly a tight crop, whose square overflows it. In other
# things placement settles on less, so there it must be surer. Chosen on Yale B's darkest crops.
_COVERS, _LEAST_LIKENESSES = (1.0, 1.7), (_CLEAR_LIKENESS, placement.NO_FACE_LIKENESS)
# Where an image may show anything, an unsure detection needs this likeness too. LFW's have it.
_FAINT = -1
# A face with this share of the main one's side is its rival, unless the photo is a portrait: the
# main face spans so much of it, and lies so near its centre. Chosen on LFW.
_RIVAL_SIDE, _PORTRAIT_SPAN, _PORTRAIT_OFFSET = 0.6, 0.3, 0.1

Face = tuple[Pixels, Box | None]


class Crops(NamedTuple):
    """What one image gave: its faces, main one first, or the reason for none."""

    faces: list[Face]
    size: Size | None = None
    problem: str | None = None
    fingerprint: Floats | None = None

    @property
    def is_portrait(self) -> bool:
        """Whether the first face is clearly the subject, whatever others there are."""
        if not (self.faces and (box := self.faces[0][1]) and self.size):
            return False
        centre = np.add(box[:2], np.divide(box[2:], 2)) / self.size
        central = math.dist(centre, (0.5, 0.5)) < _PORTRAIT_OFFSET
        return central and box.width > _PORTRAIT_SPAN * max(self.size)


class Pictures(Enum):
    """What the images are taken to be."""

    CROPS = "each is a face, to be resized"
    PHOTOS = "their faces are detected and framed"
    EITHER = "faces are framed, also one that fills its image"
    MOSTLY_CROPS = "as crops, but a photo among them is framed, and what is no face is left out"


@dataclass(frozen=True, eq=False)
class Cropper:
    """Turns images into faces of one size."""

    size: Size
    pictures: Pictures = Pictures.CROPS
    framing: Floats = field(default_factory=USUAL_FRAMING.copy)
    every_face: bool = False  # or only the main one and its rivals
    fingerprinted: bool = False  # for telling copies, which recognising has no need of
    # Cuts detected faces by a closer guide than the one framing.
    guide: Callable[[list[Image.Image], list[Detection]], list[Pixels]] | None = None

    @property
    def detects(self) -> bool:
        return self.pictures in (Pictures.PHOTOS, Pictures.EITHER)

    def crop(self, entries: list[Entry]) -> Iterator[Crops]:
        """One cut for each entry, in order."""
        native = first_size(entries) if len(entries) > 1 else None
        pixels = max(math.prod(native or self.size), math.prod(self.size))
        step = max(1, _PIXELS_PER_TASK // pixels)
        step = min(step, _PHOTOS_PER_TASK) if self.detects else step
        starts = range(0, len(entries), step)
        tasks = ([entry.fetched() for entry in entries[at : at + step]] for at in starts)
        heavy = self.detects or pixels >= _THREADED_PIXELS or any(map(_is_compressed, entries[:1]))
        long = self.detects and len(entries) >= _PHOTOS_FOR_PROCESSES
        done = executor.run(
            self._crop_all, tasks, threads=heavy and len(starts) > 1, processes=long
        )
        for cuts in tracked(done, len(starts), "Reading"):
            yield from cuts

    def watch(self, clip: Clip, every: float) -> Iterator[tuple[int, float, Crops]]:
        """The number, the time and the cut of a frame for each `every` seconds."""
        # Threads work ahead, so a live frame's answer would wait for later frames.
        return executor.run(self._crop_frame, video.frames(clip, every), threads=not clip.is_live)

    def every_one(self, entries: list[Entry]) -> Pixels:
        """The main face of each entry. It is an error for one to have none, or rivals."""
        cuts = list(self.crop(entries))
        problems = [
            f"{entry.source}: {RIVALS if each.faces else each.problem or 'no face was found'}"
            for entry, each in zip(entries, cuts, strict=True)
            if len(each.faces) != 1 and not each.is_portrait
        ]
        if problems:
            raise InputError(some_of(problems) + ".")
        return np.stack([each.faces[0][0] for each in cuts])

    def _crop_frame(self, frame: video.Frame) -> tuple[int, float, Crops]:
        return frame.number, frame.time, self._crop_all([frame.content])[0]

    def _crop_all(self, contents: list[images.Content]) -> list[Crops]:
        cuts = []
        detail = 4 * max(self.size) if self.pictures is Pictures.CROPS else detector.DETAIL
        for some in _pictures(contents, detail):
            found = iter(self.faces_in([each.grey for each in some if isinstance(each, Picture)]))
            for each in some:
                if isinstance(each, str):
                    cuts.append(Crops([], problem=each))
                    continue
                grey, size, encoding = each
                faces = [(face, box and box.within(grey.size, size)) for face, box in next(found)]
                fingerprint = fingerprint_of(grey, encoding) if self.fingerprinted else None
                cuts.append(Crops(faces, size, None, fingerprint))
        return cuts

    def faces_in(self, greys: list[Image.Image]) -> list[list[Face]]:
        """Each image's faces, main one first. One that is the image, undetected, has no box."""
        if self.pictures is Pictures.CROPS:
            return [[(images.resized(grey, self.size), None)] for grey in greys]
        if self.pictures is Pictures.PHOTOS:
            return self._framed(greys, detector.detect_all(greys))
        stacks = (np.array([*alike]) for _, alike in groupby(greys, lambda grey: grey.size))
        placings = [each for stack in stacks for each in zip(*placement.placed(stack), strict=True)]
        searched = [
            at
            for at, (pose, likeness) in enumerate(placings)
            if likeness <= _CLEAR_LIKENESS or cover_of(pose) < self._least_cover
        ]
        found = dict(
            zip(searched, detector.detect_all([greys[at] for at in searched]), strict=True)
        )
        chosen = [self._chosen(g, found.get(at, []), *placings[at]) for at, g in enumerate(greys)]
        detected = self._framed(greys, [faces for faces, _ in chosen])
        return [faces or whole for faces, (_, whole) in zip(detected, chosen, strict=True)]

    @property
    def _least_cover(self) -> float:
        """A face that covers less than this of its image is in a photo, not a crop."""
        if self.pictures is Pictures.MOSTLY_CROPS:
            return min(placement.LEAST_COVER, 0.5 / float(cover_of(self.framing)))
        return placement.LEAST_COVER

    def _chosen(
        self, grey: Image.Image, found: list[Detection], pose: Floats, likeness: float
    ) -> tuple[list[Detection], list[Face]]:
        """Either the detections to frame, or the face that the image is, or neither."""
        if found and found[0].side ** 2 < 0.9 * self._least_cover * grey.width * grey.height:
            if found[0].score > SURE_SCORE or around([grey] * len(found), found)[1].max() > _FAINT:
                return found, []
            found = []
        if not found and likeness < np.interp(cover_of(pose), _COVERS, _LEAST_LIKENESSES):
            return [], []
        if self.pictures is Pictures.MOSTLY_CROPS:
            return [], [(images.resized(grey, self.size), None)]
        if found:
            return found, []
        return [], [(cut(grey, composed(pose[None], self.framing[None])[0], self.size), None)]

    def _framed(self, greys: list[Image.Image], found: list[list[Detection]]) -> list[list[Face]]:
        least = 0 if self.every_face else _RIVAL_SIDE
        found = [[face for face in each if face.side >= least * each[0].side] for each in found]
        owners = [grey for grey, each in zip(greys, found, strict=True) for _ in each]
        frame = self.guide or partial(framed, framing=self.framing, size=self.size)
        crops = iter(frame(owners, [*chain(*found)]) if owners else [])
        return [[(next(crops), face.box()) for face in each] for each in found]


def _is_compressed(entry: Entry) -> bool:
    raw = isinstance(entry.content, np.ndarray) or entry.source.endswith((".pgm", ".ppm", ".pnm"))
    return not raw


def _pictures(contents: list[images.Content], detail: int) -> Iterator[list[Picture | str]]:
    """Each picture or the reason for none, in lists of few enough pixels to hold at once."""
    some: list[Picture | str] = []
    pixels = 0
    for content in contents:
        try:
            some.append(picture := images.read(content, at_least=detail))
            pixels += math.prod(picture.grey.size)
        except InputError as error:
            some.append(str(error).rstrip("."))
        if pixels > _PIXELS_PER_TASK:
            yield some
            some, pixels = [], 0
    yield some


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
