"""Collecting a set of faces: choosing their size, and accounting for every file."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.limits import require_memory
from eigenfaces.core.progress import log
from eigenfaces.core.text import some_of
from eigenfaces.errors import DamagedImagesError, InputError
from eigenfaces.faces.cropping import (
    CAMERA_PIXELS,
    FEWEST_REFERENCES,
    RIVALS,
    Cropper,
    Crops,
    first_size,
    warn_of_photos,
)
from eigenfaces.faces.face_set import Faces, digests_of
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.faces.spotting import Pictures
from eigenfaces.reading import video
from eigenfaces.reading.entries import Clip, Entry
from eigenfaces.reading.images import Size

_SENSIBLE_PIXELS = 92 * 112
_PIXELS_PER_BLOCK = 1 << 22
_FACES_HELD_AT_ONCE = 8192
_REFERENCES = 8
_CLIP_SECONDS = 60
_UNLIKE = "its face is unlike the person's others. If it is theirs, crop the photo to it"
_SHOTS = "it may show several people, and none is clearly the one meant. Cut it to one shot"

# As `model.subjects.subject`, which needs the judge and so lies above this layer.
Chooser = Callable[[Pixels, Pixels, Crops | None], Integers]
_Outcomes = list[tuple[Entry, Crops]]


def load_faces(
    entries: list[Entry],
    given: Cropper | None,
    known: Faces | None = None,
    choose: Chooser | None = None,
    *,
    skip_bad: bool = False,
    blind: bool = False,
) -> tuple[Faces, list[Entry]]:
    """The face of each entry's person, and the entries that gave none.

    With no cropper `given`, the images themselves decide the size. Among rival faces, `choose`
    finds the one that agrees with the person's others, here or in `known`, unless it is `blind`.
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
        stills = any(not isinstance(entry.content, Clip) for entry in entries)
        whole = " To take them whole, use `detect=False`." * stills
        raise InputError(f"No face was found in any image.{whole}")
    faces, doubtful = _subjects(faces, outcomes, known, choose, blind)
    if not len(faces):
        raise InputError(f"{some_of([e.source for e, _ in doubtful])}: {doubtful[0][1]}.")
    for entry, why in doubtful:
        log.warning("Skipped %s: %s.", entry.source, why)
    sizes = [cut.size for _, cut in outcomes if cut.size]
    if given is None:
        if (chosen := _sensible_size(sizes)) != cropper.size:
            faces, _ = _collect(entries, replace(cropper, size=chosen))
        if set(sizes) != {chosen}:
            log.info("The images were resized to %dx%d; `size` chooses another size.", *chosen)
    skipped = {entry.source for entry, _ in doubtful}
    boxed = (entry.source for entry, cut in outcomes if cut.faces and cut.faces[0][1])
    framed = [source for source in boxed if source not in skipped]
    if cropper.pictures is Pictures.CROPS:
        warn_of_photos(sizes, faces.size)
    elif framed and not cropper.detects:
        log.info(
            "The model holds crops, so the face was cut from %s. To recognize photos, add "
            "`detect=True`.",
            some_of(framed),
        )
    return faces, undetected + [entry for entry, _ in doubtful]


