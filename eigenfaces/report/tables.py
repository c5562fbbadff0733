"""Rows as aligned text or as CSV. Whatever a name holds, it stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from eigenfaces.core.text import printable

_NUMERIC = re.compile(r"[-+±]?[\d,.]*(e[-+]\d+)?( ?[%a-zA-Z]{0,2}|/\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@")


class Table(NamedTuple):
    """Cells that are ready to be read, in a terminal or on a page."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the columns from the left that hold names, however they look
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        cells = (row[column] for row in self.rows)
        return column >= self.text_columns and all(map(_NUMERIC.fullmatch, cells))

    def as_text(self) -> str:
        rows = [[printable(cell) for cell in row] for row in (self.headings, *self.rows)]
        columns = []
        for index, cells in enumerate(zip(*rows, strict=True)):
            widths, numeric = list(map(_width, cells)), self.is_numeric(index)
            widest = max(widths)
            padded = ((cell, " " * (widest - w)) for cell, w in zip(cells, widths, strict=True))
            columns.append([gap + cell if numeric else cell + gap for cell, gap in padded])
        lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        return "\n".join(filter(None, [self.title, *lines, self.note]))


def as_csv(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows([inert(c) if isinstance(c, str) else c for c in row] for row in rows)
    return text.getvalue()


def inert(text: str) -> str:
    """Text that a spreadsheet shows and does not run."""
    return ("'" if text.lstrip().startswith(_FORMULA_STARTS) else "") + printable(text)


def percent(share: float) -> str:
    # Rounding must not make a perfect score of a flawed one.
    return f"{min(share, 0.999) if share < 1 else share:.1%}"


def distance(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:.3f}" if value < 10 else f"{value:.1f}"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)
