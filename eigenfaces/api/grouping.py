"""Sorting unlabelled photos by person."""

import io
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL.Image import Image, fromarray

from eigenfaces.api import arguments
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection.detector import Box
from eigenfaces.errors import InputError
from eigenfaces.faces.cropping import Crops
from eigenfaces.model.grouping import groups_of
from eigenfaces.model.verification import CROPPER, full_signatures
from eigenfaces.reading import images
from eigenfaces.reading.entries import Survey, is_clutter, patterns_of
from eigenfaces.reading.finder import Data, Finder, Path
from eigenfaces.storage import result_files


@dataclass(frozen=True)
class GroupedFace:
    """The answer for one face, or for one image that gave none.

    Attributes
    ----------
    probe : str
        Where the image came from.
    box : (x, y, width, height) or None
        Where in the image the face was detected. A crop has none.
    group : int or None
        From 1, the largest group first. None for a face left alone.
    file : str or None
        Where the face was written.
    no_face : bool
        Whether the image was read, and showed no face.
    error : str or None
        Why the image could not be read.
    """

    probe: str
    box: Box | None = None
    group: int | None = None
    file: str | None = None
    no_face: bool = False
    error: str | None = None


def group(
    photos: Data, *, output: Path | None = None, exclude: str | Iterable[str] = ()
) -> list[GroupedFace]:
    """Sort faces by person, with no model. In doubt a person is split, and two are not merged.

    Parameters
    ----------
    photos : path, image, array of shape (n, height, width), or several of these
        Photos and crops both serve. Two faces of one photo are never in one group.
    output : path, optional
        A new or empty folder. It gets a folder of faces for each group, which `train` reads.
    exclude : str or list of str, optional
        Patterns of files to leave out.

    Returns
    -------
    list of GroupedFace
        In input order, with each photo's main face first.

    Examples
    --------
    >>> faces = eigenfaces.group(["data/orl/s2", "data/orl/s7"])
    >>> [face.group for face in faces[8:12]]
    [1, 1, 2, 2]
    """
    folder = None if output is None else arguments.path("output", output)
    entries = Finder(Survey(patterns_of(exclude))).probes(photos)
    if folder is not None:
        _claim(folder)
    done = list(CROPPER.worked(full_signatures, entries))
    cuts, signed = [crops for crops, _ in done], [row for _, rows in done for row in rows]
    owners = np.repeat(np.arange(len(cuts)), [len(crops.faces) for crops in cuts])
    groups = groups_of(Blocks.of(np.stack(signed)), owners) if signed else owners
    answers, numbers, written = [], map(int, groups), Counter[int]()
    for entry, crops, whole in zip(entries, cuts, _kept_whole(cuts), strict=True):
        if not crops.faces:
            error = crops.problem and crops.problem + "."
            answers.append(GroupedFace(entry.source, no_face=not error, error=error))
        for pixels, box in crops.faces:
            number, file = next(numbers), None
            if number and folder is not None:
                written[number] += 1
                file = os.path.join(folder, f"person-{number}", f"{written[number]}.png")
                _write(file, images.read(entry.fetched())[0] if whole else fromarray(pixels))
            answers.append(GroupedFace(entry.source, box, number or None, file))
    return answers


def _kept_whole(cuts: list[Crops]) -> list[bool]:
    """A set of mostly crops keeps its own framing, so that a model of it suits further crops."""
    sizes = Counter(crops.size for crops in cuts if crops.faces and not crops.faces[0][1])
    mostly = 2 * sizes.total() > sum(len(crops.faces) for crops in cuts)
    # The size also tells those crops in which the detector found a box.
    return [mostly and len(crops.faces) == 1 and crops.size in sizes for crops in cuts]


def _claim(folder: str) -> None:
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if not all(map(is_clutter, os.listdir(folder))):
            raise InputError(f"{folder} is not empty, and nothing is mixed in. Give a new folder.")
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}. Give a folder.") from error


def _write(path: str, face: Image) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    face.save(data := io.BytesIO(), "PNG")
    result_files.write(path, data.getvalue())
