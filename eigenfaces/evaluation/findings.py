"""All that one evaluation found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from eigenfaces.evaluation import metrics
from eigenfaces.evaluation.pairs import PairPlan, PairResult
from eigenfaces.evaluation.results import Measures, Result
from eigenfaces.evaluation.splits import Plan
from eigenfaces.faces.face_set import Faces
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import Entry


class Difference(NamedTuple):
    """A recipe's accuracy less the best one's, on the same probes."""

    best: str
    difference: float
    interval: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    faces: Faces
    results: Sequence[Result | PairResult]
    undetected: Sequence[Entry] = ()  # photos that gave no face
    skipped: dict[str, str] = field(default_factory=dict)  # recipes that failed, and why
    also_in_gallery: list[str] = field(default_factory=list)  # probes that test nothing
    model: Model | None = None  # the saved model, if one was scored

    @property
    def plan(self) -> Plan | PairPlan:
        """The splits of the first result."""
        return self.results[0].plan

    @property
    def identifications(self) -> list[Result]:
        """The results, unless they are of pairs, less those for a part of the probes."""
        return [each for each in self.results if isinstance(each, Result) and not each.is_part]

    @property
    def wholes(self) -> Sequence[Result | PairResult]:
        return self.identifications or self.results

    @property
    def plans(self) -> list[Plan]:
        return list(dict.fromkeys(each.plan for each in self.identifications))

    @property
    def untested(self) -> int:
        return max((plan.untested for plan in self.plans), default=0)

    @cached_property
    def differences(self) -> dict[Measures, Difference]:
        """For each result that another on the same splits equals or beats."""
        found: dict[Measures, Difference] = {}
        for result in self.results:
            rivals = [each for each in self.results if each.plan is result.plan]
            best = max(rivals, key=lambda each: each.accuracy)
            if result is not best:
                gap = result.accuracy - best.accuracy
                gains, totals = (result.tallies - best.tallies)[:, 0], result.tallies[:, 1]
                margin = metrics.paired_margin(gains, totals, result.distinct, len(rivals) - 1)
                interval = max(-1, gap - margin), min(1, gap + margin)
                found[result] = Difference(best.recipe.label, gap, interval)
        return found

    def summary(self) -> dict[str, Any]:
        """Everything as plain data: what the command line prints as JSON."""
        gaps = {result: gap._asdict() for result, gap in self.differences.items()}
        return {
            "people": len(self.faces.names),
            "images": len(self.faces),
            "split": ",".join(plan.name for plan in self.plans) or self.plan.name,
            "splits": sum(map(len, self.plans)) or len(self.plan),
            "seed": self.results[0].recipe.seed,
            "untested_people": self.untested,
            "undetected": [entry.source for entry in self.undetected],
            "also_in_gallery": self.also_in_gallery,
            "skipped": self.skipped,
            "results": [each.summary() | {"against_best": gaps.get(each)} for each in self.results],
        }
