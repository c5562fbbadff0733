"""Giving each image its person: by labels, by a pattern, or by where it lies."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from eigenfaces.core.progress import log
from eigenfaces.core.text import canonical_name, counted, natural_key, some_of
from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading import layouts, names, patterns, words
from eigenfaces.reading.entries import Entry, Tree
from eigenfaces.reading.finder import NO_IMAGES, Data, Finder, items_of
from eigenfaces.reading.layouts import Differ


def labelled(
    finder: Finder,
    data: Data,
    labels: str | Iterable[Any] | None = None,
    pattern: str | None = None,
    known: Iterable[str] = (),
    differ: Differ | None = None,
) -> list[Entry]:
    """Every image with its person: one name, a label each, a pattern's, or the layout's.

    `known` are the people whom these images will join.
    """
    _check(data, labels, pattern)
    items = items_of(data)
    listed = None if labels is None or isinstance(labels, str) else list(labels)
    found = _opened(finder, items, len(listed) if listed and len(items) == 1 else None)
    groups = list(map(_flattened, found))
    entries = list(chain(*groups))
    if pattern is not None:
        entries = patterns.by_pattern(entries, pattern)
    elif labels is not None:
        entries = names.with_labels(entries, [labels] * len(entries) if listed is None else listed)
    else:
        groups, sources = _as_laid_out(items, found, differ), {entry.source for entry in entries}
        entries = list(chain(*groups))
        if loose := sorted(sources - {entry.source for entry in entries}):
            what = counted(len(loose), "image")
            log.warning("Left out %s in no person's folder: %s", what, some_of(loose))
        _refuse_case_twins({entry.person or "" for entry in entries}, set(known))
    if nameless := [entry.source for entry in entries if not entry.person]:
        raise InputError(
            f"No person is named for {some_of(nameless)}: the label is absent, blank, or a missing "
            "value such as NA. Name each in the data, give `labels`, or leave it out."
        )
    ordered, rest = [], iter(entries)
    for group in groups:  # Only now, since labels follow a list's own order.
        ordered += sorted(islice(rest, len(group)), key=lambda entry: natural_key(entry.source))
    return ordered


def of_one_person(finder: Finder, data: Data, differ: Differ) -> list[Entry]:
    """Every image, unless labels name several people, or a layout does and the faces agree."""
    found = _opened(finder, items := items_of(data))
    entries = [entry for each in found for entry in _flattened(each)]
    try:
        readings = [list(chain(*_as_laid_out(items, found, differ)))]
    except InputError as error:
        readings = getattr(error, "readings", [entries])
    declared = any(entry.person for entry in entries)
    for named in readings:
        # Where nobody is named, the folders may still be people.
        reading = [e._replace(person=e.person or PurePath(e.source).parent.name) for e in named]
        people = sorted({entry.person for entry in reading if entry.person}, key=natural_key)
        # Files that were picked one by one may each be called anything.
        if len(people) < 2 or len(people) == len(entries) == len(items):
            continue
        clearly = declared or (words.are_people(people) and len(people) < len(reading))
        if clearly or (not words.are_conditions(people) and differ([reading])):
            raise InputError(
                f"These may be different people: {some_of(people)}. Give one person's images, or "
                "use train and recognize. If all are one person, put them in one folder as 1.jpg, "
                "2.jpg and so on."
            )
    return entries


def _opened(finder: Finder, items: list[Any], count: int | None = None) -> list[Tree | list[Entry]]:
    found = []
    for index, item in enumerate(items):
        if isinstance(item, str) and not os.path.lexists(item):
            raise InputError(f"{item} does not exist. Check the path.")
        found.append(finder.open(item, index, count))
    finder.survey.report()
    if not any(found):
        raise InputError(NO_IMAGES)
    return found


def _flattened(found: Tree | list[Entry]) -> list[Entry]:
    return list(found.values()) if isinstance(found, dict) else found


def _check(data: object, labels: object, pattern: str | None) -> None:
    if labels is None:
        return
    if pattern is not None:
        raise UsageError("Give `labels` or `label_pattern`, not both.")
    if isinstance(labels, str) and not canonical_name(labels):
        raise UsageError("The person's name is empty.")
    headings = data if isinstance(data, Mapping) else getattr(data, "columns", ())
    if isinstance(labels, str) and labels in headings:
        raise UsageError(f"`labels` would name everyone {labels}. Give the column itself.")
    shape = getattr(labels, "shape", (1,))
    ordered = isinstance(labels, Iterable) and not isinstance(labels, Mapping | Set | bytes)
    if not ordered or not shape or hasattr(labels, "columns") or shape[1:] not in ((), (1,)):
        raise UsageError("`labels` is one name as text, or a sequence with a name for each image.")


def _as_laid_out(
    items: list[Any], found: list[Tree | list[Entry]], differ: Differ | None
) -> list[list[Entry]]:
    """The entries of each item with their people; last, the files that were named one by one."""
    groups: list[Tree | list[Entry]] = []
    files: Tree = {}
    for item, each in zip(items, found, strict=True):
        if isinstance(each, dict):
            # An archive stands for the folder that it would unpack to.
            root = item if os.path.isdir(item) else os.path.splitext(item)[0].removesuffix(".tar")
            root = os.path.abspath(root)
            groups.append({(root, *place): entry for place, entry in each.items()})
        elif len(each) == 1 and each[0].source is item:
            files[os.path.split(os.path.abspath(item))] = each[0]
        else:
            groups.append(each)
            if each and isinstance(each[0].content, str) and not any(e.person for e in each):
                from eigenfaces.reading import lists

                lists.check_people(item)
    groups.append(files)
    whole = {place: e for each in groups if isinstance(each, dict) for place, e in each.items()}
    people = layouts.by_layout(whole, differ) if whole else {}
    return [
        [entry._replace(person=people[place]) for place, entry in each.items() if place in people]
        if isinstance(each, dict)
        else each
        for each in groups
    ]


def _refuse_case_twins(people: set[str], known: set[str]) -> None:
    spellings = {name.casefold(): name for name in chain(sorted(people), known)}
    for name in sorted(people - known):
        if (twin := spellings[name.casefold()]) != name:
            raise InputError(
                f"{name} and {twin} differ only in case, so they may be one person or two. For "
                "one, spell them alike. For two, name them with `labels` or `label_pattern`."
            )
