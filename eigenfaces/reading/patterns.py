"""Naming people by a regular expression, and offering one where a layout has two readings."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress

from eigenfaces.core.text import canonical_name, natural_key, some_of
from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading import names
from eigenfaces.reading.entries import Entry, Tree

# A folder's whole name, its first part and its last.
_FOLDER_PARTS = ("([^/]+)", "([^-_ /]+)[^/]*", "([^-_ /]+)")
# A file name's first part, its later parts, and all but its number.
_END = r"([^/]+?)(?:[-_ ]\d+)?\.\w+$"
_PARTS = (r"^([^-_. ]+)", rf"^[^-_. /]+[-_. ]+{_END}", f"^{_END}")
# All before its first number, all up to a number with a letter after it, and its first two parts.
_STARTS = (r"^([^\d/]+[^\W\d_])[-_. ]*\d", r"^([^\d/]*\d+)[a-z]", r"^([^-_. ]+[-_. ]+[^-_. ]+)")


class UnclearError(InputError):
    """A layout can be read in several ways."""

    readings: Sequence[list[Entry]] = ()


def by_pattern(entries: list[Entry], pattern: str) -> list[Entry]:
    """Label each entry with what `pattern` finds in its file name or, failing that, its path."""
    try:
        expression = re.compile(unicodedata.normalize("NFC", pattern))
    except re.error as error:
        raise UsageError(f"`label_pattern` is not a regular expression: {error}.") from error
    group = expression.groupindex.get("person", min(1, expression.groups))

    def person(source: str) -> str:
        path = unicodedata.normalize("NFC", source.replace("\\", "/"))
        name = path.rpartition("/")[2]
        for text in (name, names.stem(name), path):
            if (match := expression.search(text)) and canonical_name(match[group] or ""):
                return canonical_name(match[group])
        raise InputError(
            f"`label_pattern` finds no person in {source}. Change it, or use `exclude`."
        )

    return [entry._replace(person=person(entry.source)) for entry in entries]


def choice(tree: Tree, *readings: Mapping[tuple[str, ...], str]) -> UnclearError:
    """The stop that offers each reading, or else each part of the names, with a tried pattern."""
    entries = list(tree.values())
    depths = range(1, len(re.split(r"[/\\]", entries[0].source))) if readings else ()
    from_end = [folder + "/[^/]+" * depth + "$" for folder in _FOLDER_PARTS for depth in depths]
    from_start = [f"^(?:([^/]*)/){{{depth}}}" for depth in depths]
    tried: dict[str, dict[tuple[str, ...], str]] = {}
    for pattern in (*from_end, *from_start, *_PARTS, *_STARTS):
        with suppress(InputError):
            people = (entry.person or "" for entry in by_pattern(entries, pattern))
            tried[f'`label_pattern` "{pattern}"'] = dict(zip(tree, people, strict=True))
    offers, readings = [], readings or tuple(tried.values())
    for reading in readings:
        way = next((way for way in tried if reading.items() <= tried[way].items()), "a list")
        offers.append(f"{some_of(sorted(set(reading.values()), key=natural_key))}, with {way}")
    error = UnclearError(
        f"It is unclear who is in {entries[0].source} and the rest. The people are "
        f"{'; or '.join(dict.fromkeys(offers))}; or all are one person, named with `labels`."
    )
    error.readings = [[tree[at]._replace(person=each[at]) for at in each] for each in readings]
    return error
