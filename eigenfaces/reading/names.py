"""Whose face a file shows, judged from the file names of a flat folder."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.text import canonical_name, counted
from eigenfaces.errors import InputError
from eigenfaces.reading import words
from eigenfaces.reading.entries import Entry, has_image_suffix

_COPY = re.compile(r"^(?:copy of )+|(?:\s*\(\d+\)|(?: -)? copy(?: \d+)?)+$", re.IGNORECASE)
_DATED = re.compile(r"(?<=[^\W_])[-_. ]+(?:19|20)\d\d([-_.])[01]\d\1[0-3]\d(?:[-_. T][-_.\d]+)?$")
_NOBODY = re.compile(
    r"[\W_]*(?:(?:img|image|dsc[nf]?|pxl|pict?|picture|photo|frame|face|scan|capture|cam|snapshot"
    r"|untitled|win|mvimg|gopr|dji|probe|test|train|sample)(?:[\W_]*e?\d.*)?"
    r"|(?:screen ?shot|whatsapp image|photo on)\b.*|p\d{7}"
    r"|(?:19|20)\d\d-?\d\d-?\d\d(?:\D.*|\d{6,})?)",
    re.IGNORECASE,
)
_NUMBER_PAIR = re.compile(r"(\d+)[-_. ]+(\d+)")
# A code such as `s01`, `yaleB01` or `person 3`, then anything after a separator.
_CODE_WORD = r"(?:s|p|id|subject|person|user|class)"
_CODED = re.compile(rf"({_CODE_WORD}[-_. ]?\d+|[^\W\d_]*\d+)[-_.].+", re.IGNORECASE)
_CODE = re.compile(rf"{_CODE_WORD}[-_. ]?\d+|\d+", re.IGNORECASE)
_NUMBERED = re.compile(r"(.*?[^-_ ])[-_ ]*[-_. ]\d+")
_GLUED = re.compile(r"(.*\D)\d+")
_LEADING = re.compile(r"([^\W\d_]*\d+)[-_. ]+([^\W\d_].*)")
_LONG_WORD = re.compile(r"[^\W\d_]{3,}")
_TAILED = re.compile(r"(.+?)(?:[-_. ]+|(?<=\d)(?=[a-z]$))(\d+|[a-z]+$|[A-Z]+\d*$).*")
_TWO_WORDS = re.compile(r"([^\s]+?)[-_.]([^\s]+)")


class Evidence(Enum):
    """How the names gave their people."""

    NAMES = "a person, perhaps with a number or a condition"
    NUMBERS = "the names only count"
    NOBODY = "a camera's names"
    COUNT = "the first number may be the person, or count the images"
    PART = "the person may be the whole name or a part"


class Reading(NamedTuple):
    evidence: Evidence
    people: Sequence[str] = ()  # one for each file, when the evidence is NAMES
    example: str = ""  # a file that names nobody


def stem(file_name: str) -> str:
    """The name without its image extensions, of which `1.pgm.png` has two."""
    while has_image_suffix(file_name) and (cut := file_name.rfind(".")) > 0:
        file_name = file_name[:cut]
    return file_name


def read_people(file_names: list[str]) -> Reading:
    """Judge the names together, since one alone often cannot say which part is the person."""
    stems = [_DATED.sub(" 1", _COPY.sub("", each)) or each for each in map(stem, file_names)]
    example = dict(zip(stems, file_names, strict=True))
    if all(map(str.isdecimal, stems)):
        return Reading(Evidence.NUMBERS, example=file_names[0])
    if anonymous := next(filter(_NOBODY.fullmatch, example), None):
        return Reading(Evidence.NOBODY, example=example[anonymous])
    if _may_be_backward(list(example)) or (people := _after_counter(list(example))) is None:
        return Reading(Evidence.COUNT)
    people = {each: person for each in example if (person := _by_pattern(each))} | people
    for rule in (_by_glued_number, _by_condition):
        rest = [each for each in example if each not in people and not _CODE.fullmatch(each)]
        if (found := rule(rest, {*people.values(), *example})) is None:
            return Reading(Evidence.PART)
        people |= found
    named = {people.get(each, each) for each in example}
    if words.differ_by_condition(named) or _differ_by_tail(named):
        return Reading(Evidence.PART)
    return Reading(Evidence.NAMES, [people.get(each, each) for each in stems])


def after_code(file_name: str) -> str:
    """The `bob` of `class5_bob_1.jpg`, which may be the person and not an album; else nothing."""
    match = _LEADING.fullmatch(stem(file_name))
    return (match and _by_pattern(match[2])) or ""


def claims(file_name: str, person: str, folder: str) -> bool:
    """Whether a file names someone else than its folder: `bo_1` does, `rome` and `p1` do not."""
    if set(_LONG_WORD.findall(folder.lower())) & set(_LONG_WORD.findall(person.lower())):
        return words.is_code(person) and person != folder
    return person != stem(file_name) or (words.are_people([person]) and person[0] != "p")


def of_label(label: Any) -> str | None:
    """A label of any type as a name; none for the missing values of numpy and pandas."""
    while isinstance(label, np.ndarray) and label.size == 1:  # MATLAB wraps each cell.
        label = label.item()
    if isinstance(label, bytes):
        label = label.decode(errors="surrogateescape")
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    if not isinstance(label, str) and str(label) in ("None", "nan", "<NA>", "NaT"):
        return None
    return canonical_name(str(label)) or None


def with_labels(entries: list[Entry], labels: Iterable[Any]) -> list[Entry]:
    """The entries, each with its label as a name."""
    names = [of_label(label) for label in labels]
    if len(names) != len(entries):
        raise InputError(
            f"There are {counted(len(entries), 'image')} and {counted(len(names), 'label')}. "
            "Give one label for each image."
        )
    return [entry._replace(person=name) for entry, name in zip(entries, names, strict=True)]


def _by_pattern(name: str) -> str | None:
    if _CODE.fullmatch(name):
        return None
    match = _CODED.fullmatch(name) or _NUMBERED.fullmatch(name)
    return match[1] if match else None


def _differ_by_tail(people: set[str]) -> bool:
    """Whether some are like `bo, bo_1_flip`, or most like `7a, 7b, 8a` or `al_1, al_2, bo_1`."""
    tailed = [match for match in map(_TAILED.fullmatch, people) if match]
    heads = Counter(match[1] for match in tailed if _is_tail(match[2]))
    # In `m-001, w-001` and `male_1, user_1` the number is the person.
    shared = [n for head, n in heads.items() if n > 1 and not words.is_kind(head)]
    return bool(heads.keys() & people) or (len(shared) > 1 and 2 * sum(shared) > len(people))


def _is_tail(word: str) -> bool:
    if word.isupper():  # JAFFE's `HA1` and a camera's `IMG` are, and an initial is not.
        return bool(_NOBODY.fullmatch(word) or _GLUED.fullmatch(word)) and not words.is_code(word)
    return words.only_count([word]) or words.is_condition(word)


def _may_be_backward(stems: list[str]) -> bool:
    """Whether the set is like `101_11`, in which the first number may count the images."""
    pairs = [pair for pair in map(_NUMBER_PAIR.fullmatch, stems) if pair]
    firsts, seconds = ({int(pair[part]) for pair in pairs} for part in (1, 2))
    one_shot_of_each = len(seconds) == 1 and max(seconds) <= 10
    return bool(pairs) and len(firsts) == len(pairs) and not one_shot_of_each


# Each rule below gives the people of the names that it fits, or None if it is in doubt.


def _after_counter(stems: list[str]) -> dict[str, str] | None:
    """`1_ann, 2_ann, 3_bo` are two people, and so are `1_sad, 1_wink, 2_sad`."""
    found = [match for match in map(_LEADING.fullmatch, stems) if match]
    rests = {match[0]: _by_pattern(match[2]) or match[2] for match in found}
    starts, later = {match[1] for match in found}, set(rests.values())
    if 2 * len(found) <= len(stems) or words.are_conditions(later) or words.only_count(later):
        return {}
    if words.are_conditions(starts) or (words.only_count(starts) and len(starts) == len(found)):
        return rests
    crossed = len({(match[1], rests[match[0]]) for match in found}) > len(starts)
    weak = words.only_count(starts) or (words.are_people(later) and not words.are_people(starts))
    return None if crossed and weak else {}


def _by_glued_number(stems: list[str], known: set[str]) -> dict[str, str] | None:
    """`alice1, alice2, bob1` are two people; `ab1, ab2` alone may be one or two."""
    found = {match[0]: match[1] for match in map(_GLUED.fullmatch, stems) if match}
    if words.are_conditions({re.split(r"[-_.]", each)[-1] for each in found.values()}):
        return {}  # In `ann_day1` the number is the day's.
    counts = Counter(found.values())
    if len(counts) == 1 and len(found) > 1 and not counts.keys() & known:
        return None
    return found if len(counts) < len(found) or counts.keys() & known else {}


def _by_condition(stems: list[str], known: set[str]) -> dict[str, str] | None:
    """`ann_sad, ann_happy, bo_sad, bo_happy` are two people; `Ann_Lee, Bo_Ray` stay whole."""
    pairs = [match for match in map(_TWO_WORDS.fullmatch, stems) if match]
    firsts, seconds = (Counter(pair[part] for pair in pairs) for part in (1, 2))
    shared = [pair for pair in pairs if firsts[pair[1]] > 1]
    if 2 * len(shared) <= len(pairs):
        return {}
    if len(firsts) > 1 and 4 * len(pairs) >= 3 * len(firsts) * len(seconds):
        return {pair[0]: pair[1] for pair in pairs}
    # Surnames have capitals, if only after `van` or `de`; conditions seldom do.
    return {} if all(pair[2][0].isalpha() and not pair[2].islower() for pair in shared) else None
