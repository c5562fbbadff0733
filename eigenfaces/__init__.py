"""Face recognition by subspace methods."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenfaces.api.evaluation import Evaluation, evaluate
    from eigenfaces.api.functions import describe, edit, load, read_faces, train
    from eigenfaces.api.info import Info
    from eigenfaces.api.recognizer import Recognizer
    from eigenfaces.core.executor import cluster
    from eigenfaces.core.recipe import Recipe
    from eigenfaces.errors import EigenfacesError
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

_HOMES = {
    "Candidate": "model.recognition",
    "EigenfacesError": "errors",
    "Evaluation": "api.evaluation",
    "Info": "api.info",
    "Recipe": "core.recipe",
    "Recognition": "model.recognition",
    "Recognizer": "api.recognizer",
    "Verdict": "verdicts.thresholds",
    "cluster": "core.executor",
    "describe": "api.functions",
    "edit": "api.functions",
    "evaluate": "api.evaluation",
    "load": "api.functions",
    "read_faces": "api.functions",
    "train": "api.functions",
}


def __getattr__(name: str) -> Any:
    # Importing on first use lets `--help` start without numpy.
    if name in _HOMES:
        return getattr(import_module(f"eigenfaces.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'eigenfaces' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
