"""Running recipes over splits. All that is learned is learned inside a split."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from eigenfaces import methods
from eigenfaces.core import executor
from eigenfaces.core.arrays import Integers
from eigenfaces.core.linalg import SMALL_ORDER
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import DataError
from eigenfaces.evaluation import spaces
from eigenfaces.evaluation.spaces import Cost, Learner
from eigenfaces.evaluation.splits import Plan
from eigenfaces.evaluation.trials import MOST_COMPARISONS, Scorer, Trial
from eigenfaces.faces.face_set import Faces
from eigenfaces.matching.search import Index
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.model import training
from eigenfaces.model.face_space import signed_for
from eigenfaces.model.model import Model

# With fewer splits than this, sharing one Gram matrix costs more than it saves.
_SPLITS_TO_SHARE = 4
_MOST_TASKS = 40


def run(
    faces: Faces, plans: Sequence[Plan], recipes: Sequence[Recipe], verdicts: bool
) -> dict[tuple[Recipe, Plan], list[Trial] | DataError]:
    """For each recipe and plan, the trial on every split, or why it cannot be fitted."""
    outcomes: dict[tuple[Recipe, Plan], list[Trial] | DataError] = {}
    splits = sum(map(len, plans))
    for sweep in spaces.sweeps(recipes):
        started = perf_counter()
        if verdicts or sweep[0].general:
            faces = signed_for(sweep[0], faces)
        rows = None if verdicts else _shared_rows(faces, plans[0].background, splits, sweep[0])
        shared_seconds = (perf_counter() - started) / splits
        for plan in plans:
            job = _Job(faces, plan, sweep, verdicts, rows, shared_seconds)
            tasks = np.array_split(np.arange(len(plan)), min(len(plan), _MOST_TASKS))
            small = len(plan) > 1 and min(len(faces), math.prod(faces.size)) <= SMALL_ORDER
            done = tracked(executor.run(job, tasks, threads=small), len(tasks), sweep[0].label)
            found = spaces.by_recipe(each for task in done for each in task)
            outcomes |= {(recipe, plan): each for recipe, each in zip(sweep, found, strict=True)}
    return {(recipe, plan): outcomes[recipe, plan] for recipe in recipes for plan in plans}


def run_model(model: Model, faces: Faces, plan: Plan, index: int = 0) -> Trial:
    """Score a model of a split's training faces, with its verdicts."""
    started = perf_counter()
    scored = _scorer(faces, plan, index).score_model(model, faces)
    size = spaces.bytes_of(model.space.subspace) + model.index.codes.nbytes
    cost = Cost(model.space.subspace.components, size, perf_counter() - started)
    return Trial(*scored, cost)


def _scorer(faces: Faces, plan: Plan, index: int) -> Scorer:
    impostors = max(1, MOST_COMPARISONS // int(np.sum(plan.rounds >= 0)))
    return Scorer(index, plan[index], faces.labels, impostors)


def _shared_rows(
    faces: Faces, background: Faces | None, splits: int, recipe: Recipe
) -> DataMatrix | None:
    """The rows of the faces and then of the background, if every split has the same."""
    if recipe.align and not background:  # The template is learned, so each split has its own.
        return None
    if background:
        faces += signed_for(recipe, background) if recipe.general else background
    rows = spaces.described(faces, background or faces, recipe)
    return methods.compressed(rows, recipe) if splits >= _SPLITS_TO_SHARE else rows


@dataclass(frozen=True, eq=False)
class _Job:
    """A sweep of recipes, ready to be run on any splits, here or on a worker."""

    faces: Faces
    plan: Plan
    sweep: list[Recipe]
    verdicts: bool
    rows: DataMatrix | None
    shared_seconds: float  # each split's share of the time that the rows took

    def __call__(self, indices: Integers) -> list[list[Trial | DataError]]:
        if self.verdicts:
            return [spaces.attempts(self.sweep, partial(self._judged, int(at))) for at in indices]
        return [self._unjudged(int(at)) for at in indices]

    def _judged(self, index: int, recipe: Recipe) -> Trial:
        started = perf_counter()
        gallery = self.faces.select(self.plan[index].train)
        model = training.fit(gallery, recipe, background=self.plan.background)
        trial = run_model(model, self.faces, self.plan, index)
        return trial._replace(cost=trial.cost._replace(seconds=perf_counter() - started))

    def _unjudged(self, index: int) -> list[Trial | DataError]:
        faces, scorer, started = self.faces, _scorer(self.faces, self.plan, index), perf_counter()
        train, probes = scorer.split
        rows = self.rows or spaces.described(faces, faces.select(train), self.sweep[0])
        if others := self.plan.background:
            taught = rows.select(len(faces) + np.arange(len(others)))
            learner = Learner(*methods.anonymous(taught, others.labels, self.sweep[0]), rows)
        else:
            learner = Learner(rows.select(train), faces.labels[train], rows)
        seconds = self.shared_seconds + perf_counter() - started

        def attempt(recipe: Recipe) -> Trial:
            codes, metric, cost = learner.codes(recipe)
            gallery, started = Index(codes[train], faces.labels[train], metric), perf_counter()
            scored = scorer.score(gallery, codes[probes])
            size = 4 * gallery.codes.size
            return Trial(*scored, cost.plus(size, seconds + perf_counter() - started))

        return spaces.attempts(self.sweep, attempt)
