import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial import distance
from skimage import data
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import eigenfaces
from eigenfaces.core.blocks import Blocks
from eigenfaces.features.signatures import QUICK, Signatures, signatures_of
from eigenfaces.verdicts.templates import Templates
from support import made_up, record, run, scene, write_set

PRESETS = ["classic", "accurate"]


@pytest.fixture(scope="module")
def sample(orl):
    images, people = eigenfaces.read_faces(orl)
    return images, np.array([int(name[1:]) for name in people])


def shares(answers):
    counts = Counter(each.verdict for each in answers)
    return Counter({verdict: count / len(answers) for verdict, count in counts.items()})


@pytest.mark.parametrize(
    ("name", "preset", "least_right"),
    [
        ("orl", "classic", 0.90),
        ("orl", "accurate", 0.97),
        ("ar", "accurate", 0.82),
        ("yale", "classic", 0.65),
        ("yale", "accurate", 0.85),
        ("yaleb", "classic", 0.15),
        ("yaleb", "accurate", 0.60),
        ("lfwcrop-10", "classic", 0.08),
        ("lfwcrop-10", "accurate", 0.53),
    ],
)
def test_verdicts_keep_their_promises(public_sets, name, preset, least_right):
    repeats = 3 if name == "yaleb" else 10
    options = {"split": "random:5", "strangers": 0.25, "repeats": repeats, "preset": preset}
    [result] = eigenfaces.evaluate(public_sets / name, **options).results
    members, strangers = result.verdict_counts().values()
    assert strangers["match"] <= 0.01 * sum(strangers.values())
    assert members["unknown"] + members["no-face"] <= 0.02 * result.total
    assert members["match"] - members["wrong_match"] >= least_right * result.total


@pytest.mark.parametrize("preset", PRESETS)
def test_a_newcomers_camera_does_not_let_strangers_in(public_sets, sample, preset):
    recognizer = eigenfaces.train(public_sets / "lfwcrop-10", preset=preset)
    images, labels = sample
    recognizer.enroll(images[:5], "s1")
    assert shares(recognizer.recognize(images[labels > 1]))["match"] <= 0.01
    assert shares(recognizer.recognize(images[5:10]))["match"] >= 0.6


@pytest.mark.parametrize("preset", PRESETS)
def test_the_limit_holds_over_many_newcomers(public_sets, sample, preset):
    eigenfaces.train(public_sets / "lfwcrop-10", preset=preset).save("crowd.model")
    (images, labels), let_in, matched = sample, [], []
    for newcomer in range(1, 11):
        recognizer, own = eigenfaces.load("crowd.model"), images[labels == newcomer]
        recognizer.enroll(own[:5], "newcomer")
        let_in.append(shares(recognizer.recognize(images[labels != newcomer]))["match"])
        matched.append(shares(recognizer.recognize(own[5:]))["match"])
    assert np.mean(let_in) <= 0.01
    assert max(let_in) <= 0.03  # s1 has two lookalikes.
    assert min(matched) >= 0.6


@pytest.mark.parametrize("preset", PRESETS)
def test_blanks_noise_and_textures_never_match(sample, preset):
    recognizer, generator = eigenfaces.train(*sample, preset), np.random.default_rng(0)
    blanks = [np.full((112, 92), level, np.uint8) for level in (0, 113, 255)]
    noise = list(generator.integers(0, 256, (30, 112, 92), np.uint8))
    textures = [each() for each in (data.brick, data.grass, data.gravel)]
    patches = [each[at : at + 112, at : at + 92] for each in textures for at in range(0, 400, 20)]
    assert shares(recognizer.recognize(blanks + noise + textures)) == {"no-face": 1}
    assert not shares(recognizer.recognize(patches))["match"]
    assert recognizer.recognize(blanks, closed_set=True)[0].person is not None


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(("people", "each", "least"), [(1, 1, 0.6), (1, 5, 0.9), (3, 5, 0.9)])
def test_tiny_galleries_match_members_and_no_strangers(sample, preset, people, each, least):
    (images, labels), own, others = sample, [], []
    for first in range(1, 37, 3):
        members = (first <= labels) & (labels < first + people)
        known = members & (np.arange(len(labels)) - np.searchsorted(labels, labels) < each)
        recognizer = eigenfaces.train(images[known], labels[known], preset)
        assert shares(recognizer.recognize(images[known])) == {"match": 1}
        own += recognizer.recognize(images[members & ~known])
        others += recognizer.recognize(images[~members][::5])
    assert shares(own)["match"] >= least
    assert shares(own)["unknown"] <= 0.02
    assert shares(others)["match"] <= 0.01
    assert each == 1 or shares(others)["unknown"] > 0.7


