"""Whose face a file shows, judged from where it lies in a folder or an archive.

Each level of folders, and last the file names, may name the people. The outermost level that does
not name conditions is taken, unless a rival below it has as good a claim, by its names or by
the faces: then the user chooses.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count
from string import digits

from eigenfaces.core.progress import log
from eigenfaces.core.text import canonical_name, some_of
from eigenfaces.errors import InputError
from eigenfaces.reading import names, patterns, words
from eigenfaces.reading.entries import Entry, Tree
from eigenfaces.reading.names import Evidence

_WAYS_OUT = (
    "Use a folder for each person, `labels` for one person, or `label_pattern` with a regular "
    "expression whose first group is the person."
)
_A_SET = 5  # The fewest people that the manual advises; fewer `s1`, `s2` may be sessions.
_MOSTLY_SEVERAL = 1.5  # As a mean count: nearer to two than to one.
_SOME = 0.3  # With `beach` beside them, `rome` and `oslo` are no people either.

# The name that each image has at one level, by the image's place.
Level = dict[tuple[str, ...], str]
# As `model.albums.differ`, which needs the judge and so lies above this layer.
Differ = Callable[[list[list[Entry]]], bool]


def by_layout(tree: Tree, differ: Differ | None) -> Level:
    """The people of images whose places start with the whole path of a folder that was given."""
    roots: dict[str, Tree] = {}
    for place, entry in tree.items():
        roots.setdefault(place[0], {})[place] = entry
    given = _level(tree, 0)
    outer = set(given.values())
    parents = set(map(os.path.dirname, roots))
    weak = len(outer) < len(roots) or words.are_conditions(outer)
    codes_above = all(words.is_code(os.path.basename(parent)) for parent in parents)
    if len(parents) > 1 and all(outer) and (weak or codes_above):
        # `*/day1` or `*/s1`: the folders above these must be weighed too.
        above = {place: (*os.path.split(place[0]), *place[1:]) for place in tree}
        people = by_layout({above[place]: entry for place, entry in tree.items()}, differ)
        return {place: people[above[place]] for place in tree if above[place] in people}
    among_others = len(roots) > 1 and not words.are_conditions(outer)
    if among_others and _are_people(tree, roots):
        return _unrivalled(tree, 0, differ)
    parts = (_within(part, among_others, differ) for part in roots.values())
    return {place: person for part in parts for place, person in part.items()}


def _are_people(tree: Tree, roots: dict[str, Tree]) -> bool:
    """Whether several given folders are a person each. If not, each is read by itself."""
    given, rival = _level(tree, 0), _rival(tree, 0)
    outer, inner = set(given.values()), set(rival.values())
    codes = all(map(words.is_code, outer))
    if words.are_people(inner) and len(inner) > len(roots):
        return False
    many = len(inner) >= _A_SET * len(roots)
    if codes or words.differ_by_condition(outer) or (_crosses(given, rival) and not many):
        return True
    held = {root: each for root, part in roots.items() if (each := _rival(part, 0))}
    if not held or any(_is_set(root, set(each.values())) for root, each in held.items()):
        return False
    inside = {place: name for each in held.values() for place, name in each.items()}
    # Sets are few and hold many people; people are many and have few albums.
    plain, albums = len(roots) - len(held), len(set(inside.values())) / len(held)
    if plain > len(held) and albums < _A_SET:
        return True
    if plain or albums <= len(held):
        raise patterns.choice(tree, given, given | inside)
    return False


def _is_set(folder: str, inner: set[str]) -> bool:
    series = len(inner) >= _A_SET and len({name.rstrip(digits) for name in inner}) == 1
    return series or words.are_people(inner) or words.is_condition(os.path.basename(folder))


def _within(tree: Tree, among_others: bool, differ: Differ | None) -> Level:
    """Read one folder. Given among others, it is more likely to be a person's."""
    owner, at = "", 0
    for depth in count():
        level = _level(tree, depth)
        found = set(level.values())
        if len(found) == 1 and len(level) == len(tree):
            name = found.pop()  # A wrapper, or the person: the innermost, unless one is a code.
            fits = (among_others and not depth) or not words.is_condition(name)
            if fits and (words.is_code(name) or not words.is_code(owner)):
                owner, at = name, depth
            continue
        if words.is_code(owner) or (owner and among_others and level):
            if not (inner := set(_rival(tree, at).values())):
                return _level(tree, at)
            if words.is_code(owner) and not (words.are_people(inner) and len(inner) >= _A_SET):
                raise patterns.choice(tree, _level(tree, at), _rival(tree, at))
        if not level:
            break
        if len(level) < len(tree):
            _refuse_many_loose(tree, level)
            return _within({place: tree[place] for place in level}, among_others, differ)
        if words.are_splits(found):
            raise InputError(
                f"The folders {some_of(sorted(found))} look like parts of a set, not people. "
                "Give the ones to use, each by its own path, or one person's name as `labels`."
            )
        if not words.are_conditions(found):
            return _unrivalled(tree, depth, differ)
        owner = ""
    return _flat(tree, owner, among_others or at > 0, differ)