def _collect(entries: list[Entry], cropper: Cropper) -> tuple[Faces, _Outcomes]:
    """Every face that may be an entry's subject."""
    outcomes: _Outcomes = []
    people: list[str] = []
    sources: list[str] = []
    fingerprints: list[Floats | None] = []
    digests: list[Integers] = [np.empty(0, np.int64)]
    per_block = max(1, _PIXELS_PER_BLOCK // math.prod(cropper.size))

    def faces() -> Iterator[Pixels]:
        stills = [entry for entry in entries if not isinstance(entry.content, Clip)]
        cuts = replace(cropper, fingerprinted=True).crop(stills)
        for entry in entries:
            if isinstance(entry.content, Clip):
                cut, numbers = _of_clip(entry.source, entry.content, cropper)
                sources.extend(f"{entry.source}[{number}]" for number in numbers)
                # Whole frames differ too little to tell copies by.
                fingerprints.extend(fingerprint_of(Image.fromarray(face)) for face, _ in cut.faces)
            else:
                cut = next(cuts)
                sources.extend(entry.source for _ in cut.faces)
                fingerprints.extend(cut.fingerprint for _ in cut.faces)
            people.extend(entry.person or "" for _ in cut.faces)
            # An outcome notes that there was a face without holding on to its pixels.
            noted = [(np.empty(0, np.uint8), box) for _, box in cut.faces]
            outcomes.append((entry, cut._replace(faces=noted)))
            yield from (face for face, _ in cut.faces)
        next(cuts, None)  # This ends its threads and its progress bar.

    def blocks(waiting: Iterator[Pixels]) -> Iterator[Pixels]:
        while some := list(islice(waiting, per_block)):
            digests.append(digests_of(block := np.stack(some)))
            yield block

    pixels = Blocks.collect(blocks(faces()))
    return Faces(people, sources, np.concatenate(digests), pixels, np.array(fingerprints)), outcomes


def _of_clip(source: str, clip: Clip, cropper: Cropper) -> tuple[Crops, list[int]]:
    """The faces of a clip's frames as one cut, and the frame of each."""
    if cropper.pictures is Pictures.CROPS:
        return Crops([], problem="a video's faces must be detected. Add `detect=True`"), []
    faces, numbers = [], []
    for number, time, cut in replace(cropper, pictures=Pictures.PHOTOS).watch(clip, video.EVERY):
        if cut.problem:
            return cut, []
        if time > _CLIP_SECONDS:
            log.info("Only the first %d seconds of %s were looked at.", _CLIP_SECONDS, source)
            break
        faces += [cut.faces[at] for at in cut.rivals]
        numbers += [number] * len(cut.rivals)
    return Crops(faces), numbers


def _subjects(
    faces: Faces, outcomes: _Outcomes, known: Faces | None, choose: Chooser | None, blind: bool
) -> tuple[Faces, list[tuple[Entry, str]]]:
    """The faces of the people whom the entries are filed under, and why others are in doubt."""
    (kept, alone), checked, start = np.zeros((2, len(faces)), bool), [], 0
    for entry, cut in (each for each in outcomes if each[1].faces):
        alone[start] = len(cut.faces) == 1
        kept[start] = alone[start] if isinstance(entry.content, Clip) else cut.has_subject
        # A lone face at a photo's side may be a companion's, with the person's own undetected.
        if not alone[start] or (cut.faces[0][1] and not cut.is_portrait):
            checked.append((entry, cut, np.arange(start, start + len(cut.faces))))
        start += len(cut.faces)
    sure, doubtful = kept & (not blind), []
    advice = "" if blind else ", or add a photo of the person alone"
    for entry, cut, places in checked:
        own = np.setdiff1d(np.flatnonzero(sure & (faces.labels == faces.labels[places[0]])), places)
        # Photos with one companion would bear each other out, so those with none come first.
        own = own[alone[own]] if alone[own].sum() >= FEWEST_REFERENCES else own
        references = [*faces.pixels.take(own[:_REFERENCES])]
        if known and entry.person in known.names:
            own = np.flatnonzero(known.labels == known.names.index(entry.person))
            references += [*known.pixels.take(own[:_REFERENCES])]
        photo = None if isinstance(entry.content, Clip) else cut
        if choose and (references or not photo):
            chosen = choose(faces.pixels.take(places), np.array(references), photo)
            kept[places] = np.isin(places, places[chosen])
        if not kept[places].any():
            why = (RIVALS if photo else _SHOTS) + advice
            doubtful.append((entry, _UNLIKE if photo and len(cut.rivals) == 1 else why))
    return faces.select(np.flatnonzero(kept)), doubtful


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