def test_a_gallery_image_matches_even_where_its_persons_codes_coincide():
    images, names = made_up(3, 4)
    assert shares(eigenfaces.train(images, names, method="nlda").recognize(images)) == {"match": 1}


@pytest.mark.parametrize("preset", PRESETS)
def test_one_image_a_person(sample, preset):
    images, labels = sample
    firsts = np.unique(labels, return_index=True)[1][:30]
    recognizer = eigenfaces.train(images[firsts], labels[firsts], preset)
    members = shares(recognizer.recognize(np.delete(images[labels <= 30], firsts, 0)))
    assert members["match"] > 0.6
    assert not members["unknown"]
    assert shares(recognizer.recognize(images[labels > 30]))["match"] <= 0.01


@pytest.mark.parametrize("preset", PRESETS)
def test_webcam_bursts_give_neither_false_confidence_nor_unknowns(sample, preset):
    (images, labels), generator = sample, np.random.default_rng(0)
    firsts = np.unique(labels, return_index=True)[1][:10].repeat(12)
    moved = [
        ndimage.shift(images[at], generator.uniform(-2, 2, 2), order=1, mode="nearest")
        for at in firsts
    ]
    frames = np.clip(moved + generator.normal(0, 3, (120, 112, 92)), 0, 255)
    recognizer = eigenfaces.train(frames, labels[firsts], preset)
    members = shares(recognizer.recognize(images[labels <= 10]))
    assert members["unknown"] + members["no-face"] <= 0.02
    assert shares(recognizer.recognize(images[labels > 10]))["match"] <= 0.01


@pytest.mark.parametrize("refit", [True, False])
def test_the_rate_holds_in_a_gallery_that_grows_tenfold(refit):
    images, names = made_up(400, 3)
    recognizer = eigenfaces.train(images[:60], names[:60])
    recognizer.enroll(images[60:600], names[60:600], refit=refit)
    assert shares(recognizer.recognize(images[600:]))["match"] <= 0.01


def test_a_match_is_a_stranger_chance_within_false_accept(sample):
    images, labels = sample
    known = (labels <= 20) & (np.arange(len(labels)) % 10 == 0)
    recognizer, matched = eigenfaces.train(images[known], labels[known], "accurate"), []
    for rate in (0.001, 0.01, 0.1):
        answers = recognizer.recognize(images[~known], false_accept=rate)
        chances = np.array([each.stranger_chance for each in answers])
        assert [each.verdict == "match" for each in answers] == list(chances <= rate)
        assert np.mean(chances[labels[~known] > 20] <= rate) <= rate
        matched.append(shares(answers)["match"])
    assert matched[0] < matched[1] < matched[2]
    recognizer.retrain(false_accept=0.1)
    assert recognizer.recognize(images[~known]) == answers


def test_an_unknown_face_names_nobody_but_the_table_shows_the_nearest(orl):
    run("train", orl, "--preset", "accurate", "--exclude", "s1")
    answer = record("recognize", orl / "s1/1.pgm")
    assert (answer["verdict"], answer["person"]) == ("unknown", None)
    nearest = answer["candidates"][0]["person"]
    table = run("recognize", orl / "s1/1.pgm").stdout
    assert f" {nearest} " in table
    assert "unknown: unlike everyone" in table
    assert record("recognize", orl / "s1/1.pgm", "--closed-set")["person"] == nearest


