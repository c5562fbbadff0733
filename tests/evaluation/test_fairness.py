"""Figures that would flatter, and work that would be lost."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.preprocessing import FunctionTransformer

import eigenfaces
from eigenfaces.cli import evaluate
from eigenfaces.errors import DataError
from eigenfaces.evaluation import metrics
from eigenfaces.report import scores
from support import made_up, write_set

IMAGES, NAMES = made_up(6, 4)


@pytest.fixture
def photos(orl):
    """Two people's photos, and a stranger's. The last of s1 shows s30 too, just as large."""

    def save(path, *faces):
        photo = Image.new("L", (480, 240), 60)
        for place, face in enumerate(faces):
            photo.paste(Image.open(orl / f"{face}.pgm"), (60 + 240 * place, 60))
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        photo.save(path)

    for person in ("s1", "s2"):
        for number in (1, 3, 4):
            save(f"gallery/{person}/{number}.png", f"{person}/{number}")
        save(f"probes/{person}/7.png", f"{person}/7")
    save("probes/s1/8.png", "s30/1", "s1/3")
    save("probes/s5/1.png", "s5/1")


def test_no_probes_name_chooses_its_face(photos, caplog):
    named = eigenfaces.read_faces(["gallery", "probes"], detect=True, keep_duplicates=True)[1]
    assert len(named) == 10  # In training, the name does choose.
    for evaluation in (
        eigenfaces.evaluate("gallery", test="probes", detect=True),
        eigenfaces.evaluate(["gallery", "probes"], split="first:3", detect=True),
        eigenfaces.train("gallery", detect=True).evaluate("probes"),
    ):
        assert [Path(each.source).name for each in evaluation.undetected] == ["8.png"]
        assert (evaluation.results[0].correct, evaluation.results[0].total) == (2, 3)
    assert "Crop it to one." in caplog.text and "add a photo" not in caplog.text
    assert evaluation.results[0].open_set_curve.at(1)[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("split", ["loo", "kfold:20"])
def test_strangers_leave_no_fold_empty(split):
    [result] = eigenfaces.evaluate(IMAGES, NAMES, split=split, strangers=0.34).results
    assert sorted(result.probes.face) == list(range(24))
    assert result.total == 16


@pytest.mark.parametrize("folds", [[-1, -1, 0, 2], [0, 0, 0, 0]])
def test_a_split_file_with_an_empty_side_is_refused(folds):
    eigenfaces.evaluate(IMAGES, NAMES).write_split("split.json")
    saved = json.loads(Path("split.json").read_text())
    saved["repeats"][0]["probe_in_fold"] = folds * 6
    Path("split.json").write_text(json.dumps(saved))
    with pytest.raises(DataError, match="no face to train on, or none to test"):
        eigenfaces.evaluate(IMAGES, NAMES, split="split.json")


def test_a_test_set_may_hold_copies_of_another():
    write_set("gallery", IMAGES[::2], NAMES[::2])
    write_set("clean", IMAGES[1::2], NAMES[1::2])
    write_set("copied", IMAGES[1::2], NAMES[1::2])
    results = eigenfaces.evaluate("gallery", test=["clean", "copied"]).results
    assert [(each.plan.name, each.total) for each in results[1:]] == [("clean", 12), ("copied", 12)]


def test_a_background_with_tested_people_is_named(caplog):
    write_set("others", IMAGES[:10], NAMES[:10])
    eigenfaces.evaluate(IMAGES[10:], NAMES[10:], method="rlda", background="others")
    assert f"`background` also has {NAMES[10]}." in caplog.text


def test_a_rate_of_less_than_one_false_claim_is_not_shown():
    [row] = scores.verification(eigenfaces.evaluate(IMAGES, NAMES).results).rows  # 60 false claims
    assert row[-3:] == ["n/a", "n/a", "100.0%"]


def test_the_interval_reaches_the_ends():
    for trials in range(1, 200):
        assert (metrics.wilson_interval(0, trials)[0], metrics.wilson_interval(1, trials)[1]) == (
            0,
            1,
        )


@pytest.mark.parametrize("function", [lambda rows: rows[:3], lambda rows: rows[:, 0]])
def test_a_transformer_must_give_a_row_for_each_face(function):
    with pytest.raises(DataError, match="a row of numbers for each face"):
        eigenfaces.evaluate(IMAGES, NAMES, method=FunctionTransformer(function))


def test_files_are_written_although_the_pipe_closes(monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    write_set("faces", IMAGES, NAMES)
    monkeypatch.setattr(evaluate, "show", closed)
    with pytest.raises(BrokenPipeError):
        evaluate.command.main(["faces", "--scores", "scores.npz"], standalone_mode=False)
    assert len(np.load("scores.npz")["distance"]) == 72
