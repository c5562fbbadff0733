"""From entries to faces: decode, crop or resize, and account for every file."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Array, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.limits import require_memory
from eigenfaces.core.progress import log, tracked
from eigenfaces.core.text import counted
from eigenfaces.detection import detector
from eigenfaces.detection.detector import Box, Framing
from eigenfaces.errors import DamagedImagesError, InputError
from eigenfaces.faces.face_set import Faces, digests_of
from eigenfaces.reading import images
from eigenfaces.reading.entries import Entry
from eigenfaces.reading.images import Size

CAMERA_PIXELS = 640 * 480
_SENSIBLE_PIXELS = 92 * 112
# From here on decoding outweighs the Python around it, and threads pay.
_THREADED_PIXELS = 200 * 200
_PIXELS_PER_TASK = 1 << 20
_PIXELS_PER_BLOCK = 1 << 22
_FACES_HELD_AT_ONCE = 8192


class Crops(NamedTuple):
    """What one image gave: its faces, main one first, or the reason for none."""

    faces: list[tuple[Pixels, Box | None]]
    size: Size | None = None
    problem: str | None = None


@dataclass(frozen=True, eq=False)
class Cropper:
    """Turns images into faces of one size: whole frames or, given a framing, detected faces."""

    size: Size
    framing: Framing | None = None
    guides: Array | None = None  # what to register detected faces to
    every_face: bool = False

    def crop(self, entries: list[Entry]) -> Iterator[Crops]:
        """One cut for each entry, in order."""
        native = _first_size(entries) if len(entries) > 1 else None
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
        faces = []
        for entry, cut in zip(entries, self.crop(entries), strict=True):
            if not cut.faces:
                raise InputError(f"{entry.source}: {cut.problem or 'no face was found'}.")
            faces.append(cut.faces[0][0])
        return np.stack(faces)

    def _crop_all(self, contents: list[str | bytes | Array | InputError]) -> list[Crops]:
        return [self._crop_one(content) for content in contents]

    def _crop_one(self, content: str | bytes | Array | InputError) -> Crops:
        try:
            detail = detector.DETAIL if self.framing else 4 * max(self.size)
            grey, size = images.read(content, at_least=detail)
        except InputError as error:
            return Crops([], problem=str(error).rstrip("."))
        if self.framing is None:
            return Crops([(images.resized(grey, self.size), None)], size)
        boxes = detector.find_faces(grey, main_only=not self.every_face)
        crops = [detector.crop(grey, box, self.framing, self.size, self.guides) for box in boxes]
        shown = [box.within(grey.size, size) for box in boxes]
        return Crops(list(zip(crops, shown, strict=True)), size)


def load_faces(
    entries: list[Entry], given: Cropper | None, *, skip_bad: bool = False
) -> tuple[Faces, list[Entry]]:
    """Each entry's main face, and the entries in which none was detected.

    With no cropper `given`, the images themselves decide the size.
    """
    cropper = given or Cropper(_sensible_size([_first_size(entries) or (1, 1)]))
    # The fit has its own, closer check; this one spares decoding a set that has no chance.
    least_bytes = 2 * min(len(entries), _FACES_HELD_AT_ONCE) * math.prod(cropper.size)
    require_memory(
        least_bytes, "Working on {:,} faces at {}x{}".format(len(entries), *cropper.size)
    )
    faces, outcomes = _collect(entries, cropper)
    problems = [f"{e.source}: {cut.problem}." for e, cut in outcomes if cut.problem]
    if problems and (not skip_bad or len(problems) == len(entries)):
        raise _damaged(problems, len(entries))
    for problem in problems:
        log.warning("Skipped %s", problem)
    undetected = [entry for entry, cut in outcomes if not (cut.faces or cut.problem)]
    for entry in undetected:
        log.warning("No face was found in %s", entry.source)
    if not len(faces):
        raise InputError("No face was found in any image. If they are crops, leave out `detect`.")
    sizes = [cut.size for _, cut in outcomes if cut.size]
    if given is None:
        if (chosen := _sensible_size(sizes)) != cropper.size:
            faces, _ = _collect(entries, replace(cropper, size=chosen))
        if set(sizes) != {chosen}:
            log.info("The images were resized to %dx%d; `size` chooses another size.", *chosen)
    if cropper.framing is None:
        warn_of_photos(sizes, faces.size)
    return faces, undetected


def warn_of_photos(sizes: list[Size], model_size: Size) -> None:
    """Say so when images look like whole photos and not like face crops."""
    count = sum(math.prod(size) >= CAMERA_PIXELS and size != model_size for size in sizes)
    if count:
        log.warning(
            "%s camera-sized. Taken whole, a photo is matched by its background. "
            "Add `detect=True`, or crop the faces first.",
            counted(count, "image is", "images are"),
        )


def _collect(entries: list[Entry], cropper: Cropper) -> tuple[Faces, list[tuple[Entry, Crops]]]:
    outcomes: list[tuple[Entry, Crops]] = []
    digests: list[Integers] = [np.empty(0, np.int64)]
    per_block = max(1, _PIXELS_PER_BLOCK // math.prod(cropper.size))
    # An outcome notes that there was a face without holding on to its pixels.
    placeholder: list[tuple[Pixels, Box | None]] = [(np.empty(0, np.uint8), None)]

    def blocks() -> Iterator[Pixels]:
        waiting = []
        for entry, cut in zip(entries, cropper.crop(entries), strict=True):
            waiting += [face for face, _ in cut.faces]
            outcomes.append((entry, Crops(cut.faces and placeholder, cut.size, cut.problem)))
            if waiting and (len(waiting) == per_block or len(outcomes) == len(entries)):
                block, waiting = np.stack(waiting), []
                digests.append(digests_of(block))
                yield block

    pixels = Blocks.collect(blocks())
    used = [entry for entry, cut in outcomes if cut.faces]
    people, sources = [entry.person or "" for entry in used], [entry.source for entry in used]
    return Faces(people, sources, np.concatenate(digests), pixels), outcomes


def _first_size(entries: list[Entry]) -> Size | None:
    for content in map(Entry.fetched, entries):
        try:
            return images.read(content, at_least=64).size
        except InputError:
            continue  # It is reported with the others, when all are read.
    return None


def _sensible_size(sizes: list[Size]) -> Size:
    """Most of the images' own size, unless they are photos; else ORL's area at their shape."""
    commonest, count = Counter(sizes).most_common(1)[0]
    if 2 * count > len(sizes) and math.prod(commonest) < CAMERA_PIXELS:
        return commonest
    area = min(_SENSIBLE_PIXELS, float(np.median(np.prod(sizes, axis=1))))
    aspect = float(np.median([width / height for width, height in sizes]))
    return max(1, round(math.sqrt(area * aspect))), max(1, round(math.sqrt(area / aspect)))


def _damaged(problems: list[str], images_given: int) -> DamagedImagesError:
    advice = " `skip_bad=True` goes on without them." if len(problems) < images_given else ""
    if len(problems) == 1:
        return DamagedImagesError(problems[0] + advice.replace("them", "it"))
    return DamagedImagesError(f"{len(problems):,} images cannot be read.{advice}", tuple(problems))
