"""Changes to a model's gallery. Each returns a new model, and refits when it has to."""

from dataclasses import replace

import numpy as np

from eigenfaces import methods
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.text import canonical_name, some_of
from eigenfaces.errors import DataError, UsageError
from eigenfaces.faces import duplicates
from eigenfaces.faces.face_set import Faces
from eigenfaces.model import training
from eigenfaces.model.face_space import signed_for
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model

# A basis serves newcomers well for as long as they are no more than this share of the gallery.
REFIT_SHARE = 0.25
# So few faces span too little of the general space for a newcomer, and are quick to refit.
_ALWAYS_REFITTED = 300


def enroll(model: Model, newcomers: Faces, *, refit: bool = True) -> Model:
    """Add faces by projection; refit once those that the basis never saw are a large share."""
    space, newcomers = model.space, signed_for(model.space.recipe, newcomers)
    flags = np.ones(len(newcomers), bool)
    codes = Blocks.of(space.encode(newcomers.pixels, newcomers.signatures))
    known = replace(model.gallery, faces=replace(model.gallery.faces, signatures=model.signatures))
    gallery = known + Gallery(faces=newcomers, codes=codes, fitted=~flags, enrolled=flags)
    faces, fitted = gallery.faces, gallery.fitted
    known_people = np.count_nonzero(np.bincount(faces.labels[fitted]))
    outgrown = 1 - min(fitted.mean(), known_people / len(faces.names)) > REFIT_SHARE
    small = space.recipe.general and fitted.sum() <= _ALWAYS_REFITTED
    if refit and not space.background and (outgrown or small):
        try:
            refitted = training.refit(space, gallery)
        except DataError as error:
            log.warning("The basis was kept, because it cannot be refitted: %s", error)
        else:
            log.info("The basis was refitted with the newcomers.")
            return refitted
    grown = replace(model, gallery=gallery)
    if space.subspace.components < 3:  # With more, different faces do not share a code.
        try:
            methods.require_parted(grown.index, faces.pixels, space.recipe)
        except DataError as error:
            raise DataError(
                f"{error} `retrain` changes the recipe; nobody was enrolled."
            ) from error
    return grown


def remove(model: Model, names: list[str]) -> Model:
    """Erase people, and their part in the mean and the basis."""
    leaving = np.isin(model.gallery.faces.labels, [_label(model, name) for name in names])
    if leaving.all():
        raise DataError(
            "That would leave no image, too few for a model, so nothing was changed. "
            "To erase everyone, delete the model's file."
        )
    staying = model.gallery.select(np.flatnonzero(~leaving))
    if not model.gallery.fitted[leaving].any():
        return replace(model, gallery=staying)
    try:
        refitted = training.refit(model.space, staying)
    except DataError as error:
        raise DataError(
            f"Nothing was changed: the basis cannot be refitted without {some_of(names)}. {error} "
            "Use `retrain` to change the recipe first."
        ) from error
    log.info("The mean and the basis were refitted without %s.", some_of(names))
    return refitted


def rename(model: Model, old: str, new: str, *, merge: bool = False) -> Model:
    """Give a person another name; with `merge`, it may be someone else's."""
    before = model.gallery.faces
    old, new = before.names[_label(model, old)], canonical_name(new)
    if not new:
        raise DataError("The new name is empty.")
    faces = replace(before, people=[new if person == old else person for person in before.people])
    gallery = replace(model.gallery, faces=faces)
    if len(faces.names) == len(before.names):
        return replace(model, gallery=gallery)
    if not merge:
        raise DataError(f"{new} is already in the model. If they are one person, add `merge=True`.")
    gallery = gallery.select(duplicates.distinct(faces))
    if model.space.background:
        return replace(model, gallery=gallery)
    return training.refit(model.space, gallery)


def retrain(model: Model, recipe: Recipe, background: Faces | None, *, declined: bool) -> Model:
    """Refit on the stored faces, or on a `background`. `declined` says that none is wanted."""
    space, gallery = model.space, model.gallery
    if recipe.detect != space.recipe.detect:
        raise UsageError(
            "The model holds faces, not their photos, so `retrain` cannot change `detect`. "
            "Use `train`."
        )
    if background or declined or not space.background:
        return training.refit(replace(space, recipe=recipe), gallery, background)
    if replace(recipe, false_accept=space.recipe.false_accept) != space.recipe:
        raise UsageError(
            "This model's space was learned from a background, which is not stored. Give "
            "`background` again, or `background='none'` to learn from the model's own faces."
        )
    return replace(model, space=replace(space, recipe=recipe))


def _label(model: Model, name: str) -> int:
    names = model.gallery.faces.names
    if (wanted := canonical_name(name)) in names:
        return names.index(wanted)
    from difflib import get_close_matches

    similar = get_close_matches(wanted, names)
    hint = f"Did you mean {some_of(similar)}?" if similar else "`info` lists who is."
    raise DataError(f"Nobody called {name} is in the model. {hint}")
