"""The subspace methods as scikit-learn estimators, over the same code as `train`."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from eigenfaces import methods
from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import UsageError
from eigenfaces.faces.face_set import Faces, digests_of
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.search import Index
from eigenfaces.methods import folds
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.reading import images

_PRECISIONS = [np.float64, np.float32]


@dataclass(eq=False, repr=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    """The options of a `Recipe`, and the images' `shape` (height, width) where that matters."""

    method: str | None = None
    components: int | None = None
    energy: float | None = None
    preset: str | None = None
    shape: tuple[int, int] | None = None
    features: str | None = None
    metric: str | None = None
    align: bool | None = None
    mirror: bool | None = None
    drop: int | None = None
    select: str | None = None
    keep: float | None = None
    pca_components: int | None = None
    shrinkage: float | None = None
    neighbors: int | None = None
    kernel: str | None = None
    gamma: float | None = None
    degree: int | None = None
    seed: int = 0

    def _recipe(self) -> Recipe:
        options = self.get_params()
        del options["shape"]
        return Recipe.of(**options)

    def _fit_subspace(self, matrix: Floats, labels: Integers) -> DataMatrix:
        self.recipe_, self.extractor_ = self._recipe(), None
        if self.shape is not None and np.prod(self.shape) != matrix.shape[1]:
            raise UsageError(
                f"A row of {matrix.shape[1]:,} numbers cannot have the shape {self.shape}."
            )
        if self.recipe_.features != "pixels" or self.recipe_.align or self.recipe_.mirror:
            if self.shape is None:
                raise UsageError("These options work on images. Give shape=(height, width).")
            self.white_ = images.white_level(matrix)
            pixels, unnamed = self._pixels(matrix), [""] * len(matrix)
            faces = Faces(unnamed, unnamed, digests_of(pixels), Blocks.of(pixels))
            self.extractor_ = Extractor.fit(faces, self.recipe_)
        rows = self._rows(matrix)
        self.subspace_ = methods.fit(rows, labels, self.recipe_)
        self.n_components_ = self.subspace_.components
        return rows

    def _pixels(self, matrix: Floats) -> Pixels:
        return images.to_bytes(matrix, self.white_).reshape(-1, *self.shape or ())

    def _rows(self, matrix: Floats) -> DataMatrix:
        if self.extractor_ is None:
            return DataMatrix.of(matrix, self.shape)
        return DataMatrix(
            self.extractor_.rows(Blocks.of(self._pixels(matrix))), self.extractor_.grid
        )

    def _codes(self, X: Any) -> Floats:
        check_is_fitted(self)
        matrix = validate_data(self, X, dtype=_PRECISIONS, reset=False)
        return folds.codes_of(self._rows(matrix), self.subspace_).astype(matrix.dtype, copy=False)


class SubspaceTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Turns rows (n, d) into codes (n, k). Only the supervised methods look at `y`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.metric is not None:
            raise UsageError("A metric applies to SubspaceClassifier, not to the transformer.")
        if self._is_supervised():
            matrix, y = validate_data(self, X, y, dtype=_PRECISIONS, ensure_min_samples=2)
            labels = np.unique(y, return_inverse=True)[1]
        else:
            matrix = validate_data(self, X, dtype=_PRECISIONS, ensure_min_samples=2)
            labels = np.zeros(len(matrix), np.intp)
        rows = self._fit_subspace(matrix, labels)
        self._n_features_out = self.subspace_.project(next(rows.batches(1))).shape[1]
        return self

    def transform(self, X: Any) -> Floats:
        return self._codes(X)

    def _is_supervised(self) -> bool:
        recipe = self._recipe()
        return METHODS[recipe.method].supervised or recipe.select == "fisher"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.target_tags.required = self._is_supervised()
        return tags


class SubspaceClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Names the nearest training row in the subspace, as `recognize `closed_set=True`` does."""

    def fit(self, X: Any, y: Any) -> Self:
        matrix, y = validate_data(self, X, y, dtype=_PRECISIONS, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        rows = self._fit_subspace(matrix, labels)
        metric = methods.fit_metric(rows, self.subspace_, self.recipe_)
        codes = metric.prepare(folds.codes_of(rows, self.subspace_))
        self.gallery_ = Index(codes, labels, metric)
        return self

    def predict(self, X: Any) -> Array:
        probes = self._probes(X)
        nearest = self.gallery_.nearest(probes).images[:, 0]
        predicted: Array = self.classes_[self.gallery_.labels[nearest]]
        return predicted

    def decision_function(self, X: Any) -> Floats:
        """Minus the distance to each class; with two classes, how much nearer the second is."""
        probes = self._probes(X)
        scores: Floats = -np.concatenate(list(self.gallery_.distances_by_person(probes)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def _probes(self, X: Any) -> Floats:
        codes = self._codes(X)
        return self.gallery_.metric.prepare(codes)
