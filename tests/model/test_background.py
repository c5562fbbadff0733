"""Spaces that others shape: a background, and the general face space."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import eigenfaces
from eigenfaces.core.catalog import METHODS
from eigenfaces.errors import DataError, UsageError
from eigenfaces.features import general
from support import made_up, record, records, refusal, run, write_set

MODEL = Path("eigenfaces.model")
IMAGES, NAMES = made_up(6, 4)
NAMES = np.array([f"member-{name}" for name in NAMES])
OTHERS, OTHER_NAMES = made_up(10, 4, seed=1)
TRAIN = np.arange(24) % 4 < 2


@pytest.fixture
def others():
    write_set("bystanders", OTHERS, [f"passer-{name}" for name in OTHER_NAMES])
    return "bystanders"


@pytest.fixture(scope="module")
def real(orl):
    images, names = eigenfaces.read_faces([orl / f"s{n}" for n in range(1, 6)])
    return images, np.array(names)


def flat(images):
    return images.reshape(len(images), -1).astype(float)


def distances(recognizer, probes=IMAGES[~TRAIN]):
    return [answer.distance for answer in recognizer.recognize(probes)]


def expected(gallery=IMAGES[TRAIN], probes=IMAGES[~TRAIN]):
    pca = PCA(8, svd_solver="full").fit(flat(OTHERS))
    return cdist(pca.transform(flat(probes)), pca.transform(flat(gallery))).min(axis=1)


@pytest.mark.parametrize(
    "options", [*({"method": name} for name in METHODS), {"preset": "accurate"}], ids=str
)
def test_every_method_keeps_a_background_space_through_edits(others, options):
    recognizer = eigenfaces.train(IMAGES[:4:3], NAMES[:4:3], background=others, **options)
    codes = recognizer.encode(IMAGES)
    recognizer.enroll(IMAGES[4:], NAMES[4:])
    recognizer.save(MODEL)
    assert IMAGES[0].tobytes() in MODEL.read_bytes()
    run("remove", "member-p1")
    run("rename", "member-p2", "member-p3", "--merge")
    assert record("retrain", "--false-accept", 0.1)["background"] == 40
    run("export", "numbers.npz")
    recognizer, stored = eigenfaces.load(MODEL), MODEL.read_bytes()
    np.testing.assert_array_equal(recognizer.encode(IMAGES), codes)
    assert recognizer.info().images_per_person["member-p3"] == 8
    for secret in (b"member-p1", b"bystanders", b"passer", IMAGES[0].tobytes()):
        assert secret not in stored
    subspace = recognizer.model.space.subspace
    assert not any(face.tobytes() in stored for face in OTHERS)
    if hasattr(subspace, "landmarks"):
        assert cdist(subspace.landmarks + subspace.mean, flat(OTHERS), "chebyshev").min() > 20


@pytest.mark.parametrize("method", METHODS)
def test_evaluate_measures_the_model_that_train_makes(others, method):
    options = {"background": others, "method": method}
    recognizer = eigenfaces.train(IMAGES[TRAIN], NAMES[TRAIN], **options)
    split = [(np.flatnonzero(TRAIN), np.flatnonzero(~TRAIN))] * 4  # Four share a Gram matrix.
    [result] = eigenfaces.evaluate(IMAGES, NAMES, split=split, **options).results
    np.testing.assert_allclose(result.probes.distance, distances(recognizer) * 4, rtol=0.01)


@pytest.mark.parametrize("form", ["folder", "stack", "rows", "unnamed files"])
def test_the_space_is_the_backgrounds_pca_and_needs_no_names(others, form):
    background = {"folder": others, "stack": OTHERS, "rows": flat(OTHERS)}.get(form, "pile")
    for at, path in enumerate(write_set("pile", OTHERS, ["."] * 40)):
        path.rename(f"pile/IMG{at:04}.png")
    options = {"background": background, "components": 8}
    recognizer = eigenfaces.train(IMAGES[TRAIN], NAMES[TRAIN], **options)
    np.testing.assert_allclose(distances(recognizer), expected(), rtol=1e-3)
    [result] = eigenfaces.evaluate(IMAGES, NAMES, **options).results
    np.testing.assert_allclose(result.probes.distance, expected(), rtol=1e-3)


def test_a_supervised_recipe_says_that_its_background_needs_names():
    with pytest.raises(eigenfaces.EigenfacesError, match="`background`"):
        eigenfaces.train(IMAGES, NAMES, background=OTHERS, method="lda")


def test_a_test_set_with_strangers_is_matched_in_the_backgrounds_space(others):
    gallery = TRAIN & (np.arange(24) < 16)
    probes = {"test": IMAGES[~TRAIN], "test_labels": NAMES[~TRAIN]}
    evaluation = eigenfaces.evaluate(
        IMAGES[gallery], NAMES[gallery], background=others, components=8, **probes
    )
    [result] = evaluation.results
    np.testing.assert_allclose(result.probes.distance, expected(IMAGES[gallery]), rtol=1e-3)
    assert sum(result.verdict_counts()["strangers"].values()) == 4
    evaluation.write_report("report.html")
    page = Path("report.html").read_text(encoding="utf-8")
    assert "40 images" in page
    assert "passer" not in page


def test_the_datas_own_images_never_shape_the_background_space():
    both = np.concatenate([OTHERS, IMAGES[TRAIN]])
    recognizer = eigenfaces.train(IMAGES[TRAIN], NAMES[TRAIN], background=both, components=8)
    np.testing.assert_allclose(distances(recognizer), expected(), rtol=1e-3)
    with pytest.raises(DataError, match="Give other people"):
        eigenfaces.train(IMAGES, NAMES, background=IMAGES)


def test_retrain_takes_a_background_or_drops_it_only_when_told(others):
    recognizer = eigenfaces.train(IMAGES[TRAIN], NAMES[TRAIN], components=8)
    own = distances(recognizer)
    recognizer.retrain(background=others)
    np.testing.assert_allclose(distances(recognizer), expected(), rtol=1e-3)
    with pytest.raises(UsageError, match="not stored"):
        recognizer.retrain(components=5)
    recognizer.retrain(background="none")
    np.testing.assert_allclose(distances(recognizer), own)
    assert recognizer.info().background == 0


def test_background_none_leaves_the_general_space_out(faces, monkeypatch):
    assert "LFW" in run("evaluate", "faces", "--preset", "accurate").stderr
    monkeypatch.setattr(general, "shipped", None)
    result = run("evaluate", "faces", "--preset", "classic,accurate", "--background", "none")
    assert "LFW" not in result.stderr


@pytest.mark.parametrize("preset", ["classic", "accurate"])
@pytest.mark.parametrize("order", [(1, 10, 11, 20), (10, 20, 1, 11)], ids=["depth", "breadth"])
def test_a_model_grows_from_one_image(real, preset, order):
    images, names = real
    eigenfaces.train(images[:1], names[:1], preset).save(MODEL)
    for count, at in enumerate(order, 2):
        with eigenfaces.edit(MODEL) as recognizer:
            recognizer.enroll(images[at], names[at])
        held = [0, *order][:count]
        answers = eigenfaces.load(MODEL).recognize(images[held])
        assert [(each.person, each.verdict) for each in answers] == [
            (n, "match") for n in names[held]
        ]
    recognizer.remove("s1", "s2")
    assert recognizer.info().images == 1
    assert "match" not in [each.verdict for each in recognizer.recognize(images[30:])]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", [None, "mahalanobis"])
def test_every_method_takes_one_image(method, metric):
    eigenfaces.train(IMAGES[:1], NAMES[:1], method=method, metric=metric).save(MODEL)
    run("export", "numbers.npz")
    assert distances(eigenfaces.load(MODEL), IMAGES[:1]) == pytest.approx([0], abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [{}, {"preset": "accurate"}, {"preset": "accurate", "components": 20, "background": True}],
    ids=str,
)
def test_a_model_outlives_its_general_space_even_if_read_only(real, orl, monkeypatch, options):
    images, names = real
    if "background" in options:
        options = options | {"background": [orl / f"s{n}" for n in range(21, 31)]}
    with monkeypatch.context() as earlier:
        shipped = general.shipped
        earlier.setattr(general, "version", lambda: "earlier")
        earlier.setattr(general, "shipped", lambda n: shipped(n)._replace(mean=2 * shipped(n).mean))
        eigenfaces.train(images[:30:2], names[:30:2], **options).save(MODEL)
    np.save("probes.npy", images[1::2])
    fresh = eigenfaces.train(images[:30:2], names[:30:2], options.get("preset"))
    stored = MODEL.read_bytes()
    os.chmod(MODEL, 0o400)
    for rewritten in (False, True):
        answers = records("recognize", "probes.npy")
        for key in ("distance", "stranger_chance"):
            right = [getattr(each, key) for each in fresh.recognize(images[1::2])]
            np.testing.assert_allclose([each[key] for each in answers], right, rtol=1e-3)
        assert (MODEL.read_bytes() != stored) == rewritten
        os.chmod(MODEL, 0o600)
        run("rename", answers[0]["person"], answers[0]["person"] + "x")


def test_export_and_encode_agree_on_an_accurate_model(real):
    images, names = real
    recognizer = eigenfaces.train(images[::2], names[::2], "accurate")
    recognizer.export("numbers.npz")
    with np.load("numbers.npz") as arrays:
        np.testing.assert_allclose(recognizer.encode(images[::2]), arrays["codes"], atol=1e-3)
        assert (
            arrays["loadings"].shape
            == arrays["basis"].shape
            == (len(arrays["mean"]), len(arrays["codes"].T))
        )
        found = cdist(recognizer.encode(images[1::2]), arrays["codes"], "cosine").min(axis=1)
    np.testing.assert_allclose(distances(recognizer, images[1::2]), found, atol=1e-4)


def test_lda_on_people_of_whom_one_has_two_images_is_refused_with_a_way_out(orl):
    files = [orl / "s1" / "2.pgm", *(orl / f"s{n}" / "1.pgm" for n in range(1, 11))]
    assert "--method rlda" in refusal("train", *files, "--method", "lda")
    assert not MODEL.exists()
    run("train", *files, "--method", "rlda")
    assert [each["person"] for each in records("recognize", *files)] == [
        file.parent.name for file in files
    ]


@pytest.mark.parametrize("refit", [True, False])
def test_enrolling_never_leaves_a_basis_that_cannot_part_its_people(refit):
    recognizer = eigenfaces.train(IMAGES[[0, 1, 4]], NAMES[[0, 1, 4]], method="lda")
    before = recognizer.model
    with pytest.raises(DataError, match=r"cannot tell these people apart.*`retrain`"):
        recognizer.enroll(IMAGES[8::4], NAMES[8::4], refit=refit)
    assert recognizer.model is before
    recognizer.retrain(method="rlda")
    assert recognizer.enroll(IMAGES[8::4], NAMES[8::4]) == 4


def test_the_background_takes_every_path_that_follows_it(orl):
    ours, others = [orl / "s1", orl / "s2"], [orl / f"s{each}" for each in (3, 4, 5)]
    run("train", *ours, "--background", *others)
    assert eigenfaces.describe("eigenfaces.model").people == 2
    assert eigenfaces.load("eigenfaces.model").model.space.background == 30
    run("retrain", "--background", *others[:2])
    assert eigenfaces.load("eigenfaces.model").model.space.background == 20
    assert "could be for training" in run("train", "--background", *others, status=2).stderr


def test_held_out_images_stay_out_of_the_background_unless_named_for_it(orl, caplog):
    ours, others = [orl / "s1", orl / "s2"], [orl / "s3", orl / "s4"]
    held = eigenfaces.train(ours, exclude="10.pgm", background=[*ours, *others])
    assert held.model.space.background == 18
    aside = eigenfaces.train([*ours, *others], exclude=["s3", "s4"], background=others)
    assert (aside.info().people, aside.model.space.background) == (2, 20)
    assert "matches no file" not in caplog.text
