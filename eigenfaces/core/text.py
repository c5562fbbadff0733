"""Names and counts as people read them."""

import re
import unicodedata

_DIGITS = re.compile(r"([0-9]+)")
# Control codes, line separators, direction overrides and undecodable bytes.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def canonical_name(name: str) -> str:
    """One spelling for names that look the same: composed accents, plain single spaces."""
    visible = name.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sort key that puts `2.pgm` before `10.pgm`."""
    composed = unicodedata.normalize("NFC", name)
    # The separator sorts first, so that a folder's files stay together.
    pieces: list[str | int] = list(_DIGITS.split(composed.casefold().replace("/", "\0")))
    pieces[1::2] = map(int, pieces[1::2])
    return pieces, composed


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    if text.isprintable():
        return text
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, singular: str, plural: str = "") -> str:
    """`1 image`, `2,400 images`."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def some_of(names: list[str], shown: int = 3) -> str:
    """The first few names, and how many follow."""
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest
