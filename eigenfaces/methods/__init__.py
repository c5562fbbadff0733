"""Subspace methods. Each is a function `(rows, labels, recipe) -> Subspace`."""

from eigenfaces.methods.fitting import anonymous, compressed, fit, fit_metric, require_parted

__all__ = ["anonymous", "compressed", "fit", "fit_metric", "require_parted"]
