from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_matrix
from skimage import data

import eigenfaces
from eigenfaces.errors import InputError
from eigenfaces.reading import matrix_files
from support import made_up

STACK, _ = made_up(4, 4, (32, 40))
# Like a face, each square is nearly its own mirror image.
SQUARES = made_up(4, 4, (32, 32))[0] // 2
SQUARES += SQUARES[:, :, ::-1] // 2
NUMBERS = np.arange(16) // 4 + 1
NAMES = [str(number) for number in NUMBERS]


def column_major(stack):
    return stack.swapaxes(1, 2).reshape(len(stack), -1)


def assert_gives(stack, data, labels=None, people=NAMES, **options):
    pixels, found = eigenfaces.read_faces(data, labels, **options)
    np.testing.assert_array_equal(pixels, stack)
    assert found == people


@pytest.mark.parametrize(
    "values",
    [
        column_major(STACK).T * 1.0,
        column_major(STACK),
        STACK.reshape(16, -1),
        csc_matrix(column_major(STACK) / 255),
        STACK,
        np.moveaxis(STACK, 0, -1),
        np.moveaxis(STACK, 0, -1)[:, :, None],
    ],
    ids=range(7),
)
@pytest.mark.parametrize("keys", [("X", "l"), ("photos", "subject")])
def test_every_layout_of_a_mat_file(values, keys):
    savemat("set.mat", dict(zip(keys, [values, NUMBERS], strict=True)))
    assert_gives(STACK, "set.mat", size=(32, 40))


@pytest.mark.parametrize(
    "values",
    [
        column_major(SQUARES).T,
        column_major(SQUARES),
        SQUARES.reshape(16, -1),
        SQUARES.T.swapaxes(0, 1),
    ],
    ids=range(4),
)
def test_the_axis_is_found_with_no_labels_or_size(values):
    savemat("set.mat", {"faces": values})
    assert_gives(SQUARES, "set.mat", "p", ["p"] * 16)


def test_oblong_columns_are_not_read_as_small_squares():
    savemat("set.mat", {"X": column_major(made_up(25, 4, (32, 40))[0]).T})
    with pytest.raises(InputError, match="`size`"):
        eigenfaces.read_faces("set.mat", "p")


def test_too_many_labels_do_not_turn_a_stack():
    with pytest.raises(InputError, match="16 images and 32 labels"):
        eigenfaces.read_faces(made_up(16, 1, (32, 40))[0], range(32))


def test_rows_need_no_size_when_they_are_squares():
    assert_gives(SQUARES, SQUARES.reshape(16, -1), NUMBERS)


def test_npy_files_of_images_and_labels():
    np.save("faces.npy", STACK / np.float32(255))
    np.save("target.npy", NUMBERS)
    assert_gives(STACK, ["faces.npy", "target.npy"])
    assert_gives(STACK, ["target.npy", "faces.npy"])
    assert_gives(STACK, "faces.npy", NUMBERS)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("place", [0, 1024])
@pytest.mark.parametrize("people", [NAMES, [f"Doe, {name}" for name in NAMES]])
def test_a_table_of_pixels(header, index, place, people):
    table = pd.DataFrame(SQUARES.reshape(16, -1))
    table.insert(place, "target", people)
    table.to_csv("pixels.csv", header=header, index=index)
    assert_gives(SQUARES, "pixels.csv", people=people)
    assert_gives(SQUARES, table, people=people)


def test_a_table_that_numpy_wrote():
    np.savetxt("pixels.txt", np.column_stack([STACK.reshape(16, -1) / 255, NUMBERS]))
    assert_gives(STACK, "pixels.txt", size=(32, 40))


def test_a_ragged_table_is_refused():
    Path("pixels.csv").write_text("7," * 64 + "1\n" + "7," * 70 + "1\n")
    with pytest.raises(InputError, match="rows of one length"):
        eigenfaces.read_faces("pixels.csv")


@pytest.mark.parametrize(
    "values",
    [
        (SQUARES - SQUARES.mean(axis=0)) / SQUARES.std(axis=0),
        SQUARES - SQUARES.mean(),
        np.random.default_rng(0).dirichlet(np.ones(64), (16, 16)),
    ],
    ids=["standardised", "centred", "histograms"],
)
def test_values_that_are_no_grey_levels_are_loaded_whole_and_refused_as_images(values):
    savemat("set.mat", {"fea": values.reshape(16, -1), "gnd": NUMBERS})
    np.testing.assert_array_equal(matrix_files.read("set.mat", None).values.flat, values.flat)
    with pytest.raises(InputError, match="not grey levels"):
        eigenfaces.read_faces("set.mat")


def test_dark_grey_levels_are_kept():
    assert_gives(STACK // 32, STACK // 32 / 255, NUMBERS)


def test_names_of_files_are_not_the_labels():
    np.savez("set.npz", X=STACK, target=NUMBERS, names=[f"{n}.jpg" for n in range(16)])
    assert_gives(STACK, "set.npz")


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("scale", [np.uint8(1), 1 / 255])
def test_channels_first_are_one_picture(mode, scale):
    picture = Image.fromarray(data.astronaut()[40:200, 150:290]).convert(mode)
    planes = np.transpose(np.array(picture.convert(mode.replace("L", "RGB"))), (2, 0, 1)) * scale
    for labels in ("ann", ["ann"]):
        assert_gives(np.asarray(picture.convert("L"))[None], planes, labels, ["ann"])


def test_a_few_faces_are_not_channels(people):
    burst = people[0, 0] // 2 + np.random.default_rng(0).integers(0, 2, (3, 112, 92), np.uint8)
    for stack in (*people[:, :3], people[0, :4], burst):
        assert_gives(stack, stack, "ann", ["ann"] * len(stack), keep_duplicates=True)
    assert_gives(people[[0] * 3, 0], people[[0] * 3, 0], [*"abc"], [*"abc"])
