"""Fitting a model: mean face, difference faces, basis, gallery and thresholds."""

from dataclasses import replace

import numpy as np

from eigenfaces import methods
from eigenfaces.core.arrays import Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import outlines
from eigenfaces.features.extractor import Extractor
from eigenfaces.features.outlines import FaceTest
from eigenfaces.methods import folds
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.model import calibration
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.thresholds import Calibration

_FACE_TEST_SAMPLE = 2000


def fit(
    faces: Faces, recipe: Recipe, enrolled: Mask | None = None, *, calibrate: bool = True
) -> Model:
    """A model of all the faces. `enrolled` marks those that `train` was not given."""
    recipe = replace(recipe, size=recipe.size or faces.size)
    extractor = Extractor.fit(faces, recipe)
    rows = DataMatrix(extractor.rows(faces.pixels), extractor.grid)
    subspace = methods.fit(rows, faces.labels, recipe)
    seen = Blocks.collect(map(outlines.outlines_of, faces.pixels))
    total = sum((block.sum(axis=0, dtype=np.uint32) for block in faces.pixels), np.zeros(1))
    space = FaceSpace(
        recipe=recipe,
        extractor=extractor,
        subspace=subspace,
        metric=methods.fit_metric(rows, subspace, recipe),
        mean_face=(total / len(faces)).astype(np.float32),
    )
    gallery = Gallery(
        faces=faces,
        codes=Blocks.of(folds.codes_of(rows, subspace)),
        fitted=np.ones(len(faces), bool),
        enrolled=np.zeros(len(faces), bool) if enrolled is None else enrolled,
    )
    face_test = FaceTest.fit(seen.take(np.argsort(faces.digests)[:_FACE_TEST_SAMPLE]))
    judge = Judge(face_test=face_test, calibration=Calibration(images=0), outlines=seen)
    model = Model(space=space, gallery=gallery, judge=judge)
    return calibrated(model, rows) if calibrate else model


def calibrated(model: Model, rows: DataMatrix | None = None) -> Model:
    judge = replace(model.judge, calibration=calibration.calibrate(model, rows))
    return replace(model, judge=judge)
