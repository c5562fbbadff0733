"""The look that all pictures share, and turning a figure into a file's bytes."""

import io
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenfaces.core.arrays import Array
from eigenfaces.report import fonts
from eigenfaces.storage.result_files import MARK

FORMATS = ("png", "svg", "pdf")
BLUE, ORANGE, GREEN, GREY = "#0b62a4", "#d55e00", "#1a7f37", "#57606a"

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Names are text, whatever dollar signs they hold.
    "text.usetex": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "grid.color": "#e6e8eb",
    "axes.axisbelow": True,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.hashsalt": MARK,
}
_METADATA = {"png": {"Software": MARK}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_TILE_INCHES = 1.3
_SETTINGS_LOCK = threading.RLock()


class Tile(NamedTuple):
    """An image with a caption. A signed one is drawn with zero as middle grey."""

    image: Array
    caption: str = ""
    signed: bool = False
    levels: tuple[float, float] = (0, 255)


@contextmanager
def styled() -> Iterator[None]:
    """Our settings in place of the user's. They are global, so threads take turns."""
    with _SETTINGS_LOCK, style.context(["default", _STYLE]):
        yield


class Drawing(Figure):
    """A figure that keeps our look whenever it is drawn, and that notebooks show without pyplot."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return rendered(lambda: self, "png", dpi=100)


def rendered(draw: Callable[[], Figure], file_format: str, dpi: int = 150) -> bytes:
    with styled():
        figure, data = draw(), io.BytesIO()
        figure.savefig(data, format=file_format, dpi=dpi, metadata=_METADATA[file_format])
    return data.getvalue()


def named(text: str) -> tuple[str, dict[str, Any]]:
    """Text that holds names, and the keyword arguments that draw it with the right fonts."""
    lines = [fonts.drawable(line) for line in text.split("\n")]
    files = dict.fromkeys(file for _, needed in lines for file in needed)
    families = [font_manager.get_font(file).family_name for file in files]
    return "\n".join(line for line, _ in lines), {"fontfamily": families}


def gallery(
    tiles: Sequence[Tile], columns: int, title: str, inches: float = _TILE_INCHES
) -> Figure:
    """Tiles in rows, each above its caption."""
    columns = min(columns, len(tiles))
    rows, (height, width) = -(-len(tiles) // columns), tiles[0].image.shape
    caption_lines = max(tile.caption.count("\n") + bool(tile.caption) for tile in tiles)
    row_inches = inches * min(2, height / width) + 0.18 * caption_lines + 0.1
    size = max(columns * (inches + 0.1), 0.1 * len(title)), rows * row_inches + 0.5
    figure = Drawing(size, layout="constrained")
    figure.suptitle(title)
    for place, tile in enumerate(tiles, 1):
        axes = figure.add_subplot(rows, columns, place, xticks=[], yticks=[], frame_on=False)
        low, high = signed_levels(tile.image) if tile.signed else tile.levels
        axes.imshow(tile.image, cmap="gray", vmin=low, vmax=high)
        caption, font = named(tile.caption)
        axes.set_xlabel(caption, fontsize=9, labelpad=3, **font)
    return figure


def signed_levels(image: Array) -> tuple[float, float]:
    reach = float(np.percentile(np.abs(image), 99.8)) or 1.0
    return -reach, reach


def as_percent(share: float, _: object) -> str:
    return f"{100 * share:g}%"


def chart(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """One set of axes at a size that suits a page's column and a phone."""
    figure = Figure((4.8, 3.4))
    # Fixed margins draw in half the time that a fitted layout takes.
    axes = figure.add_axes((0.17, 0.15, 0.78, 0.81), xlabel=x_label, ylabel=y_label)
    axes.grid()
    axes.yaxis.set_major_formatter(as_percent)
    return figure, axes
