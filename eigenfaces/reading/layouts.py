"""Whose face a file shows, judged from where it lies in a folder or an archive."""

import re
import unicodedata
from collections import Counter

from eigenfaces.core.progress import log
from eigenfaces.core.text import canonical_name, counted, some_of
from eigenfaces.errors import InputError, UsageError
from eigenfaces.reading import names
from eigenfaces.reading.entries import Entry, Tree
from eigenfaces.reading.names import Evidence

_SPLIT_FOLDER = re.compile(
    r"(train|test)(ing)?|val(id|idation)?|dev|gallery|probes?", re.IGNORECASE
)
_WAYS_OUT = (
    "Use a folder for each person, `labels` for one person, or `label_pattern` with a regular "
    "expression whose first group is the person."
)


def by_layout(tree: Tree, folder: str | None, *, among_others: bool = False) -> list[Entry]:
    """Label a tree's images. `folder` is the name of its root, if that may be a person's.

    `among_others` says that other folders were given beside it, as people's folders are.
    """
    depth = 0
    while True:
        loose = {place: entry for place, entry in tree.items() if len(place) == depth + 1}
        folders = Counter(place[depth] for place in tree if place not in loose)
        if not folders:
            return _flat(loose, folder, maybe_person=among_others or depth > 0)
        if loose:
            _leave_out(list(loose.values()), len(tree))
            tree = {place: entry for place, entry in tree.items() if place not in loose}
        if len(folders) > 1:
            break
        folder, depth = next(iter(folders)), depth + 1
    if all(map(_SPLIT_FOLDER.fullmatch, folders)):
        raise InputError(
            f"The folders {some_of(sorted(folders))} look like parts of a set, not people. "
            "Give the ones to use, each by its own path."
        )
    people = {name: canonical_name(name) for name in folders}
    return [entry._replace(person=people[place[depth]]) for place, entry in tree.items()]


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


def _leave_out(loose: list[Entry], images: int) -> None:
    examples = some_of(sorted(entry.source for entry in loose))
    if 2 * len(loose) >= images:
        raise InputError(
            f"Some images lie in folders and {len(loose):,} lie beside them ({examples}), so whose "
            f"they are is unclear. Leave one kind out with `exclude`. {_WAYS_OUT}"
        )
    log.warning("Left out %s in no person's folder: %s", counted(len(loose), "image"), examples)


def _flat(tree: Tree, folder: str | None, maybe_person: bool) -> list[Entry]:
    entries = list(tree.values())
    reading = names.read_people([canonical_name(place[-1]) for place in tree])
    people = set(reading.people)
    if folder is not None and _is_one_person(reading, canonical_name(folder), maybe_person):
        if not maybe_person:
            log.info("The file names name nobody, so the folder's name is the person: %s", folder)
        return [entry._replace(person=canonical_name(folder)) for entry in entries]
    if not people:
        raise InputError(f"The file names do not say who is who: {reading.doubt}. {_WAYS_OUT}")
    return [e._replace(person=p.strip()) for e, p in zip(entries, reading.people, strict=True)]


def _is_one_person(reading: names.Reading, folder: str, maybe_person: bool) -> bool:
    if not maybe_person or _SPLIT_FOLDER.fullmatch(folder):
        return reading.evidence is Evidence.NUMBERS and not _SPLIT_FOLDER.fullmatch(folder)
    people = set(reading.people)
    if reading.evidence is Evidence.EITHER_NUMBER:
        return False
    if reading.evidence is Evidence.WHOLE:
        # `Jane Doe.jpg` is somebody; `front.jpg` and `Side.jpg` are views of the folder's person.
        return len(people) == 1 or not all(re.search(r"\w[ _][A-Z]|\d", name) for name in people)
    return len(people) <= 1
