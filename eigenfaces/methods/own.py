"""A user's scikit-learn transformer as the method."""

from dataclasses import replace
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Transformed, codes_of
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix


def transformed(code: Any, rows: DataMatrix, labels: Integers, recipe: Recipe) -> Transformed:
    """A clone is fitted, so that no split learns from another and the user's object stays as is."""
    from sklearn.base import clone

    transformer, nothing = clone(code, safe=False), np.empty(0)
    unknown: dict[str, Any] = dict.fromkeys(("basis", "eigenvalues", "spectrum"), nothing)
    total = rows.total_variance
    fitted = Transformed(
        transformer=transformer, mean=rows.mean, total_variance=total, energy=0, **unknown
    )
    try:
        transformer.fit(rows.whole().astype(np.float64), labels)
        codes = np.asarray_chkfinite(codes_of(rows.data, fitted))
        if codes.shape[:-1] != labels.shape:
            raise ValueError("its transform must give a row of numbers for each face.")
    except (ValueError, TypeError) as error:
        raise DataError(f"{recipe.method} cannot be fitted: {error}") from error
    variances = codes.var(axis=0, ddof=1)
    basis, energy = np.empty((0, len(variances))), min(1.0, float(variances.sum()) / total)
    return replace(fitted, basis=basis, eigenvalues=variances, energy=energy)
