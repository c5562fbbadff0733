"""An evaluation as tables, for the terminal and the page alike."""

from collections import ChainMap
from collections.abc import Sequence

from eigenfaces.core.text import counted
from eigenfaces.evaluation.findings import Findings
from eigenfaces.evaluation.metrics import Curve
from eigenfaces.evaluation.pairs import PairResult
from eigenfaces.evaluation.results import FALSE_ACCEPT_RATES, Measures, Result
from eigenfaces.report.tables import Table, distance, percent

_RATES = [f"at {rate * 100:g}%" for rate in FALSE_ACCEPT_RATES]
_SPLIT_NAMES = {
    "half": "the first half of each person's images",
    "test": "the test images against all the training images",
    "model": "the probes against the saved model",
}


def overview(findings: Findings) -> str:
    """The data and the split, in a sentence or two."""
    faces, plan, plans = findings.faces, findings.plan, findings.plans
    text = f"{counted(len(faces.names), 'person', 'people')}, {counted(len(faces), 'image')}. "
    if plans:
        text += "Split: " + ", ".join(_SPLIT_NAMES.get(each.name, each.name) for each in plans)
    else:
        text += f"{findings.results[0].total:,} pairs from {plan.name}, in {len(plan)} folds"
    if (splits := sum(map(len, plans))) > 1:
        text += f", {splits:,} splits"
    if any(p.name.startswith(("random", "kfold")) or p.absent[p.rounds >= 0].any() for p in plans):
        text += f", seed {findings.results[0].recipe.seed}"
    if findings.untested:
        who = counted(findings.untested, "person has", "people have")
        text += f". {who} too few images to test, and stayed in the gallery"
    if findings.undetected:
        effect = "counts as wrong" if plans else "makes a pair count as two people"
        text += f". {counted(len(findings.undetected), 'photo')} gave no face, which {effect}"
    return text + "."


def accuracy(results: Sequence[Result | PairResult]) -> Table:
    spread = any(result.spread is not None for result in results)
    rows = []
    for result in results:
        row = {"recipe": result.name, "components": str(result.components)}
        row |= {"correct": f"{result.correct}/{result.total}", "accuracy": percent(result.accuracy)}
        if isinstance(result, PairResult):
            row["standard error"] = f"±{100 * result.standard_error:.1f}"
        else:
            if spread:
                row["spread"] = "" if result.spread is None else f"±{100 * result.spread:.1f}"
            row["95% interval"] = "-".join(map(percent, result.interval)).replace("%-", "-")
            row["rank 5"] = percent(result.cmc(5)[-1])
        size, seconds = result.model_bytes, result.seconds
        rows.append(row | {"size": f"{size / 1e6:.1f} MB", "time": f"{seconds:.2f} s"})
    title = "Pairs" if isinstance(results[0], PairResult) else "Identification"
    return Table(title, list(rows[0]), [list(row.values()) for row in rows])


def differences(findings: Findings) -> Table:
    rows = [
        [
            result.name,
            best,
            f"{100 * gap:+.1f}",
            f"{100 * low:+.1f} to {100 * high:+.1f}",
            "yes" if high < 0 else "no",
        ]
        for result, (best, gap, (low, high)) in findings.differences.items()
    ]
    headings = ["recipe", "best", "difference", "95% interval", "clearly worse"]
    return Table("Against the best (points of accuracy, on the same probes)", headings, rows, 2)


def verification(results: Sequence[Measures]) -> Table:
    rows = [
        [result.name, f"{roc.area:.4f}", percent(roc.equal_error[0]), *_at_rates(roc)]
        for result in results
        if (roc := result.roc)
    ]
    title = "Verification (true accepts at each rate of false accepts)"
    return Table(title, ["recipe", "AUC", "EER", *_RATES], rows)


def _at_rates(curve: Curve) -> list[str]:
    """A rate below one in all the false claims cannot be measured."""
    return [percent(curve.at(r)[0]) if r * curve.claims >= 1 else "n/a" for r in FALSE_ACCEPT_RATES]


def verdicts(results: list[Result]) -> Table:
    kinds, rows = ["match", "wrong_match", "uncertain", "unknown", "no-face"], []
    for result in (each for each in results if each.has_verdicts):
        for who, counts in result.verdict_counts().items():
            wrong = counts.pop("wrong_match", counts["match"])
            if total := sum(counts.values()):
                counts |= {"match": counts["match"] - wrong, "wrong_match": wrong}
                shares = [percent(counts[kind] / total) for kind in kinds]
                rows.append([result.name, who, str(total), *shares])
    headings = ["recipe", "probes", "count", "right match", "wrong match", *kinds[2:]]
    return Table("Verdicts", headings, rows, text_columns=2)


def open_set(results: list[Result]) -> Table:
    rows = [[each.name, *_at_rates(curve)] for each in results if (curve := each.open_set_curve)]
    title = "Members detected and identified (at each rate of false alarms)"
    return Table(title, ["recipe", *_RATES], rows)


def measures(findings: Findings) -> list[Table]:
    results, named = findings.results, findings.identifications
    tables = accuracy(results), differences(findings), verification(results)
    return [table for table in (*tables, verdicts(named), open_set(named)) if table.rows]


def by_person(results: list[Result], most: int | None = None) -> Table:
    """The least well recognised first."""
    first = dict(ChainMap(*(each.per_person for each in results)))
    people = sorted(first, key=lambda name: first[name][0] / first[name][1])
    rows = [
        [name, *("{}/{}".format(*each.per_person.get(name, (0, 0))) for each in results)]
        for name in people[:most]
    ]
    headings = ["person", *(each.name for each in results)]
    return Table("Correct by person", headings, rows, note=_more(len(people), most))


def confusions(result: Result, most: int | None = None) -> Table:
    pairs = result.confusions
    rows = [[person, predicted, str(count)] for person, predicted, count in pairs[:most]]
    return Table("Confusions", ["person", "taken for", "times"], rows, 2, _more(len(pairs), most))


def mistakes(result: Result | PairResult, most: int | None = None) -> Table:
    if isinstance(result, PairResult):
        wrong = result.listed(~result.right)
        rows = [
            [
                each["first"],
                each["second"],
                "one person" if each["genuine"] else "two people",
                "no face" if each["distance"] is None else distance(each["distance"]),
            ]
            for each in wrong[:most]
        ]
        headings = ["first", "second", "they show", "distance"]
        return Table("Mistakes", headings, rows, 3, _more(len(wrong), most))
    rows = [
        [probe, person, predicted, image, distance(far), str(rank)]
        for probe, person, predicted, image, far, rank, _ in result.mistakes[:most]
    ]
    headings = ["probe", "person", "taken for", "matched image", "distance", "true rank"]
    return Table("Mistakes", headings, rows, 4, _more(len(result.mistakes), most))


def _more(count: int, most: int | None) -> str:
    left = count - (most or count)
    return f"... and {left:,} more; --format json has them all." if left > 0 else ""
