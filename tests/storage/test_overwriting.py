"""What a model or a result may replace, and who can read it."""

import ctypes
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

import eigenfaces
from eigenfaces import storage
from eigenfaces.errors import InputError, ModelError
from eigenfaces.storage import result_files
from support import made_up, record, refusal, run, write_set

MODEL = "eigenfaces.model"


def write_data(name):
    images, names = made_up()
    paths = write_set("faces", images, names)
    if name.endswith(".mat"):
        savemat(name, {"images": images, "labels": names})
    elif name.endswith(".npz"):
        np.savez(name, images=images, labels=names)
    elif name.endswith(".zip"):
        shutil.make_archive(name.removesuffix(".zip"), "zip", "faces")
    elif name.endswith(".csv"):
        Path(name).write_text("".join(f"{path},{path.parent.name}\n" for path in paths))


def go_elsewhere(monkeypatch):
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")


@pytest.mark.parametrize("name", ["set.mat", "set.npz"])
def test_an_export_from_another_folder_spares_the_training_file(monkeypatch, name):
    write_data(name)
    run("train", name)
    before = Path(name).read_bytes()
    go_elsewhere(monkeypatch)
    assert "not overwritten" in refusal("export", f"../{name}", "-m", f"../{MODEL}")
    assert Path("..", name).read_bytes() == before
    for method in ("kpca", "pca"):  # An earlier export does give way.
        run("retrain", "--method", method, "-m", f"../{MODEL}")
        run("export", f"out-{name}", "-m", f"../{MODEL}")


@pytest.mark.parametrize("name", ["set.csv", "set.zip"])
def test_no_result_replaces_a_list_or_an_archive(name):
    write_data(name)
    with pytest.raises(InputError, match="not overwritten"):
        result_files.write(name, b"recipe,split\npca,1\n")


@pytest.mark.parametrize("name", ["set.mat", "set.npz", "set.zip", "set.csv"])
@pytest.mark.parametrize("role", ["train", "enroll", "background", "retrain"])
def test_no_model_replaces_what_it_was_made_from(monkeypatch, name, role):
    write_data(name)
    before, others = Path(name).read_bytes(), made_up(seed=1)
    if role == "train":
        recognizer = eigenfaces.train(name)
    else:
        recognizer = eigenfaces.train(*others, background=name if role == "background" else None)
    if role == "enroll":
        recognizer.enroll(name)
    elif role == "retrain":
        recognizer.retrain(background=name)
    go_elsewhere(monkeypatch)
    for force in (False, True):
        with pytest.raises(ModelError, match="one of the inputs"):
            recognizer.save(f"../{name}", force=force)
    assert Path("..", name).read_bytes() == before


def test_no_model_replaces_its_file_of_labels():
    images, names = made_up()
    np.save("images.npy", images)
    np.save("labels.npy", names)
    arguments = "train", "images.npy", "labels.npy", "-m", "labels.npy", "--force"
    assert "one of the inputs" in refusal(*arguments)


@pytest.mark.parametrize("name", ["set.npz", "set.zip"])
def test_a_loaded_model_spares_the_file_that_its_faces_lie_in(monkeypatch, name):
    write_data(name)
    run("train", name)
    go_elsewhere(monkeypatch)
    with pytest.raises(ModelError, match="one of the inputs"):
        eigenfaces.load(f"../{MODEL}").save(f"../{name}", force=True)


def test_force_replaces_another_file_that_is_named_as_the_data():
    write_data("set.zip")
    os.mkdir("models")
    shutil.copy("set.zip", "models")
    eigenfaces.train("set.zip").save("models/set.zip", force=True)
    assert eigenfaces.describe("models/set.zip").people == 6


def test_a_result_replaces_an_earlier_one():
    for content in (b"", b"recipe,split\npca,1\npca,2\n", b"recipe,split\nlda,1\n"):
        result_files.write("scores.csv", content)
        assert Path("scores.csv").read_bytes() == content


