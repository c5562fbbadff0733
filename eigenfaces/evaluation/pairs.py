"""LFW's protocol (Huang et al. 2007): each fold's pairs are judged by what the others teach."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Floats, Integers, Mask
from eigenfaces.core.linalg import unit_rows
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import DataError
from eigenfaces.evaluation import metrics, spaces
from eigenfaces.evaluation.pair_lists import Pairs
from eigenfaces.evaluation.results import Measures
from eigenfaces.evaluation.spaces import Cost, Learner
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.parts import features_of
from eigenfaces.matching.metrics import Metric

# A fit's time grows with the cube of its faces. These keep ten fits on all of LFW to minutes:
# the LDA family stops at 800 principal axes, where 99% of the energy takes most of them.
_MOST_FACES_SUPERVISED = 4000
_MOST_FACES_UNSUPERVISED = 2000


class Roles(NamedTuple):
    """What one fold uses. No tested person is among the rest."""

    tested: Integers  # pairs
    tuning: Integers  # pairs that set the threshold
    learned: Integers  # faces that may shape the space, of the people with most photos first


class FoldTrial(NamedTuple):
    distances: Floats  # of the tested pairs; infinite where a photo gave no face
    threshold: float
    cost: Cost


@dataclass(frozen=True, eq=False)
class PairPlan:
    pairs: Pairs
    faces: Faces  # of the pairs' photos, less those that gave none

    def __len__(self) -> int:
        return int(self.pairs.folds.max()) + 1

    @property
    def name(self) -> str:
        return self.pairs.name

    @cached_property
    def members(self) -> Integers:
        """Each pair's two faces, with -1 for a photo that gave none."""
        kept = zip(self.faces.sources, self.faces.people, strict=True)
        places = {face: at for at, face in enumerate(kept)}
        found = np.array([places.get((p.source, p.person or ""), -1) for p in self.pairs.photos])
        members: Integers = found[self.pairs.members]
        return members

    def __getitem__(self, fold: int) -> Roles:
        pairs, labels = self.pairs, self.faces.labels
        people = np.where(self.members < 0, -1, labels[self.members])
        tested = np.flatnonzero(pairs.folds == fold)
        barred = np.setdiff1d(people[tested], -1)
        free = np.flatnonzero((pairs.folds != fold) & ~np.isin(people, barred).any(axis=1))
        # A space flatters the people whom it learned, so the threshold comes from others:
        # those of the fold before, and of earlier ones only if that lacks a kind of pair.
        back = (fold - pairs.folds[free]) % len(self)
        if len(set(pairs.same[free])) < 2:
            raise DataError(
                f"Without the people of fold {fold + 1}, {self.name} has too few pairs to learn "
                "from. Give two or more folds, each with people of its own."
            )
        tuning = free[back <= max(back[pairs.same[free] == kind].min() for kind in (True, False))]
        unseen = ~np.isin(labels, barred)
        untuned = unseen & ~np.isin(labels, people[tuning])
        learned = np.flatnonzero(untuned if len(set(labels[untuned])) > 1 else unseen)
        order = np.lexsort((labels[learned], -np.bincount(labels)[labels[learned]]))
        return Roles(tested, tuning, learned[order])


def run(plan: PairPlan, recipes: Sequence[Recipe]) -> list[list[FoldTrial] | DataError]:
    """For each recipe, its trial on every fold, or why it cannot be fitted."""
    alike = groupby(
        recipes, lambda recipe: (recipe.features, recipe.align, recipe.mirror, recipe.general)
    )
    return [
        outcome
        for (*_, is_general), group in alike
        for outcome in spaces.by_recipe(
            tracked((_general_folds if is_general else _folds)(plan, [*group]), len(plan), "Folds")
        )
    ]


def _folds(plan: PairPlan, recipes: list[Recipe]) -> Iterator[list[FoldTrial | DataError]]:
    faces, rows, taught = plan.faces, None, np.empty(0, np.intp)
    for fold in range(len(plan)):
        roles, started = plan[fold], perf_counter()
        tested, tuning = (np.setdiff1d(plan.members[each], -1) for each in roles[:2])
        # One description serves every fold but that whose people made its alignment template.
        if rows is None or (recipes[0].align and np.isin(faces.labels[tested], taught).any()):
            rows = spaces.described(faces, faces.select(tuning), recipes[0])
            taught = faces.labels[tuning]
        wanted, found = np.union1d(tested, tuning), []
        wanted_rows, seconds = rows.select(wanted), perf_counter() - started
        for sweep in spaces.sweeps(recipes):
            supervised = sweep[0].traits.supervised
            most = _MOST_FACES_SUPERVISED if supervised else _MOST_FACES_UNSUPERVISED
            learned = np.sort(roles.learned[:most])
            learner = Learner(rows.select(learned), faces.labels[learned], wanted_rows)
            found += spaces.attempts(sweep, partial(_trial, plan, roles, wanted, learner, seconds))
        yield found


