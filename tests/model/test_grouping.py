import csv
import io
import os
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.metrics import adjusted_rand_score

import eigenfaces
from eigenfaces.core.blocks import Blocks
from eigenfaces.features.parts import PARTS
from eigenfaces.features.signatures import QUICK, width_of
from eigenfaces.model import grouping
from eigenfaces.reading.images import read
from support import records, refusal, run, scene, snapshot


def rand_index(people, groups):
    return adjusted_rand_score(people, [group or -at for at, group in enumerate(groups)])


def groups_in(photos):
    return [face.group for face in eigenfaces.group(photos)]


def by_folder(faces):
    return rand_index([Path(each.probe).parent.name for each in faces], [f.group for f in faces])


@pytest.fixture(scope="module")
def images(orl):
    return eigenfaces.read_faces(orl)[0]


def test_orl_is_sorted_by_person_with_nobody_merged(orl):
    faces = eigenfaces.group(orl, output="out")
    assert {read(each.file).size for each in faces if each.file} == {(92, 112)}
    assert by_folder(faces) > 0.95
    pairs = {(each.group, Path(each.probe).parent) for each in faces if each.group}
    assert sorted(group for group, _ in pairs) == list(range(1, len(pairs) + 1))
    sizes = np.bincount([each.group or 0 for each in faces])[1:].tolist()
    assert sizes == sorted(sizes, reverse=True)


def test_twelve_people_of_lfw(public_sets):
    folders, generator = sorted((public_sets / "lfw-photos").iterdir()), np.random.default_rng(0)
    draws = (eigenfaces.group(generator.choice(folders, 12, replace=False)) for _ in range(4))
    main_faces = ({each.probe: each for each in reversed(faces)}.values() for faces in draws)
    assert np.mean(list(map(by_folder, main_faces))) > 0.8


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ([10], [None]),
        ([10, 11], [1, 1]),
        ([10, 60], [None, None]),
        ([10, 60, 11], [1, None, 1]),
        (range(10, 20), [1] * 10),
        (range(0, 80, 10), [None] * 8),
        ([60] * 20 + [10] * 30 + [11, 61], [2] * 20 + [1] * 31 + [2]),
    ],
    ids=["one", "same", "different", "three", "one person", "strangers", "bursts"],
)
def test_small_and_lopsided_collections(images, places, expected):
    assert groups_in(images[list(places)]) == expected


@pytest.mark.parametrize("files", ["ar/*/4.png", "ar/*/1.png", "yaleb/*"])
def test_strangers_from_one_camera_stay_apart(public_sets, files):
    found = sorted(public_sets.glob(files))[:12]
    assert not any(groups_in([min(each.iterdir()) if each.is_dir() else each for each in found]))


def test_blur_does_not_make_strangers_one_person(images):
    blurred = [
        Image.fromarray(face).filter(ImageFilter.GaussianBlur(3)) for face in images[:120:10]
    ]
    assert not any(groups_in(blurred))


def test_two_faces_of_one_photo_are_two_people(images):
    twins = scene(images[10], images[10])
    first, second, *others = groups_in([twins, scene(images[11]), scene(images[12])])
    assert first != second
    assert others == [1, 1]


def test_many_faces_need_no_square_matrix(monkeypatch):
    monkeypatch.setattr(grouping, "_MOST_AT_ONCE", 300)
    generator, count = np.random.default_rng(0), 8000
    people = generator.integers(0, 500, count)
    width, length = width_of(QUICK), PARTS[0].length
    codes = np.pad(
        20 * generator.normal(size=(500, length))[people]
        + generator.normal(0, 20, (count, length)),
        ((0, 0), (width - length, 0)),
    )
    signatures = Blocks.of(codes.clip(-127, 127).astype(np.int8))
    tracemalloc.start()
    groups = grouping.groups_of(signatures, np.arange(count))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rand_index(people, groups.tolist()) > 0.99
    assert peak < 2 * count**2  # bytes; half of a square matrix would take that


def test_each_image_gets_a_row(images):
    Image.fromarray(scene(images[10], images[60])).save("both.png")
    Image.fromarray(images[11]).save("crop.png")
    Image.new("L", (200, 200), 90).save("wall.png")
    Path("bad.png").write_bytes(b"")
    given = ["group", "both.png", "bad.png", "wall.png", "crop.png"]
    *both, bad, wall, crop = records(*given, status=1)
    assert [each["group"] for each in sorted(both, key=lambda each: each["box"])] == [1, None]
    assert (bad["group"], "empty" in bad["error"]) == (None, True)
    assert wall == {"probe": "wall.png", "box": None, "group": None, "no_face": True}
    assert (crop.keys(), crop["group"]) == ({"probe", "box", "group"}, 1)
    rows = csv.DictReader(io.StringIO(run(*given, "--format", "csv", status=1).stdout))
    assert sorted(row["group"] for row in rows) == ["", "", "", "1", "1"]
    lines = run(*given, status=1).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["group", "1", "1", "alone", "no", "Found"]
    assert groups_in("wall.png") == [None]


@pytest.mark.parametrize("as_photos", [False, True])
def test_the_folders_are_private_and_ready_to_train(images, as_photos):
    os.mkdir("in")
    for place in (*range(10, 16), *range(60, 65)):
        Image.fromarray(scene(images[place]) if as_photos else images[place]).save(
            f"in/{place}.png"
        )
    before = snapshot()
    answers = records("group", "in", "-o", "out")
    assert snapshot().keys() - before.keys() == {Path(each["file"]) for each in answers}
    assert before.items() <= snapshot().items()
    if os.name == "posix":
        assert not any(
            each.stat().st_mode & 0o077 for each in (Path("out"), *Path().glob("out/**/*"))
        )
    assert eigenfaces.train("out").info().images_per_person == {"person-1": 6, "person-2": 5}
    shutil.move("out/person-2", "out/s7")
    probe = scene(images[66]) if as_photos else images[66]
    [answer] = eigenfaces.train("out").recognize(probe, detect=as_photos)
    assert (answer.verdict, answer.person) == ("match", "s7")
    before = snapshot()
    for folder in ("out", "in", "in/10.png"):
        assert folder in refusal("group", "in", "-o", folder)
    assert snapshot() == before


def test_copies_change_no_group(images):
    faces = [*images[:25], images[100]]
    resaved = [Image.fromarray(face).resize((70, 85)) for face in faces[:25:2]]
    once = groups_in(faces)
    assert groups_in(faces * 2) == once * 2
    assert rand_index(once[:25] + once[:25:2], groups_in(faces[:25] + resaved)) == 1
