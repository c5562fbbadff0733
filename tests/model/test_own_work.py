"""Users' own rows, functions and transformers, against scikit-learn's nearest neighbour."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import eigenfaces
from eigenfaces.core.catalog import METHODS
from eigenfaces.errors import EigenfacesError, InputError, UsageError
from eigenfaces.estimators import SubspaceClassifier
from support import made_up, record, records, refusal, run

IMAGES, NAMES = made_up(6, 4, (16, 16))
FLAT = IMAGES.reshape(24, -1).astype(float)
TRAIN = np.arange(24) % 4 < 2
NUMBERS = np.arange(24) // 4 + 1


def embeddings(length):
    generator = np.random.default_rng(length)
    return generator.normal(size=(6, length)).repeat(4, 0) + generator.normal(size=(24, length))


ROWS = {
    "embeddings": embeddings(128),
    "short": embeddings(10),
    "square in 0..1": 1 / (1 + np.exp(-embeddings(256))),
    "oblong in 0..1": 1 / (1 + np.exp(-embeddings(200))),
    "histograms": np.exp(embeddings(64)) / np.exp(embeddings(64)).sum(axis=1, keepdims=True),
    "standardised": StandardScaler().fit_transform(FLAT),
    "tiny differences": 5 + 1e-6 * embeddings(30),
}


def nearest(rows, transformer, train=TRAIN):
    codes = transformer.fit(rows[train], NUMBERS[train]).transform(rows)
    return cdist(codes[~train], codes[train]).min(axis=1)


def assert_is_pca_of(rows, evaluation):
    found = evaluation.results[0].probes.distance
    np.testing.assert_allclose(found, nearest(rows, PCA(5, svd_solver="full")), rtol=1e-6)


@pytest.mark.parametrize("kind", ROWS)
def test_rows_keep_their_values_with_no_option(kind):
    evaluation = eigenfaces.evaluate(ROWS[kind], NAMES, components=5)
    assert_is_pca_of(ROWS[kind], evaluation)
    assert evaluation.summary()["results"][0]["features"] == "given"


@pytest.mark.parametrize("kind", ROWS)
@pytest.mark.parametrize("form", ["npz", "mat", "columns.mat", "first.csv", "last.csv", "bare.csv"])
def test_rows_come_from_any_matrix_file(kind, form):
    rows, path = ROWS[kind], f"rows.{form}"
    if form == "npz":
        np.savez(path, embeddings=rows, labels=NAMES)
    elif form.endswith("mat"):
        savemat(path, {"fea": rows if form == "mat" else rows.T, "gnd": NUMBERS})
    elif form == "first.csv":
        pd.DataFrame(rows).set_index(pd.Index(NAMES, name="person")).to_csv(path)
    else:
        np.savetxt(path, np.c_[rows, NUMBERS] if form == "last.csv" else rows, delimiter=",")
    labels = NAMES if form == "bare.csv" else None
    assert_is_pca_of(rows, eigenfaces.evaluate(path, labels, components=5))


def test_standardised_images_keep_their_values_as_a_stack_or_with_a_size():
    rows = ROWS["standardised"]
    assert_is_pca_of(rows, eigenfaces.evaluate(rows.reshape(24, 16, 16), NAMES, components=5))
    assert_is_pca_of(rows, eigenfaces.evaluate(rows, NAMES, components=5, size=(16, 16)))


def test_rows_that_look_like_images_are_rounded_aloud_unless_given(caplog):
    rows = FLAT / 256.5
    assert_is_pca_of(rows, eigenfaces.evaluate(rows, NAMES, components=5, features="given"))
    assert eigenfaces.train(FLAT / 255, NAMES).info().size == (16, 16)
    assert "256 grey levels" not in caplog.text
    assert eigenfaces.train(rows, NAMES).info().size == (16, 16)
    assert "256 grey levels. A recipe with `features='given'`" in caplog.text


def test_rows_serve_every_protocol():
    rows, names = ROWS["embeddings"], np.array(NAMES)
    tested = {"test": rows[~TRAIN], "test_labels": names[~TRAIN]}
    assert_is_pca_of(rows, eigenfaces.evaluate(rows[TRAIN], names[TRAIN], components=5, **tested))
    split = np.flatnonzero(TRAIN), np.flatnonzero(~TRAIN)
    assert_is_pca_of(rows, eigenfaces.evaluate(rows, NAMES, components=5, split=split))
    evaluation = eigenfaces.evaluate(rows, NAMES, strangers=0.34, method=["pca", "lda"])
    result = evaluation.results[0]
    assert set(result.probes.verdict) == {"uncertain"}
    assert result.summary()["detection_and_identification"]["0.1"] == 1
    evaluation.write_report("report.html")
    eigenfaces.evaluate(embeddings(6), NAMES, components=1).write_report("mistakes.html")
    assert "wrong: " in Path("mistakes.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("features", [None, "given"])
def test_all_methods_take_rows_but_those_that_need_images(features):
    evaluation = eigenfaces.evaluate(ROWS["embeddings"], NAMES, method="all", features=features)
    assert METHODS.keys() - {r.recipe.method for r in evaluation.results} == {"2dpca", "symmetric"}


def test_a_model_of_rows_is_saved_edited_and_never_claims_a_match(faces):
    rows, names = ROWS["square in 0..1"], np.array(NAMES)
    np.savez("gallery.npz", X=rows[TRAIN], y=names[TRAIN])
    np.save("probes.npy", rows[~TRAIN])
    assert "uncertain" in record("train", "gallery.npz", "--components", 5)["caveat"]
    answers = records("recognize", "probes.npy")
    assert {(a["verdict"], a["stranger_chance"]) for a in answers} == {("uncertain", None)}
    assert [a["person"] for a in answers] == list(names[~TRAIN])
    np.testing.assert_allclose([a["distance"] for a in answers], nearest(rows, PCA(5)), rtol=1e-6)
    with eigenfaces.edit("eigenfaces.model") as recognizer:
        assert recognizer.enroll(rows[2], "new") == 1
        assert recognizer.enroll(rows[2], "new") == 0
        recognizer.remove("p1")
        recognizer.retrain(method="rlda", components=3)
    recognizer = eigenfaces.load("eigenfaces.model")
    [answer] = recognizer.recognize(rows[3], closed_set=True)
    assert (answer.person, answer.verdict) == ("new", "match")
    for wrong in (faces[0], rows[3, :100]):
        assert "no row of 256 numbers" in recognizer.recognize(wrong)[0].error
    run("export", "numbers.npz")
    run("train", "gallery.npz", "--force", "--features", "given")


def test_what_needs_images_refuses_rows_and_the_reverse(trained):
    np.savez("rows.npz", X=ROWS["standardised"], y=NAMES)
    assert "--features given" in refusal("evaluate", "rows.npz", "--features", "lbp")
    assert "--features given" in refusal("evaluate", "rows.npz", "--method", "2dpca")
    assert "given" in records("recognize", "rows.npz", status=1)[0]["error"]
    for options in ({"mirror": True}, {"detect": True}, {"features": ["pixels", "lbp"]}):
        with pytest.raises(EigenfacesError, match="images"):
            eigenfaces.evaluate("rows.npz", **options)
    with pytest.raises(EigenfacesError, match="these are images"):
        eigenfaces.train("faces", features="given")
    with pytest.raises(InputError, match="not finite"):
        eigenfaces.train(np.where(FLAT > 200, np.inf, FLAT), NAMES, features="given")


def profile(face, power=1):
    return (face.mean(axis=0) / 1000) ** power


def test_functions_are_compared_beside_the_built_in_features():
    own = [profile, partial(profile, power=2), lambda face: face[:8], lambda face: face[8:]]
    results = eigenfaces.evaluate(IMAGES, NAMES, features=["pixels", *own], components=5).results
    assert [each.recipe.features for each in results] == [
        *("pixels", "profile()", "profile() #2", "lambda()", "lambda() #2")
    ]
    for function, result in zip(own, results[1:], strict=True):
        rows = np.array([function(face).ravel() for face in IMAGES], float)
        np.testing.assert_allclose(result.probes.distance, nearest(rows, PCA(5)), rtol=1e-6)


@pytest.mark.parametrize("data", [IMAGES, FLAT - 100], ids=["images", "rows"])
def test_transformers_are_cloned_and_fitted_in_each_split(data):
    own = [make_pipeline(StandardScaler(), PCA(4)), LinearDiscriminantAnalysis(n_components=2)]
    trains = [np.arange(24) % 4 != fold for fold in range(4)]
    split = [(np.flatnonzero(train), np.flatnonzero(~train)) for train in trains]
    evaluation = eigenfaces.evaluate(data, NAMES, method=["pca", *own], components=3, split=split)
    assert [each.name for each in evaluation.results[1:]] == [
        name + ", features given" * (data is not IMAGES)
        for name in (
            "StandardScaler() + PCA(n_components=4)",
            "LinearDiscriminantAnalysis(n_components=2)",
        )
    ]
    assert not hasattr(own[1], "classes_")
    for transformer, result in zip(own, evaluation.results[1:], strict=True):
        expected = np.concatenate([nearest(FLAT, transformer, train) for train in trains])
        np.testing.assert_allclose(result.probes.distance, expected, rtol=1e-6)
    assert [each.components for each in evaluation.results] == [3, 4, 2]


def test_a_transformer_that_fails_is_skipped_and_wrong_code_is_named():
    evaluation = eigenfaces.evaluate(IMAGES, NAMES, method=[PCA(99), PCA(3)])
    assert list(evaluation.skipped) == ["PCA(n_components=99)"]
    evaluation.write_report("report.html")
    assert "PCA(n_components=3)" in Path("report.html").read_text(encoding="utf-8")
    with pytest.raises(UsageError, match=r"lambda\(\) must turn one face \(16, 16\)"):
        eigenfaces.evaluate(IMAGES, NAMES, features=lambda face: face[face > 128])
    with pytest.raises(UsageError, match="or a scikit-learn transformer"):
        eigenfaces.evaluate(IMAGES, NAMES, method=PCA)


@pytest.mark.parametrize("options", [{"features": profile}, {"method": PCA(5)}], ids=list("fm"))
def test_a_model_with_code_answers_but_is_not_saved(trained, options):
    recognizer = eigenfaces.train(IMAGES, NAMES, **options)
    assert [each.candidates[0].person for each in recognizer.recognize(IMAGES)] == NAMES
    classifier = SubspaceClassifier(shape=(16, 16), **options).fit(FLAT, NAMES)
    assert list(classifier.predict(FLAT)) == NAMES
    before = Path("eigenfaces.model").read_bytes()
    for path in ("new.model", "eigenfaces.model"):
        with pytest.raises(UsageError, match="never holds code"):
            recognizer.save(path, force=True)
    with pytest.raises(UsageError, match="holds code"), eigenfaces.edit(path) as saved:
        saved.retrain(**options)
    assert not Path("new.model").exists()
    assert Path(path).read_bytes() == before
