"""The one image reader: any file or array in, the grey picture that a viewer shows out."""

import io
import os
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageSequence

from eigenfaces.core.arrays import Array, Pixels
from eigenfaces.core.limits import MAX_FILE_BYTES, MAX_IMAGE_PIXELS
from eigenfaces.core.progress import log
from eigenfaces.errors import InputError
from eigenfaces.reading.entries import format_of

Size = tuple[int, int]  # width, height
# A path, a file's bytes, pixels, or the reason why there is nothing to read.
Content = str | bytes | Array | InputError

BACKGROUND_GREY = 128
_FAINT = 8  # Values below this grey level keep fewer than three bits.
_ORIENTATION_TAG = 0x0112
_TIFF_SUBFILE_TYPE, _TIFF_BITS, _TIFF_PHOTOMETRIC = 254, 258, 262
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_USUAL_PGM = re.compile(rb"P5\s([1-9]\d{0,3})\s([1-9]\d{0,3})\s255\s")
_SEVERAL_FRAMES = "the file holds several pictures. Save each frame as a file of its own"


class Picture(NamedTuple):
    """A grey image, perhaps decoded smaller than the `size` that it has in its file."""

    grey: Image.Image
    size: Size
    encoding: int  # the same for files of one format, size and JPEG quality


def read(content: Content, at_least: int | None = None) -> Picture:
    """Read a path, a file's bytes or an array.

    A large JPEG may be decoded smaller, which is much faster, with each side still `at_least`.
    """
    image, size, settings = _decoded(content, at_least)
    return Picture(_grey(image), size, zlib.crc32(repr((size, settings)).encode()))


def read_colour(content: Content) -> Image.Image:
    """As `read`, at full size and in colour."""
    return _decoded(content, None)[0].convert("RGB")


def content_of(image: Any) -> bytes | Array:
    """A Pillow image as something that `read` takes. Its frame is the one that it is turned to."""
    with _decoding():
        if image.format in ("PPM", "JPEG", "MPO") and image.tile and image.fp and not image.tell():
            image.fp.seek(0)  # Not yet decoded, so it gets its file's checks and speed.
            return bytes(image.fp.read())
        if not image.tell() and getattr(image, "is_animated", False):
            log.warning("A Pillow image holds several frames, and gives only the current one.")
        shown = _shown(image)
        return np.asarray(shown if shown.mode == "RGB" else _grey(shown))


def _decoded(content: Content, at_least: int | None) -> tuple[Image.Image, Size, object]:
    """The image as shown, its full size, and how it was saved."""
    if isinstance(content, InputError):
        raise content
    if isinstance(content, np.ndarray):
        return (image := _from_array(content)), image.size, None
    data = _file_bytes(content) if isinstance(content, str) else content
    # Pillow's way to a header costs several times what the pixels of a small PGM do.
    if header := _USUAL_PGM.match(data):
        size, pixels = (int(header[1]), int(header[2])), data[header.end() :]
        if len(pixels) == size[0] * size[1]:
            return Image.frombytes("L", size, pixels), size, "PPM"
    with _decoding():
        file = _opened(data)
        if file.width * file.height > MAX_IMAGE_PIXELS:
            raise _too_large()
        if file.format == "PPM":
            return _netpbm(file, data), file.size, file.format
        if _has_further_frames(file):
            raise InputError(_SEVERAL_FRAMES)
        width = file.width
        if at_least and min(file.size) >= 2 * at_least:
            file.draft("L", (at_least, at_least))
        shrunk_by, image = width / file.width, _shown(file)
    size = round(image.width * shrunk_by), round(image.height * shrunk_by)
    return image, size, getattr(file, "quantization", file.format)


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds for a damaged file.
        raise InputError(f"the image is damaged ({error}). Copy it again") from error


def resized(grey: Image.Image, size: Size, box: tuple[float, ...] | None = None) -> Pixels:
    """The picture, or a box within it, at `size`, anti-aliased."""
    if box or grey.size != size:
        grey = grey.resize(size, Image.Resampling.LANCZOS, box)  # type: ignore[arg-type]
    return np.frombuffer(grey.tobytes(), np.uint8).reshape(size[::-1])


