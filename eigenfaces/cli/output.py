"""Printing in the chosen format."""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from eigenfaces.core.progress import log
from eigenfaces.core.text import counted, printable, some_of
from eigenfaces.report import tables
from eigenfaces.report.tables import Table

if TYPE_CHECKING:
    from eigenfaces import Info

_CSV_KEYS = (
    "people",
    "images",
    "components",
    "energy",
    "method",
    "size",
    "features",
    "metric",
    "model",
)


def say(text: str) -> None:
    click.echo(printable(text))


def show(table: Table) -> None:
    click.echo(table.as_text())


def as_json(record: Any) -> None:
    click.echo(json.dumps(record))


def as_csv(headings: Any, rows: Any) -> None:
    click.echo(tables.as_csv(headings, rows), nl=False)


def faces(answers: Iterable[Any], output_format: str, keys: list[str], *rarer: str) -> None:
    """A JSON line or a CSV row for each answer. JSON has the `rarer` keys only where they apply."""
    if output_format == "json":
        for record in map(vars, answers):
            as_json({key: value for key, value in record.items() if value or key in keys})
    else:
        plain = [key for key in keys if key != "box"]
        rows = (
            [*map(vars(each).get, plain), *(each.box or [None] * 4), *map(vars(each).get, rarer)]
            for each in answers
        )
        as_csv([*plain, "x", "y", "width", "height", *rarer], rows)


def roll_call(images_per_person: dict[str, int]) -> str:
    """`19 images of 2 people: s1 (10), s2 (9)`."""
    images, people = sum(images_per_person.values()), len(images_per_person)
    names = some_of([f"{name} ({count:,})" for name, count in images_per_person.items()], 5)
    return f"{counted(images, 'image')} of {counted(people, 'person', 'people')}: {names}"


def place(box: tuple[int, int, int, int] | None) -> str:
    return "{2}x{3} at {0},{1}".format(*box) if box else ""


def report_errors(answers: Iterable[Any]) -> bool:
    """Name each answer's error on stderr, and say whether there was one."""
    failed = [answer for answer in answers if answer.error]
    for answer in failed:
        log.error("%s%s", "" if answer.probe in answer.error else f"{answer.probe}: ", answer.error)
    return bool(failed)


def model_summary(
    info: "Info", path: str, output_format: str, *headlines: str, **more: Any
) -> None:
    """The model as it now is, under `headlines` that say what was done. JSON gains `more`."""
    record = vars(info) | {"recipe": info.recipe.given(), "model": path} | more
    for headline in headlines:
        click.echo(printable(headline), err=output_format != "table")
    if output_format == "json":
        as_json(record)
    elif output_format == "csv":
        record["size"] = "{}x{}".format(*info.size)
        as_csv(_CSV_KEYS, [[record[key] for key in _CSV_KEYS]])
    else:
        for name, value in (info.lines() | {"Model": path}).items():
            say(f"{name:<12}{value}")
