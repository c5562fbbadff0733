import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import eigenfaces
from support import records, refusal, run, scene


def verdicts(*arguments, **options):
    return np.array([each.verdict for each in eigenfaces.verify(*arguments, **options)])


@pytest.mark.parametrize("show", [np.asarray, scene], ids=["crops", "photos"])
def test_true_pairs_are_the_same_and_strangers_are_not(people, show):
    own, others = [], []
    for at, (reference, *faces) in enumerate(people[:20]):
        own += list(verdicts(reference, list(map(show, faces[:3]))))
        others += list(verdicts(reference, list(map(show, np.roll(people, -at, 0)[1:6, 1]))))
    assert own.count("same") >= 0.7 * len(own)
    assert "different" not in own
    assert "same" not in others


def test_several_references_are_one_person(people):
    assert set(verdicts(people[3, :5], people[3, 5])) == {"same"}
    assert np.mean(verdicts(people[3, :5], people[4:20, 0]) == "different") > 0.7


def test_a_model_informs_without_counting_the_person_against_themselves(people):
    model = eigenfaces.train(people[:10, :5].reshape(-1, 112, 92), np.arange(10).repeat(5))
    for group in people[:10], people[10:20]:  # in the model, and new to it
        alone, informed = (
            [each for own in group for each in eigenfaces.verify(own[0], own[1:], model=given)]
            for given in (None, model)
        )
        assert informed != alone
        assert np.mean([each.verdict == "same" for each in informed]) >= 0.7
    assert "same" not in verdicts(people[15, 0], people[:15, 5], model=model)


def test_the_command_answers_each_face_in_order(people, orl, monkeypatch):
    monkeypatch.setenv("EIGENFACES_MODEL", "missing.model")
    Image.fromarray(people[0, 0]).save("reference.png")
    Image.fromarray(scene(people[5, 0], people[0, 0])).save("pair.png")
    Image.fromarray(data.brick()).save("wall.png")
    Path("empty.png").touch()
    arguments = "verify", "reference.png", "pair.png", "wall.png", "empty.png", "reference.png"
    answers = records(*arguments, status=1)
    found = {each["box"][0] // 400: each["verdict"] == "same" for each in answers[:2]}
    assert found == {0: False, 1: True}
    assert [each["verdict"] for each in answers[2:]] == ["no-face", "error", "same"]
    assert answers[2] == {
        "probe": "wall.png",
        "verdict": "no-face",
        "distance": None,
        "stranger_chance": None,
    }
    assert answers[-1]["distance"] == pytest.approx(0, abs=1e-4)
    rows = csv.DictReader(io.StringIO(run(*arguments, "--format", "csv", status=1).stdout))
    assert [row["verdict"] for row in rows] == [each["verdict"] for each in answers]
    assert "<0.01%" in run(*arguments, status=1).stdout


def test_a_reference_needs_one_face(people):
    Image.fromarray(data.brick()).save("wall.png")
    Image.fromarray(scene(people[5, 0], people[0, 0])).save("pair.png")
    assert "wall.png: no face" in refusal("verify", "wall.png", "pair.png")
    assert "pair.png" in refusal("verify", "pair.png", "wall.png")


@pytest.mark.parametrize("wrong", [{"model": 3}, {"false_accept": 2}, {"false_accept": "low"}])
def test_wrong_options_are_named(people, wrong):
    with pytest.raises(eigenfaces.EigenfacesError, match=next(iter(wrong))):
        eigenfaces.verify(people[0, 0], people[0, 1], **wrong)


@pytest.mark.parametrize(
    "name", ["coffee", "moon", "rocket", "retina", "hubble_deep_field", "immunohistochemistry"]
)
def test_a_picture_of_a_thing_is_no_face(people, name):
    thing = getattr(data, name)()
    assert verdicts(people[0, 0], thing).tolist() == ["no-face"]
    model = eigenfaces.train(np.concatenate(people[:2]), ["a"] * 6 + ["b"] * 6)
    assert model.enroll([thing, people[2, 0]], "c") == 1
