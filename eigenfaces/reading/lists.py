"""Lists of images: OpenCV's `path;label` lines and spreadsheets' CSV."""

import os
import re
import unicodedata
from collections.abc import Iterable
from itertools import compress
from typing import Any

from eigenfaces.core.progress import log
from eigenfaces.core.text import canonical_name, some_of
from eigenfaces.errors import InputError
from eigenfaces.reading import words
from eigenfaces.reading.delimited import Row, read_rows
from eigenfaces.reading.entries import Entry, has_image_suffix
from eigenfaces.reading.names import of_label

_PATH_HEADING = re.compile(r"path|file|image|img|photo|picture", re.IGNORECASE)
# In order of preference, should several give the same groups.
_PERSON_HEADING = ("person", "label", "subject", "identity", "name", "who")
_ABOUT_PERSON = re.compile(r"person|subject|identity|name|student|employee|user|\bid\b")
_ABOUT_IMAGE = re.compile(
    r"(file|image|img|photo|frame|width|height|session|date|day|year|time|timestamp|cam|camera|pose"
    r"|view|light(ing)?|expression|emotion|split|set|fold|sex|gender|age|note|remark|comment)s?"
    r" ?(id|no|number|name)?"
)
_COUNTER_HEADING = re.compile(r"(unnamed \d+|id|index|idx|row|n|no|nr|num|number)?")
_TABLE = "Give a column of paths and a column `person`."
_MOST_TITLES = 10
# What spreadsheets and data frames write for a missing value, and for a whole number.
_NO_VALUE = re.compile(r"NaN|nan|NAN|NULL|null|None|<NA>|NA|#?N/A|n/a|\\N|#[A-Z/0]+[!?]")
_WHOLE_NUMBER = re.compile(r'(?:=")?(\d+)(?:\.0+|")?')
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+[1-9]\d")  # Excel's way with 12 digits or more


def read(path: str, need_people: bool = False) -> list[Entry]:
    """The listed images, with paths relative to the list, and their people if that is clear."""
    table, folder = read_rows(path), os.path.dirname(path)
    return _entries(path, folder, _without_titles(folder, table), need_people) if table else []


def from_table(table: Any, need_people: bool = False) -> list[Entry]:
    """The same of a data frame or a dict of columns, with paths relative to the current folder."""
    headings, columns = [], []
    for heading, column in table.items():
        if isinstance(column, str) or not isinstance(column, Iterable):
            raise InputError(f"The table's {heading} is no column. {_TABLE}")
        headings.append(str(heading))
        columns.append([_cell(value) for value in column])
    if len(set(map(len, columns))) != 1:
        raise InputError(f"The table's columns differ in length, or there are none. {_TABLE}")
    body = enumerate(map(list, zip(*columns, strict=True)), 1)
    return _entries("The table", "", [(0, headings), *body], need_people)


def check_people(listed: Any) -> None:
    """Say why a list or a table names no people, if its columns are the cause."""
    (read if isinstance(listed, str) else from_table)(listed, need_people=True)


def _cell(value: Any) -> str:
    return os.fspath(value) if isinstance(value, str | os.PathLike) else of_label(value) or ""


def _entries(name: str, folder: str, table: list[Row], need_people: bool) -> list[Entry]:
    image_column, headed = _image_column(folder, table)
    headings = table[0][1] if headed else []
    # Headings recur where two lists were joined end to end.
    table = [(line, cells) for line, cells in table if cells != headings]
    width = max(len(cells) for cells in [headings, *(cells for _, cells in table)])
    columns = [["".join(cells[at : at + 1]) for _, cells in table] for at in range(max(width, 2))]
    images = columns[image_column]
    try:
        people = columns[_person_column(name, table, headings, columns, image_column)]
        if cut := next(filter(_ROUNDED.fullmatch, people), None):
            raise InputError(f"{name}: a spreadsheet rounded a name to {cut}. Enter it as text.")
    except InputError:
        if need_people:
            raise
        people = [""] * len(table)
    for (line, _), image, person in zip(table, images, people, strict=True):
        if person and not image:  # A row with neither is a note beside the table.
            raise InputError(f"{name}, line {line}, names no image. Fill it in or delete it.")
    paths = _found(name, folder, list(filter(None, images)))
    named = zip(paths, compress(people, images), strict=True)
    return [Entry(path, path, _person(person, path)) for path, person in named]


def _without_titles(folder: str, rows: list[Row]) -> list[Row]:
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


def _person(cell: str, path: str) -> str | None:
    # JAFFE has a subject NA, and her files say so.
    if _NO_VALUE.fullmatch(cell) and not re.search(rf"[/\\]{re.escape(cell)}[-_./\\]", f"/{path}"):
        return None
    if whole := _WHOLE_NUMBER.fullmatch(cell):
        return unicodedata.normalize("NFKC", whole[1])  # Full-width digits become plain.
    return canonical_name(cell) or None


