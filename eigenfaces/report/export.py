"""A model's numbers, for NumPy, MATLAB and Octave."""

import io
from typing import Any

import numpy as np

from eigenfaces.core.subspace import Kernel, Linear
from eigenfaces.model.model import Model
from eigenfaces.storage import result_files


def write(model: Model, path: str) -> None:
    kind = result_files.suffix_of(path, ("npz", "mat"))
    arrays, buffer = _arrays_of(model), io.BytesIO()
    if kind == "mat":
        from scipy.io import savemat

        # As cells, names keep their own lengths and are not padded with spaces.
        cells = {name: arrays[name].astype(object) for name in ("labels", "sources")}
        savemat(buffer, arrays | cells, oned_as="column")  # type: ignore[arg-type]
    else:
        np.savez(buffer, **arrays)
    result_files.write(path, buffer.getvalue(), model.gallery.faces.sources)


def _arrays_of(model: Model) -> dict[str, Any]:
    subspace = model.space.subspace
    arrays: dict[str, Any] = {
        "method": str(model.space.recipe.method),
        "size": np.array(model.space.recipe.size),
        "mean": subspace.mean,
        "basis": subspace.basis,
        "eigenvalues": subspace.eigenvalues,
        "contribution_rates": subspace.contributions,
        "cumulative_contribution_rates": subspace.contributions.cumsum(),
        "codes": model.gallery.codes.whole(),
        "labels": np.array(model.gallery.faces.people),
        "sources": np.array(
            [each.encode(errors="replace").decode() for each in model.gallery.faces.sources]
        ),
    }
    if isinstance(subspace, Kernel):
        kernel = {"gamma": subspace.gamma, "degree": subspace.degree or 0}
        arrays |= kernel | {"landmarks": subspace.landmarks, "kernel_mean": subspace.kernel_mean}
    if isinstance(subspace, Linear) and model.gallery.fitted.sum() > 1:
        arrays["loadings"] = _loadings(model)
    return arrays


def _loadings(model: Model) -> Any:
    """Each feature's covariance with each standardised code; for PCA, basis · √eigenvalues."""
    fitted = np.flatnonzero(model.gallery.fitted)
    codes = model.gallery.codes.take(fitted).astype(np.float64)
    codes -= codes.mean(axis=0)
    codes /= np.maximum(codes.std(axis=0, ddof=1), 1e-30) * (len(codes) - 1)
    loadings, start = np.zeros(model.space.subspace.basis.shape), 0
    faces, mean = model.gallery.faces.select(fitted), model.space.subspace.mean
    for rows in model.space.extractor.rows(faces.pixels, faces.signatures).batches(512):
        loadings += (rows - mean).T @ codes[start : (start := start + len(rows))]
    return loadings.astype(np.float32)
