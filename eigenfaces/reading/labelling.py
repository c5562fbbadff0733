"""Giving each image its person: by labels, by a pattern, or by where it lies."""

import os
from collections.abc import Iterable
from typing import Any

from eigenfaces.core.text import canonical_name, natural_key, some_of
from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading import layouts, matrices
from eigenfaces.reading.entries import Entry, Tree
from eigenfaces.reading.finder import NO_IMAGES, Data, Finder, items_of


def labelled(
    finder: Finder,
    data: Data,
    labels: str | Iterable[Any] | None = None,
    pattern: str | None = None,
) -> list[Entry]:
    """Every image with its person: one name, a label each, a pattern's, or the layout's."""
    if labels is not None and pattern is not None:
        raise UsageError("Give `labels` or `label_pattern`, not both.")
    if isinstance(labels, str) and not canonical_name(labels):
        raise UsageError("The person's name is empty.")
    items = items_of(data)
    entries: list[Entry] = []
    files: list[Entry] = []
    several = sum(isinstance(item, str) and os.path.isdir(item) for item in items) > 1
    for index, item in enumerate(items):
        if isinstance(item, str) and not os.path.lexists(item):
            raise InputError(f"{item} does not exist. Check the path.")
        found = finder.open(item, index, in_natural_order=True)
        if labels is not None or pattern is not None:
            entries += found if isinstance(found, list) else found.values()
        elif isinstance(found, dict):
            entries += _by_layout(found, str(item), several)
        elif len(found) == 1 and found[0].source is item:
            files += found
        else:
            entries += found
    finder.report()
    if pattern is not None:
        entries = layouts.by_pattern(entries, pattern)
    elif labels is not None:
        each = [labels] * len(entries) if isinstance(labels, str) else labels
        entries = matrices.labelled(entries, each)
    entries += _by_own_path(files)
    if not entries:
        raise InputError(NO_IMAGES)
    if nameless := [entry.source for entry in entries if not entry.person]:
        raise InputError(f"No person is named for {some_of(nameless)}. Give each a label.")
    return entries


def _by_layout(tree: Tree, path: str, among_others: bool) -> list[Entry]:
    if os.path.isdir(path):
        return layouts.by_layout(
            tree, os.path.basename(os.path.abspath(path)), among_others=among_others
        )
    return layouts.by_layout(tree, None)


def _by_own_path(files: list[Entry]) -> list[Entry]:
    """Label files that were named one by one, as if they were all that their folder held."""
    groups: dict[str, Tree] = {}
    for entry in sorted(files, key=lambda entry: natural_key(entry.source)):
        folder, name = os.path.split(os.path.abspath(entry.source))
        groups.setdefault(folder, {})[(name,)] = entry
    several = len(groups) > 1
    return [entry for folder, tree in groups.items() for entry in _by_layout(tree, folder, several)]