def is_private(path):
    if os.name == "posix":
        return os.stat(path).st_mode & 0o777 == 0o600
    security, descriptor = ctypes.WinDLL("advapi32"), ctypes.create_string_buffer(4096)
    assert security.GetFileSecurityW(path, 4, descriptor, 4096, ctypes.byref(ctypes.c_ulong()))
    to_text, text = (
        security.ConvertSecurityDescriptorToStringSecurityDescriptorW,
        ctypes.c_wchar_p(),
    )
    assert to_text(descriptor, 1, 4, ctypes.byref(text), None)
    allowed = {entry.rpartition(";")[2] for entry in text.value.split(")")[:-1]}
    return allowed and not allowed & {"WD", "BU", "AU"}  # everyone, users, signed-in users


@pytest.mark.parametrize("existing", [False, True])
def test_models_and_results_are_private(faces, existing):
    paths = [MODEL, "numbers.npz", "mean.png", "report.html", "scores.csv"]
    for path in paths if existing else []:
        Path(path).touch()
        os.chmod(path, 0o666)
        assert not is_private(path)
    run("train", "faces")
    run("export", "numbers.npz")
    run("plot", "mean", "-o", "mean.png")
    run("evaluate", "faces", "--split", "first:2", "--report", paths[3], "--scores", paths[4])
    assert [path for path in paths if not is_private(path)] == []


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_a_result_is_private_from_its_creation(monkeypatch):
    monkeypatch.setattr("eigenfaces.storage.privacy.restrict", lambda path: None)
    result_files.write("report.html", b"faces")
    assert is_private("report.html")


def test_save_returns_whom_it_replaced():
    images, names = made_up()
    model = eigenfaces.train(images, names).model
    assert storage.save(model, MODEL) is None
    assert storage.save(model, MODEL) == storage.save(model, MODEL, force=True) == names


@pytest.mark.parametrize("size", [None, (10, 12)])
def test_faces_enrolled_from_arrays_are_not_dropped(size):
    recognizer = eigenfaces.train(*made_up())
    recognizer.enroll(made_up(1, 2, seed=1)[0], "new")
    recognizer.save(MODEL)
    with pytest.raises(ModelError, match="2 faces added by `enroll`"):
        eigenfaces.train(*made_up(), size=size).save(MODEL)


def test_at_another_size_an_enrolled_file_counts_only_if_it_is_the_same(trained, monkeypatch):
    write_set("new", made_up(1, 1, seed=1)[0], ["n"])
    run("enroll", "new/n/1.png", "--name", "n")
    go_elsewhere(monkeypatch)
    write_set("new", made_up(1, 1, seed=2)[0], ["n"])
    train = ["train", "../faces/p1", "../faces/p2", "--size", "10x12", "-m", f"../{MODEL}"]
    assert "added by `enroll`" in run(*train, "new/n", status=1).stderr
    assert record(*train, "../new/n")["people"] == 3


@pytest.mark.parametrize("name", ["faces", "set.mat", "set.zip", "set.csv"])
@pytest.mark.parametrize("gone", [False, True])
def test_dropping_faces_needs_force_only_if_their_files_are_gone(monkeypatch, name, gone):
    write_data(name)
    run("train", name)
    if gone:
        shutil.rmtree("faces")
        Path(name).unlink(missing_ok=True)
    go_elsewhere(monkeypatch)
    run("rename", "p1", "first", "-m", f"../{MODEL}")
    write_set("faces", *made_up(seed=1))  # other faces, under the same relative paths
    train = ["train", "faces", "-m", f"../{MODEL}"]
    if gone:
        assert "24 faces whose files are gone" in run(*train, status=1).stderr
    run(*train, *["--force"] * gone)


def test_a_moved_set_or_project_trains_again(monkeypatch):
    write_set("project/faces", *made_up())
    with monkeypatch.context() as inside:
        inside.chdir("project")
        run("train", "faces")
        os.rename("faces", "renamed")
        run("train", "renamed")
    os.rename("project", "moved")
    subset = ["moved/renamed/p1", "moved/renamed/p2"]
    assert record("train", *subset, "-m", f"moved/{MODEL}")["people"] == 2


def test_a_model_of_arrays_replaces_another():
    eigenfaces.train(*made_up()).save(MODEL)
    eigenfaces.train(*made_up(3, seed=1)).save(MODEL)
    assert record("info")["people"] == 3
