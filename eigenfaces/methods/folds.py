"""Fitting on some rows and matching others, as calibration and evaluation both do."""

from typing import NamedTuple

import numpy as np

from eigenfaces import methods
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.matching.search import Index
from eigenfaces.methods.data_matrix import DataMatrix


class Fold(NamedTuple):
    """Ascending indices of the rows in each role."""

    fitted: Integers
    gallery: Integers
    probes: Integers


def fit(rows: DataMatrix, labels: Integers, fold: Fold, recipe: Recipe) -> Subspace:
    return methods.fit(rows.select(fold.fitted), labels[fold.fitted], recipe, distances_only=True)


def project(
    rows: DataMatrix, labels: Integers, fold: Fold, recipe: Recipe, subspace: Subspace
) -> tuple[Index, Floats]:
    """The fold's gallery, and its probes ready to be matched with it."""
    metric = methods.fit_metric(rows.select(fold.fitted), subspace, recipe)
    codes = metric.prepare(codes_of(rows, subspace))
    return Index(codes[fold.gallery], labels[fold.gallery], metric), codes[fold.probes]


def codes_of(rows: DataMatrix, subspace: Subspace) -> Floats:
    return np.concatenate([subspace.project(batch) for batch in rows.batches(256)])
