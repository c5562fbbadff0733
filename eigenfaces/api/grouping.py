"""Sorting unlabelled photos by person."""

import io
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from PIL.Image import Image, fromarray

from eigenfaces.api import arguments
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection.detector import Box
from eigenfaces.errors import InputError
from eigenfaces.features.signatures import FULL, signatures
from eigenfaces.model.grouping import groups_of
from eigenfaces.model.verification import CROPPER
from eigenfaces.reading import images
from eigenfaces.reading.finder import Data, Path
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
    entries = arguments.reading({"exclude": exclude}).finder(None).probes(photos)
    if folder is not None:
        _claim(folder)
    answers: list[GroupedFace] = []
    rows, owners, faces = [], [], []  # each face's place among the answers, its photo, its pixels
    for photo, crops in enumerate(replace(CROPPER, every_face=True).crop(entries)):
        source, error = entries[photo].source, crops.problem and crops.problem + "."
        for pixels, box in crops.faces:
            rows.append(len(answers))
            owners.append(photo)
            faces.append(pixels)
            answers.append(GroupedFace(source, box))
        if not crops.faces:
            answers.append(GroupedFace(source, no_face=not error, error=error))
    if not faces:
        return answers
    groups = groups_of(signatures(Blocks.of(np.stack(faces)), FULL), np.array(owners))
    # A set of crops keeps its own framing, so that a model of it suits further crops.
    mostly_crops = 2 * sum(answers[row].box is None for row in rows) > len(rows)
    written: Counter[int] = Counter()
    for row, photo, pixels, number in zip(rows, owners, faces, groups.tolist(), strict=True):
        file = None
        if number and folder is not None:
            written[number] += 1
            file = os.path.join(folder, f"person-{number}", f"{written[number]}.png")
            whole = mostly_crops and answers[row].box is None
            _write(file, images.read(entries[photo].fetched())[0] if whole else fromarray(pixels))
        answers[row] = replace(answers[row], group=number or None, file=file)
    return answers


def _claim(folder: str) -> None:
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.listdir(folder):
            raise InputError(f"{folder} is not empty, and nothing is mixed in. Give a new folder.")
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}. Give a folder.") from error


def _write(path: str, face: Image) -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    face.save(data := io.BytesIO(), "PNG")
    result_files.write(path, data.getvalue())
