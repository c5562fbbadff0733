import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any

import click

import eigenfaces
from eigenfaces.cli import boundary, options, output
from eigenfaces.errors import InputError
from eigenfaces.report.tables import Table, as_csv, chance, distance

if TYPE_CHECKING:
    from eigenfaces import Recognition

_MEANINGS = {
    "uncertain": "it may be the nearest person, but a stranger could come this close",
    "unknown": "unlike everyone in the model",
    "no-face": "no face was seen in the image",
}
_CSV_KEYS = (
    *("probe", "verdict", "person", "rank", "nearest", "distance", "image"),
    *("x", "y", "width", "height", "error", "stranger_chance", "frame", "time", "track"),
)
_ANSWERS_PER_TABLE = 500


@click.command("recognize", cls=options.Command)
@click.argument("probes", metavar="PROBE...", nargs=-1, callback=options.expanded)
@options.model
@click.option("--top", type=int, default=1, metavar="K", help="List the K nearest people.")
@click.option(
    "--every", type=float, metavar="SECONDS", help="Look at a video this often. [default: 0.25]"
)
@click.option(
    "--paths-from",
    type=click.File(encoding="utf-8-sig", errors="surrogateescape"),
    metavar="FILE|-",
    help="Answer each line's path as it arrives.",
)
@options.detect
@click.option("--annotate", metavar="FOLDER", help="Save the photos there, with faces named.")
@click.option("--closed-set", is_flag=True, help="Always name the nearest person.")
@options.recipe_option("false_accept", section="Options")
@options.exclude
@options.scheduler
@options.output_format
def command(
    probes: tuple[str, ...],
    paths_from: IO[str] | None,
    path: str,
    output_format: str,
    **choices: Any,
) -> None:
    """Say who is in each image or video.

    PROBE is an image, a video, a folder, an archive or a list, or - for standard input.

    \b
    Example:
      eigenfaces recognize probe.pgm
      eigenfaces recognize ./unsorted --top 3 --format csv
    """
    from eigenfaces.model.tracking import appearances

    given = _given(probes, paths_from)
    choices = {name: value for name, value in choices.items() if value is not None}
    answers, failed = eigenfaces.load(path, lazy=True).stream(given, **choices), False
    if output_format == "table":
        lines = appearances(answers)
        per_page = 1 if paths_from or "-" in probes else _ANSWERS_PER_TABLE
        for number, page in enumerate(iter(lambda: list(islice(lines, per_page)), [])):
            boundary.wipe_bar()
            shown = table([line.answer for line in page], [line[1:] for line in page])
            if per_page == 1:  # The lines of a stream share one heading.
                click.echo(shown._replace(note="").as_text().split("\n", min(number, 1))[-1])
            else:
                click.echo(("\n" if number else "") + shown.as_text())
            failed |= output.report_errors(line.answer for line in page)
    for number, answer in enumerate(answers):
        boundary.wipe_bar()
        if output_format == "json":
            output.as_json(_record(answer))
        else:
            heading, rows = as_csv(_CSV_KEYS, _csv_rows(answer)).split("\n", 1)
            click.echo(rows if number else f"{heading}\n{rows}", nl=False)
        failed |= output.report_errors([answer])
    if failed:
        raise click.exceptions.Exit(1)


def _given(probes: tuple[str, ...], paths_from: IO[str] | None) -> Iterable[Any]:
    """The probes, and then each line of `paths_from` when it arrives."""
    if not (probes or paths_from):
        raise click.UsageError("Missing argument 'PROBE...'.")
    if probes.count("-") + (getattr(paths_from, "name", "") == "<stdin>") > 1:
        raise click.UsageError("Standard input can be read only once. Give - once.")
    given = [sys.stdin.buffer if probe == "-" else probe for probe in probes]
    if paths_from is None:
        return given
    return chain(given, (_path_in(line) for line in paths_from if line.strip()))


def _path_in(line: str) -> str:
    if "\0" in line:
        raise InputError("The list of paths is not plain text. Save it as UTF-8, a path to a line.")
    path = line.rstrip("\r\n")
    return path[1:-1] if path[0] == path[-1] == '"' else path  # Windows copies paths in quotes.


def table(answers: list["Recognition"], spans: Sequence[tuple[float | None, ...]] = ()) -> Table:
    """`spans` has the first and the last time of each answer that is from a video."""
    times = ["time"] if any(start is not None for start, _ in spans) else []
    boxes = ["box"] if any(answer.box for answer in answers) else []
    rows = []
    for answer, (start, end) in zip(answers, spans or [(None, None)] * len(answers), strict=True):
        box = output.place(answer.box)
        lead = [
            answer.probe,
            *("" if start is None else f"{start:.2f}-{end:.2f} s" for _ in times),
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
        *times,
        *boxes,
        "verdict",
        "stranger chance",
        "nearest",
        "distance",
        "gallery image",
    ]
    return Table("", headings, rows, len(headings) - 2, note and "\n" + note)


def _record(answer: "Recognition") -> dict[str, Any]:
    extras = {key: getattr(answer, key) for key in ("box", "error", "frame", "time", "track")}
    return {
        "probe": answer.probe,
        "verdict": answer.verdict,
        "person": answer.person,
        "distance": answer.distance,
        "stranger_chance": answer.stranger_chance,
        "candidates": [each._asdict() for each in answer.candidates],
        **{key: value for key, value in extras.items() if value is not None},
    }


def _csv_rows(answer: "Recognition") -> list[list[Any]]:
    lead = [answer.probe, answer.verdict.value, answer.person]
    ranked = [[rank, *each] for rank, each in enumerate(answer.candidates, 1)] or [[None] * 4]
    rest = [answer.error, answer.stranger_chance, answer.frame, answer.time, answer.track]
    return [[*lead, *each, *(answer.box or [None] * 4), *rest] for each in ranked]
