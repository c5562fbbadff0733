"""The ways to evaluate, each from the user's data to the findings."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.text import canonical_name, counted, some_of
from eigenfaces.errors import DataError
from eigenfaces.evaluation import index_splits, pair_lists, pairs, runner, saved_splits, splits
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.results import Result
from eigenfaces.evaluation.splits import Plan
from eigenfaces.faces import duplicates
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.labelled import Reading, cropper_for, cropper_of
from eigenfaces.faces.rows import suited
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import Clip, Entry, RowSize, looks_like_image
from eigenfaces.reading.finder import Data, Labels


def on_splits(
    reading: Reading,
    data: Data,
    labels: Labels,
    recipes: list[Recipe],
    wanted: list[Any],
    repeats: int | None,
    strangers: float,
    background: Data | None,
) -> Findings:
    """`wanted` comes from `splits.requested`."""
    recipe, data = recipes[0], list(data) if isinstance(data, Iterator) else data
    entries = reading.images_or_rows(data, labels, recipe)
    cropper = cropper_for(recipe, entries)
    faces, undetected = replace(reading, blind=True).load(entries, cropper)
    clips = {entry.source for entry in entries if isinstance(entry.content, Clip)}
    files = [clip if (clip := each.rpartition("[")[0]) in clips else each for each in faces.sources]
    shots = np.cumsum([0] + [a != b or a not in clips for a, b in pairwise(files)])
    plans = []
    for split in wanted:
        if splits.is_rule(split):
            plans.append(splits.by_rule(faces, shots, split, repeats, strangers, recipe.seed))
        elif isinstance(split, str) and split.lower().endswith(".json"):
            plans += saved_splits.from_json(split, faces)
        else:
            # Indices count the images as they were given, which labelling may have sorted.
            given = reading.finder(cropper.size if cropper else None).probes(data)
            order = {entry.source: at for at, entry in enumerate(given)}
            rows = sorted(entries, key=lambda entry: order.get(entry.source, len(order)))
            plans.append(index_splits.plan(split, rows, files))
    others = _background(reading, background, recipes, faces)
    return _identified(faces, [replace(p, background=others) for p in plans], recipes, undetected)


def on_tests(
    reading: Reading,
    data: Data,
    labels: Labels,
    recipes: list[Recipe],
    test: Data,
    people: Labels,
    background: Data | None,
) -> Findings:
    """Train on all of `data`, and test on `test`, whose labels are `people`."""
    early = replace(reading, more_to_come=True)
    gallery, _ = early.for_recipe(data, labels, recipes[0])
    test = list(test) if isinstance(test, Iterator) else test
    *others, last = names = (people is None and _set_names(test, gallery, reading)) or [""]
    sets = [early.entries(name, people, gallery.size) for name in others]
    sets.append(reading.entries(last or test, people, gallery.size))
    # Each set is read alone, as one may hold altered copies of another's images.
    cropper, reader = cropper_of(recipes[0], gallery.size), replace(reading, blind=True)
    probes, missed = zip(*(reader.load(each, cropper) for each in sets), strict=True)
    faces, plan, repeated = _against(gallery, sum(probes[1:], probes[0]), "test")
    plan = replace(plan, background=_background(reading, background, recipes, faces))
    found, parts = _identified(faces, [plan], recipes, [*chain(*missed)]), []
    for at, name in enumerate(names):
        own = [each is probes[at] for each in probes for _ in each.sources]
        part = splits.fixed(name, len(gallery), own)
        if others and part.membership(faces.labels).any():
            parts += [result.part(part, missed[at]) for result in found.identifications]
    return replace(found, results=[*found.results, *parts], also_in_gallery=repeated)


def on_model(
    reading: Reading, data: Data, labels: Labels, model: Model, detect: bool | None
) -> Findings:
    probes, missed = replace(reading, blind=True).like(model.cropper(detect), data, labels)
    faces, plan, repeated = _against(model.gallery.faces, probes, "model")
    result = Result(model.space.recipe, faces, plan, [runner.run_model(model, faces, plan)], missed)
    return Findings(faces, [result], missed, also_in_gallery=repeated, model=model)


def on_pairs(
    reading: Reading, data: Data, labels: Labels, recipes: list[Recipe], path: str
) -> Findings:
    listed = pair_lists.read(path, reading.images_or_rows(data, labels, recipes[0]))
    reading = replace(reading, keep_duplicates=True, blind=True)  # The list says what counts.
    faces, undetected = reading.load(listed.photos, cropper_for(recipes[0], listed.photos))
    plan, given = pairs.PairPlan(listed, faces), _suited(recipes, faces)
    recipes = list(dict.fromkeys(r.changed("accurate") if r.general else r for r in given))
    if ignored := [each.label for each in given if each not in recipes]:
        log.warning(
            "On pairs the general face space works alone, so one row stands for %s. "
            "`background='none'` makes the other options count.",
            "; ".join(ignored),
        )
    outcomes = list(zip(recipes, pairs.run(plan, recipes), strict=True))
    results = [pairs.PairResult(r, faces, plan, o) for r, o in outcomes if isinstance(o, list)]
    return Findings(faces, results, undetected, _skipped([(r.label, o) for r, o in outcomes]))


def _background(
    reading: Reading, data: Data | None, recipes: list[Recipe], faces: Faces
) -> Faces | None:
    neediest = max(recipes, key=lambda recipe: recipe.supervised)
    others = None if data is None else reading.background(data, neediest, faces)
    if others and (both := sorted(set(others.names) & set(faces.names))):
        log.warning("`background` also has %s. A space flatters whom it has seen.", some_of(both))
    return others


def _suited(recipes: list[Recipe], faces: Faces) -> list[Recipe]:
    """The recipes as the faces need them. Those that rows cannot serve are skipped."""
    if isinstance(faces.size, RowSize):
        for label in (recipe.label for recipe in recipes if recipe.traits.needs_grid):
            log.warning("Skipped %s: it works on images, and these are rows of numbers.", label)
        recipes = [recipe for recipe in recipes if not recipe.traits.needs_grid]
    return list(dict.fromkeys(suited(recipe, faces) for recipe in recipes))


def _identified(
    faces: Faces, plans: list[Plan], recipes: list[Recipe], undetected: list[Entry]
) -> Findings:
    recipes = _suited(recipes, faces)
    for plan in plans:
        if not all(len(side) for at in range(len(plan)) for side in plan[at]):
            raise DataError(f"{plan.name} has a split with no face to train on, or none to test.")
    known = [plan.membership(faces.labels) for plan in plans]
    if not all(each.any() for each in known):
        raise DataError("No probe is of a person in the gallery. Test some people who also train.")
    outcomes = runner.run(faces, plans, recipes, verdicts=not all(each.all() for each in known))
    results, named = [], []
    for (recipe, plan), outcome in outcomes.items():
        trials = outcome if isinstance(outcome, list) else []
        result = Result(recipe, faces, plan, trials, undetected, tagged=len(plans) > 1)
        results += [result] if trials else []
        named.append((result.name, outcome))
    return Findings(faces, results, undetected, _skipped(named))


def _skipped(outcomes: list[tuple[str, Any]]) -> dict[str, str]:
    """Why some recipes failed. It is an error for all of them to fail."""
    failures = [(name, each) for name, each in outcomes if isinstance(each, DataError)]
    if len(failures) == len(outcomes):
        raise failures[-1][1]
    for name, reason in failures:
        log.warning("Skipped %s: %s", name, reason)
    return {name: str(reason) for name, reason in failures}


def _set_names(test: Data, gallery: Faces, reading: Reading) -> list[str]:
    """The paths in `test`, if each is a set of its own: no image, and no one person's folder."""
    items = test if isinstance(test, list | tuple) else []
    paths = [os.fspath(each) for each in items if isinstance(each, str | os.PathLike)]
    heads = map(reading.finder(None).survey.head_of, paths)
    names = {canonical_name(PurePath(path).name) for path in paths}
    if len(paths) < len(items) or any(map(looks_like_image, heads)) or names & set(gallery.names):
        return []
    return list(dict.fromkeys(paths))


def _against(gallery: Faces, probes: Faces, name: str) -> tuple[Faces, Plan, list[str]]:
    if not set(gallery.names) & set(probes.names):
        raise DataError(
            f"No probe is of a person in the gallery: the probes show {some_of(probes.names)}, "
            f"and the gallery {some_of(gallery.names)}. Label both alike."
        )
    if repeated := [probes.sources[at] for at in duplicates.repeated(probes, gallery)]:
        what, which = counted(len(repeated), "probe is", "probes are"), some_of(repeated)
        log.warning("%s also in the gallery, which flatters the result: %s", what, which)
    return gallery + probes, splits.fixed(name, len(gallery), [True] * len(probes)), repeated
