import shlex
import sys
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import flag

if TYPE_CHECKING:
    from eigenfaces import Evaluation

_FOR_SAVED_MODELS = ("labels", "label_pattern", "exclude", "skip_bad", "keep_duplicates", "detect")
_MISTAKES_SHOWN = 200
_CSV_KEYS = (
    "name",
    "method",
    "features",
    "metric",
    "components",
    "correct",
    "total",
    "accuracy",
    "spread",
)


@click.command("evaluate")
@options.data
@click.option("--split", help="first:N, random:N, kfold:K, loo or a file. [default: first half]")
@click.option("--repeats", type=int, help="How many random splits. [default: 1]")
@click.option("--strangers", type=float, default=0.0, help="Share of people to keep out.")
@click.option("--test", multiple=True, metavar="DATA", help="Train on all of DATA; test on this.")
@click.option("-m", "--model", "path", metavar="MODEL", help="Score this model on DATA instead.")
@options.recipe(comparing=True)
@options.reading
@click.option("--details", is_flag=True, help="Add tables by person, and the confusions.")
@click.option("--report", metavar="FILE", help="Write a self-contained HTML page.")
@click.option("--scores", metavar="FILE", help="Write the distances as .csv or .npz.")
@click.option("--save-split", metavar="FILE", help="Write the splits as .json, for --split.")
@options.scheduler
@options.output_format
def command(
    data: tuple[str, ...],
    test: tuple[str, ...],
    path: str | None,
    details: bool,
    report: str | None,
    scores: str | None,
    save_split: str | None,
    output_format: str,
    **choices: Any,
) -> None:
    """Measure accuracy, or compare recipes.

    --preset, --method, --features, --metric and --components take several values, and
    `--method all` compares every method.

    \b
    Example:
      eigenfaces evaluate ./orl
      eigenfaces evaluate ./orl --method pca,lda --split random:5 --repeats 10
      eigenfaces evaluate ./probes -m family.model
    """
    from eigenfaces.storage import result_files

    for file, suffixes in (
        (report, ("html", "htm")),
        (scores, ("csv", "npz")),
        (save_split, ("json",)),
    ):
        if file:
            result_files.check(file, [*data, *test, choices["split"] or ""])
            result_files.suffix_of(file, suffixes)
    if path is None:
        evaluation = eigenfaces.evaluate(data, test=test or None, **choices)
    else:
        _refuse_recipe_options(["test", *choices])
        allowed = {name: choices[name] for name in _FOR_SAVED_MODELS}
        evaluation = eigenfaces.load(path, lazy=True).evaluate(data, **allowed)
    show(evaluation, output_format, details)
    if save_split:
        evaluation.write_split(save_split)
    if scores:
        evaluation.write_scores(scores)
    if report:
        evaluation.write_report(report, shlex.join(["eigenfaces", *sys.argv[1:]]))
    for file in filter(None, (save_split, scores, report)):
        log.info("Wrote %s", file)


def _refuse_recipe_options(names: list[str]) -> None:
    source = click.get_current_context().get_parameter_source
    for name in names:
        if name not in _FOR_SAVED_MODELS and source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{flag(name)} does not apply to a saved model.")


def show(evaluation: "Evaluation", output_format: str, details: bool = False) -> None:
    from eigenfaces.report import scores

    results = evaluation.results
    if output_format == "json":
        output.as_json(evaluation.summary())
    elif output_format == "csv":
        rows = [
            [*map(each.summary().get, _CSV_KEYS), *each.interval, each.model_bytes, each.seconds]
            for each in results
        ]
        headings = [*_CSV_KEYS, "interval_low", "interval_high", "model_bytes", "seconds", "split"]
        output.as_csv(headings, ([*row, evaluation.plan.name] for row in rows))
    else:
        tables = scores.measures(results)
        if details:
            tables.append(scores.by_person(results))
            tables += map(scores.confusions, results)
        if len(results) == 1:
            tables.append(scores.mistakes(results[0], None if details else _MISTAKES_SHOWN))
        output.say(scores.overview(evaluation))
        for table in (table for table in tables if table.rows):
            output.say("")
            output.show(table)