def test_verdicts_ignore_the_order_of_images_and_their_names(sample):
    images, labels = (each[:120:2] for each in sample)
    order = np.random.default_rng(0).permutation(len(images))
    chances = [
        [each.stranger_chance for each in eigenfaces.train(*data).recognize(sample[0][1:200:8])]
        for data in ((images, labels), (images[order], 99 - labels[order]))
    ]
    np.testing.assert_allclose(*chances, rtol=1e-2)


def test_a_persons_direction_is_the_ridge_regression_on_the_gallery(sample):
    signatures, labels = signatures_of(sample[0][:30], QUICK), sample[1][:30] - 1
    codes = Signatures.unpacked(signatures).codes
    expected = Ridge(0.5, fit_intercept=False).fit(codes, np.eye(3)[labels]).coef_
    people = Templates.of(Blocks.of(signatures[:13]) + Blocks.of(signatures[13:]), labels)
    np.testing.assert_allclose(people.directions, normalize(expected), atol=1e-4)
    # Novelty and a constant ride along in the same weighted sum of faces.
    weights = np.linalg.lstsq(codes.T, people.directions.T)[0].T
    novelty = Signatures.unpacked(signatures).novelty
    np.testing.assert_allclose(people.novelty, weights @ novelty, atol=2e-3)
    np.testing.assert_allclose(people.gain, weights.sum(axis=1), atol=2e-3)
    means = codes.T @ np.eye(3)[labels]
    kin = 1 - distance.cosine(means[:, 0], means[:, 1:].sum(axis=1))
    assert people.kinship[0] == pytest.approx(kin, abs=1e-4)
    pairs = (codes[:10] @ codes[:10].T)[np.triu_indices(10, 1)]
    assert people.agreement[0] == pytest.approx(pairs.mean(), abs=1e-4)


@pytest.mark.parametrize("preset", PRESETS)
def test_one_person_under_two_names_is_noticed(sample, preset, caplog):
    images, labels = sample
    recognizer = eigenfaces.train(images[::2], labels[::2], preset)
    assert "one person" not in caplog.text
    recognizer.enroll(images[61:70:2], "again")
    assert "7 and again seem to be one person" in caplog.text


@pytest.mark.parametrize("name", ["orl", "ar", "yale", "yaleb", "faces94", "lfwcrop-10"])
def test_different_people_are_not_taken_for_one(public_sets, name, caplog):
    eigenfaces.train(public_sets / name, components=20)
    assert "one person" not in caplog.text


def test_a_photo_enrolled_among_crops_is_framed_and_a_texture_is_left_out(sample, caplog):
    images, labels = sample
    recognizer = eigenfaces.train(images[:100], labels[:100], "accurate")
    assert recognizer.enroll([scene(images[200]), data.brick()], "new") == 1
    assert "No face was found" in caplog.text
    assert recognizer.recognize(images[200])[0].person == "new"
    others = recognizer.recognize([scene(face) for face in images[220::8]])
    assert not shares(others)["match"]


