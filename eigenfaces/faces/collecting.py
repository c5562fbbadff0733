"""Collecting a set of faces: choosing their size, and accounting for every file."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from eigenfaces.core.arrays import Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.limits import require_memory
from eigenfaces.core.progress import log
from eigenfaces.core.text import some_of
from eigenfaces.errors import DamagedImagesError, InputError
from eigenfaces.faces.cropping import (
    CAMERA_PIXELS,
    Cropper,
    Crops,
    Pictures,
    first_size,
    warn_of_photos,
)
from eigenfaces.faces.face_set import Faces, digests_of
from eigenfaces.reading.entries import Entry
from eigenfaces.reading.images import Size

_SENSIBLE_PIXELS = 92 * 112
_PIXELS_PER_BLOCK = 1 << 22
_FACES_HELD_AT_ONCE = 8192


def load_faces(
    entries: list[Entry], given: Cropper | None, *, skip_bad: bool = False
) -> tuple[Faces, list[Entry]]:
    """Each entry's main face, and the entries in which none was detected.

    With no cropper `given`, the images themselves decide the size.
    """
    cropper = given or Cropper(_sensible_size([first_size(entries) or (1, 1)]))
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
        raise InputError("No face was found in any image. To take them whole, use `detect=False`.")
    sizes = [cut.size for _, cut in outcomes if cut.size]
    if given is None:
        if (chosen := _sensible_size(sizes)) != cropper.size:
            faces, _ = _collect(entries, replace(cropper, size=chosen))
        if set(sizes) != {chosen}:
            log.info("The images were resized to %dx%d; `size` chooses another size.", *chosen)
    framed = [entry.source for entry, cut in outcomes if cut.faces and cut.faces[0][1]]
    if cropper.pictures is Pictures.CROPS:
        warn_of_photos(sizes, faces.size)
    elif framed and not cropper.detects:
        log.info(
            "The model holds crops, so the face was cut from %s. To recognize photos, add "
            "`detect=True`.",
            some_of(framed),
        )
    return faces, undetected


def _collect(entries: list[Entry], cropper: Cropper) -> tuple[Faces, list[tuple[Entry, Crops]]]:
    outcomes: list[tuple[Entry, Crops]] = []
    digests: list[Integers] = [np.empty(0, np.int64)]
    per_block = max(1, _PIXELS_PER_BLOCK // math.prod(cropper.size))

    def blocks() -> Iterator[Pixels]:
        waiting = []
        cuts = replace(cropper, fingerprinted=True).crop(entries)
        for entry, cut in zip(entries, cuts, strict=True):
            waiting += [face for face, _ in cut.faces]
            # An outcome notes that there was a face without holding on to its pixels.
            noted = [(np.empty(0, np.uint8), box) for _, box in cut.faces]
            outcomes.append((entry, cut._replace(faces=noted)))
            if waiting and (len(waiting) == per_block or len(outcomes) == len(entries)):
                block, waiting = np.stack(waiting), []
                digests.append(digests_of(block))
                yield block

    pixels = Blocks.collect(blocks())
    used = [entry for entry, cut in outcomes if cut.faces]
    people, sources = [entry.person or "" for entry in used], [entry.source for entry in used]
    fingerprints = np.array([cut.fingerprint for _, cut in outcomes if cut.faces])
    return Faces(people, sources, np.concatenate(digests), pixels, fingerprints), outcomes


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
