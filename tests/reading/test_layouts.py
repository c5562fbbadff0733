"""Every way of keeping a set gives the same model as a clean folder."""

import os
import shutil
import tarfile
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

import eigenfaces
from eigenfaces.reading import names
from support import made_up, record, refusal, run, write_set

IMAGES, PEOPLE = made_up()
CONDITIONS = ["glasses", "happy", "sad", "wink"]


def assert_is_the_set(data, people=PEOPLE, **options):
    images, found = eigenfaces.read_faces(data, **options)
    np.testing.assert_array_equal(images, IMAGES)
    assert found == people


def write_as(pattern):
    for index, image in enumerate(IMAGES):
        person, shot = index // 4 + 1, index % 4 + 1
        path = Path(
            pattern.format(p=person, n=shot, c=CONDITIONS[shot - 1], a="ABCDEF"[person - 1])
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, "GIF")


@pytest.mark.parametrize(
    ("pattern", "person"),
    [
        ("set/wrapper/inner/p{p}/{n}.gif", "p{p}"),
        ("set/p{p}/day{n}/a.gif", "p{p}"),
        ("set/00{p}/{n}.gif", "00{p}"),
        ("set/0{p}_0{n}.pgm", "0{p}"),
        ("set/s0{p}_0{n}.jpg", "s0{p}"),
        ("set/{a}J_Cook_000{n}.png", "{a}J_Cook"),
        ("set/subject0{p}.{c}", "subject0{p}"),
        ("set/subject0{p}.{c}.gif", "subject0{p}"),
        ("set/wrapper/subject0{p}.{c}.gif", "subject0{p}"),
        ("set/{a}ane Doe ({n}).jpg", "{a}ane Doe"),
        ("set/{a}李/{n}.png", "{a}李"),
    ],
)
def test_folders(pattern, person):
    write_as(pattern)
    assert_is_the_set("set", [person.format(p=i // 4 + 1, a="ABCDEF"[i // 4]) for i in range(24)])


def test_whole_names_are_people():
    Path("set").mkdir()
    for image, name in zip(IMAGES, ["Jane Doe (2)", "Jane Doe", "John Doe"], strict=False):
        Image.fromarray(image).save(f"set/{name}.png")
    assert eigenfaces.read_faces("set")[1] == ["Jane Doe", "Jane Doe", "John Doe"]


@pytest.mark.parametrize("pattern", ["set/{p}0{n}_1{p}.jpg", "set/IMG_0{p}{n}.jpg"])
def test_ambiguous_names_ask_for_a_pattern(pattern):
    write_as(pattern)
    assert "--label-pattern" in refusal("train", "set")


def test_label_pattern():
    write_as("set/{p}0{n}_p{p}.jpg")
    assert_is_the_set("set", label_pattern=r"_(p\d)")
    assert "finds no person" in refusal("train", "set", "--label-pattern", "x(y)")


words = st.text("abcdefghijklmnopqrstuvwxyzéß", min_size=1, max_size=6).map("Q{}".format)


@given(
    st.sets(st.lists(words, min_size=1, max_size=3).map(" ".join), min_size=2, max_size=5),
    st.sampled_from(["{}_{:04}.png", "{} ({}).jpg", "{}-{}.pgm", "{} {}.JPG"]),
    st.integers(2, 12),
)
def test_a_name_and_a_number_always_give_the_name(people, pattern, each):
    files = {pattern.format(person, n): person for person in people for n in range(1, each + 1)}
    assert names.read_people(list(files)).people == list(files.values())


@given(st.lists(st.text(min_size=1, max_size=12), min_size=1, max_size=6))
def test_any_names_give_a_person_each_or_a_doubt(files):
    reading = names.read_people(files)
    assert (len(reading.people) == len(files) and all(reading.people)) == (
        reading.evidence is names.Evidence.NAMES
    )


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "xztar"])
def test_archives_are_read_in_place(faces, kind):
    Path("faces/__MACOSX/p1").mkdir(parents=True)
    Path("faces/__MACOSX/p1/._1.png").write_bytes(b"\0\5\26\7")
    archive = shutil.make_archive("set", kind, ".", "faces")
    shutil.rmtree("faces")
    assert_is_the_set(archive)
    assert os.listdir() == [os.path.basename(archive)]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_a_cut_archive_is_refused(faces, kind):
    archive = Path(shutil.make_archive("set", kind, ".", "faces"))
    archive.write_bytes(archive.read_bytes()[: archive.stat().st_size // 2048 * 1024])
    assert "not a readable archive" in refusal("train", archive)


def test_an_archive_that_expands_too_far_is_refused():
    with zipfile.ZipFile("big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("p1/1.pgm", bytes(140 << 20))
    assert "expands past the limit" in refusal("train", "big.zip")


def test_a_tar_link_never_reads_outside_the_archive(faces):
    with tarfile.open("set.tar", "w") as archive:
        archive.add("faces")
        link = tarfile.TarInfo("faces/p1/9.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(faces[-1].resolve())
        archive.addfile(link)
    assert "leads out of the archive" in refusal("train", "set.tar")


@pytest.mark.parametrize(
    ("heading", "line", "encoding"),
    [
        ("", "{path};{person}\n", "utf-8"),
        ("", "{path} ; {person} \r\n\r\n", "utf-8"),
        ("path,person\r\n", '{windows},"{person}"\r\n', "utf-8-sig"),
        ("Name\tFile\tAge\n", "{person}\t{path}\t30\n", "utf-8"),
        ("# a remark\nsep=;\n", "{path};{person};;\r", "utf-8"),
    ],
)
def test_lists(faces, heading, line, encoding):
    Path("lists").mkdir()
    cells = [{"path": f"../{p}", "person": p.parent.name} for p in faces]
    lines = [line.format(**each, windows=each["path"].replace("/", "\\")) for each in cells]
    Path("lists/set.csv").write_bytes((heading + "".join(lines)).encode(encoding))
    assert_is_the_set("lists/set.csv")


@pytest.mark.parametrize(
    "top",
    [
        "Faces, by person\nMade 1/2/2020\n\npath,person,note\n",
        "Faces\n",
        ",who,\npath,person,note\n",
    ],
)
def test_titles_and_notes_in_a_list_are_not_images(faces, top):
    lines = "".join(f"{path},{path.parent.name}\n" for path in faces)
    Path("set.csv").write_text(top + lines + (",,checked\n" if "note" in top else ""))
    assert_is_the_set("set.csv")


def test_one_number_is_one_person_however_a_list_writes_it(faces):
    rows = zip(faces, ["1", "1.0", "１", "1.5"], strict=False)
    Path("set.csv").write_text("".join(f"{path};{name}\n" for path, name in rows), "utf-8")
    assert eigenfaces.read_faces("set.csv")[1] == ["1", "1", "1", "1.5"]


def test_full_width_digits_in_a_name_stay():
    assert eigenfaces.read_faces(IMAGES[:1], "班１")[1] == ["班１"]


def test_a_missing_first_probe_is_not_taken_for_a_title(faces):
    Path("set.txt").write_text(f"faces/p1/gone\n{faces[0]}\n")
    answers = eigenfaces.train("faces").recognize("set.txt")
    assert [each.verdict for each in answers] == ["error", "match"]


def test_a_list_keeps_names_as_spelled(faces):
    rows = zip(
        faces, ['"Doe, A."', "Zoë", "007", unicodedata.normalize("NFD", "Zoë")], strict=False
    )
    Path("set.csv").write_text("".join(f"{path},{name}\n" for path, name in rows), "utf-8")
    assert eigenfaces.read_faces("set.csv")[1] == ["Doe, A.", "Zoë", "007", "Zoë"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("faces/p1/1.png,Zoë\n".encode("cp1252"), "not UTF-8"),
        ("faces/p1/1.png,p1\n".encode("utf-16"), "not UTF-8"),
        (b"faces/p1/1.png,Doe, A.\n", "more columns"),
        (b"faces/p1/1.png,p1\nfaces/p1/2.png\n", "No person is named"),
        (b"faces/p1/1.png,p1\nfaces/p1/2.png,#N/A\n", "No person is named"),
        (b"p1,faces/p1/gone\np1,faces/p1/2.png\n", "gone"),
        (b"faces/p1/gone,p1\nfaces/p1/2.png,p1\n", "gone"),
        (b"faces/p1/1.png,p1\nfaces/p1/99.png,p1\n", "99.png"),
    ],
)
def test_an_unclear_list_names_the_cause(faces, content, cause):
    Path("set.csv").write_bytes(content)
    assert cause in refusal("train", "set.csv")


def test_matrices():
    np.savez("set.npz", images=IMAGES, labels=PEOPLE)
    assert_is_the_set("set.npz")
    numbers = np.arange(24) // 4 + 1.0
    savemat(
        "set.mat", {"fea": IMAGES.swapaxes(1, 2).reshape(24, -1) * 1.0, "gnd": numbers[:, None]}
    )
    assert "--size" in refusal("train", "set.mat")
    assert_is_the_set("set.mat", [name[1:] for name in PEOPLE], size=(20, 24))


def test_pickles_are_never_loaded():
    np.savez("set.npz", images=IMAGES, labels=np.array(PEOPLE, object))
    assert "cannot be read" in refusal("train", "set.npz")


def test_other_files_are_passed_over_and_counted(faces):
    for name in ("README", "p1/Thumbs.db", "p1/.DS_Store", "p2/._1.png"):
        Path("faces", name).write_text("not a face")
    assert_is_the_set("faces")
    assert "Passed over 4 other files" in run("train", "faces").stderr


def test_symlink_loops_end(faces):
    os.symlink("..", "faces/p1/up")
    os.symlink("self", "faces/p2/self")
    assert_is_the_set("faces")


def test_exclude(faces):
    summary = record("train", "faces", "--exclude", "p6", "--exclude", "4.*")
    assert (summary["people"], summary["images"]) == (5, 15)


def test_composed_and_decomposed_accents_are_one_person():
    write_set("set", IMAGES[:4], ["Zoë", "Zoë", unicodedata.normalize("NFD", "Zoë"), "p2"])
    assert record("train", "set")["images_per_person"] == {"Zoë": 3, "p2": 1}


def test_copies_count_once(faces):
    Image.open(faces[0]).save("faces/p1/1.png.bmp")
    assert_is_the_set("faces")
    assert record("train", "faces", "--keep-duplicates")["images"] == 25


def test_the_same_pixels_under_two_names_get_a_warning(faces):
    shutil.copy(faces[0], "faces/p2/9.png")
    warning = run("train", "faces").stderr
    assert str(Path("faces/p1/1.png")) in warning
    assert str(Path("faces/p2/9.png")) in warning


@pytest.mark.parametrize(
    ("name", "people", "images"),
    [("yale", 15, 156), ("lfwcrop-10", 76, 760), ("mat/ORL_32x32.mat", 40, 400)],
)
def test_public_sets(public_sets, name, people, images):
    found = eigenfaces.read_faces(public_sets / name)[1]
    assert (len(set(found)), len(found)) == (people, images)
