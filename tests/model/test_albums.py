"""Where names cannot tell albums from people, the faces do."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.errors import InputError
from support import refusal

NESTED = ["set/{a}/{n}.png", "set/{a}_{n}.png", "set/{a}/cam{n}/1.png"]


def write(layout, albums):
    """`{a}` is an album's name, and `{n}` counts its images."""
    for name, faces in albums.items():
        for n, face in enumerate(faces, 1):
            path = Path(layout.format(a=name, n=n))
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(face).save(path)


@pytest.mark.parametrize("layout", NESTED)
@pytest.mark.parametrize("groups", [("east", "west"), ("North_Campus", "South_Campus")])
def test_groups_of_people_stop_and_offer_the_people(people, layout, groups):
    names = ["ann", "bob", "cy", "di"]
    write(layout, {f"{groups[at // 2]}/{name}": people[at] for at, name in enumerate(names)})
    for data in ("set", shutil.make_archive("set", "zip", ".", "set")):
        pattern = re.search(r'ann, bob, cy.*?--label-pattern "(.+?)"', refusal("train", data))[1]
        assert eigenfaces.read_faces(data, label_pattern=pattern)[1] == [*np.repeat(names, 6)]


@pytest.mark.parametrize("layout", NESTED)
def test_people_with_albums_are_the_people(people, layout):
    albums = ["ann/rome", "ann/oslo", "bob/kiev", "bob/lima"]
    write(layout, dict(zip(albums, people[:2].reshape(4, 3, 112, 92), strict=True)))
    assert eigenfaces.read_faces("set")[1] == ["ann"] * 6 + ["bob"] * 6


@pytest.mark.parametrize("layout", ["set/{a}/{n}.png", "set/{a}_{n}.png", "set/{a}.png"])
def test_several_people_are_no_reference(people, layout):
    write(layout, dict(zip(["ann", "bob", "cy"], people, strict=False)))
    for reference in ("set", shutil.make_archive("set", "zip", ".", "set")):
        assert "different people: ann, bob, cy" in refusal("verify", reference, "set")


@pytest.mark.parametrize(
    "layout", ["set/{a}{n}a.png", "set/{n}{a}_1{a}.png", "set/rome{n}/q{a}q/1.png"]
)
def test_people_in_an_unclear_layout_are_no_reference(people, layout):
    write(layout, dict(zip("123", people, strict=False)))
    assert "different people" in refusal("verify", "set", "set")


def test_a_set_of_people_is_no_reference(orl):
    Path("paths.txt").write_text("\n".join(map(str, orl.glob("*/1.pgm"))), "utf-8")
    for reference in (orl, "paths.txt"):
        assert "different people: s1, s2" in refusal("verify", reference, orl / "s1" / "1.pgm")


def test_labels_that_name_several_people_are_believed(people):
    write("{a}_{n}.png", {"ann": people[0]})
    Path("set.csv").write_text("ann_1.png,ann\nann_2.png,bob\n")
    np.savez("set.npz", images=people[0, :2], labels=["ann", "bob"])
    for reference in ("set.csv", "set.npz", {"path": ["ann_1.png"] * 2, "person": ["ann", "bob"]}):
        with pytest.raises(InputError, match="different people: ann, bob"):
            eigenfaces.verify(reference, "ann_3.png")


@pytest.mark.parametrize(
    "layout", ["ann/{a}/{n}.png", "ann/{a}_{n}.png", "ann/day{n}/IMG_{n}{a}.png", "ann/{n}.png"]
)
def test_one_persons_albums_are_a_reference(people, layout):
    write(layout, {"rome": people[3, :3], "oslo": people[3, 3:5]})
    assert [each.verdict for each in eigenfaces.verify("ann", people[3, 5])] == ["same"]


def test_files_picked_one_by_one_may_be_called_anything(people):
    write("{a}.png", {"rome": people[3, :1], "oslo": people[4, :1]})
    assert len(eigenfaces.verify(["rome.png", "oslo.png"], people[3, 5])) == 1


@pytest.mark.parametrize("layout", NESTED[:2])
def test_one_group_among_people_stops_too(people, layout):
    write(layout, {"Smith/ann": people[0], "Smith/bob": people[1]})
    write("set/{a}/{n}.png", dict(zip(["cy", "di", "ed"], people[2:], strict=False)))
    assert "ann, bob, cy" in refusal("train", "set")
    write(
        layout, {"Smith/ann": people[0, :3].repeat(2, 0), "Smith/bob": people[0, 3:].repeat(2, 0)}
    )
    assert set(eigenfaces.read_faces("set")[1]) == {"Smith", "cy", "di", "ed"}


def test_a_code_before_different_people_is_no_person(people):
    write("set/Class5_{a}_{n}.png", {"ann": people[0], "bob": people[1]})
    assert "ann, bob" in refusal("train", "set")
    write("one/s5_{a}_{n}.png", {"rome": people[0, :3], "oslo": people[0, 3:]})
    assert set(eigenfaces.read_faces("one")[1]) == {"s5"}


def test_a_cameras_folders_are_no_people(people):
    write("DCIM/{a}/IMG_000{n}.png", {"101APPLE": people[0], "102APPLE": people[1]})
    assert "unclear who" in refusal("train", "DCIM")


def test_a_reference_that_mixes_people_is_mostly_noticed(public_sets, caplog):
    folders, noticed = sorted((public_sets / "lfw-photos").iterdir())[:60], []
    photos = np.array([sorted(each.iterdir())[:4] for each in folders]).reshape(-1, 4, 4)
    for references in (photos[:, 0], photos[:, :, 0]):
        caplog.clear()
        for reference in references:
            eigenfaces.verify([Image.open(path) for path in reference], reference[0])
        noticed.append(caplog.text.count("look like different people"))
    assert noticed[0] <= 1
    assert noticed[1] >= 8
