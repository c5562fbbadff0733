import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from eigenfaces.core import catalog, linalg
from eigenfaces.matching import search
from eigenfaces.matching.metrics import Metric
from eigenfaces.matching.search import Index

WIDTH, RUNS = 12, 3
_MIXING = np.random.default_rng(0).standard_normal((WIDTH, WIDTH))
COVARIANCE = _MIXING @ _MIXING.T + np.eye(WIDTH)


def metric_called(name):
    whitening = linalg.whitening(COVARIANCE) if name.startswith("mahalanobis") else None
    return Metric(name, whitening, RUNS if name == "yang" else 1)


def scipy_distances(name, probes, codes):
    if name == "yang":
        return sum(map(cdist, np.hsplit(probes, RUNS), np.hsplit(codes, RUNS)))
    if name == "mahalanobis":
        return cdist(probes, codes, name, VI=np.linalg.inv(COVARIANCE))
    if name == "mahalanobis-cosine":
        root = np.linalg.cholesky(np.linalg.inv(COVARIANCE))
        return cdist(probes @ root, codes @ root, "cosine")
    return cdist(probes, codes, {"l1": "cityblock"}.get(name, name))


def nearest_people(table, labels, top):
    """The plain way: walk each row in order and keep each person's first image."""
    found = []
    for row in table:
        firsts = {}
        for image in np.argsort(row, kind="stable"):
            firsts.setdefault(labels[image], image)
        found.append(list(firsts.values())[:top])
    return np.array(found)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(search, "_SCORES_PER_TILE", 512 * 50)
    monkeypatch.setattr(search, "_NUMBERS_PER_CHUNK", 500)
    monkeypatch.setattr(search, "_LEAST_PART", 70)
    monkeypatch.setattr(search, "_THREADED_PRODUCTS", 0)
    monkeypatch.setattr("eigenfaces.core.executor.CORES", 3)


@pytest.mark.parametrize("probe_count", [3, 40])
@pytest.mark.parametrize("name", catalog.METRICS)
def test_each_metric_is_scipys(name, probe_count):
    probes, codes = np.random.default_rng(1).standard_normal((2, 40, WIDTH))
    expected = scipy_distances(name, probes[:probe_count], codes)
    metric = metric_called(name)
    probes, codes = metric.prepare(probes[:probe_count]), metric.prepare(codes)
    assert_allclose(metric.table(probes, codes), expected)
    assert_allclose(metric.paired(probes[:, None], codes), expected)


@pytest.mark.parametrize("people", [2, 25, 1000])
@pytest.mark.parametrize("top", [1, 4, 500])
@pytest.mark.parametrize("name", catalog.METRICS)
def test_the_nearest_distinct_people_are_found_across_tiles(small_tiles, name, top, people):
    generator = np.random.default_rng(2)
    probes, codes = np.split(generator.standard_normal((250, WIDTH)), [20])
    labels = 3 * generator.integers(people, size=len(codes))
    table, metric = scipy_distances(name, probes, codes), metric_called(name)
    found = Index(metric.prepare(codes), labels, metric).nearest(metric.prepare(probes), top)
    assert_array_equal(found.images, nearest_people(table, labels, top))
    assert_allclose(found.distances, np.take_along_axis(table, found.images, 1))


@pytest.mark.parametrize("measured_share", [0, 0.05, 1])
@pytest.mark.parametrize("name", ["euclidean", "cosine"])
def test_outlines_rule_out_no_nearest_image(small_tiles, monkeypatch, name, measured_share):
    monkeypatch.setattr(search, "_LEAST_OUTLINED", 0)
    monkeypatch.setattr(search, "_MEASURED_SHARE", measured_share)
    generator = np.random.default_rng(4)
    falling = generator.standard_normal((300, 40), np.float32) / np.arange(1, 41, dtype=np.float32)
    codes = np.vstack([falling[:200], falling[:30]])  # with ties
    unlike = generator.standard_normal((20, 40), np.float32)
    probes, metric = np.vstack([falling, unlike]), Metric(name)
    index = Index(metric.prepare(codes), np.arange(len(codes)) % 70, metric)
    found, table = index.nearest(metric.prepare(probes)), scipy_distances(name, probes, codes)
    assert len(index._outlines)
    assert_array_equal(found.images[:, 0], table.argmin(axis=1))
    assert_allclose(found.distances[:, 0], table.min(axis=1), atol=1e-6)


@pytest.mark.parametrize("top", [1, 3, 10])
@pytest.mark.parametrize("name", ["euclidean", "l1"])
def test_of_equal_distances_the_earlier_image_wins(small_tiles, name, top):
    generator = np.random.default_rng(3)
    probes, codes = np.split(generator.integers(3, size=(400, 4)).astype(np.float32), [60])
    labels = generator.integers(30, size=len(codes))
    found = Index(codes, labels, Metric(name)).nearest(probes, top)
    table = scipy_distances(name, probes, codes)
    assert_array_equal(found.images, nearest_people(table, labels, top))


@pytest.mark.parametrize("top", [1, 3])
@pytest.mark.parametrize("name", ["euclidean", "yang", "l1"])
def test_near_twins_far_from_the_origin_are_told_apart(small_tiles, name, top):
    """Here single-precision products cancel to noise."""
    generator = np.random.default_rng(4)
    codes = (5000 + generator.standard_normal((200, WIDTH))).astype(np.float32)
    labels = np.arange(200) // 4
    found = Index(codes, labels, metric_called(name)).nearest(codes, top)
    assert_array_equal(
        found.images, nearest_people(scipy_distances(name, codes, codes), labels, top)
    )
    assert not found.distances[:, 0].any()


def test_distances_by_person_come_in_order_of_label():
    codes, labels = np.array([[0.0], [10], [4], [7]]), np.array([5, 2, 5, 9])
    batches = Index(codes, labels, Metric("euclidean")).distances_by_person(np.array([[3.0], [9]]))
    assert_allclose(np.concatenate(list(batches)), [[7, 1, 4], [1, 5, 2]])


def test_a_zero_code_has_a_finite_cosine_distance():
    metric = Metric("cosine")
    gallery = Index(metric.prepare(np.eye(3)), np.arange(3), metric)
    assert np.isfinite(gallery.nearest(metric.prepare(np.zeros((1, 3))), 3).distances).all()


def test_no_probes_give_no_rows():
    gallery = Index(np.eye(3), np.arange(3), Metric("euclidean"))
    assert gallery.nearest(np.empty((0, 3)), 2).images.shape == (0, 2)


def test_memory_does_not_follow_the_size_of_the_table():
    codes = np.random.default_rng(5).standard_normal((20_000, 8), np.float32)
    gallery = Index(codes, np.arange(len(codes)), Metric("euclidean"))
    tracemalloc.start()
    found = gallery.nearest(codes[:5000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(found.images[:, 0], np.arange(5000))
    assert peak < 5000 * len(codes) * codes.itemsize / 10


@pytest.mark.parametrize("width", [1, 300, 1024, 5000])
@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_l1_scores_keep_within_their_stated_error(width, scale):
    """Opposite codes, and one number that holds all the length, come closest to overflowing."""
    codes = np.random.default_rng(6).standard_normal((20, width))
    codes = np.vstack([codes, np.ones(width), width * np.eye(1, width)])
    codes = (scale * np.vstack([codes, -codes])).astype(np.float32)
    scores, errors = Metric("l1").scores(codes, codes, (codes**2).sum(axis=1))
    expected = cdist(codes, codes, "cityblock")
    assert (abs(scores - expected) <= errors[:, None]).all()
    assert not scale or errors.max() < 0.02 * expected.max()
