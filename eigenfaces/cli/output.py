"""Printing in the chosen format."""

import json
from typing import TYPE_CHECKING, Any

import click

from eigenfaces.core.text import printable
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


def as_json(*records: Any) -> None:
    """One line for each record."""
    click.echo("\n".join(map(json.dumps, records)))


def as_csv(headings: Any, rows: Any) -> None:
    click.echo(tables.as_csv(headings, rows), nl=False)


def model_summary(info: "Info", path: str, output_format: str, headline: str = "") -> None:
    """The model as it now is."""
    record = vars(info) | {"recipe": info.recipe.given(), "model": path}
    size = "{}x{}".format(*info.size)
    if output_format == "json":
        as_json(record)
    elif output_format == "csv":
        as_csv(_CSV_KEYS, [[(record | {"size": size})[key] for key in _CSV_KEYS]])
    else:
        enrolled = f", {info.enrolled:,} of them enrolled" if info.enrolled else ""
        detection = ", detected in photos" if info.recipe.detect else ""
        parts = f"{info.method} on {info.features}, {info.metric} distance"
        lines = {
            "People": f"{info.people:,}",
            "Images": f"{info.images:,} at {size}{detection}{enrolled}",
            "Recipe": f"{info.recipe.label} ({parts})",
            "Components": f"{info.components:,}",
            "Energy": f"{info.energy:.2%}",
            "Model": path,
        }
        if headline:
            say(headline)
        for name, value in lines.items():
            say(f"{name:<12}{value}")
