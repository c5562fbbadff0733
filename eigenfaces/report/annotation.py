"""Photos with their faces boxed and named."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator

from PIL import Image, ImageDraw, ImageFont

from eigenfaces.core.progress import log
from eigenfaces.errors import InputError
from eigenfaces.model.recognition import Recognition
from eigenfaces.reading import images
from eigenfaces.reading.entries import Entry
from eigenfaces.report import fonts
from eigenfaces.storage import result_files
from eigenfaces.verdicts.verdict import Verdict

_COLOURS = {Verdict.MATCH: "#1a7f37", Verdict.UNCERTAIN: "#b35900"}


def saving(
    answered: Iterable[tuple[Entry, list[Recognition]]], folder: str, inputs: list[str]
) -> Iterator[tuple[Entry, list[Recognition]]]:
    """Pass answers on, writing `NAME.faces.jpg` to `folder` for each photo that has a face."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot be made: {error.strerror}. Give a folder.") from error
    copies: Counter[str] = Counter()
    for entry, answers in answered:
        if answers[0].frame == 0:
            log.warning("`annotate` saves photos only, so there is no copy of %s.", entry.source)
        if answers[0].box and answers[0].frame is None:
            name = stem = os.path.splitext(os.path.basename(entry.source))[0]
            while copies[name.casefold()]:  # Some file systems ignore case.
                copies[stem.casefold()] += 1
                name = f"{stem}-{copies[stem.casefold()]}"
            copies[name.casefold()] = 1
            photo = images.read_colour(entry.fetched())
            for answer in answers:
                _draw(photo, answer)
            photo.save(data := io.BytesIO(), "JPEG", quality=90, comment=result_files.MARK)
            result_files.write(os.path.join(folder, f"{name}.faces.jpg"), data.getvalue(), inputs)
        yield entry, answers


def _draw(photo: Image.Image, answer: Recognition) -> None:
    left, top, width, height = answer.box or (0, 0, *photo.size)
    colour, size = _COLOURS.get(answer.verdict, "#57606a"), max(12, width // 9)
    label = (answer.person or answer.verdict) + ("?" if answer.verdict == Verdict.UNCERTAIN else "")
    label, files = fonts.drawable(label)
    font, pen = ImageFont.truetype(files[-1], size), ImageDraw.Draw(photo)
    pen.rectangle((left, top, left + width, top + height), outline=colour, width=max(2, size // 7))
    length = pen.textlength(label, font) + size / 2
    x, y = max(0, min(left, photo.width - length)), min(top + height, photo.height - 1.4 * size)
    pen.rectangle((x, y, x + length, y + 1.4 * size), colour)
    pen.text((x + size / 4, y + 0.7 * size), label, "white", font, anchor="lm")
