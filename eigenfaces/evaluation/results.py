"""What an evaluation found, and the measures drawn from it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from statistics import fmean, median_high
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats, Integers, Mask
from eigenfaces.core.recipe import Recipe
from eigenfaces.evaluation import metrics
from eigenfaces.evaluation.metrics import Curve
from eigenfaces.evaluation.splits import Plan
from eigenfaces.evaluation.trials import Comparisons, Probes, Trial, joined
from eigenfaces.faces.face_set import Faces
from eigenfaces.reading.entries import Entry
from eigenfaces.verdicts.verdict import Verdict

FALSE_ACCEPT_RATES = (0.001, 0.01, 0.1)
_RANKS_LISTED = 20


class Mistake(NamedTuple):
    probe: str
    person: str
    predicted: str
    image: str  # the gallery image that it matched
    distance: float
    rank: int  # of the right person
    split: int


@dataclass(frozen=True, eq=False, repr=False)
class Measures(ABC):
    """What is measured of a recipe under any protocol."""

    recipe: Recipe
    faces: Faces
    plan: Any
    trials: list[Any]
    _: KW_ONLY
    tagged: bool = False  # whether its name needs its split's, to tell it from other results

    @property
    @abstractmethod
    def tallies(self) -> Integers:
        """The correct and total answers of each independent group: a person, or a fold."""

    @property
    @abstractmethod
    def distinct(self) -> int:
        """How many different questions were asked."""

    @property
    @abstractmethod
    def split_accuracies(self) -> list[float]: ...

    @property
    @abstractmethod
    def scores(self) -> tuple[Floats, Floats]:
        """The distances of true claims, and those of false claims."""

    def __repr__(self) -> str:
        return f"<Result of {self.name}: {self.accuracy:.1%}, {self.correct} of {self.total}>"

    @property
    def name(self) -> str:
        return f"{self.recipe.label} ({self.plan.name})" if self.tagged else self.recipe.label

    @property
    def correct(self) -> int:
        return int(self.tallies[:, 0].sum())

    @property
    def total(self) -> int:
        return int(self.tallies[:, 1].sum())

    @property
    def accuracy(self) -> float:
        return self.correct / self.total

    @property
    def components(self) -> int:
        """The median over the splits."""
        return int(median_high(trial.cost.components for trial in self.trials))

    @property
    def model_bytes(self) -> int:
        """The size of the mean, the basis and the gallery's codes."""
        return int(max(trial.cost.model_bytes for trial in self.trials))

    @property
    def seconds(self) -> float:
        """The mean time to describe, fit and match one split."""
        return fmean(trial.cost.seconds for trial in self.trials)

    @property
    def spread(self) -> float | None:
        """The standard deviation of the splits' accuracies, unless each has a single probe."""
        shares = self.split_accuracies
        return float(np.std(shares, ddof=1)) if 1 < len(shares) < len(self.scores[0]) else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval. A probe counts once, however often it was asked."""
        return metrics.wilson_interval(self.accuracy, self.distinct)

    @cached_property
    def roc(self) -> Curve | None:
        """Verification by distance, if anyone could be taken for someone else."""
        genuine, impostor = self.scores
        return Curve.of(genuine, impostor) if len(impostor) else None

    def summary(self) -> dict[str, Any]:
        """The measures as plain data."""
        recipe = self.recipe
        summary = {
            "name": recipe.label,
            "split": self.plan.name,
            "method": recipe.method,
            "features": recipe.features,
            "metric": recipe.distance,
            "correct": self.correct,
            "total": self.total,
            "accuracy": self.accuracy,
            "spread": self.spread,
            "interval": self.interval,
            "components": self.components,
            "model_bytes": self.model_bytes,
            "seconds": self.seconds,
            "recipe": recipe.given(),
            "split_accuracies": self.split_accuracies,
        }
        if roc := self.roc:
            rates = {"auc": roc.area, "eer": roc.equal_error[0], "true_accepts": _rates(roc)}
            summary["verification"] = rates
        return summary


@dataclass(frozen=True, eq=False, repr=False)
class Result(Measures):
    """One recipe over all the splits. Accuracy counts only probes of people in the gallery."""

    plan: Plan
    trials: list[Trial]
    undetected: Sequence[Entry] = ()  # photos that gave no face
    is_part: bool = False  # it counts some of the probes of another result

    def part(self, plan: Plan, undetected: Sequence[Entry]) -> "Result":
        """The result for the probes of `plan`, which has one split and the same gallery."""
        trials = [self.trials[0].only(plan.rounds[0] >= 0)]
        return Result(self.recipe, self.faces, plan, trials, undetected, True, tagged=True)

    @cached_property
    def probes(self) -> Probes:
        return Probes(*joined(trial.probes for trial in self.trials))

    @cached_property
    def comparisons(self) -> Comparisons:
        return Comparisons(*joined(trial.comparisons for trial in self.trials))

    @property
    def members(self) -> Mask:
        return self.probes.rank > 0

    @cached_property
    def missed(self) -> list[Entry]:
        """A member's photo with no face counts as one wrong probe in each repeat."""
        if times := self.plan.times_tested:
            known = (entry for entry in self.undetected if entry.person in self.faces.names)
            return [entry for entry in known for _ in range(times[entry.source])]
        missed = []
        for rounds, absent in zip(self.plan.rounds, self.plan.absent, strict=True):
            trains = np.flatnonzero(~absent & ((rounds < 0) | (self.plan.folds > 1)))
            members = {self.faces.people[face] for face in trains}
            missed += [entry for entry in self.undetected if entry.person in members]
        return missed

    @property
    def _detected_share(self) -> float:
        return 1 - len(self.missed) / self.total

    @cached_property
    def tallies(self) -> Integers:
        return np.array(list(self.per_person.values()), int).reshape(-1, 2)

    @property
    def distinct(self) -> int:
        return len(np.unique(self.probes.face[self.members])) + len({e.source for e in self.missed})

    @property
    def split_accuracies(self) -> list[float]:
        share = self._detected_share
        ranks = (trial.probes.rank[trial.probes.rank > 0] for trial in self.trials)
        return [float(np.mean(each == 1)) * share for each in ranks if len(each)]

    def cmc(self, most: int = _RANKS_LISTED) -> Floats:
        ranks = self.probes.rank[self.members]
        return metrics.cmc(ranks, min(most, len(self.faces.names))) * self._detected_share

    @cached_property
    def per_person(self) -> dict[str, tuple[int, int]]:
        """Each tested person's correct and total probes."""
        labels, people = self.faces.labels[self.probes.face], len(self.faces.names)
        correct, total = (
            np.bincount(labels[mask], minlength=people).tolist()
            for mask in (self.probes.rank == 1, self.members)
        )
        missed = Counter(entry.person for entry in self.missed)
        total = [count + missed[name] for name, count in zip(self.faces.names, total, strict=True)]
        counts = zip(self.faces.names, correct, total, strict=True)
        return {name: (right, count) for name, right, count in counts if count}

    @cached_property
    def mistakes(self) -> list[Mistake]:
        people, sources, probes = self.faces.people, self.faces.sources, self.probes
        columns = probes.face, probes.nearest, probes.distance, probes.rank, probes.split
        wrong = zip(*(column[probes.rank > 1].tolist() for column in columns), strict=True)
        return [
            Mistake(sources[face], people[face], people[nearest], sources[nearest], *rest)
            for face, nearest, *rest in wrong
        ]

    @property
    def confusions(self) -> list[tuple[str, str, int]]:
        """Who was taken for whom, and how often; commonest first."""
        pairs = Counter((each.person, each.predicted) for each in self.mistakes)
        return [(*pair, count) for pair, count in pairs.most_common()]

    @property
    def scores(self) -> tuple[Floats, Floats]:
        own = self.faces.labels[self.comparisons.face] == self.comparisons.person
        return self.comparisons.distance[own], self.comparisons.distance[~own]

    @property
    def has_verdicts(self) -> bool:
        return bool(self.probes.verdict[0])

    @cached_property
    def open_set_curve(self) -> Curve | None:
        """Members detected and rightly named, against strangers let in."""
        if not self.has_verdicts or self.members.all():
            return None
        members, judged = self.members, self.recipe.features != "given"
        scores = self.probes.stranger_chance if judged else self.probes.distance
        curve = Curve.of(scores[members], scores[~members], self.probes.rank[members] == 1)
        return curve._replace(true_accepts=curve.true_accepts * self._detected_share)

    def verdict_counts(self) -> dict[str, dict[str, int]]:
        """How members and strangers were judged. A member's `match` may name the wrong person."""
        verdicts, kinds = self.probes.verdict, [v.value for v in Verdict if v != Verdict.ERROR]
        groups = {"members": verdicts[self.members], "strangers": verdicts[~self.members]}
        counts = {who: {k: int(np.sum(given == k)) for k in kinds} for who, given in groups.items()}
        counts["members"]["no-face"] += len(self.missed)
        counts["members"]["wrong_match"] = int(np.sum(verdicts[self.probes.rank > 1] == "match"))
        return counts

    def summary(self) -> dict[str, Any]:
        summary = super().summary() | {
            "cmc": self.cmc().tolist(),
            "per_person": {n: {"correct": c, "total": t} for n, (c, t) in self.per_person.items()},
            "confusions": [
                {"person": a, "predicted": b, "count": n} for a, b, n in self.confusions
            ],
            "mistakes": [each._asdict() for each in self.mistakes],
        }
        if self.has_verdicts:
            summary["verdicts"] = self.verdict_counts()
        if self.open_set_curve:
            summary["detection_and_identification"] = _rates(self.open_set_curve)
        return summary


def _rates(curve: Curve) -> dict[str, float]:
    return {f"{rate:g}": curve.at(rate)[0] for rate in FALSE_ACCEPT_RATES}
