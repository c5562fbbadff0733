"""Subspace methods. Each is a function `(rows, labels, recipe) -> Subspace`."""

from eigenfaces.methods.fitting import compressed, fit, fit_metric, require_parted

__all__ = ["compressed", "fit", "fit_metric", "require_parted"]
