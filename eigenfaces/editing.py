"""Changes to a model's gallery. Each returns a new model, and refits when it has to."""

from dataclasses import replace

import numpy as np

from eigenfaces import calibration, loading, outlines, training
from eigenfaces.arrays import Integers
from eigenfaces.blocks import Blocks
from eigenfaces.errors import DataError
from eigenfaces.faces import Faces
from eigenfaces.model import Model
from eigenfaces.progress import log
from eigenfaces.text import canonical_name, counted, some_of

# A basis serves newcomers well for as long as they are no more than this share of the gallery.
REFIT_SHARE = 0.25
# Thresholds follow smaller growth than this by formula, with no new measurement.
_RECALIBRATE_GROWTH = 1.1


def enroll(model: Model, newcomers: Faces, *, refit: bool = True) -> Model:
    """Add faces by projection; refit once those that the basis never saw are a large share."""
    faces = model.faces + newcomers
    fitted = np.append(model.fitted, np.zeros(len(newcomers), bool))
    enrolled = np.append(model.enrolled, np.ones(len(newcomers), bool))
    known_people = np.count_nonzero(np.bincount(faces.labels[fitted]))
    if refit and 1 - min(fitted.mean(), known_people / len(faces.names)) > REFIT_SHARE:
        try:
            refitted = training.fit(faces, model.recipe, enrolled)
        except DataError as error:
            log.warning("The basis was kept, because it cannot be refitted: %s", error)
        else:
            log.info("Newcomers are now a large share of the gallery, so the basis was refitted.")
            return refitted
    grown = replace(
        model,
        faces=faces,
        codes=model.codes + Blocks.of(model.encode(newcomers.pixels)),
        outlines=model.outlines + Blocks.collect(map(outlines.outlines_of, newcomers.pixels)),
        fitted=fitted,
        enrolled=enrolled,
    )
    measured = model.calibration
    may_improve = measured.caveat and len(faces) <= calibration.SAMPLE_SIZE
    outgrown = len(faces) > _RECALIBRATE_GROWTH * measured.images
    return _recalibrated(grown) if may_improve or outgrown else grown


def remove(model: Model, names: list[str]) -> Model:
    """Erase people, and their part in the mean, the basis and the thresholds."""
    leaving = np.isin(model.faces.labels, [_label(model, name) for name in names])
    staying = np.flatnonzero(~leaving)
    if len(staying) < 2:
        raise DataError(
            f"That would leave {counted(len(staying), 'image')}, too few for a model, so nothing "
            "was changed. To erase everyone, delete the model's file."
        )
    if not model.fitted[leaving].any():
        return _recalibrated(_only(model, staying))
    try:
        refitted = training.fit(model.faces.select(staying), model.recipe, model.enrolled[staying])
    except DataError as error:
        raise DataError(
            f"Nothing was changed: the basis cannot be refitted without {some_of(names)}. {error} "
            "Use `retrain` to change the recipe first."
        ) from error
    log.info("The mean and the basis were refitted without %s.", some_of(names))
    return refitted


def rename(model: Model, old: str, new: str, *, merge: bool = False) -> Model:
    """Give a person another name; with `merge`, it may be someone else's."""
    old, new = model.faces.names[_label(model, old)], canonical_name(new)
    if not new:
        raise DataError("The new name is empty.")
    people = [new if person == old else person for person in model.faces.people]
    faces = replace(model.faces, people=people)
    if len(faces.names) == len(model.faces.names):
        return replace(model, faces=faces)
    if not merge:
        raise DataError(f"{new} is already in the model. If they are one person, add --merge.")
    distinct = loading.distinct(faces)
    return training.fit(faces.select(distinct), model.recipe, model.enrolled[distinct])


def _label(model: Model, name: str) -> int:
    names = model.faces.names
    if (wanted := canonical_name(name)) in names:
        return names.index(wanted)
    from difflib import get_close_matches

    similar = get_close_matches(wanted, names)
    hint = f"Did you mean {some_of(similar)}?" if similar else "`info` lists who is."
    raise DataError(f"Nobody called {name} is in the model. {hint}")


def _only(model: Model, kept: Integers) -> Model:
    return replace(
        model,
        faces=model.faces.select(kept),
        codes=model.codes.select(kept),
        outlines=model.outlines.select(kept),
        fitted=model.fitted[kept],
        enrolled=model.enrolled[kept],
    )


def _recalibrated(model: Model) -> Model:
    return replace(model, calibration=calibration.calibrate(model))
