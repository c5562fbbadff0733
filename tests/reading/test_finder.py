import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

import eigenfaces
from eigenfaces.errors import EigenfacesError
from support import made_up, write_set

STACK, NAMES = made_up()


@pytest.fixture
def recognizer():
    return eigenfaces.train(STACK, NAMES)


@pytest.mark.parametrize(
    ("mode", "name"), [("P", "a.png"), ("CMYK", "a.jpg"), ("LA", "a.png"), ("RGB", "a.webp")]
)
def test_whatever_holds_a_file_is_read_as_the_file(recognizer, mode, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(STACK[0])).convert("RGB").convert(mode).save(name, exif=exif)
    expected, data = recognizer.faces_of(name), Path(name).read_bytes()
    assert abs(expected.astype(int) - STACK[0]).mean() < 15
    with open(name, "rb") as file, Image.open(name) as image:
        for given in (data, [bytearray(data)], io.BytesIO(data), file, image, image.copy(), image):
            np.testing.assert_array_equal(recognizer.faces_of(given), expected)


def test_the_frames_of_a_pillow_image(recognizer):
    first, *rest = map(Image.fromarray, STACK)
    first.save("all.tif", save_all=True, append_images=rest)
    with Image.open("all.tif") as image:
        np.testing.assert_array_equal(recognizer.faces_of(ImageSequence.Iterator(image)), STACK)


@pytest.mark.parametrize(
    "form",
    [np.asarray, list, np.ndarray.tolist, pd.DataFrame, lambda rows: rows / 255, iter],
)
def test_flat_rows(recognizer, form):
    rows = STACK.reshape(len(STACK), -1)
    np.testing.assert_array_equal(recognizer.faces_of(form(rows)), STACK)
    np.testing.assert_array_equal(recognizer.faces_of(rows[3]), STACK[3:4])
    np.testing.assert_array_equal(eigenfaces.read_faces(form(rows), NAMES, size=(20, 24))[0], STACK)


def test_a_row_of_the_wrong_length_is_refused(recognizer):
    with pytest.raises(EigenfacesError, match="`size`"):
        recognizer.faces_of(STACK[0].ravel()[1:])


def test_a_photo_as_wide_as_a_flat_row_is_one_image(recognizer):
    assert len(recognizer.faces_of(made_up(1, 1, (20 * 24, 360))[0][0])) == 1


@pytest.mark.parametrize("form", [np.array, pd.Series, lambda paths: np.array(paths, str)])
def test_arrays_of_paths(form):
    paths = write_set("set", STACK, NAMES)
    np.testing.assert_array_equal(eigenfaces.read_faces(form(paths), NAMES)[0], STACK)


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_a_table_of_paths_and_people(form):
    table = form({"path": write_set("set", STACK, NAMES), "person": NAMES[::-1]})
    assert eigenfaces.read_faces(table)[1] == NAMES[::-1]


@pytest.mark.parametrize(
    "data",
    [
        None,
        5,
        [None],
        {},
        {"a": 1},
        [[1, 2], [3]],
        [],
        object(),
        np.array(1),
        np.empty((0, 0)),
        io.StringIO("P2"),
        [print],
        np.ones((2,) * 5),
        np.ones((9, 9), complex),
        "a\0b",
    ],
    ids=range(15),
)
def test_wrong_types_are_refused(recognizer, data):
    with pytest.raises(EigenfacesError):
        eigenfaces.train(data, "p1")
    with pytest.raises(EigenfacesError):
        recognizer.faces_of(data)
