from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles

from eigenfaces import Recipe, methods
from eigenfaces.core import linalg
from eigenfaces.core.blocks import Blocks
from eigenfaces.errors import DataError
from eigenfaces.methods import spectrum
from eigenfaces.methods.data_matrix import DataMatrix

ORDER = 900
STEPS = np.arange(1.0, ORDER + 1)
SPECTRA = {
    "like faces": STEPS**-1.7,
    "steep": 0.9**STEPS,
    "low rank": np.where(STEPS <= 20, 1 / STEPS, 0),
    "rank one": 1.0 * (STEPS == 1),
    "repeated": np.where(STEPS <= 150, 1.0, 0),
    "plateau, then a tail": np.where(STEPS <= 100, 1.0, 1e-3 / STEPS),
}


@pytest.fixture(scope="module")
def rotation():
    return np.linalg.qr(np.random.default_rng(0).standard_normal((ORDER, ORDER)))[0]


def leading(matrix, needed, limit=ORDER):
    first = linalg.random_block(ORDER, matrix.dtype)
    found = linalg.leading_eigen(lambda rows: rows @ matrix, first, needed, limit)
    return found and (found.values, found.vectors)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("name", SPECTRA)
def test_the_iteration_keeps_the_energy_with_the_exact_count(rotation, name, diagonal, dtype):
    exact = SPECTRA[name]
    matrix = np.diag(exact) if diagonal else (rotation * exact) @ rotation.T
    needed = partial(linalg.count_for_energy, total=exact.sum(), energy=0.985)
    values, vectors = leading(matrix.astype(dtype), needed)
    assert len(values) == pytest.approx(needed(exact), rel=0.005)
    assert_allclose(values, exact[: len(values)], rtol=1e-3)
    assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-5)
    assert_allclose(vectors.T @ matrix @ vectors, np.diag(values), atol=1e-5)
    assert np.trace(vectors.T @ matrix @ vectors) >= 0.985 * exact.sum()


def test_the_iteration_finds_the_vectors_of_eigh(rotation):
    matrix = (rotation * SPECTRA["like faces"]) @ rotation.T
    _, vectors = leading(matrix, lambda _: 30)
    assert subspace_angles(vectors, np.linalg.eigh(matrix)[1][:, -30:]).max() < 1e-5


def test_the_iteration_stops_at_the_rank(rotation):
    matrix = (rotation * SPECTRA["low rank"]) @ rotation.T
    assert len(leading(matrix.astype(np.float32), lambda _: 50)[0]) == 20


def test_the_iteration_gives_up_at_its_limit():
    assert leading(np.eye(ORDER), lambda _: 700, limit=500) is None


def test_the_iteration_gives_up_early_on_a_flat_spectrum():
    blocks, needed = [], partial(linalg.count_for_energy, total=ORDER, energy=0.99)
    first = linalg.random_block(ORDER, np.dtype(float))
    assert (
        linalg.leading_eigen(lambda rows: blocks.append(rows) or rows, first, needed, 700) is None
    )
    assert len(np.concatenate(blocks)) < 400


def test_the_sign_rule_ignores_the_signs_it_is_given():
    basis = np.array([[1.0, -0.5, 0.1], [-3.0, 0.5, 2.0], [2.0, 0.0, -1.0]])
    assert_array_equal(linalg.signs(basis), [-1, -1, 1])
    assert_array_equal(linalg.signs(-basis), [1, 1, -1])


def test_the_energy_rule_takes_the_fewest():
    values = np.array([5.0, 3.0, 2.0])
    assert [linalg.count_for_energy(values, 10, e) for e in (0.5, 0.51, 0.8, 1)] == [1, 2, 2, 3]
    assert linalg.count_for_energy(values, 20, 0.9) == 4


def test_whitening_leaves_out_the_null_space():
    rows = np.random.default_rng(0).standard_normal((3, 5))
    whitened = rows @ linalg.whitening(rows.T @ rows)
    assert_allclose(whitened.T @ whitened, np.eye(3), atol=1e-10)


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_singular_directions_are_those_of_the_svd(shape):
    matrix = np.random.default_rng(0).standard_normal(shape)
    values, vectors = linalg.singular_directions(matrix)
    _, singular, right = np.linalg.svd(matrix, full_matrices=False)
    assert_allclose(values, singular**2)
    assert_allclose(abs(right @ vectors), np.eye(4), atol=1e-10)


def test_group_sums_of_bytes_do_not_wrap():
    rows = np.array([[200], [1], [200], [7], [2]], np.uint8)
    sums, counts = linalg.group_sums(rows, np.array([0, 1, 0, 2, 1]))
    assert (sums.ravel().tolist(), counts.tolist()) == ([400, 3, 7], [2, 2, 1])