def test_detect_gives_a_row_for_each_face_and_an_annotated_photo(orl, sample):
    run("train", orl, "--preset", "accurate")
    Image.fromarray(scene(sample[0][10], sample[0][60])).save("pair.jpg")
    Image.new("L", (400, 300), 70).save("wall.png")
    answers = eigenfaces.load("eigenfaces.model").recognize(
        ["pair.jpg", "wall.png"], detect=True, annotate="out"
    )
    found = {each.person: each.box.x // 400 for each in answers[:-1]}
    assert found == {"s2": 0, "s7": 1}
    assert (answers[-1].verdict, answers[-1].candidates) == ("no-face", ())
    assert Image.open("out/pair.faces.jpg").size == (800, 500)


def test_a_model_trained_with_detect_detects_by_itself(sample):
    images, labels = sample
    photos = [scene(face) for face in images[:30:2]] + [np.full((300, 300), 70, np.uint8)]
    paths = write_set("photos", photos, [f"s{label}" for label in labels[:31:2]])
    assert f"No face was found in {paths[-1]}" in run("train", "photos", "--detect").stderr
    answer = record("recognize", paths[0])
    assert (answer["verdict"], answer["person"], len(answer["box"])) == ("match", "s1", 4)
    assert "Nothing was new" in run("enroll", "photos").stdout


@pytest.mark.parametrize(("split", "total"), [("first:3", 4), ("loo", 10)])
def test_a_photo_with_no_face_counts_as_a_mistake(sample, split, total):
    images, labels = sample
    photos = [scene(face) for face in images[:18:2]] + [np.full((300, 300), 70, np.uint8)]
    paths = write_set("photos", photos, [f"s{label}" for label in labels[:20:2]])
    summary = record("evaluate", "photos", "--detect", "--split", split)
    [result] = summary["results"]
    assert summary["undetected"] == [str(paths[-1])]
    assert result["total"] == total == sum(each["total"] for each in result["per_person"].values())
    assert result["cmc"][-1] == pytest.approx(1 - 1 / total)


@pytest.mark.parametrize(
    ("name", "options", "floor"),
    [
        ("orl", {"split": "first:5"}, 0.995),
        ("orl", {"split": "random:1", "repeats": 3}, 0.947),
        ("yaleb", {"split": "random:5"}, 0.99),
        ("lfwcrop-10", {"split": "first:5"}, 0.897),
        ("lfw-photos", {"split": "first:5", "detect": True}, 0.90),
    ],
)
def test_the_accurate_preset(public_sets, name, options, floor):
    [result] = eigenfaces.evaluate(public_sets / name, preset="accurate", **options).results
    assert result.accuracy >= floor


def test_the_accurate_preset_serves_people_enrolled_later(public_sets):
    images, people = eigenfaces.read_faces(public_sets / "orl")
    people, first, early = np.array(people), np.arange(400) % 10 < 5, np.arange(400) < 200
    recognizer = eigenfaces.train(images[early], people[early], "accurate")
    recognizer.enroll(images[first & ~early], people[first & ~early], refit=False)
    later = ~first & ~early
    assert recognizer.evaluate(images[later], people[later]).results[0].accuracy >= 0.98


def test_the_ceiling_is_the_first_percentile_of_best_scores_left_out(sample):
    signatures, labels = signatures_of(sample[0][:60], QUICK), sample[1][:60] - 1
    codes, targets = Signatures.unpacked(signatures).codes, np.eye(6)[labels]
    ridge = Ridge(0.5, fit_intercept=False)
    lengths = np.linalg.norm(ridge.fit(codes, targets).coef_, axis=1)
    scores = cross_val_predict(ridge, codes, targets, cv=len(codes)) / lengths
    people = Templates.of(Blocks.of(signatures), labels)
    assert people.ceiling == pytest.approx(scores.max(axis=1).min(), abs=1e-3)
    assert people.held_out[0] == pytest.approx(scores[:10, 0].mean(), abs=1e-3)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_blank_frame_in_the_gallery_lets_no_stranger_in(sample, preset):
    images, labels = sample
    known = [images[0], 0 * images[0], *images[10:50:2]], [1, 1, *labels[10:50:2]]
    strangers = eigenfaces.train(*known, preset).recognize(images[50:])
    assert shares(strangers)["match"] <= 0.01


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("name", "posed"), [("yaleb", r"A[+-]0(00|05|10)E[+-](00|10)"), ("ar", r"^[15678]\.")]
)
def test_members_who_posed_are_not_unknown_in_a_new_light_or_mood(public_sets, name, posed, preset):
    files = [
        file for each in sorted((public_sets / name).glob("*/"))[:30] for file in each.iterdir()
    ]
    known = [file for file in files if re.search(posed, file.name)]
    recognizer = eigenfaces.train(known, [file.parent.name for file in known], preset)
    assert shares(recognizer.recognize(sorted({*files} - {*known})))["unknown"] <= 0.02
