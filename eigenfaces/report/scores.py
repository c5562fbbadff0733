"""An evaluation as tables, for the terminal and the page alike."""

import io

import numpy as np

from eigenfaces.core.text import counted
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.results import FALSE_ACCEPT_RATES, Result
from eigenfaces.report.tables import Table, as_csv, distance, percent
from eigenfaces.storage import result_files

_SPLIT_NAMES = {
    "half": "the first half of each person's images",
    "test": "the test images against all the training images",
    "model": "the probes against the saved model",
}


def overview(evaluation: Findings) -> str:
    """The data and the split, in a sentence or two."""
    faces, plan = evaluation.faces, evaluation.plan
    text = (
        f"{counted(len(faces.names), 'person', 'people')}, {counted(len(faces), 'image')}. "
        f"Split: {_SPLIT_NAMES.get(plan.name, plan.name)}"
    )
    if len(plan) > 1:
        text += f", {len(plan):,} splits"
    if plan.name.startswith(("random", "kfold")) or plan.absent.any():
        text += f", seed {evaluation.results[0].recipe.seed}"
    if plan.untested:
        who = counted(plan.untested, "person has", "people have")
        text += f". {who} too few images to test, and stayed in the gallery"
    if undetected := evaluation.results[0].undetected:
        text += f". {counted(len(undetected), 'photo')} gave no face, which counts as wrong"
    return text + "."


def identification(results: list[Result]) -> Table:
    spread = ["spread"] if results[0].spread is not None else []
    rows = [
        [
            result.recipe.label,
            str(result.components),
            f"{result.correct}/{result.total}",
            percent(result.accuracy),
            *(f"±{100 * (result.spread or 0):.1f}" for _ in spread),
            "-".join(percent(end) for end in result.interval).replace("%-", "-"),
            percent(result.cmc(5)[-1]),
            f"{result.model_bytes / 1e6:.1f} MB",
            f"{result.seconds:.2f} s",
        ]
        for result in results
    ]
    headings = ["recipe", "components", "correct", "accuracy", *spread, "95% interval", "rank 5"]
    return Table("Identification", [*headings, "size", "time"], rows)


def verification(results: list[Result]) -> Table:
    rows = [
        [
            result.recipe.label,
            f"{result.roc.area:.4f}",
            percent(result.roc.equal_error[0]),
            *(percent(result.roc.at(rate)[0]) for rate in FALSE_ACCEPT_RATES),
        ]
        for result in results
        if result.roc
    ]
    rates = [f"at {rate * 100:g}%" for rate in FALSE_ACCEPT_RATES]
    title = "Verification (true accepts at each rate of false accepts)"
    return Table(title, ["recipe", "AUC", "EER", *rates], rows)


def verdicts(results: list[Result]) -> Table:
    kinds, rows = ["match", "wrong_match", "uncertain", "unknown", "no-face"], []
    for result in (each for each in results if each.has_verdicts):
        for who, counts in result.verdict_counts().items():
            wrong = counts.pop("wrong_match", counts["match"])
            if total := sum(counts.values()):
                counts |= {"match": counts["match"] - wrong, "wrong_match": wrong}
                shares = [percent(counts[kind] / total) for kind in kinds]
                rows.append([result.recipe.label, who, str(total), *shares])
    headings = ["recipe", "probes", "count", "right match", "wrong match", *kinds[2:]]
    return Table("Verdicts", headings, rows, text_columns=2)


def open_set(results: list[Result]) -> Table:
    rows = [
        [result.recipe.label, *(percent(curve.at(rate)[0]) for rate in FALSE_ACCEPT_RATES)]
        for result in results
        if (curve := result.open_set_curve)
    ]
    rates = [f"at {rate * 100:g}%" for rate in FALSE_ACCEPT_RATES]
    title = "Members detected and identified (at each rate of false alarms)"
    return Table(title, ["recipe", *rates], rows)


def measures(results: list[Result]) -> list[Table]:
    tables = (each(results) for each in (identification, verification, verdicts, open_set))
    return [table for table in tables if table.rows]


def by_person(results: list[Result], most: int | None = None) -> Table:
    """The least well recognised first."""
    first = results[0].per_person
    people = sorted(first, key=lambda name: first[name][0] / first[name][1])
    rows = [
        [name, *("{}/{}".format(*each.per_person[name]) for each in results)]
        for name in people[:most]
    ]
    headings = ["person", *(each.recipe.label for each in results)]
    return Table("Correct by person", headings, rows, note=_more(len(people), most))


def confusions(result: Result, most: int | None = None) -> Table:
    pairs = result.confusions
    rows = [[person, predicted, str(count)] for person, predicted, count in pairs[:most]]
    return Table("Confusions", ["person", "taken for", "times"], rows, 2, _more(len(pairs), most))


def mistakes(result: Result, most: int | None = None) -> Table:
    rows = [
        [
            each.probe,
            each.person,
            each.predicted,
            each.image,
            distance(each.distance),
            str(each.rank),
        ]
        for each in result.mistakes[:most]
    ]
    headings = ["probe", "person", "taken for", "matched image", "distance", "true rank"]
    return Table("Mistakes", headings, rows, 4, _more(len(result.mistakes), most))


def _more(count: int, most: int | None) -> str:
    return (
        f"... and {count - most:,} more; --format json has them all."
        if most and count > most
        else ""
    )


def write_comparisons(evaluation: Findings, path: str) -> None:
    """Save each distance from a probe to a person, as `.csv` or `.npz`."""
    faces, parts = evaluation.faces, []
    for index, result in enumerate(evaluation.results):
        split, face, person, distances = result.comparisons
        parts.append([np.full(len(face), index), split, face, person, distances])
    recipe, split, face, person, distances = map(np.concatenate, zip(*parts, strict=True))
    recipes = [result.recipe.label for result in evaluation.results]
    genuine = faces.labels[face] == person
    if result_files.suffix_of(path, ("csv", "npz")) == "csv":
        headings = ["recipe", "split", "probe", "person", "claimed", "genuine", "distance"]
        columns = (each.tolist() for each in (recipe, split, face, person, genuine, distances))
        rows = (
            [recipes[r], s, faces.sources[f], faces.people[f], faces.names[p], int(g), d]
            for r, s, f, p, g, d in zip(*columns, strict=True)
        )
        data = as_csv(headings, rows).encode()
    else:
        names = {"recipes": recipes, "probes": faces.sources, "people": faces.names}
        numbers = {"recipe": recipe, "split": split, "probe": face, "claimed": person}
        np.savez(buffer := io.BytesIO(), **names, **numbers, genuine=genuine, distance=distances)  # type: ignore[arg-type]
        data = buffer.getvalue()
    result_files.write(path, data, faces.sources)
