"""Finding installed fonts that can draw a name."""

from functools import cache

from matplotlib import font_manager

from eigenfaces.core.text import printable

_LONGEST = 28


def drawable(name: str) -> tuple[str, list[str]]:
    """A name fit for a picture, and the font files that it needs, the default one first.

    A character that no font has is spelled as its code, which beats an empty box.
    """
    shown = printable(name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…")
    fonts = {each: _font_with(each) for each in "a" + shown}
    text = "".join(each if fonts[each] else f"[U+{ord(each):04X}]" for each in shown)
    return text, list(dict.fromkeys(filter(None, fonts.values())))


@cache
def _font_with(character: str) -> str | None:
    return next((file for file in _files() if ord(character) in _characters(file)), None)


@cache
def _files() -> list[str]:
    def plainness(font: font_manager.FontEntry) -> tuple[bool, ...]:
        return (
            font.name != "DejaVu Sans",
            font.style != "normal",
            font.weight != 400,
            "Sans" not in font.name,
        )

    fonts = sorted(font_manager.fontManager.ttflist, key=plainness)
    # These two have a placeholder, or a bitmap of one size, for what they claim.
    usable = (font for font in fonts if "Last Resort" not in font.name and "Emoji" not in font.name)
    return list(dict.fromkeys(font.fname for font in usable))


@cache
def _characters(file: str) -> frozenset[int]:
    return frozenset(font_manager.get_font(file).get_charmap())
