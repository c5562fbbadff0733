"""The scikit-learn estimators."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr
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
        SubspaceClassifier("rlda"),
    ]
)
def test_scikit_learn_accepts_them(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def data():
    images, names = made_up(8, 6)
    return images, images.reshape(len(images), -1), np.array(names)


def assert_like_pca(rows, probes, **options):
    ours = SubspaceTransformer(**options).fit(rows)
    theirs = PCA(*options.values() or [0.99], svd_solver="full").fit(rows)
    for name in ("components_", "mean_", "explained_variance_", "explained_variance_ratio_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-6)
    codes = theirs.transform(probes)
    np.testing.assert_allclose(ours.transform(probes), codes, atol=1e-4)
    np.testing.assert_allclose(ours.inverse_transform(codes), theirs.inverse_transform(codes))


@pytest.mark.parametrize("options", [{}, {"components": 5}, {"energy": 0.8}])
@pytest.mark.parametrize("width", [10, 480])
def test_the_results_are_those_of_scikit_learns_pca(data, options, width):
    rows = data[1][:, :width]
    assert_like_pca(rows[::2], rows[1::2], **options)


def test_so_they_are_on_the_route_for_large_sets(monkeypatch):
    monkeypatch.setattr("eigenfaces.core.linalg.SMALL_ORDER", 100)
    rows = np.random.default_rng(0).standard_normal((1000, 900)) / np.arange(1, 901) ** 0.5
    assert_like_pca(rows, rows[:5], components=60)


def test_the_sign_follows_the_largest_entry_however_narrowly():
    assert_like_pca(np.outer([1, 2, 4], [-1, 1.00002]), np.eye(2), components=1)


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"kpca"}))
def test_inverse_transform_gives_rows_with_those_codes(data, method):
    images, rows, names = data
    transformer = SubspaceTransformer(method, shape=images.shape[1:])
    codes = transformer.fit_transform(rows, names)
    np.testing.assert_allclose(
        transformer.transform(transformer.inverse_transform(codes)), codes, atol=1e-6
    )
    with pytest.raises(ValueError, match="A code has"):
        transformer.inverse_transform(codes[:, 1:])


def test_a_kernel_has_no_components_and_no_inverse(data):
    transformer = SubspaceTransformer("kpca").fit(data[1])
    assert not hasattr(transformer, "components_")
    with pytest.raises(ValueError, match="cannot be turned back"):
        transformer.inverse_transform(transformer.transform(data[1]))


@pytest.mark.parametrize("kind", [SubspaceTransformer, SubspaceClassifier])
@pytest.mark.parametrize(
    "options",
    [{"method": "pcb"}, {"preset": ["a"]}, {"components": np.arange(2)}, {"shape": "20x24"}],
)
def test_a_wrong_parameter_fails_in_fit_and_no_sooner(data, kind, options):
    estimator = clone(kind(**options))
    [name] = options
    assert name in repr(estimator)
    assert name in estimator_html_repr(make_pipeline(estimator))
    with pytest.raises(ValueError, match=f"`{name}` must be"):
        estimator.fit(*data[1:])
    with pytest.raises(NotFittedError):
        getattr(estimator, "predict" if kind is SubspaceClassifier else "transform")(data[1])


@pytest.mark.parametrize("kind", [SubspaceTransformer, SubspaceClassifier])
def test_each_parameter_is_documented(kind):
    assert all(f"\n{name} : " in kind.__doc__ for name in kind().get_params())


def test_the_classifier_refuses_a_fit_that_cannot_part_its_classes(data):
    with pytest.raises(ValueError, match="cannot tell these people apart"):
        SubspaceClassifier("lda", 1).fit(*data[1:])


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
