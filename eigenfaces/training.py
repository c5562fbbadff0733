"""Fitting a model: mean face, difference faces, basis, gallery and thresholds."""

from dataclasses import replace

import numpy as np

from eigenfaces import calibration, folds, methods, outlines
from eigenfaces.arrays import Mask
from eigenfaces.blocks import Blocks
from eigenfaces.extraction import Extractor
from eigenfaces.faces import Faces
from eigenfaces.methods.rows import Rows
from eigenfaces.model import Model
from eigenfaces.outlines import FaceTest
from eigenfaces.recipe import Recipe
from eigenfaces.verdicts import Calibration

_FACE_TEST_SAMPLE = 2000


def fit(
    faces: Faces, recipe: Recipe, enrolled: Mask | None = None, *, calibrate: bool = True
) -> Model:
    """A model of all the faces. `enrolled` marks those that `train` was not given."""
    recipe = replace(recipe, size=recipe.size or faces.size)
    extractor = Extractor.fit(faces, recipe)
    rows = Rows(extractor.rows(faces.pixels), extractor.grid)
    subspace = methods.fit(rows, faces.labels, recipe)
    seen = Blocks.collect(map(outlines.outlines_of, faces.pixels))
    total = sum((block.sum(axis=0, dtype=np.uint32) for block in faces.pixels), np.zeros(1))
    model = Model(
        recipe=recipe,
        extractor=extractor,
        subspace=subspace,
        metric=methods.fit_metric(rows, subspace, recipe),
        mean_face=(total / len(faces)).astype(np.float32),
        face_test=FaceTest.fit(seen.take(np.argsort(faces.digests)[:_FACE_TEST_SAMPLE])),
        calibration=Calibration(images=0),
        faces=faces,
        codes=Blocks.of(folds.codes_of(rows, subspace)),
        outlines=seen,
        fitted=np.ones(len(faces), bool),
        enrolled=np.zeros(len(faces), bool) if enrolled is None else enrolled,
    )
    return replace(model, calibration=calibration.calibrate(model, rows)) if calibrate else model
