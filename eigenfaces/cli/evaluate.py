import shlex
import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import flag
from eigenfaces.core.text import printable
from eigenfaces.report.tables import Table

if TYPE_CHECKING:
    from eigenfaces import Evaluation

_FOR_SAVED_MODELS = ("labels", "label_pattern", "exclude", "skip_bad", "keep_duplicates", "detect")
_MISTAKES_SHOWN = 200
_CSV_KEYS = (
    *("name", "method", "features", "metric", "components", "correct", "total", "accuracy"),
    *("spread", "interval_low", "interval_high", "model_bytes", "seconds", "split"),
    *("standard_error", "difference", "difference_low", "difference_high"),
)


_protocol = partial(options.option, section="More ways to test")
_file = partial(options.option, metavar="FILE", section="Files to write")


@click.command("evaluate", cls=options.Command)
@options.data
@click.option(
    "--split",
    multiple=True,
    help="first:N, random:N, kfold:K, loo, a file or a folder; or several, as in random:1,2,3. "
    "[default: first half]",
)
@_protocol("--repeats", type=int, help="How many random splits. [default: 1]")
@_protocol("--strangers", type=float, default=0.0, help="Share of people to keep out.")
@options.paths("--test", metavar="PROBES...", help="Train on all of DATA; test on these.")
@_protocol("--pairs", metavar="FILE", help="Verify the pairs of this list, as LFW does.")
@click.option("-m", "--model", "path", metavar="MODEL", help="Score this model on DATA instead.")
@options.recipe(comparing=True)
@options.background
@options.reading
@click.option("--details", is_flag=True, help="Add tables by person, and the confusions.")
@_file("--report", help="Write a self-contained HTML page.")
@_file("--scores", help="Write the distances as .csv or .npz.")
@_file("--save-split", help="Write the splits as .json, for --split.")
@_file(
    "--curve",
    type=(click.Choice(["cmc", "roc", "learning", "open-set"]), str),
    multiple=True,
    metavar="KIND FILE",
    help="Draw cmc, roc, learning or open-set as .pdf, .svg or .png; repeatable.",
)
@options.scheduler
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv", "markdown", "latex"]),
    default="table",
    help="How to print the results.",
)
def command(
    data: tuple[str, ...],
    split: tuple[str, ...],
    test: tuple[str, ...],
    path: str | None,
    details: bool,
    report: str | None,
    scores: str | None,
    save_split: str | None,
    curve: tuple[tuple[str, str], ...],
    output_format: str,
    **choices: Any,
) -> None:
    """Measure accuracy, or compare recipes.

    --preset, --method, --features, --metric, --components, --energy and --drop take several
    values, and `--method all` compares every method.

    \b
    Example:
      eigenfaces evaluate ./orl
      eigenfaces evaluate ./orl --method pca,lda --split random:5 --repeats 10
      eigenfaces evaluate ./lfw --pairs pairs.txt --detect
      eigenfaces evaluate ./probes -m family.model
    """
    from eigenfaces.storage import result_files

    wanted = [(report, ["html", "htm"]), (scores, ["csv", "npz"]), (save_split, ["json"])]
    wanted += [(file, ["pdf", "svg", "png"]) for _, file in curve]
    for file, suffixes in wanted:
        if file:
            result_files.check(file, [*data, *test, *split, choices["pairs"] or ""])
            result_files.suffix_of(file, suffixes)
    if save_split and choices["pairs"]:
        raise click.UsageError("--pairs is its own split: leave out --save-split.")
    if path is None:
        evaluation = eigenfaces.evaluate(data, split=split or None, test=test or None, **choices)
    else:
        _refuse_recipe_options(["test", "split", *choices])
        allowed = {name: choices[name] for name in _FOR_SAVED_MODELS}
        evaluation = eigenfaces.load(path, lazy=True).evaluate(data, **allowed)
    try:
        show(evaluation, output_format, details)
    finally:  # A reader such as `head` may close the pipe, and the files are still wanted.
        if save_split:
            evaluation.write_split(save_split)
        if scores:
            evaluation.write_scores(scores)
        if report:
            evaluation.write_report(report, shlex.join(["eigenfaces", *sys.argv[1:]]))
        for kind, file in curve:
            evaluation.write_curve(kind, file)
    for file in filter(None, (file for file, _ in wanted)):
        log.info("Wrote %s", file)


def _refuse_recipe_options(names: list[str]) -> None:
    source = click.get_current_context().get_parameter_source
    for name in names:
        if name not in _FOR_SAVED_MODELS and source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{flag(name)} does not apply to a saved model.")


def show(evaluation: "Evaluation", output_format: str, details: bool = False) -> None:
    from eigenfaces.report import scores

    if output_format == "json":
        output.as_json(evaluation.summary())
    elif output_format == "csv":
        output.as_csv(_CSV_KEYS, map(_csv_row, evaluation.summary()["results"]))
    else:
        tables, named = scores.measures(evaluation), evaluation.identifications
        if details and named:
            tables += [scores.by_person(named), *map(scores.confusions, named)]
        if len(evaluation.wholes) == 1 and (details or (named and output_format == "table")):
            tables.append(
                scores.mistakes(evaluation.results[0], None if details else _MISTAKES_SHOWN)
            )
        # What is pasted into a document holds tables alone.
        click.echo(printable(scores.overview(evaluation)), err=output_format != "table")
        written = {"table": Table.as_text, "markdown": Table.as_markdown, "latex": Table.as_latex}
        for table in (table for table in tables if table.rows):
            click.echo("\n" + written[output_format](table))


def _csv_row(result: dict[str, Any]) -> list[Any]:
    result["interval_low"], result["interval_high"] = result["interval"]
    if gap := result["against_best"]:
        result["difference"] = gap["difference"]
        result["difference_low"], result["difference_high"] = gap["interval"]
    return list(map(result.get, _CSV_KEYS))
