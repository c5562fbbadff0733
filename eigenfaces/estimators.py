"""The subspace methods as scikit-learn estimators, over the same code as `train`."""

from contextlib import suppress
from dataclasses import field, make_dataclass
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenfaces import methods
from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import OPTIONS, PRESET, Option, Recipe, checked
from eigenfaces.core.subspace import Linear, RowWise, codes_of
from eigenfaces.errors import UsageError
from eigenfaces.faces.face_set import Faces, digests_of
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.search import Index
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.reading import images

_Class = TypeVar("_Class", bound=type)

_PRECISIONS = [np.float64, np.float32]
_SHAPE = Option(tuple, "(height, width) of a row, for the options that work on images.")
# A recipe's other options concern files and verdicts, which rows of numbers do not have.
_NOT_FOR_ROWS = ("size", "detect", "false_accept", "background")
_FIRST = {name: OPTIONS[name] for name in ("method", "components", "energy")}
_PARAMETERS = (
    _FIRST
    | {"preset": PRESET, "shape": _SHAPE}
    | {name: option for name, option in OPTIONS.items() if name not in _NOT_FOR_ROWS}
)
# scikit-learn reads an estimator's parameters from the signature of its `__init__`.
_Parameters = make_dataclass(
    "_Parameters",
    [(name, option.kind | None, field(default=None)) for name, option in _PARAMETERS.items()],
    eq=False,
    repr=False,
)
_ATTRIBUTES = """
Attributes
----------
n_components_ : int
components_ : ndarray of shape (n_components_, n_features)
    Codes are ``(X - mean_) @ components_.T``, where X holds the recipe's `features`.
    kpca and 2dpca have none.
mean_ : ndarray of shape (n_features,)
explained_variance_ : ndarray of shape (n_components_,)
    The variance of the training rows along each component.
explained_variance_ratio_ : ndarray of shape (n_components_,)
    The same, as shares of their total variance.
subspace_ : Linear, RowWise or Kernel
    All that was fitted.
"""


def _documented(estimator: _Class) -> _Class:
    """End a docstring with the sections that both estimators share."""
    lines = [f"{estimator.__doc__}\n", "Parameters", "----------"]
    for name, option in _PARAMETERS.items():
        choices = ", ".join(map(repr, option.choices))
        kind = f"{{{choices}}}" if choices else option.kind.__name__
        lines += [f"{name} : {kind}, optional", f"    {option.summary}"]
    estimator.__doc__ = "\n".join([*lines, _ATTRIBUTES])
    return estimator


class _Estimator(BaseEstimator, _Parameters):  # type: ignore[misc, valid-type]
    @property
    def components_(self) -> Floats:
        if not isinstance(self.subspace_, Linear):
            raise AttributeError(f"{self.recipe_.method} has no components_. See subspace_.")
        return self.subspace_.basis.T

    def _recipe(self) -> Recipe:
        options = self.get_params(deep=False)
        del options["shape"]
        return Recipe.of(**options)

    def _fit_subspace(self, matrix: Floats, labels: Integers) -> DataMatrix:
        self.recipe_, self.extractor_ = self._recipe(), None
        width = matrix.shape[1]
        if self.shape is not None and np.prod(checked("shape", self.shape, _SHAPE)) != width:
            raise UsageError(f"A row of {width:,} numbers cannot have the shape {self.shape}.")
        if (
            self.recipe_.features not in ("pixels", "given")
            or self.recipe_.align
            or self.recipe_.mirror
        ):
            if self.shape is None:
                raise UsageError("These options work on images. Give shape=(height, width).")
            self.white_ = images.white_level(matrix)
            pixels, names = self._pixels(matrix), list(map(str, labels))
            faces = Faces(names, names, digests_of(pixels), Blocks.of(pixels))
            self.extractor_ = Extractor.fit(faces, self.recipe_)
        rows = self._rows(matrix)
        self.subspace_ = methods.fit(rows, labels, self.recipe_)
        self.n_components_, self.mean_ = self.subspace_.components, self.subspace_.mean
        self.explained_variance_ = self.subspace_.eigenvalues
        self.explained_variance_ratio_ = self.subspace_.contributions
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
        check_is_fitted(self, "subspace_")
        matrix = validate_data(self, X, dtype=_PRECISIONS, reset=False)
        return codes_of(self._rows(matrix).data, self.subspace_).astype(matrix.dtype, copy=False)


@_documented
class SubspaceTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Turns rows (n, d) into codes (n, k). Only the supervised methods look at `y`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the subspace from rows `X` (n_samples, n_features) and labels `y` (n_samples,)."""
        if self.metric is not None:
            raise UsageError("A metric applies to SubspaceClassifier, not to the transformer.")
        if self._recipe().supervised:
            matrix, y = validate_data(self, X, y, dtype=_PRECISIONS, ensure_min_samples=2)
            labels = np.unique(y, return_inverse=True)[1]
        else:
            matrix = validate_data(self, X, dtype=_PRECISIONS, ensure_min_samples=2)
            labels = np.zeros(len(matrix), np.intp)
        rows = self._fit_subspace(matrix, labels)
        self._n_features_out = self.subspace_.project(next(rows.batches(1))).shape[1]
        return self

    def transform(self, X: Any) -> Floats:
        """The codes of rows `X` (n_samples, n_features)."""
        return self._codes(X)

    def inverse_transform(self, X: Any) -> Floats:
        """The rows that codes `X` stand for, as the recipe's `features` describe them."""
        check_is_fitted(self, "subspace_")
        codes = check_array(X, dtype=_PRECISIONS)
        if not isinstance(self.subspace_, Linear | RowWise):
            raise UsageError("This method's codes cannot be turned back. Use `method='pca'`.")
        if codes.shape[1] != self._n_features_out:
            raise UsageError(f"A code has {self._n_features_out} numbers, not {codes.shape[1]}.")
        return self.subspace_.decode(codes).astype(codes.dtype, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        with suppress(UsageError):  # The `repr` asks for tags, but only `fit` may object.
            tags.target_tags.required = self._recipe().supervised
        return tags


@_documented
class SubspaceClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Names the nearest training row, as `recognize` does with `closed_set=True`."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from rows `X` (n_samples, n_features) and labels `y` (n_samples,)."""
        matrix, y = validate_data(self, X, y, dtype=_PRECISIONS, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        rows = self._fit_subspace(matrix, labels)
        metric = methods.fit_metric(rows, self.subspace_, self.recipe_)
        codes = metric.prepare(codes_of(rows.data, self.subspace_))
        self.gallery_ = Index(codes, labels, metric)
        # scikit-learn expects one feature, or two classes that overlap, to be fitted all the same.
        if matrix.shape[1] > 1 and len(self.classes_) > 2:
            methods.require_parted(self.gallery_, rows.data, self.recipe_)
        return self

    def predict(self, X: Any) -> Array:
        """The label of the training row that is nearest to each of rows `X`."""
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
