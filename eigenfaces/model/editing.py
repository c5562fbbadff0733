"""Changes to a model's gallery. Each returns a new model, and refits when it has to."""

from dataclasses import replace

import numpy as np

from eigenfaces.core.arrays import Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import log
from eigenfaces.core.text import canonical_name, counted, some_of
from eigenfaces.errors import DataError
from eigenfaces.faces import duplicates
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import outlines
from eigenfaces.model import calibration, training
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model

# A basis serves newcomers well for as long as they are no more than this share of the gallery.
REFIT_SHARE = 0.25
# Thresholds follow smaller growth than this by formula, with no new measurement.
_RECALIBRATE_GROWTH = 1.1


def enroll(model: Model, newcomers: Faces, *, refit: bool = True) -> Model:
    """Add faces by projection; refit once those that the basis never saw are a large share."""
    faces = model.gallery.faces + newcomers
    fitted = np.append(model.gallery.fitted, np.zeros(len(newcomers), bool))
    enrolled = np.append(model.gallery.enrolled, np.ones(len(newcomers), bool))
    known_people = np.count_nonzero(np.bincount(faces.labels[fitted]))
    if refit and 1 - min(fitted.mean(), known_people / len(faces.names)) > REFIT_SHARE:
        try:
            refitted = training.fit(faces, model.space.recipe, enrolled)
        except DataError as error:
            log.warning("The basis was kept, because it cannot be refitted: %s", error)
        else:
            log.info("Newcomers are now a large share of the gallery, so the basis was refitted.")
            return refitted
    codes = model.gallery.codes + Blocks.of(model.space.encode(newcomers.pixels))
    seen = model.judge.outlines + Blocks.collect(map(outlines.outlines_of, newcomers.pixels))
    gallery = Gallery(faces=faces, codes=codes, fitted=fitted, enrolled=enrolled)
    grown = replace(model, gallery=gallery, judge=replace(model.judge, outlines=seen))
    measured = model.judge.calibration
    may_improve = measured.caveat and len(faces) <= calibration.SAMPLE_SIZE
    outgrown = len(faces) > _RECALIBRATE_GROWTH * measured.images
    return training.calibrated(grown) if may_improve or outgrown else grown


def remove(model: Model, names: list[str]) -> Model:
    """Erase people, and their part in the mean, the basis and the thresholds."""
    leaving = np.isin(model.gallery.faces.labels, [_label(model, name) for name in names])
    staying = np.flatnonzero(~leaving)
    if len(staying) < 2:
        raise DataError(
            f"That would leave {counted(len(staying), 'image')}, too few for a model, so nothing "
            "was changed. To erase everyone, delete the model's file."
        )
    if not model.gallery.fitted[leaving].any():
        return training.calibrated(_only(model, staying))
    try:
        refitted = training.fit(
            model.gallery.faces.select(staying), model.space.recipe, model.gallery.enrolled[staying]
        )
    except DataError as error:
        raise DataError(
            f"Nothing was changed: the basis cannot be refitted without {some_of(names)}. {error} "
            "Use `retrain` to change the recipe first."
        ) from error
    log.info("The mean and the basis were refitted without %s.", some_of(names))
    return refitted


def rename(model: Model, old: str, new: str, *, merge: bool = False) -> Model:
    """Give a person another name; with `merge`, it may be someone else's."""
    old, new = model.gallery.faces.names[_label(model, old)], canonical_name(new)
    if not new:
        raise DataError("The new name is empty.")
    people = [new if person == old else person for person in model.gallery.faces.people]
    faces = replace(model.gallery.faces, people=people)
    if len(faces.names) == len(model.gallery.faces.names):
        return replace(model, gallery=replace(model.gallery, faces=faces))
    if not merge:
        raise DataError(f"{new} is already in the model. If they are one person, add `merge=True`.")
    distinct = duplicates.distinct(faces)
    return training.fit(
        faces.select(distinct), model.space.recipe, model.gallery.enrolled[distinct]
    )


def _label(model: Model, name: str) -> int:
    names = model.gallery.faces.names
    if (wanted := canonical_name(name)) in names:
        return names.index(wanted)
    from difflib import get_close_matches

    similar = get_close_matches(wanted, names)
    hint = f"Did you mean {some_of(similar)}?" if similar else "`info` lists who is."
    raise DataError(f"Nobody called {name} is in the model. {hint}")


def _only(model: Model, kept: Integers) -> Model:
    judge = replace(model.judge, outlines=model.judge.outlines.select(kept))
    return replace(model, gallery=model.gallery.select(kept), judge=judge)
