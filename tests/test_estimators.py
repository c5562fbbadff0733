"""The scikit-learn estimators."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import eigenfaces
from eigenfaces.core.catalog import METHODS
from eigenfaces.estimators import SubspaceClassifier, SubspaceTransformer
from support import made_up


@parametrize_with_checks(
    [
        SubspaceTransformer(),
        SubspaceClassifier(),
        SubspaceTransformer("lda"),
        SubspaceClassifier("rlda", metric="euclidean"),
    ]
)
def test_scikit_learn_accepts_them(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    images, names = made_up(8, 6)
    return images, images.reshape(len(images), -1), np.array(names)


def test_the_codes_are_those_of_scikit_learns_pca(data):
    _, rows, _ = data
    ours = SubspaceTransformer().fit(rows[::2]).transform(rows[1::2])
    theirs = PCA(0.99, svd_solver="full").fit(rows[::2]).transform(rows[1::2])
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("options", [{"preset": "accurate"}, *({"method": m} for m in METHODS)])
def test_the_classifier_agrees_with_recognize(data, options):
    images, rows, names = data
    model = eigenfaces.train(images[::2], names[::2], **options)
    answers = model.recognize(images[1::2], closed_set=True)
    classifier = SubspaceClassifier(shape=images.shape[1:], **options).fit(rows[::2], names[::2])
    assert list(classifier.predict(rows[1::2])) == [answer.person for answer in answers]
    distances = -classifier.decision_function(rows[1::2]).max(axis=1)
    np.testing.assert_allclose(distances, [a.distance for a in answers], rtol=0.01, atol=1e-4)


def test_images_from_0_to_1_get_the_same_features(data):
    images, rows, names = data
    transformer = SubspaceTransformer(features="lbp", shape=images.shape[1:])
    np.testing.assert_array_equal(
        transformer.fit_transform(rows / 255), transformer.fit_transform(rows, names)
    )


def test_a_search_over_a_pipeline(data):
    _, rows, names = data
    pipeline = make_pipeline(SubspaceTransformer(), KNeighborsClassifier(1))
    grid = {
        "subspacetransformer__components": [1, 7],
        "subspacetransformer__method": ["pca", "lda"],
    }
    search = GridSearchCV(pipeline, grid, cv=3).fit(rows, names)
    assert search.best_params_["subspacetransformer__components"] == 7
    assert search.best_score_ == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "gabor"}, "Give shape"),
        ({"method": "2dpca"}, "Give their shape"),
        ({"shape": (3, 3)}, "cannot have the shape"),
        ({"metric": "l1"}, "applies to SubspaceClassifier"),
    ],
)
def test_options_that_cannot_apply_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        SubspaceTransformer(**options).fit(data[1])