@pytest.fixture(
    params=["covariance", "gram", "streamed", "streamed and wide", "held", "held and wide"]
)
def large(request, monkeypatch):
    """Grey levels in blocks, with the limits lowered so that they take a large set's route."""
    monkeypatch.setattr(linalg, "SMALL_ORDER", 100)
    monkeypatch.setattr(spectrum, "_BATCH_BYTES", 1 << 19)
    if request.param.startswith("streamed"):
        monkeypatch.setattr(spectrum, "_LARGEST_SCATTER", 100)
    if request.param.startswith("held"):
        monkeypatch.setattr(spectrum, "_LARGEST_CHEAP_SCATTER", 100)
    count, width = (900, 800) if request.param in ("covariance", "streamed", "held") else (800, 900)
    generator = np.random.default_rng(0)
    patterns = generator.standard_normal((300, width)) / STEPS[:300, None]
    levels = 128 + 15 * generator.standard_normal((count, 300)) @ patterns
    return DataMatrix(Blocks.collect(np.array_split(levels.clip(0, 255).astype(np.uint8), 7)))


def test_every_route_of_a_large_set_gives_the_exact_axes(large, monkeypatch):
    monkeypatch.delattr(spectrum, "whole_spectrum")
    monkeypatch.delattr(linalg, "eigen_in_place")
    centred = large.whole() - large.whole().mean(axis=0)
    exact = np.linalg.eigvalsh(np.cov(centred.T))[::-1]
    span = spectrum.principal_axes(large, energy=0.99)
    assert span.rank == linalg.count_for_energy(exact, exact.sum(), 0.99)
    assert_allclose(span.variances, exact[: span.rank], rtol=1e-3)
    assert_allclose(span.axes.T @ span.axes, np.eye(span.rank), atol=1e-3)
    assert_allclose(span.coordinates(), centred @ span.axes, atol=0.2)
    assert (centred @ span.axes).var(axis=0, ddof=1).sum() >= 0.99 * exact.sum()
    assert_allclose(spectrum.principal_axes(large, components=10).variances, exact[:10], rtol=1e-4)


@pytest.mark.parametrize(
    "options", [{}, {"drop": 2}, {"method": "ppca"}, {"method": "lda", "pca_components": 60}]
)
def test_the_codes_that_a_fit_leaves_are_the_projections(large, options):
    subspace = methods.fit(large, np.arange(large.count) % 30, Recipe(**options))
    exact = (large.whole() - large.whole().mean(axis=0)) @ subspace.basis.astype(float)
    assert_allclose(large.codes(subspace), exact, atol=1e-5 * abs(exact).max())


def test_a_large_set_of_repeats_has_only_its_rank(large):
    repeats = DataMatrix.of(large.whole()[np.arange(large.count) % 20])
    span = spectrum.principal_axes(repeats, components=50, at_most=True)
    assert_allclose(span.variances, np.linalg.eigvalsh(np.cov(repeats.whole().T))[:-20:-1], 1e-3)


def test_a_large_set_is_decomposed_whole_when_nearly_all_is_kept(large):
    exact = np.linalg.eigvalsh(np.cov(large.whole().T))[::-1]
    expected = linalg.count_for_energy(exact, exact.sum(), 0.99999)
    assert spectrum.principal_axes(large, energy=0.99999).rank == expected
    with pytest.raises(DataError, match="at most"):
        spectrum.principal_axes(large, components=850)


def test_unit_rows_leave_a_zero_row_zero():
    scaled = linalg.unit_rows(np.array([[3, 4], [0, 0]], np.float32))
    assert scaled.dtype == np.float32
    assert_allclose(scaled, [[0.6, 0.8], [0, 0]])


@pytest.mark.parametrize("shape", [(500, 400), (400, 500)])
def test_a_flat_spectrum_is_decomposed_in_single_precision(monkeypatch, shape):
    monkeypatch.setattr(linalg, "SMALL_ORDER", 100)
    monkeypatch.delattr(spectrum, "whole_spectrum")
    rows = np.random.default_rng(0).random(shape, np.float32)
    exact = np.linalg.eigvalsh(np.cov(rows.T))[::-1]
    span = spectrum.principal_axes(DataMatrix.of(rows), energy=0.99)
    assert span.rank == linalg.count_for_energy(exact, exact.sum(), 0.99)
    assert_allclose(span.variances, exact[: span.rank], rtol=1e-4)
    assert_allclose(np.cov((rows @ span.axes).T), np.diag(span.variances), atol=1e-5)


def test_single_precision_is_not_trusted_near_its_round_off():
    assert linalg.eigen_in_place(np.diag([1, 1e-6]).astype(np.float32), lambda _: 2) is None
