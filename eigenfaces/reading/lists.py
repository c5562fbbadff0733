"""Lists of images: OpenCV's `path;label` lines and spreadsheets' CSV."""

import csv
import io
import os
import re
import unicodedata
from functools import partial
from pathlib import Path

from eigenfaces.core.text import canonical_name
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import Entry, has_image_suffix

_PATH_HEADING = re.compile(r"path|file|image|img|photo|picture", re.IGNORECASE)
_PERSON_HEADINGS = ("person", "label", "subject", "identity", "name", "class", "who", "id")
_SEPARATORS = ";\t,|"
_MOST_TITLES = 10
# What spreadsheets and data frames write for a missing value, and for a whole number.
_NO_VALUE = re.compile(r"NaN|NULL|#?N/A|n/a|#[A-Z/0]+[!?]")
_WHOLE_NUMBER = re.compile(r"(\d+)(?:\.0+)?")
_SPLIT_LINE = re.compile(f"\n.*[{_SEPARATORS}]")

_Row = tuple[int, list[str]]  # the line's number, and its cells


def read(path: str) -> list[Entry]:
    """The listed images, with paths relative to the list."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    if "\0" in text:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".')
    rows = _rows(path, text)
    if not rows:
        return []
    folder = os.path.dirname(path)
    rows = _without_titles(folder, rows)
    image_column, person_column, headed = _columns(path, folder, rows)
    entries = []
    for line, cells in rows[headed:]:
        if headed and cells == rows[0][1]:
            continue  # Two lists joined end to end.
        if len(cells) > (len(rows[0][1]) if headed else 2):
            raise InputError(
                f"{path}, line {line}, has more columns than expected. Put quotes around a name "
                "that holds the separator, or add a heading row with `path` and `person`."
            )
        image, person = ("".join(cells[at : at + 1]) for at in (image_column, person_column))
        if not (image or person):
            continue  # A note beside the table.
        if not image:
            raise InputError(f"{path}, line {line}, names no image. Fill it in or delete it.")
        located = _located(folder, image)
        entries.append(Entry(located, located, _person(person)))
    return entries


def _rows(path: str, text: str) -> list[_Row]:
    """The rows that hold anything, split by the separator that splits the most of them."""
    readings = []
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, _trimmed(cells)) for cells in reader]
        except csv.Error as error:
            raise InputError(
                f"{path}, line {reader.line_num}: {error}. Check its quotes."
            ) from error
        readings.append([(line, cells) for line, cells in rows if not _is_remark(cells)])
    rows = max(readings, key=lambda rows: sum(len(cells) > 1 for _, cells in rows))
    for line, cells in rows:
        if any("\n" in cell and _SPLIT_LINE.search(cell) for cell in cells):
            raise InputError(f"{path} has a quote that is not closed, before line {line}.")
    return rows


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip().strip("\ufeff\u200b\x1a") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_remark(cells: list[str]) -> bool:
    if not cells or cells[0].lower().startswith("sep="):
        return True
    return cells[0].startswith("#") and not any(map(has_image_suffix, cells))


def _without_titles(folder: str, rows: list[_Row]) -> list[_Row]:
    """The rows from the headings on; or, if there are none, from the first image."""
    for at, (_, cells) in enumerate(rows[:_MOST_TITLES]):
        if any(_names_image(folder, cell) for cell in cells):
            titles = rows[:at]
            if any(_holds_path(cells) for _, cells in titles):
                break  # These are images that are missing, and must be reported.
            return rows[at - (bool(titles) and len(titles[-1][1]) > 1) :]
    return rows


def _holds_path(cells: list[str]) -> bool:
    is_sentence = len(cells) == 1 and " " in cells[0]  # such as a title with a date
    return not is_sentence and any(map(_is_path, cells))


def _names_image(folder: str, cell: str) -> bool:
    return bool(cell) and (has_image_suffix(cell) or os.path.isfile(_located(folder, cell)))


def _is_path(cell: str) -> bool:
    return "/" in cell or "\\" in cell


def _person(cell: str) -> str | None:
    if _NO_VALUE.fullmatch(cell):
        return None
    if whole := _WHOLE_NUMBER.fullmatch(cell):
        return unicodedata.normalize("NFKC", whole[1])  # Full-width digits become plain.
    return canonical_name(cell) or None


def _columns(path: str, folder: str, rows: list[_Row]) -> tuple[int, int, bool]:
    """Which column has the images, which the people, and whether the first row is headings."""
    names_image = partial(_names_image, folder)
    found = (at for _, cells in rows[:5] for at, cell in enumerate(cells) if names_image(cell))
    first = rows[0][1]
    by_heading = (at for at, cell in enumerate(first) if _PATH_HEADING.search(cell))
    image = next(found, next(by_heading, 0))
    headed = not any(names_image(cell) or _is_path(cell) for cell in first[image:][:1])
    others = [at for at in range(len(first)) if at != image and first[at]]
    if len(others) <= 1 or not headed:
        return image, others[0] if others else int(not image), headed
    for heading in _PERSON_HEADINGS:
        named = [at for at in others if heading in re.split(r"[\W_]+", first[at].lower())]
        exact = [at for at in named if first[at].lower() == heading]
        if len(exact or named) == 1:
            return image, (exact or named)[0], headed
    raise InputError(f"{path} has several columns that could name the person. Head one `person`.")


def _located(folder: str, written: str) -> str:
    """The file that a cell means, though it was typed on another system."""
    path = os.path.join(folder, os.path.expanduser(written.replace("\\", "/")))
    spellings = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next(filter(os.path.exists, spellings), path)
