"""The one image reader: any file or array in, the grey picture that a viewer shows out."""

import io
import warnings
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, PpmImagePlugin, UnidentifiedImageError

from eigenfaces.core.arrays import Array, Pixels
from eigenfaces.core.limits import MAX_FILE_BYTES, MAX_IMAGE_PIXELS
from eigenfaces.errors import InputError

Size = tuple[int, int]  # width, height
# A path, a file's bytes, pixels, or the reason why there is nothing to read.
Content = str | bytes | Array | InputError

BACKGROUND_GREY = 128
# Naming the formats keeps out Pillow's rarer decoders, some of which run other programs.
_FORMATS = ("PNG", "PPM", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_ORIENTATION_TAG = 0x0112

# This reader has its own limit, with an error in place of a warning.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning, module="PIL")


class Picture(NamedTuple):
    """A grey image, perhaps decoded smaller than the `size` that it has in its file."""

    grey: Image.Image
    size: Size
    encoding: int  # the same for files of one format, size and JPEG quality


def read(content: Content, at_least: int | None = None) -> Picture:
    """Read a path, a file's bytes or an array.

    A large JPEG may be decoded smaller, which is much faster, with each side still `at_least`.
    """
    image, size = _upright(content, at_least)
    settings = image.format, size, getattr(image, "quantization", None)
    return Picture(_grey(image), size, zlib.crc32(repr(settings).encode()))


def read_colour(content: Content) -> Image.Image:
    """As `read`, at full size and in colour."""
    image, _ = _upright(content, None)
    return (_grey(image) if image.mode.startswith(("I", "F", "LAB")) else image).convert("RGB")


def _upright(content: Content, at_least: int | None) -> tuple[Image.Image, Size]:
    if isinstance(content, InputError):
        raise content
    if isinstance(content, np.ndarray):
        return (image := _from_array(content)), image.size
    data = _file_bytes(content) if isinstance(content, str) else content
    try:
        return _decode(data, at_least)
    except UnidentifiedImageError as error:
        raise InputError(f"{_what_else(data)}. Save it again as PNG or JPEG") from error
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
            if file.seekable():
                if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
                    raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 30} GiB")
                file.seek(0)
            return file.readall()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(f"{cause.lower()}. Check the path and its permissions") from error


def _decode(data: bytes, at_least: int | None) -> tuple[Image.Image, Size]:
    image = _opened(data)
    width, height = image.size
    if width * height > MAX_IMAGE_PIXELS:
        raise _too_large()
    if image.format == "PPM":
        return _netpbm(image, data), image.size
    if at_least and min(image.size) >= 2 * at_least:
        image.draft("L", (at_least, at_least))
    shrunk_by = width / image.width
    image.load()
    # Looking for an orientation costs as much as decoding a small PNG that has none.
    if (image.format != "PNG" or image.info) and image.getexif().get(_ORIENTATION_TAG, 1) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    size = round(image.width * shrunk_by), round(image.height * shrunk_by)
    return image, size


def _opened(data: bytes) -> Image.Image:
    if data[:3] in (b"P5\n", b"P5 "):  # `Image.open` would first import four other decoders.
        return PpmImagePlugin.PpmImageFile(io.BytesIO(data))
    heif = data[4:8] == b"ftyp" and data[8:12] in _HEIF_BRANDS
    return Image.open(io.BytesIO(data), formats=_heif_format() if heif else _FORMATS)


def _heif_format() -> tuple[str]:
    try:
        import pillow_heif
    except ImportError as error:
        raise InputError(
            'HEIC needs the pillow-heif plug-in. Install the heic extra: pip install ".[heic]"'
        ) from error
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _netpbm(image: Image.Image, data: bytes) -> Image.Image:
    """Pillow would read a binary PGM with bytes to spare, and shift its rows."""
    decoder, _, offset, arguments = image.tile[0]  # type: ignore[attr-defined]
    if decoder == "ppm_plain" or image.mode in ("1", "F"):
        image.load()
        return image
    greatest = arguments[-1] if decoder == "ppm" else 65535 if image.mode == "I" else 255
    sample = np.dtype(">u2" if greatest > 255 else "u1")
    count = image.width * image.height * len(image.getbands())
    spare = data[offset + count * sample.itemsize :]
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
    if image.mode.startswith(("I", "F")):
        samples = np.asarray(image)
        sixteen_bit = image.mode != "F" and (image.mode != "I" or image.format in ("PNG", "PPM"))
        levels = to_bytes(samples, 65535 if sixteen_bit else white_level(samples))
        if "transparency" in image.info:
            levels[samples == image.info["transparency"]] = BACKGROUND_GREY
        return Image.fromarray(levels)
    if image.has_transparency_data:
        background = Image.new("L", image.size, BACKGROUND_GREY)
        coloured = image.convert("RGBA")
        background.paste(coloured.convert("L"), mask=coloured)
        return background
    if image.mode == "LAB":
        return image.getchannel("L")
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
    if lowest < -0.25 * white:
        raise InputError(f"pixels go down to {lowest:g}. Scale them to 0..1 or 0..255")
    return white


def as_bytes(samples: Array) -> Pixels:
    """One image or a whole stack as 256 grey levels, all on one scale."""
    if samples.dtype == np.uint8:
        return samples
    return to_bytes(samples, white_level(samples))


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
    if not array.size or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (3, 4))):
        raise InputError(
            f"an image has shape (height, width) or (height, width, 3), not {array.shape}"
        )
    return Image.fromarray(as_bytes(array))


def _what_else(data: bytes) -> str:
    if not data:
        return "the file is empty"
    if data.lstrip()[:1] == b"<":
        return "this is a web page or other markup, not an image"
    return "this is not a PGM, PNG, JPEG, BMP, GIF, TIFF, WebP or HEIC image"


def _too_large() -> InputError:
    return InputError(
        f"the header claims more than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels. "
        "Scale it down"
    )
