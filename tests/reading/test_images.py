import io
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, TiffImagePlugin

import eigenfaces
from eigenfaces.errors import InputError
from eigenfaces.reading import images
from support import made_up, process, record, refusal, run, write_set

FACE = made_up(1, 1, (40, 48))[0][0]
any_picture = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=9))


def grey(content):
    return np.asarray(images.read(content).grey).astype(int)


def saved(image, file_format, **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(data := io.BytesIO(), file_format, **options)
    return data.getvalue()


def pgm(picture, greatest=255, *, binary=True, comment=b""):
    samples = np.rint(picture * (greatest / 255)).astype(">u2" if greatest > 255 else "u1")
    header = b"P%d\n%s%d %d\n%d\n" % (5 if binary else 2, comment, *picture.shape[::-1], greatest)
    return header + (samples.tobytes() if binary else " ".join(map(str, samples.flat)).encode())


@given(any_picture, st.sampled_from(["PNG", "BMP", "GIF", "TIFF", "PPM"]), st.booleans())
def test_lossless_formats_give_the_same_pixels(picture, file_format, colour):
    image = Image.fromarray(picture).convert("RGB" if colour else "L")
    np.testing.assert_array_equal(grey(saved(image, file_format)), picture)


@given(any_picture, st.integers(1, 65535), st.booleans(), st.sampled_from([b"", b"# by hand\n"]))
def test_any_pgm_range(picture, greatest, binary, comment):
    read = grey(pgm(picture, greatest, binary=binary, comment=comment))
    assert abs(read - picture).max() <= 0.5 + 255 / greatest / 2


@given(any_picture)
def test_a_pgm_with_converted_line_ends_is_never_read_shifted(picture):
    converted = pgm(picture).replace(b"\n", b"\r\n")
    with pytest.raises(InputError, match="line ends"):
        images.read(converted)


@given(st.sampled_from(["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"]), st.data())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_mangled_file_gives_a_picture_or_a_clear_error(file_format, data):
    content = bytearray(saved(FACE, file_format))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert (
            images.read(bytes(content[: data.draw(st.integers(0, len(content)))])).grey.mode == "L"
        )
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    "content",
    [
        saved(FACE.astype(np.uint16) * 257, "PNG"),
        saved(FACE.astype(np.uint16) * 257, "TIFF"),
        saved(FACE.astype(np.float32) / 255, "TIFF"),
        saved(FACE.astype(np.float32), "TIFF"),
        saved(Image.fromarray(FACE).convert("CMYK"), "TIFF"),
        saved(Image.fromarray(FACE).convert("CMYK"), "JPEG", quality=100),
        saved(Image.fromarray(FACE).convert("RGB").quantize(256), "PNG"),
        saved(FACE, "WEBP", lossless=True),
        FACE / 255,
        np.dstack([FACE] * 3),
    ],
    ids=range(10),
)
def test_ranges_and_colour_models_give_what_a_viewer_shows(content):
    assert abs(grey(content) - FACE).max() <= 2


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("tag", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_exif_rotation(file_format, tag, turns):
    exif = Image.Exif()
    exif[0x0112] = tag
    content = (
        saved(np.rot90(FACE, turns), file_format, exif=exif, quality=100)
        if file_format != "TIFF"
        else saved(np.rot90(FACE, turns), file_format, exif=exif)
    )
    assert abs(grey(content) - FACE).max() <= 4
    assert images.read(content).size == (40, 48)


def tiff(samples, bits, photometric=1, extra=None):
    tags = {256: 40, 257: 48, 258: bits, 259: 1, 262: photometric, 273: 8, 279: len(samples)}
    tags |= {277: 2, 338: extra} if extra else {}
    fields = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    header = b"II*\0" + struct.pack("<I", 8 + len(samples))
    return header + samples + struct.pack("<H", len(tags)) + fields + bytes(4)


def twelve_bits(picture):
    levels = np.rint(picture * (4095 / 255)).astype(">u2").reshape(-1, 1)
    return np.packbits(np.unpackbits(levels.view(np.uint8), axis=1)[:, 4:]).tobytes()


@pytest.mark.parametrize(
    "content",
    [
        tiff(twelve_bits(FACE), 12),
        tiff(((255 - FACE).astype("<u2") * 257).tobytes(), 16, photometric=0),
        tiff((255 - FACE).tobytes(), 8, photometric=0),
        tiff(np.dstack([FACE, np.full_like(FACE, 255)]).tobytes(), 8, extra=1),
    ],
    ids=["12 bits", "white is zero", "white is zero in 8 bits", "associated alpha"],
)
def test_scientific_tiffs(content):
    np.testing.assert_array_equal(grey(content), FACE)
    np.testing.assert_array_equal(grey(images.content_of(Image.open(io.BytesIO(content)))), FACE)


def test_avif():
    assert abs(grey(saved(FACE, "AVIF", quality=95)) - FACE).mean() < 2


def test_a_mistyped_exif_tag_does_not_matter():
    fields = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + fields + bytes(4)
    assert abs(grey(saved(np.rot90(FACE), "JPEG", exif=exif, quality=100)) - FACE).max() <= 4


def two_frames(file_format):
    return saved(FACE, file_format, save_all=True, append_images=[Image.fromarray(255 - FACE)])


@pytest.mark.parametrize(
    "content",
    [
        *map(two_frames, ["TIFF", "GIF", "PNG", "WEBP"]),
        pgm(FACE) * 2,
        (pgm(FACE, binary=False) + b"\n") * 2,
    ],
    ids=range(6),
)
def test_further_frames_are_not_dropped(content):
    with pytest.raises(InputError, match="several pictures"):
        images.read(content)


@pytest.mark.parametrize("thumbnail_first", [False, True])
def test_a_thumbnail_is_no_further_frame(thumbnail_first):
    pages = [(FACE, 0), (FACE[::4, ::4], 1)]
    with TiffImagePlugin.AppendingTiffWriter("face.tif", new=True) as file:
        for page, reduced in reversed(pages) if thumbnail_first else pages:
            Image.fromarray(page).save(file, "TIFF", tiffinfo={254: reduced})
            file.newFrame()
    np.testing.assert_array_equal(grey("face.tif"), FACE)


def test_a_phones_mpo_is_one_picture():
    assert abs(grey(two_frames("MPO")) - FACE).mean() < 3


def test_reading_leaves_no_global_state():
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.fromarray(FACE).convert("RGB")).save("face.heic")
    program = (
        "import warnings, numpy, PIL.Image; before = list(warnings.filters);"
        "from eigenfaces.reading import images; images.read('face.heic');"
        "assert warnings.filters == before and 'HEIF' not in PIL.Image.OPEN"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_what_lies_under_transparent_pixels_has_no_effect():
    alpha = np.where(np.arange(40) < 20, 255, 0).astype(np.uint8) * np.ones((48, 1), np.uint8)
    read = grey(saved(np.dstack([FACE, alpha]), "PNG"))
    np.testing.assert_array_equal(read, np.where(alpha, FACE, 128))


def test_heic_works_with_its_plug_in_and_names_it_without(monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    pillow_heif.from_pillow(Image.fromarray(FACE).convert("RGB")).save(
        data := io.BytesIO(), quality=95
    )
    assert abs(grey(data.getvalue()) - FACE).mean() < 3
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(InputError, match="pillow-heif"):
        images.read(data.getvalue())


def test_shrinking_is_anti_aliased():
    stripes = np.tile(np.array([0, 255], np.uint8), (300, 150))
    assert abs(images.resized(Image.fromarray(stripes), (20, 20)).astype(int) - 128).max() < 10


def test_the_content_decides_the_format():
    Path("face.jpg").write_bytes(saved(FACE, "PNG"))
    np.testing.assert_array_equal(grey("face.jpg"), FACE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!doctype html>", "web page"),
        (pgm(FACE)[:-5], "cut short"),
        (b"P5\n90000 90000\n255\n", "limit"),
        (saved(FACE, "JPEG")[:-200], "damaged"),
    ],
    ids=range(5),
)
def test_a_damaged_image_stops_training_unless_skipped(faces, content, cause):
    Path("faces/p2/bad.pgm").write_bytes(content)
    line = refusal("train", "faces")
    assert all(word in line for word in (str(Path("faces/p2/bad.pgm")), cause, "--skip-bad"))
    assert not Path("eigenfaces.model").exists()
    assert record("train", "faces", "--skip-bad")["images"] == 24


@pytest.mark.parametrize("command", ["train", "enroll", "evaluate"])
def test_every_damaged_image_is_listed(trained, command):
    for name in ("p1/a.png", "p4/b.jpg"):
        Path("faces", name).write_bytes(b"")
    message = run(command, "faces", status=1).stderr
    assert str(Path("p1/a.png")) in message
    assert str(Path("p4/b.jpg")) in message


def test_camera_sized_images_get_a_sensible_size_and_advice():
    write_set("photos", *made_up(2, 2, (1200, 900)), ".jpg")
    messages = run("train", "photos").stderr
    assert "resized to 117x88" in messages
    assert "--detect" in messages
    assert "--detect" in run("recognize", "photos").stderr
    assert "--detect" in run("enroll", "photos").stderr


def test_mixed_sizes_are_brought_to_one():
    pictures = [made_up(1, 1, (side, side), seed=side)[0][0] for side in (20, 30, 40)]
    assert eigenfaces.read_faces(pictures, "p1")[0].shape == (3, 30, 30)


def test_work_beyond_a_memory_cap_is_refused():
    resource = pytest.importorskip("resource")
    np.savez("set.npz", images=made_up(100, 4)[0], labels=np.arange(400) // 4)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1500 << 20, 1500 << 20))

    done = process("train", "set.npz", "--size", "1024x1024", preexec_fn=cap)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "memory" in line
    assert "--size" in line
