"""`formats/make.py` wrote each format's models, their probes and the answers that they gave."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import eigenfaces
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.storage import manifest
from eigenfaces.storage.database import FORMAT_VERSION
from support import made_up, record, records, refusal, run

MODEL = Path("eigenfaces.model")
FORMATS = Path(__file__).parents[1] / "formats"
FIXTURES = sorted(FORMATS.glob("*/*.model"))
every_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda p: p.parent.name + p.stem)


def version():
    with closing(sqlite3.connect(MODEL)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def check_answers(fixture):
    expected = json.loads((fixture.parent / "answers.json").read_text())[fixture.stem]
    if fixture.stem == "detect":  # the faces as their release cut them out
        answers = records("recognize", fixture.parent / "detected.npz", "--no-detect")
    else:
        answers = records("recognize", fixture.parent / "probes.npz")
    # Verdicts may grow wiser; the nearest people and their distances stay.
    assert [each["candidates"][0]["person"] for each in answers] == [e[1] for e in expected]
    distances = [each["distance"] for each in answers]
    np.testing.assert_allclose(distances, [each[2] for each in expected], rtol=1e-2)


@every_fixture
def test_every_format_opens_whole_and_is_not_changed_by_reading(fixture):
    shutil.copy(fixture, MODEL)
    check_answers(fixture)
    assert record("info", "--check")["enrolled"] == 2
    assert MODEL.read_bytes() == fixture.read_bytes()
    assert record("retrain")["images_per_person"] == {f"p{n}": 2 for n in range(1, 6)} | {"Zoë": 2}


@every_fixture
def test_a_write_brings_a_model_to_the_current_format(fixture):
    shutil.copy(fixture, MODEL)
    run("rename", "p1", "other")
    assert version() == FORMAT_VERSION
    run("rename", "other", "p1")
    check_answers(fixture)


def test_a_detecting_model_of_format_1_frames_photos_as_its_faces_and_names_them_alike():
    folder = FORMATS / "1"
    recognizer = eigenfaces.load(shutil.copy(folder / "detect.model", MODEL))
    photos, cut = (
        eigenfaces.read_faces(folder / f"{n}.npz", "p")[0] for n in ("photos", "detected")
    )
    answers = recognizer.recognize(photos, closed_set=True)
    found = [at for at, each in enumerate(answers) if each.box]  # They are only cartoons.
    then = json.loads((folder / "answers.json").read_text())["detect"]
    assert len(found) == 6
    assert [answers[at].person for at in found] == [then[at][1] for at in found]
    fresh = eigenfaces.train(photos[found], "p", detect=True, size=(24, 28))
    kept, usual = (abs(r.faces_of(photos[found]) - 1.0 * cut[found]) for r in (recognizer, fresh))
    assert kept.mean() < usual.mean() / 2


def test_a_newer_format_is_named(trained):
    with closing(sqlite3.connect(MODEL)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Upgrade" in refusal("recognize", "faces")
    assert "--force" in refusal("train", "faces")
    run("train", "faces", "--force")
    assert version() == FORMAT_VERSION


def test_every_option_has_its_key():
    written = manifest.write(eigenfaces.train(*made_up()).model)
    assert written["space"]["recipe"].keys() == {field.name for field in fields(Recipe)}


def assert_same(first, second):
    if is_dataclass(first):
        assert type(first) is type(second)
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, Blocks):
        assert_same(first.whole(), second.whole())
    else:
        np.testing.assert_equal(first, second)


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "accurate"},
        {"method": "ppca", "metric": "mahalanobis"},
        {"method": "kpca", "kernel": "poly", "degree": 2},
        {"method": "2dpca", "metric": "yang"},
    ],
    ids=str,
)
def test_every_field_of_a_model_comes_back(options):
    recognizer = eigenfaces.train(*made_up(), **options)
    recognizer.save(MODEL)
    model = recognizer.model
    summarised = replace(model.gallery, templates=model.judge.people)
    assert_same(replace(model, gallery=summarised), eigenfaces.load(MODEL).model)
