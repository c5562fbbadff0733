"""Fitting a model: mean face, difference faces, basis and gallery."""

from dataclasses import replace

import numpy as np

from eigenfaces import methods
from eigenfaces.core.arrays import Floats
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear, Subspace, codes_of
from eigenfaces.detection import poses
from eigenfaces.detection.framing import USUAL_FRAMING, framing_of
from eigenfaces.errors import DataError
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.rows import suited
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.metrics import Metric
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.model.face_space import FaceSpace, signed_for
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model

_FACES_FOR_FRAMING = 32


def fit(faces: Faces, recipe: Recipe, background: Faces | None = None) -> Model:
    """A model of the faces, in a space learned from them or else from a `background`."""
    recipe = suited(recipe, faces)
    recipe, faces = replace(recipe, size=recipe.size or faces.size), signed_for(recipe, faces)
    teachers = background or faces
    extractor = Extractor.fit(teachers, recipe)
    rows = DataMatrix(extractor.rows(teachers.pixels, teachers.signatures), extractor.grid)
    subspace, metric = _fitted(rows, teachers, recipe, anonymous=background is not None)
    total = sum((b.sum(0, np.result_type(b, np.uint32)) for b in teachers.pixels), np.zeros(1))
    space = FaceSpace(
        recipe=recipe,
        framing=USUAL_FRAMING if recipe.detect else _framing_of(faces, recipe),
        extractor=extractor,
        subspace=subspace,
        metric=metric,
        mean_face=(total / len(teachers)).astype(np.float32),
        background=len(background or ()),
    )
    own_rows = extractor.rows(faces.pixels, faces.signatures) if background else rows.data
    gallery = Gallery(
        faces=faces,
        codes=Blocks.of(codes_of(own_rows, subspace) if background else rows.codes(subspace)),
        fitted=np.full(len(faces), background is None),
        enrolled=np.zeros(len(faces), bool),
    )
    model = Model(space=space, gallery=gallery)
    methods.require_parted(model.index, own_rows, recipe)
    return model


def refit(space: FaceSpace, gallery: Gallery, background: Faces | None = None) -> Model:
    """As `fit`, keeping which faces were enrolled, and how photos are cut to match them."""
    model = fit(gallery.faces, space.recipe, background)
    return Model(
        space=replace(model.space, framing=space.framing) if space.recipe.detect else model.space,
        gallery=replace(model.gallery, enrolled=gallery.enrolled),
    )


def _framing_of(faces: Faces, recipe: Recipe) -> Floats | None:
    given = recipe.features == "given"
    return None if given else framing_of(faces.sample(_FACES_FOR_FRAMING))


def renewed(model: Model) -> Model:
    """A model that was saved with another general space, or none, as this release would have it."""
    space, gallery = model.space, model.gallery
    if space.framing is None and (framing := _framing_of(gallery.faces, space.recipe)) is not None:
        moves = poses.moves_of(framing[None])
        if space.recipe.detect:  # It cut its faces out unstretched, which need not be estimated.
            moves[:, 4] = np.log(np.divide(*space.size)) / 2
        space = replace(space, framing=poses.pose_of(moves)[0])
    if not space.recipe.general:
        return replace(model, space=space)
    lost = " Its background is not stored, so train again to use that." * bool(space.background)
    log.info("The general face space has changed, so the model was refitted.%s", lost)
    try:
        return refit(space, gallery)
    except DataError:  # Its options may have needed the background, or have been outgrown.
        return refit(replace(space, recipe=space.recipe.changed("accurate")), gallery)


def _fitted(
    rows: DataMatrix, faces: Faces, recipe: Recipe, *, anonymous: bool
) -> tuple[Subspace, Metric]:
    if len(faces) == 1 and not (anonymous or recipe.components):
        return _of_one_face(rows), Metric(recipe.distance)
    labels = faces.labels
    if anonymous:
        rows, labels = methods.anonymous(rows, labels, recipe)
    subspace = methods.fit(rows, labels, recipe)
    return subspace, methods.fit_metric(rows, subspace, recipe)


def _of_one_face(rows: DataMatrix) -> Linear:
    """One face varies in no direction. Its own serves as the basis, until there are more."""
    face = rows.mean.astype(rows.dtype)
    direction = (face + 1e-6) / np.linalg.norm(face + 1e-6)
    return Linear(
        mean=0 * face,
        basis=direction[:, None],
        eigenvalues=np.ones(1),
        total_variance=1.0,
        energy=1.0,
        spectrum=np.empty(0),
    )
