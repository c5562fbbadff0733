"""The words that a comparison can end in."""

from enum import StrEnum


class Verdict(StrEnum):
    """How far to trust an answer. Each equals its text, such as `"match"`."""

    MATCH = "match"
    UNCERTAIN = "uncertain"
    UNKNOWN = "unknown"
    NO_FACE = "no-face"
    ERROR = "error"
