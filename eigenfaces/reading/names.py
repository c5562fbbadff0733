"""Whose face a file shows, judged from the file names of a flat folder."""

import re
from collections import Counter
from enum import Enum
from typing import NamedTuple

from eigenfaces.reading.entries import has_image_suffix

_COPY = re.compile(r"(?:\s*\(\d+\)|(?: -)? copy(?: \d+)?)+$", re.IGNORECASE)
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
_TWO_WORDS = re.compile(r"([^\s]+?)[-_.]([^\s]+)")


class Evidence(Enum):
    """How the names gave their people."""

    PATTERN = "a person, then a number or a condition"
    WHOLE = "each name is a person"
    NUMBERS = "the names only count"
    NOBODY = "a camera's names"
    EITHER_NUMBER = "two numbers, either of which may be the person"
    EITHER_PART = "the person may be the whole name or its start"


class Reading(NamedTuple):
    evidence: Evidence
    people: list[str]  # one for each file, when the evidence is PATTERN or WHOLE
    doubt: str = ""


def stem(file_name: str) -> str:
    """The name without its image extensions, of which `1.pgm.png` has two."""
    while has_image_suffix(file_name) and (cut := file_name.rfind(".")) > 0:
        file_name = file_name[:cut]
    return file_name


def read_people(file_names: list[str]) -> Reading:
    """Judge the names together, since one alone often cannot say which part is the person."""
    full = [stem(name) for name in file_names]
    stems = [_COPY.sub("", each) or each for each in full]
    example = dict(zip(stems, file_names, strict=True))
    if all(map(str.isdecimal, stems)):
        return Reading(Evidence.NUMBERS, [], f"{file_names[0]} names nobody")
    if anonymous := next(filter(_NOBODY.fullmatch, example), None):
        return Reading(Evidence.NOBODY, [], f"{example[anonymous]} names nobody")
    if pair := _backward_pair(list(example)):
        doubt = (
            f"{example[pair[0]]} can be person {pair[1]}, or image {pair[1]} of person {pair[2]}"
        )
        return Reading(Evidence.EITHER_NUMBER, [], doubt)
    people = {each: person for each in example if (person := _by_pattern(each))}
    rest = [each for each in example if each not in people and not _CODE.fullmatch(each)]
    for rule in (_by_glued_number, _by_condition):
        found, doubtful = rule(rest, {*people.values(), *example})
        if doubtful:
            doubt = f"{example[doubtful]} can be a whole name, or a name and something more"
            return Reading(Evidence.EITHER_PART, [], doubt)
        people |= found
        rest = [each for each in rest if each not in found]
    evidence = Evidence.PATTERN if people or stems != full else Evidence.WHOLE
    return Reading(evidence, [people.get(each, each) for each in stems])


def _by_pattern(name: str) -> str | None:
    if _CODE.fullmatch(name):
        return None
    match = _CODED.fullmatch(name) or _NUMBERED.fullmatch(name)
    return match[1] if match else None


def _backward_pair(stems: list[str]) -> re.Match[str] | None:
    """One of a set like `101_11`, in which the first number may count the images."""
    pairs = [pair for pair in map(_NUMBER_PAIR.fullmatch, stems) if pair]
    firsts, seconds = ({int(pair[part]) for pair in pairs} for part in (1, 2))
    one_shot_of_each = len(seconds) == 1 and max(seconds) <= 10
    return pairs[-1] if pairs and len(firsts) == len(pairs) and not one_shot_of_each else None


def _by_glued_number(stems: list[str], known: set[str]) -> tuple[dict[str, str], str | None]:
    """`alice1, alice2, bob1` are two people; `ab1, ab2` alone may be one or two."""
    found = {match[0]: match[1] for match in map(_GLUED.fullmatch, stems) if match}
    counts = Counter(found.values())
    if len(counts) == 1 and len(found) > 1 and not counts.keys() & known:
        return {}, next(iter(found))
    return (found if len(counts) < len(found) or counts.keys() & known else {}), None


def _by_condition(stems: list[str], known: set[str]) -> tuple[dict[str, str], str | None]:
    """`ann_sad, ann_happy, bo_sad, bo_happy` are two people; `Ann_Lee, Bo_Ray` stay whole."""
    pairs = [match for match in map(_TWO_WORDS.fullmatch, stems) if match]
    firsts, seconds = (Counter(pair[part] for pair in pairs) for part in (1, 2))
    shared = [pair for pair in pairs if firsts[pair[1]] > 1]
    if 2 * len(shared) <= len(pairs):
        return {}, None
    if len(firsts) > 1 and 4 * len(pairs) >= 3 * len(firsts) * len(seconds):
        return {pair[0]: pair[1] for pair in pairs}, None
    # Surnames have capitals; conditions seldom do.
    return {}, next((pair[0] for pair in shared if not pair[2][0].isupper()), None)
