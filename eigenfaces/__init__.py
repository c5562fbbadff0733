"""Face recognition by subspace methods."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenfaces.api.evaluation import Evaluation as Evaluation
    from eigenfaces.api.evaluation import evaluate as evaluate
    from eigenfaces.api.functions import describe as describe
    from eigenfaces.api.functions import edit as edit
    from eigenfaces.api.functions import load as load
    from eigenfaces.api.functions import read_faces as read_faces
    from eigenfaces.api.functions import train as train
    from eigenfaces.api.grouping import GroupedFace as GroupedFace
    from eigenfaces.api.grouping import group as group
    from eigenfaces.api.info import Info as Info
    from eigenfaces.api.recognizer import Recognizer as Recognizer
    from eigenfaces.api.verification import verify as verify
    from eigenfaces.core.executor import cluster as cluster
    from eigenfaces.core.recipe import Recipe as Recipe
    from eigenfaces.errors import EigenfacesError as EigenfacesError
    from eigenfaces.model.recognition import Candidate as Candidate
    from eigenfaces.model.recognition import Recognition as Recognition
    from eigenfaces.model.verification import Verification as Verification
    from eigenfaces.verdicts.verdict import Verdict as Verdict

__version__ = "0.2.0"

_HOMES = {
    "Candidate": "model.recognition",
    "EigenfacesError": "errors",
    "Evaluation": "api.evaluation",
    "GroupedFace": "api.grouping",
    "Info": "api.info",
    "Recipe": "core.recipe",
    "Recognition": "model.recognition",
    "Recognizer": "api.recognizer",
    "Verdict": "verdicts.verdict",
    "Verification": "model.verification",
    "cluster": "core.executor",
    "describe": "api.functions",
    "edit": "api.functions",
    "evaluate": "api.evaluation",
    "group": "api.grouping",
    "load": "api.functions",
    "read_faces": "api.functions",
    "train": "api.functions",
    "verify": "api.verification",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    # Importing on first use lets `--help` start without numpy.
    if name in _HOMES:
        return getattr(import_module(f"eigenfaces.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'eigenfaces' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
