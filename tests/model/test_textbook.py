"""The default recipe is exactly the textbook's."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import eigenfaces
from support import made_up, record


@pytest.mark.parametrize("shape", ["orl", "more images than pixels"])
def test_agrees_with_scikit_learn(orl, shape):
    images, people = eigenfaces.read_faces(orl) if shape == "orl" else made_up(20, 10, (8, 9))
    rows = images.reshape(len(images), -1).astype(np.float64)
    pca = PCA(0.99, svd_solver="full").fit(rows[::2])
    search = NearestNeighbors(n_neighbors=1).fit(pca.transform(rows[::2]))
    distances, nearest = search.kneighbors(pca.transform(rows[1::2]))

    recognizer = eigenfaces.train(images[::2], people[::2])
    answers = recognizer.recognize(images[1::2], closed_set=True)

    assert recognizer.info().components == pca.n_components_
    assert recognizer.info().energy == pytest.approx(pca.explained_variance_ratio_.sum())
    assert [each.person for each in answers] == [people[::2][at] for at in nearest[:, 0]]
    assert [each.candidates[0].image for each in answers] == [f"array[{i}]" for i in nearest[:, 0]]
    np.testing.assert_allclose([each.distance for each in answers], distances[:, 0], rtol=1e-4)


def test_a_gallery_image_is_at_distance_zero(orl):
    answers = eigenfaces.train(orl).recognize(orl)
    assert all(0 <= each.distance < 0.05 and each.verdict == "match" for each in answers)
    assert all(each.candidates[0].image == each.probe for each in answers)


def test_all_of_orl_keeps_325_components(public_sets):
    summary = record("train", public_sets / "orl")
    assert (summary["people"], summary["images"], summary["components"]) == (40, 400, 325)


@pytest.mark.parametrize(
    ("split", "correct", "total"),
    [
        ("first:1", 256, 360),
        ("first:2", 263, 320),
        ("first:3", 239, 280),
        ("first:4", 213, 240),
        ("first:5", 179, 200),
        ("loo", 390, 400),
    ],
)
def test_published_scores_on_orl(public_sets, split, correct, total):
    [result] = record("evaluate", public_sets / "orl", "--split", split)["results"]
    assert (result["correct"], result["total"]) == (correct, total)
    assert len(result["mistakes"]) == total - correct


def test_the_default_split_of_orl(public_sets):
    summary = record("evaluate", public_sets / "orl")
    assert (summary["split"], summary["results"][0]["components"]) == ("first:5", 170)
