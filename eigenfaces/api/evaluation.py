"""Measuring recipes on splits of a set, or a saved model on labelled probes."""

import os
from typing import Any

import numpy as np

from eigenfaces.core.progress import log
from eigenfaces.core.recipe import checked
from eigenfaces.core.text import counted, some_of
from eigenfaces.errors import DataError, UsageError
from eigenfaces.evaluation import runner, splits
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.recipes import compared_recipes
from eigenfaces.evaluation.results import Result
from eigenfaces.evaluation.splits import Plan
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.labelled import Labels, Reading, cropper_of
from eigenfaces.model import recognition
from eigenfaces.model.model import Model
from eigenfaces.reading.finder import Data, Path
from eigenfaces.storage import result_files


class Evaluation(Findings):
    """The results of recipes on the same splits of the same faces."""

    def write_split(self, path: Path) -> None:
        """Save the splits as `.json`, which `split` reads back."""
        result_files.write(os.fspath(path), splits.as_json(self.plan, self.faces).encode())

    def write_scores(self, path: Path) -> None:
        """Save each distance from a probe to a person, as `.csv` or `.npz`."""
        from eigenfaces.report import scores

        scores.write_comparisons(self, os.fspath(path))

    def write_report(self, path: Path, command: str | None = None) -> None:
        """Save one self-contained HTML page. It quotes `command` as the way to repeat it."""
        from eigenfaces.evaluation.inspection import inspect
        from eigenfaces.report import page

        text = page.render(self, inspect(self), command)
        result_files.write(os.fspath(path), text.encode(), self.faces.sources)


def evaluate(
    data: Data,
    labels: Labels = None,
    *,
    split: str | None = None,
    repeats: int | None = None,
    strangers: float = 0.0,
    test: Data | None = None,
    test_labels: Labels = None,
    **options: Any,
) -> Evaluation:
    """Train and test on splits of `data`, or train on all of it and test on `test`.

    `options` are those of `train`. Give `preset`, `method`, `features`, `metric` or `components`
    a list, to compare its values; `method="all"` compares every method.
    """
    reading = Reading.take_from(options)
    recipes = list(dict.fromkeys(compared_recipes(options)))
    if test is not None and (split or repeats or strangers):
        raise UsageError("`test` fixes the split: leave out `split`, `repeats` and `strangers`.")
    repeats = None if repeats is None else checked("repeats", repeats)
    if not (split or "").lower().endswith(".json"):
        splits.parsed(split, repeats, strangers)  # A typing slip should not wait for the images.
    faces, undetected = reading.for_recipe(data, labels, recipes[0])
    repeated: list[str] = []
    if test is None:
        plan = splits.plan(faces, split, repeats, strangers, recipes[0].seed)
    else:
        probes, undetected = reading.like(cropper_of(recipes[0], faces.size), test, test_labels)
        faces, plan, repeated = _against(faces, probes, "test")
    everyone_known = all(np.isin(faces.labels[plan[0].probes], faces.labels[plan[0].train]))
    outcomes = runner.run(faces, plan, recipes, bool(plan.absent.any() or not everyone_known))
    results, skipped = [], {}
    for recipe, outcome in zip(recipes, outcomes, strict=True):
        if not isinstance(outcome, DataError):
            results.append(Result(recipe, faces, plan, outcome, undetected))
        elif not results and recipe is recipes[-1]:
            raise outcome
        else:
            skipped[recipe.label] = str(outcome)
    if not results[0].members.any():
        raise DataError("No probe is of a person in the gallery. Lower `strangers`.")
    for name, reason in skipped.items():
        log.warning("Skipped %s: %s", name, reason)
    return Evaluation(faces, plan, results, skipped, repeated)


def evaluate_model(
    model: Model, data: Data, labels: Labels, reading: Reading, detect: bool | None
) -> Evaluation:
    """Score a model as it is. Probes of people whom it does not hold are strangers."""
    probes, undetected = reading.like(recognition.cropper_for(model, detect), data, labels)
    faces, plan, repeated = _against(model.gallery.faces, probes, "model")
    trial = runner.run_model(model, faces, plan)
    result = Result(model.space.recipe, faces, plan, [trial], undetected)
    return Evaluation(faces, plan, [result], also_in_gallery=repeated, model=model)


def _against(gallery: Faces, probes: Faces, name: str) -> tuple[Faces, Plan, list[str]]:
    if not set(gallery.names) & set(probes.names):
        raise DataError(
            f"No probe is of a person in the gallery: the probes show {some_of(probes.names)}, "
            f"and the gallery {some_of(gallery.names)}. Label both alike."
        )
    repeated = [
        probes.sources[at] for at in np.flatnonzero(np.isin(probes.digests, gallery.digests))
    ]
    if repeated:
        what = counted(len(repeated), "probe is", "probes are")
        log.warning(
            "%s also in the gallery, which flatters the result: %s", what, some_of(repeated)
        )
    return gallery + probes, splits.fixed(name, len(gallery), len(probes)), repeated
