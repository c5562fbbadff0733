"""Rows as aligned text or as CSV. Whatever a name holds, it stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from eigenfaces.core.text import printable

_NUMERIC = re.compile(r"[-+±]?[\d,.]*(e[-+]\d+)?( ?[%a-zA-Z]{0,2}|/\d+)?")
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN = str.maketrans({each: "\\" + each for each in "\\`*_[]<>|&~$@"})
# Braces keep a bracket or a star from being read as an argument of the row break before it.
_LATEX = str.maketrans(
    {each: "\\" + each for each in "&%$#_{}"}
    | {each: "{" + each + "}" for each in "[]*`"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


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
        cells = zip(self.headings, *self.rows, strict=True)
        columns = [_aligned(column, self.is_numeric(at)) for at, column in enumerate(cells)]
        lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        return "\n".join(filter(None, [self.title, *lines, self.note]))

    def as_markdown(self) -> str:
        title, note, headings, *rows = self._escaped(lambda text: text.translate(_MARKDOWN))
        rule = ["--:" if self.is_numeric(at) else "---" for at in range(len(headings))]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))
        return "\n\n".join(filter(None, [f"**{title[0]}**", lines, *note]))

    def as_latex(self) -> str:
        """A `tabular` that needs no package, with its title and note as comments."""
        title, note, *cells = self._escaped(lambda text: text.translate(_LATEX))
        columns = "".join("r" if self.is_numeric(at) else "l" for at in range(len(self.headings)))
        headings, *rows = (" & ".join(row) + r" \\" for row in cells)
        lines = [f"% {text}" for text in title + note if text] + [
            rf"\begin{{tabular}}{{{columns}}}"
        ]
        return "\n".join(
            [*lines, r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}"]
        )

    def as_html(self) -> str:
        """For a notebook. The classes keep MathJax from reading a name as a formula."""
        from html import escape

        title, note, headings, *rows = self._escaped(escape)
        body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{title[0]}</b><table>'
            f"<tr><th>{'</th><th>'.join(headings)}</th></tr>{body}</table>{note[0]}</div>"
        )

    def _escaped(self, escape: Callable[[str], str]) -> list[list[str]]:
        rows = ([self.title], [self.note], self.headings, *self.rows)
        return [[escape(printable(cell)) for cell in row] for row in rows]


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


def chance(share: float | None) -> str:
    """To two figures, and no finer than it was checked."""
    if share is None:
        return ""
    return "<0.01%" if share < 1e-4 else f"{float(f'{100 * share:.2g}'):g}%"


def distance(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:.3f}" if value < 10 else f"{value:.1f}"


def _aligned(cells: Sequence[str], to_right: bool) -> list[str]:
    """A column's cells, printable and all as wide as the widest."""
    pad, joined = str.rjust if to_right else str.ljust, "".join(cells)
    if joined.isascii() and joined.isprintable():
        widest = max(map(len, cells))
        return [pad(cell, widest) for cell in cells]
    cells = list(map(printable, cells))
    widest = max(map(_width, cells))
    return [pad(cell, len(cell) + widest - _width(cell)) for cell in cells]


def _width(text: str) -> int:
    visible = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in visible)
