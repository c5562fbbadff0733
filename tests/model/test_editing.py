import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import eigenfaces
from eigenfaces.core.catalog import METHODS
from eigenfaces.errors import DataError
from support import made_up, record, records, refusal, run, snapshot, write_set

MODEL = Path("eigenfaces.model")


def basis():
    return eigenfaces.load(MODEL).model.space.subspace.basis


@pytest.fixture
def newcomers():
    images, names = made_up(4, 3, seed=1)
    return write_set("new", images, [f"new {name}" for name in names])


def test_a_few_newcomers_are_projected(trained, newcomers):
    before = basis()
    summary = record("enroll", *newcomers[:2], "--name", "Zoë")
    assert (summary["people"], summary["images"], summary["enrolled"]) == (7, 26, 2)
    np.testing.assert_array_equal(basis(), before)
    assert record("recognize", newcomers[2], "--closed-set")["person"] == "Zoë"


def test_many_newcomers_refit_unless_told_not_to(trained, newcomers):
    before, saved = basis(), MODEL.read_bytes()
    assert "refitted" not in run("enroll", "new", "--no-refit").stderr
    np.testing.assert_array_equal(basis(), before)
    MODEL.write_bytes(saved)
    assert "refitted" in run("enroll", "new").stderr
    np.testing.assert_array_equal(
        basis(), eigenfaces.train(["faces", "new"]).model.space.subspace.basis
    )


def test_refitting_serves_newcomers_on_orl(public_sets):
    images, people = eigenfaces.read_faces(public_sets / "orl")
    first, people = np.arange(400) % 10 < 5, np.array(people)
    founders = np.arange(400) < 20
    recognizer = eigenfaces.train(images[first & founders], people[first & founders])
    recognizer.enroll(images[first & ~founders], people[first & ~founders])
    assert recognizer.evaluate(images[~first], people[~first]).results[0].correct == 179


def test_enrolling_again_changes_nothing(trained, newcomers):
    run("enroll", "new")
    before = snapshot()
    assert "Nothing was new" in run("enroll", "new", "faces").stdout
    assert snapshot() == before


@pytest.mark.parametrize("how", ["train", "enroll"])
def test_remove_really_erases(faces, how):
    images = made_up(1, 3, seed=2)[0]
    write_set("other", images, ["Unmistakable"] * 3)
    run("train", "faces", *(["other"] if how == "train" else []))
    run("enroll", "other")
    codes = eigenfaces.load(MODEL).model.gallery.codes.whole()[-3:]
    traces = [b"Unmistakable", *(each.tobytes()[:32] for each in (*images, *codes))]
    assert all(trace in MODEL.read_bytes() for trace in traces)
    run("remove", "Unmistakable")
    assert not any(trace in MODEL.read_bytes() for trace in traces)
    assert sorted(os.listdir()) == ["eigenfaces.model", "faces", "other"]
    np.testing.assert_array_equal(basis(), eigenfaces.train("faces").model.space.subspace.basis)


def test_remove_that_leaves_too_little_changes_nothing(faces):
    run("train", "faces", "--method", "lda")
    before = snapshot()
    assert "Nothing was changed" in refusal("remove", "p1", "p2", "p3", "p4", "p5")
    assert "too few" in refusal("remove", *(f"p{n}" for n in range(1, 7)))
    assert "Did you mean p1" in refusal("remove", "p2", "p11")
    assert snapshot() == before


def test_rename_merges_only_when_told_to(trained):
    run("rename", "p1", "Zoë")
    assert record("recognize", trained[0])["person"] == "Zoë"
    assert "--merge" in refusal("rename", "p2", "Zoë")
    assert record("rename", "p2", "Zoë", "--merge")["images_per_person"]["Zoë"] == 8


def test_retrain_needs_no_files_and_keeps_enrolled_faces(trained, newcomers):
    run("enroll", "new", "--no-refit")
    for path in trained + newcomers:
        path.unlink()
    summary = record("retrain", "--method", "lda")
    assert (summary["method"], summary["images"], summary["components"]) == ("lda", 36, 9)
    assert record("retrain", "--metric", "l1")["method"] == "lda"
    assert record("retrain", "--preset", "classic")["recipe"] == {"size": [20, 24]}