def _image_column(folder: str, rows: list[Row]) -> tuple[int, bool]:
    """Which column has the images, and whether the first row is headings."""
    cells = [(at, cell) for _, cells in rows[:5] for at, cell in enumerate(cells)]
    named = [(at, cell) for at, cell in cells if _names_image(folder, cell)]
    # Of `file_name` and `path`, the one that leads to the file.
    named.sort(key=lambda each: (not os.path.isfile(_located(folder, each[1])), -_is_path(each[1])))
    first = rows[0][1]
    by_heading = (at for at, cell in enumerate(first) if _PATH_HEADING.search(cell))
    image = named[0][0] if named else next(by_heading, 0)
    return image, not any(_names_image(folder, c) or _is_path(c) for c in first[image:][:1])


def _person_column(
    name: str, table: list[Row], headings: list[str], columns: list[list[str]], image: int
) -> int:
    others = [at for at in range(len(columns)) if at != image]
    longer = [line for line, cells in table if len(cells) > (len(headings) or 2)]
    if longer and (headings or image or not _is_opencvs(columns[1], columns[2])):
        raise InputError(
            f"{name}, line {longer[0]}, has more columns than expected. Put quotes around a name "
            "that holds the separator, or add a heading row with `path` and `person`."
        )
    others = [at for at in others if not any(map(has_image_suffix, columns[at]))]
    titles = [" ".join(re.findall(r"[^\W_]+", heading.lower())) for heading in headings]
    about_images = len(titles) == 2 and _ABOUT_IMAGE.fullmatch(titles[1 - image])
    if others and len(titles) <= 2 and not about_images:
        return others[0]
    others = [at for at in others if any(columns[at])]
    if exact := [at for at in others if titles[at] == "person"]:
        return exact[0]
    likely = [at for at in others if not _is_about_images(titles[at], columns[at])]
    headed = [at for heading in _PERSON_HEADING for at in likely if heading == titles[at]]
    headed += [at for at in likely if re.match("person|subject|identity", titles[at])]
    if headed:  # Then only another way to tell people apart is in doubt, and not a `class`.
        rivals = [at for at in likely if at in headed or _ABOUT_PERSON.search(titles[at])]
        likely = headed[:1] + [at for at in rivals if not _alike(columns[at], columns[headed[0]])]
    if len(likely) == 1:
        return likely[0]
    shown = (
        f"{headings[at]} ({some_of(list(dict.fromkeys(columns[at])))})" for at in likely or others
    )
    raise InputError(
        f"{name}: it is unclear which column names the people: {' or '.join(shown) or 'none does'}"
        ". Head the right one `person`."
    )


def _is_about_images(title: str, column: list[str]) -> bool:
    """Whether a column numbers the rows, or holds sessions, dates, ages and the like."""
    values = set(column) - {""}
    counts = _COUNTER_HEADING.fullmatch(title) and len(values) == sum(map(bool, column))
    conditions = words.are_conditions(values) and not words.only_count(values)
    return bool(counts or conditions or _ABOUT_IMAGE.fullmatch(title))


def _is_opencvs(labels: list[str], infos: list[str]) -> bool:
    """Whether `path;label;info` has numbers as labels, and infos that cannot be the people."""
    pairs = [(label, info) for label, info in zip(labels, infos, strict=True) if info]
    kinds = len({info for _, info in pairs})
    one_each = len(set(pairs)) == len(dict(pairs)) and len(set(labels)) < len(labels)
    return all(map(str.isdecimal, labels)) and (one_each or kinds in (1, len(pairs)))


def _alike(first: list[str], second: list[str]) -> bool:
    """Whether two columns put the rows in the same groups."""
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def _found(name: str, folder: str, written: list[str]) -> list[str]:
    """The listed files. If the list came from another machine, they may lie beside it."""
    parts = [re.split(r"[/\\]", each) for each in written]
    for cut in range(min(map(len, parts), default=1)):
        if len({tuple(each[:cut]) for each in parts}) > 1:
            break  # Only a start that all share may go, so that no two files become one.
        paths = [_located(folder, "/".join(each[cut:])) for each in parts]
        if not paths or any(map(os.path.isfile, paths)):
            if cut:
                start = "/".join(parts[0][:cut])
                log.info(
                    "%s: nothing is in %s, so the images beside the list are used.", name, start
                )
            return paths
    raise InputError(
        f"{name}: none of its images exists, such as {written[0]}. Correct the paths, which "
        f"start from {os.path.abspath(folder)}, or put the images' folders there."
    )


def _located(folder: str, written: str) -> str:
    """The file that a cell means, though it was typed on another system."""
    path = os.path.join(folder, os.path.expanduser(written.replace("\\", "/")))
    spellings = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next(filter(os.path.exists, spellings), path)