def _unrivalled(tree: Tree, depth: int, differ: Differ | None) -> Level:
    """The level, unless its rival is like people in names or faces, has many, or recurs in it."""
    level, rival = _level(tree, depth), _rival(tree, depth)
    outer, inner = set(level.values()), set(rival.values())
    settled = words.are_people(outer) and len(outer) >= len(inner)
    many = _A_SET * len(outer) <= len(inner) < len(rival) / _MOSTLY_SEVERAL
    if words.are_people(inner) or many or (_crosses(level, rival) and not settled):
        raise patterns.choice(tree, level, rival)
    if words.differ_by_condition(outer):
        joined = {place: words.without_conditions(name) for place, name in level.items()}
        raise patterns.choice(tree, level, joined)
    return _borne_out(tree, level, rival or _partial_rival(tree, depth), differ)


def _borne_out(tree: Tree, level: Level, rival: Level, differ: Differ | None) -> Level:
    """The level, unless the faces show that the rival's names within it are different people."""
    folders: dict[str, list[Entry]] = {}
    for place, name in rival.items():
        folders.setdefault(level[place], []).append(tree[place]._replace(person=name))
    if folders and differ and differ(list(folders.values())):
        raise patterns.choice(tree, level, rival if len(rival) == len(level) else level | rival)
    return level


def _partial_rival(tree: Tree, depth: int) -> Level:
    """Names that part only a few folders, as in `Smith/ann/` and `Smith/bo/` beside `cy/`."""
    level = _level(tree, depth)
    return next(filter(None, (_parting(level, below) for below in _levels_below(tree, depth))), {})


def _parting(level: Level, below: Level) -> Level:
    """The names that could be people: each has several images, and shares a name of `level`."""
    images = Counter((level[place], name) for place, name in below.items())
    named = {pair for pair, count in images.items() if count > 1 and words.may_be_name(pair[1])}
    parts = Counter(outer for outer, _ in named)
    return {
        at: name
        for at, name in below.items()
        if (level[at], name) in named and parts[level[at]] > 1
    }


def _crosses(level: Level, rival: Level) -> bool:
    pairs = {(level[place], name) for place, name in rival.items()}
    return len(pairs) > _MOSTLY_SEVERAL * len(set(rival.values()))


def _rival(tree: Tree, depth: int) -> Level:
    """The first level below `depth` that could name the people instead, if there is one."""
    level = _level(tree, depth)
    outer = set(level.values())
    for below in _levels_below(tree, depth):
        inner = set(below.values())
        pairs = {(level[place], name) for place, name in below.items()}
        if 2 * len(below) <= len(tree) or len(pairs) < _MOSTLY_SEVERAL * len(outer):
            continue  # It names few of the images, or parts few of the folders.
        if words.only_count(inner) and (len(inner) <= len(outer) or words.are_people(outer)):
            continue
        if not words.are_conditions(inner, _SOME):
            return below
    return {}


def _levels_below(tree: Tree, depth: int) -> Iterator[Level]:
    for at in range(depth + 1, max(map(len, tree)) - 1):
        yield _level(tree, at)
    level, files = _level(tree, depth), [canonical_name(place[-1]) for place in tree]
    named = zip(tree, files, names.read_people(files).people, strict=False)
    yield {place: who for place, file, who in named if names.claims(file, who, level[place])}


def _level(tree: Tree, depth: int) -> Level:
    name = cache(lambda folder: canonical_name(os.path.basename(folder)))
    return {place: name(place[depth]) for place in tree if len(place) > depth + 1}


def _refuse_many_loose(tree: Tree, level: Level) -> None:
    loose = sorted(entry.source for place, entry in tree.items() if place not in level)
    if 2 * len(loose) >= len(tree):
        raise InputError(
            f"Some images lie in folders and {len(loose):,} lie beside them ({some_of(loose)}), so "
            f"whose they are is unclear. Leave one kind out with `exclude`. {_WAYS_OUT}"
        )


def _flat(tree: Tree, folder: str, maybe_person: bool, differ: Differ | None) -> Level:
    reading = names.read_people([canonical_name(place[-1]) for place in tree])
    if folder and not maybe_person and reading.evidence is Evidence.NUMBERS:
        log.info("The file names name nobody, so the folder's name is the person: %s", folder)
        return dict.fromkeys(tree, folder)
    if folder and maybe_person and reading.evidence is not Evidence.COUNT and not _rival(tree, 0):
        return dict.fromkeys(tree, folder)
    people = dict(zip(tree, map(str.strip, reading.people), strict=False))
    if people and not words.are_conditions(set(people.values()), _SOME):
        longer = {place: names.after_code(canonical_name(place[-1])) for place in tree}
        return _borne_out(tree, people, _parting(people, longer), differ)
    if reading.evidence not in (Evidence.NUMBERS, Evidence.NOBODY):
        raise patterns.choice(tree)
    if len(set((folders := _level(tree, len(min(tree)) - 2)).values())) > 1:
        raise patterns.choice(tree, folders)
    raise InputError(
        f"The file names do not say who is who: {reading.example} names nobody. {_WAYS_OUT}"
    )
