"""From images to faces: decode, then crop or resize."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.progress import log, tracked
from eigenfaces.core.text import counted, some_of
from eigenfaces.detection import detector
from eigenfaces.errors import InputError
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.faces.spotting import Face, Pictures, Spotter
from eigenfaces.reading import images, video
from eigenfaces.reading.entries import Clip, Entry, RowSize
from eigenfaces.reading.images import Picture, Size

Outcome = TypeVar("Outcome")

CAMERA_PIXELS = 640 * 480
RIVALS = "it shows several faces, and none is clearly the one meant. Crop it to one"
FEWEST_REFERENCES = 3  # With fewer photos of a person, no face of theirs is doubted.
# From here on even raw pixels outweigh the Python around them, and threads pay.
_THREADED_PIXELS = 200 * 200
# So many take longer than a process takes to start.
_PHOTOS_FOR_PROCESSES, _CROPS_FOR_PROCESSES = 64, 2000
_PIXELS_PER_TASK, _PHOTOS_PER_TASK = 1 << 20, 16
# In a portrait, the main face spans this much of the photo and lies this near its centre. From LFW.
_PORTRAIT_SPAN, _PORTRAIT_OFFSET = 0.3, 0.1
_RIVAL_SIDE = 0.6  # A face with this share of the main one's side is its rival. Chosen on LFW.


class Crops(NamedTuple):
    """What one image gave: its faces, main one first, or the reason for none."""

    faces: list[Face]
    size: Size | None = None
    problem: str | None = None
    fingerprint: Floats | None = None

    @property
    def rivals(self) -> list[int]:
        """The places of the main face, and of those that are about as large."""
        sides = [max(box[2:]) if box else 0 for _, box in self.faces]
        return [at for at, side in enumerate(sides) if side >= _RIVAL_SIDE * sides[0]]

    @property
    def has_subject(self) -> bool:
        return len(self.rivals) == 1 or self.is_portrait

    @property
    def is_portrait(self) -> bool:
        """Whether the first face is clearly the subject, whatever others there are."""
        if not (self.faces and (box := self.faces[0][1]) and self.size):
            return False
        centre = np.add(box[:2], np.divide(box[2:], 2)) / self.size
        central = math.dist(centre, (0.5, 0.5)) < _PORTRAIT_OFFSET
        filling = len(self.faces) == 1 and 2 * box.width > max(self.size)
        return filling or (central and box.width > _PORTRAIT_SPAN * max(self.size))


@dataclass(frozen=True, eq=False)
class Cropper(Spotter):
    """Turns image files into faces of one size."""

    fingerprinted: bool = False  # for telling copies, which recognising has no need of

    def crop(self, entries: list[Entry]) -> Iterator[Crops]:
        """One cut for each entry, in order."""
        return self._in_batches(self._crop_all, entries, busy=False)

    def worked(
        self, work: Callable[[Pixels], Iterable[Outcome]], entries: list[Entry]
    ) -> Iterator[tuple[Crops, list[Outcome]]]:
        """As `crop`, with what `work` gives for each face. It gets a stack of them at a time."""
        return self._in_batches(partial(self._work_on, work), entries, busy=True)

    def _in_batches(
        self,
        work: Callable[[list[images.Content]], list[Outcome]],
        entries: list[Entry],
        busy: bool,
    ) -> Iterator[Outcome]:
        pictures = len(entries) > 1 and not isinstance(self.size, RowSize)
        native = first_size(entries) if pictures else None
        pixels = max(math.prod(native or self.size), math.prod(self.size))
        step = max(1, _PIXELS_PER_TASK // pixels)
        step = min(step, _PHOTOS_PER_TASK) if self.detects else step
        starts = range(0, len(entries), step)
        tasks = ([entry.fetched() for entry in entries[at : at + step]] for at in starts)
        heavy = self.detects or pixels >= _THREADED_PIXELS or any(map(_is_compressed, entries[:1]))
        least = _PHOTOS_FOR_PROCESSES if self.detects else _CROPS_FOR_PROCESSES
        threads, long = (busy or heavy) and len(starts) > 1, len(entries) >= least
        done = executor.run(work, tasks, threads=threads, processes=long and (busy or heavy))
        for outcomes in tracked(done, len(starts), "Reading"):
            yield from outcomes

    def _work_on(
        self, work: Callable[[Pixels], Iterable[Outcome]], contents: list[images.Content]
    ) -> list[tuple[Crops, list[Outcome]]]:
        cuts = self._crop_all(contents)
        faces = [face for cut in cuts for face, _ in cut.faces]
        outcomes = iter(work(np.stack(faces)) if faces else ())
        return [(cut, list(islice(outcomes, len(cut.faces)))) for cut in cuts]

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
            if not each.has_subject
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