def _file_bytes(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
                raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GiB")
            return file.readall()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{cause.lower()}. Check the path and its permissions") from error


def _opened(data: bytes) -> Image.Image:
    """`Image.open` would try rarer decoders, some of which run other programs, and warn of size."""
    if (kind := format_of(data)) is None:
        raise InputError(f"{_what_else(data)}. Save it again as PNG or JPEG")
    if kind == "Heif" and find_spec("pillow_heif") is None:
        raise InputError(
            'HEIC needs the pillow-heif plug-in. Install the heic extra: pip install ".[heic]"'
        )
    plugin = import_module("pillow_heif" if kind == "Heif" else f"PIL.{kind}ImagePlugin")
    image: Image.Image = getattr(plugin, f"{kind}ImageFile")(io.BytesIO(data))
    return image


def _has_further_frames(image: Any) -> bool:
    """Whether there are more pictures, apart from a TIFF's thumbnails and masks."""
    if image.format != "TIFF" or not image.is_animated:
        return bool(getattr(image, "is_animated", False))
    pages: Any = ImageSequence.Iterator(image)
    whole = (page.tell() for page in pages if not page.tag_v2.get(_TIFF_SUBFILE_TYPE, 0) & 0b101)
    main, further = next(whole, 0), next(whole, None)
    image.seek(main)
    return further is not None


def _shown(image: Image.Image) -> Image.Image:
    """Upright, with 8 bits a sample, in a mode that Pillow can convert."""
    image.load()
    turn = None
    # Looking for an orientation costs as much as decoding a small PNG that has none.
    if image.format != "PNG" or image.info:
        with suppress(Exception):  # As in a viewer, unreadable metadata leaves the picture be.
            turn = _TURNS.get(int(image.getexif().get(_ORIENTATION_TAG, 1)))
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    elif image.mode in ("La", "RGBa"):
        image = image.convert(image.mode.upper())
    elif image.mode == "LAB":
        image = image.getchannel("L")
    return image if turn is None else image.transpose(turn)


def _eight_bit(image: Image.Image) -> Image.Image:
    samples, tags = np.asarray(image), getattr(image, "tag_v2", {})
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PNG", "PPM")):
        levels = to_bytes(samples, 2 ** tags.get(_TIFF_BITS, [16])[0] - 1)
    else:
        levels = to_bytes(samples, white_level(samples))
    if tags.get(_TIFF_PHOTOMETRIC) == 0:  # WhiteIsZero, which Pillow applies only up to 8 bits.
        levels = 255 - levels
    if "transparency" in image.info:
        levels[samples == image.info["transparency"]] = BACKGROUND_GREY
    return Image.fromarray(levels)


def _netpbm(image: Image.Image, data: bytes) -> Image.Image:
    """Pillow would read a binary PGM with bytes to spare, and shift its rows."""
    decoder, _, offset, arguments = image.tile[0]  # type: ignore[attr-defined]
    if decoder == "ppm_plain" and re.search(rb"(?m)^P[1-6]\s", data[offset:]):
        raise InputError(_SEVERAL_FRAMES)
    if decoder == "ppm_plain" or image.mode in ("1", "F"):
        return _shown(image)
    greatest = arguments[-1] if decoder == "ppm" else 65535 if image.mode == "I" else 255
    sample = np.dtype(">u2" if greatest > 255 else "u1")
    count = image.width * image.height * len(image.getbands())
    spare = data[offset + count * sample.itemsize :]
    if format_of(spare.lstrip()):
        raise InputError(_SEVERAL_FRAMES)
    converted = data[offset - 1 : offset + 1] == b"\r\n"
    # An editor's final newline leaves every pixel in place.
    if len(data) < offset + count * sample.itemsize or (spare and (converted or spare.strip())):
        cause = "its line ends were converted" if converted else "it is cut short or altered"
        raise InputError(
            f"the header promises {count * sample.itemsize:,} bytes of pixels and the file has "
            f"{len(data) - offset:,}: {cause}. Copy it again, as a binary file"
        )
    samples = np.frombuffer(data, sample, count, offset)
    mode = "L" if image.mode == "I" else image.mode
    levels = samples if greatest == 255 else to_bytes(samples, greatest)
    return Image.frombytes(mode, image.size, levels)


def _grey(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        background = Image.new("L", image.size, BACKGROUND_GREY)
        coloured = image.convert("RGBA")
        background.paste(coloured.convert("L"), mask=coloured)
        return background
    return image if image.mode == "L" else image.convert("L")


def white_level(samples: Array) -> float:
    """The value of white in samples whose type does not say: 1, 255 or 65535."""
    if samples.dtype.kind not in "buif":
        raise InputError(f"an image holds numbers, not {samples.dtype}")
    if not np.isfinite(samples).all():
        raise InputError("some pixels are not numbers. Only `method='empca'` takes missing pixels")
    lowest, highest = float(samples.min(initial=0)), float(samples.max(initial=0))
    # Resampling overshoots a little; a float image at 1.02 is not one of 255 levels.
    levels = [255.0, 65535.0] if samples.dtype.kind in "ui" else [1.0, 255.0, 65535.0]
    white = next((level for level in levels if highest <= level * 1.25), highest)
    if lowest < -0.25 * highest:
        raise _no_grey_levels(f"they go down to {lowest:g}")
    return white


def as_bytes(samples: Array) -> Pixels:
    """One image or a whole stack as 256 grey levels, all on one scale."""
    if samples.dtype == np.uint8:
        return samples
    white = white_level(samples)
    if white > 1 or samples.ndim > 2:  # One image on the scale of 0..1 may just be dark.
        some = samples.flat[:: samples.size // 100_000 | 1] * (255 / white)
        if abs(some - np.rint(some)).max() > 0.01 and np.median(abs(some[some != 0])) < _FAINT:
            raise _no_grey_levels(f"most are under {_FAINT / 255 * white:.2g}, of 0..{white:g}")
    return to_bytes(samples, white)


def _no_grey_levels(sign: str) -> InputError:
    return InputError(
        f"the values are not grey levels ({sign}), and rounding to 256 levels would ruin them. "
        "Scale pixels to 0..1 or 0..255"
    )


def filled(faces: Array, fill: Callable[[Array], Array]) -> Pixels:
    """Faces with NaN pixels as grey levels, once `fill` has completed their rows."""
    scale = 255 / white_level(np.nan_to_num(faces))
    rows = faces.reshape(-1, faces.shape[-2] * faces.shape[-1]) * scale
    return to_bytes(fill(rows), 255).reshape(faces.shape)


def to_bytes(samples: Array, white: float) -> Pixels:
    levels: Pixels = np.rint(np.clip(samples * (255 / white), 0, 255)).astype(np.uint8)
    return levels


def _from_array(array: Array) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (2, 3, 4))):
        raise InputError(
            f"an image has shape (height, width) or (height, width, 3), not {array.shape}"
        )
    return Image.fromarray(as_bytes(array))


def _what_else(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data.lstrip()[:1] == b"<":
        return "this is a web page or other markup, not an image"
    return "this is not a PGM, PNG, JPEG, BMP, GIF, TIFF, WebP, AVIF or HEIC image"


def _too_large() -> InputError:
    return InputError(
        f"the header claims more than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. "
        "Scale it down"
    )
