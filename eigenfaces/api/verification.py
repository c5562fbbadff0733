"""Comparing faces with no model."""

import os
from typing import TYPE_CHECKING

from eigenfaces.api import arguments
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.errors import UsageError
from eigenfaces.faces.face_set import Faces
from eigenfaces.model import verification
from eigenfaces.model.verification import Verification
from eigenfaces.reading.entries import Entry, Survey, has_image_suffix
from eigenfaces.reading.finder import Data, Finder, Path

if TYPE_CHECKING:  # Comparing two photos loads no code for models or for labelling.
    from eigenfaces.api.recognizer import Recognizer


def verify(
    reference: Data,
    probes: Data,
    *,
    model: "Recognizer | Path | None" = None,
    false_accept: float | None = None,
) -> list[Verification]:
    """Whether each face in `probes` is the person in `reference`. Photos and crops both serve.

    Parameters
    ----------
    reference : path or image, or several of one person
        Data whose labels or layout give several people is refused.
    probes : path, image, array of shape (n, height, width), or several of these
    model : Recognizer or path, optional
        Its people show what faces from their camera share, which then counts for nothing.
    false_accept : float, optional
        The share of strangers that may be called the same. By default 0.01.

    Examples
    --------
    >>> [answer] = eigenfaces.verify("data/orl/s7/1.pgm", "data/orl/s7/3.pgm")
    >>> answer.verdict == "same"
    True
    """
    rate = Recipe.false_accept if false_accept is None else checked("false_accept", false_accept)
    onlookers = None if model is None else _faces_of(model)
    judge = verification.judge_of(verification.CROPPER.every_one(_entries_of(reference)), onlookers)
    return list(verification.verify(judge, Finder(Survey()).probes(probes), rate))


def _faces_of(model: "Recognizer | Path") -> Faces:
    from eigenfaces.api.functions import load
    from eigenfaces.api.recognizer import Recognizer

    if not isinstance(model, Recognizer):
        model = load(arguments.path("model", model), lazy=True)
    if model.info().features == "given":
        raise UsageError("That model holds rows of features, not faces. Leave out `model`.")
    return model.model.gallery.faces


def _entries_of(reference: Data) -> list[Entry]:
    if isinstance(reference, str) and has_image_suffix(reference) and not os.path.isdir(reference):
        return [Entry(reference, reference)]
    from eigenfaces.model import albums
    from eigenfaces.reading.labelling import of_one_person

    return of_one_person(Finder(Survey()), reference, albums.differ)
