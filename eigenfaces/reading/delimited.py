"""The rows and cells of a text file, as people and spreadsheets write it."""

import csv
import io
import re
from pathlib import Path

from eigenfaces.errors import InputError
from eigenfaces.reading.entries import has_image_suffix

_SEPARATORS = ";\t,|"
_SPACED = re.compile(r"^(\S+\.[A-Za-z]{3,4}) +(\S+)$")  # CelebA's and Caffe's `path label`
_SPLIT_LINE = re.compile(f"\n.*[{_SEPARATORS}]")

Row = tuple[int, list[str]]  # the line's number, and its cells


def read_rows(path: str) -> list[Row]:
    """The rows that hold anything, split by the separator that splits the most of them."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError  # It is UTF-16.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    readings = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, _trimmed(cells)) for cells in reader]
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}. Fix its quotes.") from error
        readings.append([(line, cells) for line, cells in rows if not _is_remark(cells)])
    rows = max(readings, key=lambda rows: sum(len(cells) > 1 for _, cells in rows))
    for line, cells in rows:
        if len(cells) == 1 and not has_image_suffix(cells[0]):
            cells[:] = filter(None, _SPACED.split(cells[0]))
        if any("\n" in cell and _SPLIT_LINE.search(cell) for cell in cells):
            raise InputError(f"{path} has a quote that is not closed, before line {line}.")
    return rows


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_remark(cells: list[str]) -> bool:
    marked = not cells or cells[0].lower().startswith(("#", "sep="))
    return marked and not any(map(has_image_suffix, cells))