def test_retraining_at_a_smaller_size_loses_nothing(trained):
    original = basis()
    assert record("retrain", "--size", "10x12")["size"] == [10, 12]
    np.testing.assert_allclose(
        basis(), eigenfaces.train("faces", size=(10, 12)).model.space.subspace.basis
    )
    assert record("recognize", trained[0])["verdict"] == "match"
    run("retrain", "--size", "20x24")
    np.testing.assert_array_equal(basis(), original)


def test_train_refuses_to_drop_enrolled_faces(trained, newcomers):
    run("train", "faces", "--components", 5)
    run("enroll", "new")
    before = snapshot()
    line = refusal("train", "faces")
    assert "--force" in line
    assert "retrain" in line
    assert snapshot() == before
    assert record("train", "faces", "new", "--size", "10x12")["images"] == 36
    run("enroll", trained[0], "--name", "twin")
    assert record("train", "faces", "--force")["images"] == 24


@pytest.mark.parametrize("method", METHODS)
def test_every_method_goes_through_every_command(faces, newcomers, method):
    run("train", "faces", "--method", method)
    fresh = eigenfaces.train("faces", method=method).recognize("new", top=3)
    assert eigenfaces.load(MODEL).recognize("new", top=3) == fresh
    run("enroll", newcomers[0], "--name", "new")
    answers = records("recognize", newcomers[0], faces[5])
    assert [(each["verdict"], each["person"]) for each in answers] == [
        ("match", "new"),
        ("match", "p2"),
    ]
    assert record("evaluate", "faces", "--method", method)["results"][0]["accuracy"] > 0.7


def test_missing_pixels_through_the_api():
    images, names = made_up(8, 6)
    holed = np.where(np.random.default_rng(0).random(images.shape) < 0.2, np.nan, images)
    recognizer = eigenfaces.train(holed[::2], names[::2], method="empca", components=8)
    assert [each.person for each in recognizer.recognize(holed[1::2], closed_set=True)] == names[
        1::2
    ]
    errors = [
        abs(fill - images[1::2] * 1.0)[np.isnan(holed[1::2])].mean()
        for fill in (recognizer.restore(holed[1::2]), images.mean(0))
    ]
    assert errors[0] < 0.7 * errors[1]


class Gallery(RuleBasedStateMachine):
    """Whatever is done to a saved model, it holds what a plain set of pairs would."""

    IMAGES = made_up(4, 3)[0]
    names = st.sampled_from(["a", "b", "007", "Zoë"])

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "model")
        self.owners = {0: "a", 3: "b"}
        eigenfaces.train(self.IMAGES[[0, 3]], ["a", "b"]).save(self.path)

    def teardown(self):
        self.folder.cleanup()

    @rule(image=st.integers(0, 11), name=names, refit=st.booleans())
    def enroll(self, image, name, refit):
        with eigenfaces.edit(self.path) as recognizer:
            new = image not in self.owners
            name = self.owners.setdefault(image, name)
            assert recognizer.enroll(self.IMAGES[image], name, refit=refit) == new

    @rule(name=names)
    def remove(self, name):
        left = {image: owner for image, owner in self.owners.items() if owner != name}
        self.attempt(lambda each: each.remove(name), 1 <= len(left) < len(self.owners), left)

    @rule(old=names, new=names, merge=st.booleans())
    def rename(self, old, new, merge):
        people = self.owners.values()
        allowed = old in people and (merge or old == new or new not in people)
        after = {image: new if owner == old else owner for image, owner in self.owners.items()}
        self.attempt(lambda each: each.rename(old, new, merge=merge), allowed, after)

    def attempt(self, change, allowed, after):
        if allowed:
            with eigenfaces.edit(self.path) as recognizer:
                change(recognizer)
            self.owners = after
        else:
            with pytest.raises(DataError), eigenfaces.edit(self.path) as recognizer:
                change(recognizer)

    @invariant()
    def holds_exactly_its_faces(self):
        recognizer = eigenfaces.load(self.path)
        assert recognizer.info().images == len(self.owners)
        answers = recognizer.recognize(self.IMAGES[list(self.owners)])
        assert [(a.verdict, a.person) for a in answers] == [
            ("match", o) for o in self.owners.values()
        ]


TestGallery = Gallery.TestCase
TestGallery.settings = settings(max_examples=25, stateful_step_count=15)
