"""A closer look at the best recipes, which takes further fits. The report shows it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenfaces.core.blocks import Blocks
from eigenfaces.evaluation import runner
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.results import Result
from eigenfaces.model import training
from eigenfaces.model.model import Model

# These bounds keep the work small, whatever the size of the set.
_RECIPES_IN_DETAIL = 4
_MISTAKES_IN_ALL = 120
_OWN_IMAGES_TRIED = 32
_SWEEP_POINTS = 9


class Detail(NamedTuple):
    result: Result
    model: Model  # of the first split
    # For the first mistakes, by their place among the probes: the right person's nearest face.
    nearest_own: dict[int, int]


class Inspection(NamedTuple):
    details: list[Detail]
    sweeps: dict[str, list[Result]]  # each recipe with more and more components


def inspect(findings: Findings) -> Inspection:
    best = sorted(findings.identifications, key=lambda each: -each.accuracy)[:_RECIPES_IN_DETAIL]
    details = []
    for result in sorted(best, key=findings.results.index):
        faces = findings.faces.select(result.plan[0].train)
        model = findings.model or training.fit(
            faces, result.recipe, background=result.plan.background
        )
        wrong = np.flatnonzero(result.probes.rank > 1)[: _MISTAKES_IN_ALL // len(best)].tolist()
        details.append(Detail(result, model, {at: _nearest_own(result, model, at) for at in wrong}))
    return Inspection(details, dict(_sweeps(best)))


def _sweeps(results: list[Result]) -> Iterator[tuple[str, list[Result]]]:
    widest = {
        replace(r.recipe, components=None, energy=None): r
        for r in sorted(results, key=lambda r: r.components)
    }
    for recipe, result in widest.items():
        if "components" not in recipe.traits.options:
            continue
        most = min(trial.cost.components for trial in result.trials)
        points = _SWEEP_POINTS if recipe.traits.nested else _SWEEP_POINTS // 2
        counts = np.unique(np.geomspace(1, most, points).round().astype(int)).tolist()
        recipes = [replace(recipe, components=count) for count in counts]
        faces, plan = result.faces, result.plan.shortened()
        outcomes = runner.run(faces, [plan], recipes, False).items()
        done = [Result(r, faces, plan, o) for (r, _), o in outcomes if isinstance(o, list)]
        if done := [each for each in done if each.total]:
            yield recipe.label, done


def _nearest_own(result: Result, model: Model, probe: int) -> int:
    """Of the right person's images in a probe's gallery, the one that `model` finds nearest."""
    faces, face = result.faces, result.probes.face[probe]
    gallery = result.plan[result.probes.split[probe]].train
    own = gallery[faces.labels[gallery] == faces.labels[face]][:_OWN_IMAGES_TRIED]
    codes = model.space.metric.prepare(
        model.space.encode(Blocks.of(faces.pixels.take([face, *own])))
    )
    return int(own[model.space.metric.paired(codes[:1], codes[1:]).argmin()])
