"""All that one evaluation found."""

from dataclasses import dataclass, field
from typing import Any

from eigenfaces.evaluation.results import Result
from eigenfaces.evaluation.splits import Plan
from eigenfaces.faces.face_set import Faces
from eigenfaces.model.model import Model


@dataclass(frozen=True, eq=False)
class Findings:
    """The results of recipes on the same splits of the same faces."""

    faces: Faces
    plan: Plan
    results: list[Result]
    skipped: dict[str, str] = field(default_factory=dict)  # recipes that failed, and why
    also_in_gallery: list[str] = field(default_factory=list)  # probes that test nothing
    model: Model | None = None  # the saved model, if one was scored

    def summary(self) -> dict[str, Any]:
        """Everything as plain data."""
        return {
            "people": len(self.faces.names),
            "images": len(self.faces),
            "split": self.plan.name,
            "splits": len(self.plan),
            "seed": self.results[0].recipe.seed,
            "untested_people": self.plan.untested,
            "undetected": [entry.source for entry in self.results[0].undetected],
            "also_in_gallery": self.also_in_gallery,
            "skipped": self.skipped,
            "results": [result.summary() for result in self.results],
        }
