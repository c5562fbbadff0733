"""Independent component analysis, in the architectures of Bartlett and others, 2002."""

import numpy as np

from eigenfaces.core import linalg
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.span import Span
from eigenfaces.methods.spectrum import principal_axes

_DEFAULT_COMPONENTS = 40  # for ica2 on ORL and Yale, as good as 20 or 70, or better
# scikit-learn's tolerance, and twice its rounds.
_TOLERANCE, _MAX_ROUNDS = 1e-4, 400


def independent_images(
    rows: DataMatrix, labels: Integers, recipe: Recipe, rotate: bool = True
) -> Linear:
    """Architecture I: pixels are the observations, so the basis images come out local."""
    span = _span(rows, recipe)
    images = span.axes - span.axes.mean(axis=0, dtype=np.float64)
    values, vectors = linalg.eigen(images.T @ images)
    # The axes have unit length, which is the scale for what centring leaves of them.
    kept = linalg.significant(values.astype(rows.dtype), 1)
    if not kept.any():
        raise DataError("The images differ only in brightness. Use `method='pca'`.")
    roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
    # Most values are exactly 1. Symmetric whitening does not depend on how that tie was broken.
    rotation = vectors.T if kept.all() else np.eye(len(roots))
    if rotate:
        whitened = images @ (vectors / roots @ rotation) * np.sqrt(len(images))
        rotation = rotation @ _unmixing(whitened.astype(rows.dtype), recipe)
    # A code holds the weights that mix the basis images into the face, so it undoes the whitening.
    return _by_variance(span, vectors * roots @ rotation)


def independent_codes(
    rows: DataMatrix, labels: Integers, recipe: Recipe, rotate: bool = True
) -> Linear:
    """Architecture II: images are the observations, so the codes come out independent."""
    span = _span(rows, recipe)
    whitening = np.diag((span.variances * (rows.count - 1) / rows.count) ** -0.5)
    if rotate:
        whitening = whitening @ _unmixing(span.coordinates() @ whitening, recipe)
    return _by_variance(span, whitening)


def _span(rows: DataMatrix, recipe: Recipe) -> Span:
    if recipe.energy or recipe.components:
        span = principal_axes(rows, recipe.energy, recipe.components)
    else:
        # Whitened in their whole span, all the faces would be equally far apart.
        count = min(_DEFAULT_COMPONENTS, (rows.count + 1) // 2)
        span = principal_axes(rows, components=count, at_most=True)
    # FastICA's start, and so its end, would otherwise depend on the solver's choice of signs.
    return Span(rows, span.as_subspace().basis, span.spectrum, span.total_variance)


def _unmixing(whitened: Floats, recipe: Recipe) -> Floats:
    """The rotation that makes the columns of `whitened` most independent.

    This is symmetric FastICA on log cosh (Hyvärinen 1999). scikit-learn's takes the same steps,
    but changes the warning filters of the whole process while it runs.
    """
    count = whitened.shape[1]
    start = np.random.RandomState(recipe.seed % 2**32).normal(size=(count, count))
    rotation = _nearest_rotation(start.T.astype(whitened.dtype))
    for _ in range(_MAX_ROUNDS):
        slopes = np.tanh(whitened @ rotation)
        step = whitened.T @ slopes / len(whitened) - rotation * (1 - slopes**2).mean(axis=0)
        previous, rotation = rotation, _nearest_rotation(step)
        if abs((previous * rotation).sum(axis=0)).min() > 1 - _TOLERANCE:
            return rotation
    log.warning(
        "ICA did not converge in %d rounds: the components are less independent than they "
        "could be. Euclidean and cosine matches are unaffected. Fewer `components` would help.",
        _MAX_ROUNDS,
    )
    return rotation


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    rotation: Floats = left @ right
    return rotation


def _by_variance(span: Span, directions: Floats) -> Linear:
    variances = span.variances @ directions**2 / (directions**2).sum(axis=0)
    return span.subspace(directions[:, np.argsort(-variances)])
