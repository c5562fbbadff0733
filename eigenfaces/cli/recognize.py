from itertools import islice
from typing import TYPE_CHECKING, Any

import click

import eigenfaces
from eigenfaces.cli import boundary, options, output
from eigenfaces.report.tables import Table, as_csv, chance, distance

if TYPE_CHECKING:
    from eigenfaces import Recognition

_MEANINGS = {
    "uncertain": "it may be the nearest person, but a stranger could come this close",
    "unknown": "too far from everyone to be the nearest person",
    "no-face": "no face was seen in the image",
}
_CSV_KEYS = (
    *("probe", "verdict", "person", "rank", "nearest", "distance", "image"),
    *("x", "y", "width", "height", "error", "stranger_chance"),
)
_ANSWERS_PER_TABLE = 500


@click.command("recognize", cls=options.Command)
@click.argument("probes", metavar="PROBE...", nargs=-1, required=True, callback=options.expanded)
@options.model
@click.option("--top", type=int, default=1, metavar="K", help="List the K nearest people.")
@options.detect
@click.option("--annotate", metavar="FOLDER", help="Save the photos there, with faces named.")
@click.option("--closed-set", is_flag=True, help="Always name the nearest person.")
@options.recipe_option("false_accept", section="Options")
@options.exclude
@options.scheduler
@options.output_format
def command(probes: tuple[str, ...], path: str, output_format: str, **choices: Any) -> None:
    """Say who is in each image.

    PROBE is an image, a folder, an archive or a list.

    \b
    Example:
      eigenfaces recognize probe.pgm
      eigenfaces recognize ./unsorted --top 3 --format csv
    """
    answers, failed = eigenfaces.load(path, lazy=True).stream(probes, **choices), False
    per_page = _ANSWERS_PER_TABLE if output_format == "table" else 1
    for number, page in enumerate(iter(lambda: list(islice(answers, per_page)), [])):
        boundary.wipe_bar()
        if output_format == "json":
            output.as_json(_record(*page))
        elif output_format == "csv":
            heading, rows = as_csv(_CSV_KEYS, _csv_rows(*page)).split("\n", 1)
            click.echo(rows if number else f"{heading}\n{rows}", nl=False)
        else:
            click.echo(("\n" if number else "") + table(page).as_text())
        failed |= output.report_errors(page)
    if failed:
        raise click.exceptions.Exit(1)


def table(answers: list["Recognition"]) -> Table:
    boxes = ["box"] if any(answer.box for answer in answers) else []
    rows = []
    for answer in answers:
        box = output.place(answer.box)
        lead = [
            answer.probe,
            *(box for _ in boxes),
            answer.verdict.value,
            chance(answer.stranger_chance),
        ]
        found = [[each.person, distance(each.distance), each.image] for each in answer.candidates]
        for candidate in found or [["", "", ""]]:
            rows.append([*lead, *candidate])
            lead = [""] * len(lead)
    seen = {answer.verdict for answer in answers}
    note = "\n".join(f"{name}: {meaning}" for name, meaning in _MEANINGS.items() if name in seen)
    headings = [
        "probe",
        *boxes,
        "verdict",
        "stranger chance",
        "nearest",
        "distance",
        "gallery image",
    ]
    return Table("", headings, rows, len(headings) - 2, note and "\n" + note)


def _record(answer: "Recognition") -> dict[str, Any]:
    extras = {"box": answer.box, "error": answer.error}
    return {
        "probe": answer.probe,
        "verdict": answer.verdict,
        "person": answer.person,
        "distance": answer.distance,
        "stranger_chance": answer.stranger_chance,
        "candidates": [each._asdict() for each in answer.candidates],
        **{key: value for key, value in extras.items() if value},
    }


def _csv_rows(answer: "Recognition") -> list[list[Any]]:
    lead = [answer.probe, answer.verdict.value, answer.person]
    ranked = [[rank, *each] for rank, each in enumerate(answer.candidates, 1)] or [[None] * 4]
    return [
        [*lead, *each, *(answer.box or [None] * 4), answer.error, answer.stranger_chance]
        for each in ranked
    ]
