"""Comparing faces with no model."""

from eigenfaces.api import arguments
from eigenfaces.api.functions import load
from eigenfaces.api.recognizer import Recognizer
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.errors import UsageError
from eigenfaces.model import albums, verification
from eigenfaces.model.verification import Verification
from eigenfaces.reading.finder import Data, Path
from eigenfaces.reading.labelling import of_one_person


def verify(
    reference: Data,
    probes: Data,
    *,
    model: Recognizer | Path | None = None,
    false_accept: float | None = None,
) -> list[Verification]:
    """Whether each face in `probes` is the person in `reference`. Photos and crops both serve.

    Parameters
    ----------
    reference : path or image, or several of one person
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
    if not isinstance(model, Recognizer | None):
        model = load(arguments.path("model", model), lazy=True)
    if model and model.info().features == "given":
        raise UsageError("That model holds rows of features, not faces. Leave out `model`.")
    reading = arguments.reading({})
    entries = of_one_person(reading.finder(None), reference, albums.differ)
    references = verification.CROPPER.every_one(entries)
    judge = verification.judge_of(references, model.model.gallery.faces if model else None)
    return list(verification.verify(judge, reading.finder(None).probes(probes), rate))
