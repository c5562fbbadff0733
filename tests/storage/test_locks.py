"""Models that are in use: by a lazy reader, an `edit`, or another program."""

import os
import sqlite3
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

import eigenfaces
from eigenfaces import storage
from eigenfaces.errors import ModelError
from support import made_up, record, run

MODEL = Path("eigenfaces.model")
NEWCOMER = made_up(1, 1, seed=1)[0][0]


def pixels(recognizer):
    return recognizer.model.gallery.faces.pixels.whole()


@pytest.mark.parametrize("route", ["same name", "other spelling", "hard link", "force"])
def test_a_lazy_model_is_saved_over_its_own_file(orl, route):
    run("train", orl)  # larger than SQLite's cache, so the writer locks readers out
    recognizer, expected = eigenfaces.load(MODEL, lazy=True), pixels(eigenfaces.load(MODEL))
    path = {"other spelling": f"../{Path.cwd().name}/{MODEL}", "hard link": "link"}.get(
        route, MODEL
    )
    if route == "hard link":
        os.link(MODEL, path)
    recognizer.save(path, force=route == "force")
    np.testing.assert_array_equal(pixels(recognizer), expected)
    np.testing.assert_array_equal(pixels(eigenfaces.load(MODEL)), expected)


def test_an_edit_does_not_wait_for_itself(trained):
    with eigenfaces.edit(MODEL) as recognizer:
        recognizer.rename("p1", "first")
        with pytest.raises(ModelError, match="already being edited"):
            recognizer.save(MODEL)
        with pytest.raises(ModelError, match="already being edited"), eigenfaces.edit(MODEL):
            pass
        assert "p1" in eigenfaces.load(MODEL).info().images_per_person
    assert "first" in record("info")["images_per_person"]


@pytest.mark.parametrize("small_bytes", [1, 1 << 20])
@pytest.mark.parametrize("change", ["none", "enroll", "remove"])
def test_a_recognizer_works_after_its_edit(trained, monkeypatch, change, small_bytes):
    monkeypatch.setattr("eigenfaces.storage.encoding._SMALL_BYTES", small_bytes)
    with eigenfaces.edit(MODEL) as recognizer:
        if change == "enroll":
            recognizer.enroll(NEWCOMER, "new")
        elif change == "remove":
            recognizer.remove("p2")
    saved = eigenfaces.load(MODEL)
    assert recognizer.recognize("faces") == saved.recognize("faces")
    np.testing.assert_array_equal(pixels(recognizer), pixels(saved))


@pytest.mark.parametrize("command", [["remove", "p2"], ["train", "faces/p1", "faces/p2"]])
def test_a_lazy_model_says_that_its_file_has_changed(trained, command):
    recognizer = eigenfaces.load(MODEL, lazy=True)
    run(*command)
    assert recognizer.recognize(trained[-1])[0].person == "p6"
    with pytest.raises(ModelError, match="has changed since it was loaded"):
        recognizer.retrain()


def test_a_lazy_model_reports_real_damage(trained):
    recognizer = eigenfaces.load(MODEL, lazy=True)
    MODEL.write_bytes(MODEL.read_bytes().replace(made_up()[0][3].tobytes()[:40], bytes(40)))
    with pytest.raises(ModelError, match="damaged"):
        recognizer.retrain()


def rename():
    with eigenfaces.edit(MODEL) as recognizer:
        recognizer.rename("p1", "first")


@pytest.mark.parametrize("interrupt", [False, True])
@pytest.mark.parametrize(
    ("lock", "action"),
    [
        ("EXCLUSIVE", lambda lazy: eigenfaces.load(MODEL)),
        ("EXCLUSIVE", pixels),
        ("IMMEDIATE", lambda lazy: rename()),
        ("IMMEDIATE", lambda lazy: lazy.save(MODEL)),
        ("DEFERRED", lambda lazy: rename()),  # A reader holds up only the commit.
    ],
)
def test_every_wait_says_so_and_can_be_interrupted(trained, monkeypatch, lock, action, interrupt):
    lazy, before, said = eigenfaces.load(MODEL, lazy=True), MODEL.read_bytes(), []
    with closing(sqlite3.connect(MODEL, isolation_level=None)) as other:
        other.execute(f"BEGIN {lock}")
        other.execute("SELECT count(*) FROM blocks").fetchall()

        def hear(message, *_):
            said.append(message)
            if interrupt:
                raise KeyboardInterrupt
            other.rollback()

        monkeypatch.setattr("eigenfaces.storage.database.log.warning", hear)
        if interrupt:
            with pytest.raises(KeyboardInterrupt):
                action(lazy)
        else:
            action(lazy)
    assert [each.split()[0] for each in said] == ["Waiting"]
    assert not interrupt or MODEL.read_bytes() == before


def test_edits_in_threads_take_turns(trained):
    def enroll(name, image):
        with eigenfaces.edit(MODEL) as recognizer:
            recognizer.enroll(image, name)

    newcomers = zip("abcd", made_up(4, 1, seed=1)[0], strict=True)
    threads = [threading.Thread(target=enroll, args=each) for each in newcomers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert record("info")["people"] == 10


@pytest.mark.parametrize("earlier", [None, b"no model " * 99])
def test_the_hook_surrounds_just_the_step_that_changes_the_file(earlier):
    recognizer, seen = eigenfaces.train(*made_up()), []
    if earlier:
        MODEL.write_bytes(earlier)

    @contextmanager
    def hook():
        seen.append(MODEL.stat().st_size)
        yield
        seen.append(eigenfaces.describe(MODEL).people)

    token = storage.around_commit.set(hook)
    try:
        storage.save(recognizer.model, str(MODEL), force=True)
    finally:
        storage.around_commit.reset(token)
    assert seen[1:] == [6]
    assert not earlier or seen[0] == len(earlier)
    assert os.listdir() == [MODEL.name]
