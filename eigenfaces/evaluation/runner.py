"""Running recipes over splits. All that is learned is learned inside a split."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import groupby
from time import perf_counter

import numpy as np

from eigenfaces import methods
from eigenfaces.core import executor
from eigenfaces.core.arrays import Integers
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.linalg import SMALL_ORDER
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.errors import DataError
from eigenfaces.evaluation.splits import Plan
from eigenfaces.evaluation.trials import MOST_COMPARISONS, Scorer, Trial
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.extractor import Extractor
from eigenfaces.methods import folds
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.folds import Fold
from eigenfaces.model import training
from eigenfaces.model.model import Model

Outcome = list[Trial] | DataError

# With fewer splits than this, sharing one Gram matrix costs more than it saves.
_SPLITS_TO_SHARE = 4
_MOST_TASKS = 40


def run(faces: Faces, plan: Plan, recipes: Sequence[Recipe], verdicts: bool) -> list[Outcome]:
    """For each recipe, its trial on every split, or the reason why it cannot be fitted."""
    outcomes: list[Outcome] = []
    for _, alike in groupby(recipes, _sweep_of):
        sweep = list(alike)
        started = perf_counter()
        job = _Job(
            faces, plan, sweep, verdicts, None if verdicts else _shared_rows(faces, plan, sweep[0])
        )
        shared_seconds = (perf_counter() - started) / len(plan)
        tasks = np.array_split(np.arange(len(plan)), min(len(plan), _MOST_TASKS))
        small = len(plan) > 1 and min(len(faces), math.prod(faces.size)) <= SMALL_ORDER
        done = tracked(executor.run(job, tasks, threads=small), len(tasks), sweep[0].label)
        for trials in zip(*(each for task in done for each in task), strict=True):
            failure = next((each for each in trials if isinstance(each, DataError)), None)
            timed = [
                t._replace(seconds=t.seconds + shared_seconds)
                for t in trials
                if isinstance(t, Trial)
            ]
            outcomes.append(failure or timed)
    return outcomes


def run_model(model: Model, faces: Faces, plan: Plan, index: int = 0) -> Trial:
    """Score a model of a split's training faces, with its verdicts."""
    started = perf_counter()
    scored = scorer(faces, plan, index).score_model(model, faces)
    size = _bytes_of(model.space.subspace) + model.index.codes.nbytes
    seconds = perf_counter() - started
    return Trial(*scored, model.space.subspace.components, size, seconds, model.thresholds())


def scorer(faces: Faces, plan: Plan, index: int) -> Scorer:
    impostors = max(1, MOST_COMPARISONS // int(np.sum(plan.rounds >= 0)))
    return Scorer(index, plan[index], faces.labels, impostors)


def _sweep_of(recipe: Recipe) -> Recipe:
    """Equal for recipes that one fit can serve."""
    return (
        replace(recipe, components=1)
        if recipe.components and METHODS[recipe.method].nested
        else recipe
    )


def _shared_rows(faces: Faces, plan: Plan, recipe: Recipe) -> DataMatrix | None:
    if recipe.align:  # The template is learned, so each split describes the faces anew.
        return None
    rows = _rows(faces, Extractor.fit(faces, recipe))
    return methods.compressed(rows, recipe) if len(plan) >= _SPLITS_TO_SHARE else rows


def _rows(faces: Faces, extractor: Extractor) -> DataMatrix:
    return DataMatrix(extractor.rows(faces.pixels), extractor.grid)


@dataclass(frozen=True, eq=False)
class _Job:
    """A sweep of recipes, ready to be run on any splits, here or on a worker."""

    faces: Faces
    plan: Plan
    sweep: list[Recipe]
    verdicts: bool
    rows: DataMatrix | None

    def __call__(self, indices: Integers) -> list[list[Trial | DataError]]:
        return [list(self._on_split(int(index))) for index in indices]

    def _on_split(self, index: int) -> Iterator[Trial | DataError]:
        attempt = partial(self._with_verdicts if self.verdicts else self._without_verdicts, index)
        fits: list[tuple[DataMatrix, Subspace, float]] = []
        # The largest count goes first, and the others cut its subspace down.
        largest_first = sorted(self.sweep, key=lambda recipe: -(recipe.components or 0))
        results: dict[Recipe, Trial | DataError] = {}
        for recipe in largest_first:
            try:
                results[recipe] = attempt(recipe, fits)
            except DataError as error:
                results[recipe] = error
        return (results[recipe] for recipe in self.sweep)

    def _with_verdicts(self, index: int, recipe: Recipe, fits: object) -> Trial:
        started = perf_counter()
        model = training.fit(self.faces.select(self.plan[index].train), recipe)
        trial = run_model(model, self.faces, self.plan, index)
        return trial._replace(seconds=perf_counter() - started)

    def _without_verdicts(
        self, index: int, recipe: Recipe, fits: list[tuple[DataMatrix, Subspace, float]]
    ) -> Trial:
        faces, scoring = self.faces, scorer(self.faces, self.plan, index)
        train, probes = scoring.split
        fold = Fold(train, train, probes)
        if not fits:
            started = perf_counter()
            rows = self.rows or _rows(faces, Extractor.fit(faces.select(train), recipe))
            fits.append(
                (rows, folds.fit(rows, faces.labels, fold, recipe), perf_counter() - started)
            )
        rows, subspace, fit_seconds = fits[0]
        started = perf_counter()
        if recipe.components and recipe.components < subspace.components:
            subspace = subspace.between(0, recipe.components)
        gallery, codes = folds.project(rows, faces.labels, fold, recipe, subspace)
        scored = scoring.score(gallery, codes)
        size = _bytes_of(subspace, rows) + 4 * gallery.codes.size
        return Trial(*scored, subspace.components, size, fit_seconds + perf_counter() - started)


def _bytes_of(subspace: Subspace, rows: DataMatrix | None = None) -> int:
    """The size in single precision, as if it had been fitted on rows of their full width."""
    arrays = {each.name: getattr(subspace, each.name) for each in fields(subspace)}
    wide = ("mean", "landmarks") if "landmarks" in arrays else ("mean", "basis")
    widening = rows.dimension / rows.width if rows else 1
    numbers = (arrays[name].size * (widening if name in wide else 1) for name in {*wide, "basis"})
    return 4 * round(sum(numbers))
