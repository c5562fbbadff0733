"""What can go into a recipe. Free of numpy, so that `--help` starts at once."""

from collections.abc import Mapping
from typing import Any, NamedTuple

FEATURES = ("pixels", "equalized", "tan-triggs", "lbp", "gabor", "given")
LOCAL_FEATURES = ("lbp", "gabor")
# These are still images, so their means and basis vectors can be drawn.
IMAGE_FEATURES = ("pixels", "equalized", "tan-triggs")
# Whether each way to select pixels learns from the names.
SELECTIONS = {"variance": False, "fisher": True, "laplacian": False}
# The options that each kernel takes.
KERNELS = {"rbf": {"gamma"}, "poly": {"gamma", "degree"}}


class Own(str):
    """A user's function or transformer, which goes by a readable name wherever built-ins do."""

    code: Any

    @classmethod
    def of(cls, code: Any, name: str | None = None) -> "Own":
        own = cls(name or _name_of(code))
        own.code = code
        return own


def _name_of(code: Any) -> str:
    if hasattr(code, "steps"):  # a pipeline
        return " + ".join(_name_of(step) for _, step in code.steps)
    if hasattr(code, "get_params"):
        return " ".join(repr(code).split())
    code = getattr(code, "func", code)  # a partial
    return str(getattr(code, "__name__", type(code).__name__)).strip("<>") + "()"


class Distance(NamedTuple):
    """How a metric departs from the Euclidean distance."""

    whitened: bool = False  # by the covariance of the training codes
    angular: bool = False  # one minus the cosine
    # It sums over the components, so rotating them changes it.
    summed: bool = False
    # Its terms are the lengths of runs of numbers, one run for each component.
    needs_runs: bool = False


METRICS = {
    "euclidean": Distance(),
    "cosine": Distance(angular=True),
    "mahalanobis": Distance(whitened=True),
    "mahalanobis-cosine": Distance(whitened=True, angular=True),
    "l1": Distance(summed=True),
    "yang": Distance(summed=True, needs_runs=True),
}


class Method(NamedTuple):
    """A subspace method, as recipes and evaluation need to know it."""

    summary: str
    # Its options, with their defaults. None stands for "chosen from the data".
    options: Mapping[str, Any]
    metric: str = "euclidean"
    supervised: bool = False
    # Its distances depend only on the distances between the training rows,
    # so it can be fitted on their coordinates in place of their pixels.
    isometric: bool = True
    # Its first k components are the k that it would have fitted.
    nested: bool = True
    keeps_rows: bool = False  # Its subspace holds training rows.
    needs_grid: bool = False
    # A code has a run of numbers for each component, not one number.
    gives_runs: bool = False
    # NaN marks a missing pixel, which it estimates.
    takes_missing: bool = False


def _principal(energy: float) -> dict[str, Any]:
    return {"energy": energy, "components": None, "drop": 0}


def _discriminant(summary: str, nested: bool = True, **options: Any) -> Method:
    return Method(summary, {"components": None, **options}, "cosine", True, nested=nested)


_INDEPENDENT = {"energy": None, "components": None}
_GRAPH = {"components": None, "pca_components": None, "neighbors": 4}

METHODS = {
    "pca": Method("Eigenfaces: the directions of greatest variance", _principal(0.99)),
    "pca-correlation": Method(
        "PCA of pixels scaled to unit variance", _principal(0.99), isometric=False
    ),
    "ppca": Method(
        "Probabilistic PCA: posterior means, and a likelihood",
        {"energy": 0.98, "components": None},
        "cosine",
        nested=False,
    ),
    "empca": Method(
        "PCA by expectation-maximisation; takes missing pixels",
        {"components": None, "drop": 0},
        takes_missing=True,
    ),
    "symmetric": Method(
        "PCA of the even and odd mirror parts", _principal(0.99), isometric=False, needs_grid=True
    ),
    "2dpca": Method(
        "PCA of image rows, without flattening",
        {"energy": 0.85, "components": None},
        "yang",
        isometric=False,
        needs_grid=True,
        gives_runs=True,
    ),
    "lda": _discriminant("Fisherfaces: PCA, then LDA", nested=False, pca_components=None),
    "rlda": _discriminant(
        "LDA with shrunken within-person scatter", pca_components=None, shrinkage=0.4
    ),
    "nlda": _discriminant("LDA in the null space of the within-person scatter"),
    "ulda": _discriminant("LDA with uncorrelated components"),
    "olda": _discriminant("LDA with orthonormal components"),
    "dlda-st": _discriminant("Direct LDA, whitening the total scatter first"),
    "dlda-sb": _discriminant("Direct LDA, whitening the between-person scatter first"),
    "mmc": _discriminant("Maximum margin criterion: between minus within scatter"),
    "ica1": Method(
        "ICA I: independent basis images", _INDEPENDENT, "cosine", isometric=False, nested=False
    ),
    "ica2": Method("ICA II: independent codes", _INDEPENDENT, "cosine", nested=False),
    "kpca": Method(
        "Kernel PCA",
        {**_principal(0.99), "kernel": "rbf", "gamma": None, "degree": None},
        keeps_rows=True,
    ),
    "lpp": Method("Laplacianfaces: keeps neighbours close", _GRAPH, "cosine", nested=False),
    "npe": Method("Keeps each face's place among its neighbours", _GRAPH, "cosine", nested=False),
    "random": Method(
        "Gaussian random projection: the baseline",
        {"components": None},
        isometric=False,
        nested=False,
    ),
}

OWN_METHOD = Method(
    "A transformer, given the names too", {}, supervised=True, isometric=False, nested=False
)

METHOD_OPTIONS = frozenset(name for method in METHODS.values() for name in method.options)

PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "accurate": {
        "method": "rlda",
        "features": "gabor",
        "align": True,
        "mirror": True,
        "general": True,
    },
}
