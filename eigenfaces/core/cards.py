"""How results look in a notebook. Whatever a name holds, it stays text."""

import io
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape

from PIL import Image

from eigenfaces.core.arrays import Pixels
from eigenfaces.core.text import printable

_FACE_SIDE = 112
# These classes keep MathJax from reading `$...$` in a name as a formula.
_PLAIN = "tex2jax_ignore mathjax_ignore"


def card(title: str, facts: Mapping[str, object], faces: Iterable[tuple[Pixels, str]] = ()) -> str:
    """HTML for a title, a table of facts and a row of captioned faces."""
    rows = "".join(
        f'<tr><th>{_text(name)}</th><td style="text-align:left">{_text(value)}</td></tr>'
        for name, value in facts.items()
        if value is not None
    )
    shown = "".join(_figure(*face) for face in faces if face[0].dtype == "uint8")
    return f'<div class="{_PLAIN}"><b>{_text(title)}</b><table>{rows}</table>{shown}</div>'


def _figure(face: Pixels, caption: str) -> str:
    image, data = Image.fromarray(face), io.BytesIO()
    image.thumbnail((_FACE_SIDE, _FACE_SIDE))
    image.save(data, "PNG")
    address = "data:image/png;base64," + b64encode(data.getvalue()).decode()
    return (
        '<figure style="display:inline-block;vertical-align:top;text-align:center;margin:4px">'
        f'<img src="{address}" alt="" height="{_FACE_SIDE}">'
        f"<figcaption>{_text(caption)}</figcaption></figure>"
    )


def _text(value: object) -> str:
    return escape(printable(str(value)))
