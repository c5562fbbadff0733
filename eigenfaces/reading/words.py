"""Whether names are like people's, or like those of sessions, views and other conditions.

Words never raise a question that a layout's structure does not; they mostly settle one.
"""

import re
from collections import Counter
from collections.abc import Collection

CODE = r"(?:s|p|n|id|subj?|subject|person|user|student|employee)[-_. ]?\d+"
_PERSON = re.compile(rf"(?i:{CODE})|[A-Z][^\W\d_]+(?:[ _][A-Z][^\W\d_]+)+")
_SOMEONE = re.compile(
    rf"(?<![a-z])(?:{CODE}|(?:face|(?:fe)?male|(?:wo)?man|boy|girl|child|kid|friend)[-_ ]?\d+)",
    re.IGNORECASE,
)
# A capital starts a word, so that `camA` is two words and `Cami` is one.
_WORD = re.compile(r"\d+|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*")
_SPLIT = re.compile(r"((train|test)(ing)?|val(id|idation)?|dev|gallery|probes?)[-_ ]?(set|data)?")
_AGES = re.compile(r"\d0s|\d?[015]-\d[049]")
_CAMERA_FOLDER = re.compile(
    r"DCIM|1\d\d(?:APPLE|CANON|NIKON|MSDCF|OLYMP|_FUJI|_PANA|GOPRO|ANDRO|MEDIA)"
)
_DATE = r"(?:19[5-9]|20[0-3])\d(?:[01]\d[0-3]\d)?"
# Compiled on first use, as it is long and `recognize` has no need of it.
_CONDITION = (
    rf"(?i:{_DATE}|train|test|valid|validation|eval|holdout|gallery|probe|query|enrol|enroll|known"
    r"|unknown|fold|split|part|batch|group|team|staff|friend|family|set|data|db|face|image|img|pic"
    r"|photo|picture|sample|crop|cropped|aligned|raw|original|misc|other|extra|old|new|session"
    r"|sess|visit|take|shot|run|trial|round|clip|video|frame|day|week|month|year|date|time|morning"
    r"|afternoon|evening|night|(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|feb|february"
    r"|march|apr|july|sep|september|oct|october|nov|november|dec|december|spring|winter|cam|camera"
    r"|webcam|phone|rgb|ir|nir|thermal|depth|colou?r|gr[ae]y|pose|view|angle|front|frontal|left"
    r"|right|side|profile|up|down|cent(?:er|re)|straight|light|illum|illumination|dark|bright"
    r"|indoor|outdoor|expression|neutral|normal|happy|sad|angry|smile|smiling|surprised?|sleepy"
    r"|wink|(?:no|sun)?glasses|mask|masked|hat|beard|with|without|no|male|female|m[ae]n|wom[ae]n"
    r"|boy|girl|sex|gender|age|young|adult|child|children|kid|teen|senior|home|work|office|school"
    r"|holiday|vacation|trip|beach|garden|party|birthday|wedding|christmas|xmas|graduation"
    r"|selfie|portrait|passport|headshot)(?i:s|ing|set|data)?"
)


def is_code(name: str) -> bool:
    """Whether the name is one such as `s01` or `person 3`."""
    return re.fullmatch(CODE, name, re.IGNORECASE) is not None


def is_condition(name: str) -> bool:
    """Whether the name, apart from numbers and single letters, has only words such as `day`."""
    found = ["age"] if _AGES.fullmatch(name) else _WORD.findall(name)
    condition = re.compile(_CONDITION).fullmatch
    known = all(_counts(word) or condition(word) for word in found)
    plain = known and any(map(condition, found)) and not _SOMEONE.search(name)
    return plain or _CAMERA_FOLDER.fullmatch(name) is not None


def may_be_name(name: str) -> bool:
    return re.search(r"[^\W\d_]{2}", name) is not None and not is_condition(name)


def is_kind(word: str) -> bool:
    """Whether a word before a number says what kind of person is numbered."""
    return is_code(f"{word} 1") or is_condition(word) or re.fullmatch("[A-Za-z]", word) is not None


def are_conditions(names: Collection[str], share: float = 1 / 2) -> bool:
    """Whether more than `share` are conditions; the others beside them then are too."""
    sexes = {name.lower() for name in names} == {"f", "m"}
    return sexes or are_splits(names) or sum(map(is_condition, names)) > share * len(names)


def are_splits(names: Collection[str]) -> bool:
    """Whether all are parts of a set. Beside other names, Val and Dev are people."""
    return len(names) > 1 and all(_SPLIT.fullmatch(name.lower()) for name in names)


def are_people(names: Collection[str]) -> bool:
    """Whether nearly all are codes, or first names with surnames."""
    like = sum(not is_condition(name) for name in filter(_PERSON.fullmatch, names))
    return like > 3 / 4 * len(names)


def only_count(names: Collection[str]) -> bool:
    """Whether all are numbers or single letters, which may count anything."""
    return all(map(_counts, names))


def differ_by_condition(names: Collection[str]) -> bool:
    """Whether most differ from another by a condition alone, as `ann_day1` and `ann_day2` do."""
    bare = Counter(map(without_conditions, names))
    return 2 * sum(count for name, count in bare.items() if name and count > 1) > len(names)


def without_conditions(name: str) -> str:
    return "_".join(part for part in re.split(r"[-_. ]+", name) if not is_condition(part))


def _counts(word: str) -> bool:
    return word.isdecimal() or (len(word) == 1 and word.isascii())