def _general_folds(plan: PairPlan, recipes: list[Recipe]) -> Iterator[list[FoldTrial | DataError]]:
    """The shipped space has seen LFW, so each fold learns its own. A pair has no gallery to add."""
    from eigenfaces.features.learning import part_space  # It loads scikit-learn, which is slow.

    done = executor.run(features_of, plan.faces.pixels.batches(64), threads=True)
    features, labels = [*map(np.concatenate, zip(*done, strict=True))], plan.faces.labels
    for fold in range(len(plan)):
        roles, started = plan[fold], perf_counter()
        wanted = np.setdiff1d(plan.members[np.append(roles.tested, roles.tuning)], -1)
        space = [part_space(part[roles.learned], labels[roles.learned]) for part in features]
        # The parts count alike: their shipped weights were chosen with LFW's people.
        codes = np.hstack([s(part[wanted])[1] for s, part in zip(space, features, strict=True)])
        size = sum(each.nuisance.nbytes + each.usual_codes.nbytes for each in space)
        cost = Cost(codes.shape[1], size, perf_counter() - started)
        yield [_scored(plan, roles, wanted, unit_rows(codes), Metric("cosine"), cost)]


def _trial(
    plan: PairPlan, roles: Roles, wanted: Integers, learner: Learner, seconds: float, recipe: Recipe
) -> FoldTrial:
    codes, metric, cost = learner.codes(recipe)
    return _scored(plan, roles, wanted, codes, metric, cost.plus(seconds=seconds))


def _scored(
    plan: PairPlan, roles: Roles, wanted: Integers, codes: Floats, metric: Metric, cost: Cost
) -> FoldTrial:
    def distances(pairs: Integers) -> Floats:
        first, second = codes[np.searchsorted(wanted, plan.members[pairs].T)]
        return np.where((plan.members[pairs] < 0).any(axis=1), np.inf, metric.paired(first, second))

    threshold = metrics.threshold(distances(roles.tuning), plan.pairs.same[roles.tuning])
    return FoldTrial(distances(roles.tested), threshold, cost)


@dataclass(frozen=True, eq=False, repr=False)
class PairResult(Measures):
    """One recipe over all the folds. A pair that lacks a face is judged to be of two people."""

    plan: PairPlan
    trials: list[FoldTrial]

    @cached_property
    def distances(self) -> Floats:
        """Of each pair, in the list's order."""
        places = np.argsort(np.argsort(self.plan.pairs.folds, kind="stable"))
        return np.concatenate([trial.distances for trial in self.trials])[places]

    @property
    def thresholds(self) -> Floats:
        return np.array([trial.threshold for trial in self.trials])

    @property
    def right(self) -> Mask:
        pairs = self.plan.pairs
        right: Mask = (self.distances <= self.thresholds[pairs.folds]) == pairs.same
        return right

    @cached_property
    def tallies(self) -> Integers:
        folds = self.plan.pairs.folds
        return np.column_stack([np.bincount(folds, self.right), np.bincount(folds)]).astype(int)

    @property
    def distinct(self) -> int:
        return self.total

    @property
    def split_accuracies(self) -> list[float]:
        return [correct / total for correct, total in self.tallies.tolist()]

    @property
    def accuracy(self) -> float:
        """The mean over the folds."""
        return float(np.mean(self.split_accuracies))

    @property
    def standard_error(self) -> float:
        return float(np.std(self.split_accuracies, ddof=1) / np.sqrt(len(self.trials)))

    @property
    def scores(self) -> tuple[Floats, Floats]:
        return self.distances[self.plan.pairs.same], self.distances[~self.plan.pairs.same]

    def listed(self, chosen: Mask | None = None) -> list[dict[str, Any]]:
        """The pairs, or the chosen ones, as plain data."""
        pairs = self.plan.pairs
        return [
            {
                "split": int(pairs.folds[at]),
                "first": pairs.photos[pairs.members[at, 0]].source,
                "second": pairs.photos[pairs.members[at, 1]].source,
                "genuine": int(pairs.same[at]),
                "distance": float(self.distances[at]) if self.distances[at] < np.inf else None,
            }
            for at in (range(self.total) if chosen is None else np.flatnonzero(chosen))
        ]

    def summary(self) -> dict[str, Any]:
        roc = metrics.Curve.of(*self.scores)
        return super().summary() | {
            "standard_error": self.standard_error,
            "thresholds": self.thresholds.tolist(),
            "roc": {
                "false_accepts": roc.false_accepts.tolist(),
                "true_accepts": roc.true_accepts.tolist(),
            },
            "mistakes": self.listed(~self.right),
        }
