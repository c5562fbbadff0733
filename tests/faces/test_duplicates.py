from pathlib import PureWindowsPath

import numpy as np
import pytest
from PIL import Image
from scipy.fft import dctn

import eigenfaces
from eigenfaces.core.recipe import Recipe
from eigenfaces.faces import duplicates, face_set, fingerprints
from eigenfaces.faces.labelled import Reading
from support import made_up, run, scene, write_set

PICTURES, NAMES = made_up(4, 3, (92, 112))


def write_copies(paths, suffix, scale=1, **options):
    copies = [path.with_name(f"{path.stem} again{suffix}") for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        with Image.open(path) as image:
            size = round(image.width * scale), round(image.height * scale)
            image.resize(size).save(copy, **options)
    return copies


def faces_of(data, labels=None):
    return Reading().for_recipe(data, labels, Recipe()).faces


def test_a_fingerprint_is_the_corner_of_the_cosine_transform():
    expected = dctn(PICTURES[0].astype(float), norm="ortho")[:6, :6] / np.sqrt(92 * 112)
    found = fingerprints.fingerprint_of(Image.fromarray(PICTURES[0]))
    np.testing.assert_allclose(found[2:], expected.ravel(), atol=1e-3)


@pytest.mark.parametrize(
    ("suffix", "scale", "quality"),
    [(".jpg", 1, 95), (".jpg", 1, 40), (".webp", 1, 75), (".png", 0.5, 0), (".jpg", 7.3, 75)],
)
def test_copies_count_once(suffix, scale, quality):
    write_copies(write_set("set", PICTURES, NAMES), suffix, scale, quality=quality)
    assert eigenfaces.read_faces("set")[1] == NAMES
    assert len(eigenfaces.read_faces("set", keep_duplicates=True)[1]) == 2 * len(NAMES)


def test_copies_are_found_among_many_images_of_one_person():
    pictures, _ = made_up(1, 1500)
    noise = np.random.default_rng(0).integers(0, 2, pictures.shape, np.uint8)
    assert len(faces_of(np.concatenate([pictures, pictures ^ noise]), "p1")) == 1500


def test_a_copy_of_a_stored_face_is_not_enrolled():
    paths = write_set("set", PICTURES, NAMES)
    eigenfaces.train("set", size=(23, 28)).save("m.model")
    assert eigenfaces.load("m.model").enroll(write_copies(paths, ".jpg"), NAMES) == 0


def test_a_photo_is_enrolled_once_however_it_is_framed(orl):
    recognizer = eigenfaces.train([orl / "s1", orl / "s2"])
    with Image.open(orl / "s5" / "1.pgm") as face:
        [photo] = write_set("photos", [scene(np.asarray(face))], ["new"])
    assert recognizer.enroll(photo, "new", detect=True) == 1
    assert recognizer.enroll([photo, *write_copies([photo], ".jpg")], "new", detect=True) == 0


def test_a_copy_under_another_name_is_kept_with_a_warning():
    [copy] = write_copies(write_set("set", PICTURES, NAMES)[:1], ".jpg")
    copy.rename("set/p2/stray.jpg")
    assert "filed under p1" in run("train", "set").stderr
    assert eigenfaces.describe("eigenfaces.model").images == len(NAMES) + 1


def test_probes_that_copy_gallery_images_are_found():
    paths = write_set("set", PICTURES, NAMES)
    probes = faces_of([paths[1], *write_copies(paths[3:5], ".jpg")], ["p1", "p2", "p2"])
    gallery = faces_of(paths[:1] + paths[4:], NAMES[:1] + NAMES[4:])
    assert duplicates.repeated(probes, gallery).tolist() == [2]


@pytest.mark.parametrize(
    ("name", "count"),
    [("orl", 400), ("yale", 156), ("yaleb", 2414), ("ar", 700), ("faces94", 292)],
)
def test_distinct_photos_of_public_sets_stay_apart(public_sets, name, count):
    assert len(eigenfaces.read_faces(public_sets / name, size=(16, 16))[1]) == count


@pytest.mark.parametrize(
    ("sources", "short"),
    [
        ([r"C:\set\a\1.png", r"C:\set\b\1.png"], ["a/1.png", "b/1.png"]),
        ([r"C:\set\1.png", r"D:\set\1.png"], ["C:/set/1.png", "D:/set/1.png"]),
    ],
)
def test_sources_may_lie_on_several_drives(monkeypatch, sources, short):
    monkeypatch.setattr(face_set, "PurePath", PureWindowsPath)
    assert face_set.Faces(["a", "b"], sources, None, None).short_sources == short


def test_an_exclude_that_matches_nothing_is_named(faces):
    messages = run("train", "faces", "--exclude", "p1", "--exclude", "q*").stderr
    assert "--exclude matches no file or folder: q*\n" in messages
