"""Face recognition by subspace methods."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenfaces.api.recognizer import Info, Recognizer, describe, edit, load, read_faces, train
    from eigenfaces.core.executor import cluster
    from eigenfaces.core.recipe import Recipe
    from eigenfaces.errors import EigenfacesError
    from eigenfaces.evaluation import Evaluation, evaluate
    from eigenfaces.model.recognition import Candidate, Recognition
    from eigenfaces.verdicts.thresholds import Verdict

__version__ = "0.1.0"
__all__ = [
    "Candidate",
    "EigenfacesError",
    "Evaluation",
    "Info",
    "Recipe",
    "Recognition",
    "Recognizer",
    "Verdict",
    "cluster",
    "describe",
    "edit",
    "evaluate",
    "load",
    "read_faces",
    "train",
]

_HOMES = (
    *("errors", "core.recipe", "core.executor", "api.recognizer"),
    *("model.recognition", "verdicts.thresholds", "evaluation"),
)


def __getattr__(name: str) -> Any:
    # Importing on first use lets `--help` start without numpy.
    if name in __all__:
        modules = (import_module(f"eigenfaces.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'eigenfaces' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
