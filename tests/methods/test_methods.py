"""Each method against an oracle that shares none of its code."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist, pdist
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA, FastICA, KernelPCA, TruncatedSVD
from sklearn.feature_selection import f_classif
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import StandardScaler

from eigenfaces import methods
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import DataError
from eigenfaces.methods import em, independent, kernel, principal, selection
from eigenfaces.methods.data_matrix import DataMatrix

pytestmark = pytest.mark.filterwarnings("error")

GRID = (28, 23)
NEED_REPEATS = ("lda", "nlda", "ulda", "olda", "dlda-st", "dlda-sb")


@pytest.fixture(scope="module")
def wide(orl):
    """Small faces of 12 people, 4 to 7 each: fewer rows than pixels."""
    chosen = [(person, image) for person in range(10, 22) for image in range(1, 5 + person % 4)]
    rows = []
    for person, number in chosen:
        with Image.open(orl / f"s{person}" / f"{number}.pgm") as image:
            rows.append(np.asarray(image.reduce(4), float).ravel())
    return np.array(rows), np.array(chosen)[:, 0]


@pytest.fixture(scope="module")
def tall():
    """More rows than columns, so that the scatter matrices can be inverted."""
    generator = np.random.default_rng(0)
    people = np.repeat(np.arange(5), [30, 10, 20, 25, 15])
    rows = generator.standard_normal((5, 12))[people] + generator.standard_normal((100, 12))
    return 5 + rows @ generator.standard_normal((12, 12)), people


@pytest.fixture(params=["wide", "tall"])
def either(request):
    return request.getfixturevalue(request.param)


def fit(method, rows, people=None, grid=None, **options):
    people = np.arange(len(rows)) if people is None else np.asarray(people)
    return methods.fit(DataMatrix.of(rows, grid), people, Recipe(method=method, **options))


def scatters(rows, people):
    """Sb and Sw, by their definitions."""
    means = np.array([rows[people == person].mean(axis=0) for person in people])
    between, within = means - rows.mean(axis=0), rows - means
    return between.T @ between / len(rows), within.T @ within / len(rows)


def assert_same_columns(actual, expected, tolerance=1e-7):
    """Equal but for each column's sign."""
    signs = np.sign((actual * expected).sum(axis=0))
    assert_allclose(actual * signs, expected, atol=tolerance * abs(expected).max())


def assert_same_span(first, second, angle=1e-6):
    assert first.shape == second.shape
    assert scipy.linalg.subspace_angles(first, second).max() < angle


def assert_identity(matrix):
    assert_allclose(matrix, np.eye(len(matrix)), atol=1e-7)


def test_pca_is_scikit_learns(either):
    rows, _ = either
    subspace, oracle = fit("pca", rows), PCA(0.99, svd_solver="full").fit(rows)
    assert_same_columns(subspace.basis, oracle.components_.T)
    assert_identity(subspace.basis.T @ subspace.basis)
    assert_allclose(subspace.contributions, oracle.explained_variance_ratio_)
    assert_allclose(np.cov(subspace.project(rows).T), np.diag(subspace.eigenvalues), atol=1e-6)
    error = ((subspace.reconstruct(rows, 5) - rows) ** 2).sum()
    assert error == pytest.approx((len(rows) - 1) * subspace.spectrum[5:].sum())


def test_pca_of_bytes_does_not_wrap_or_keep_round_off(wide):
    subspace = fit("pca", wide[0].astype(np.uint8), energy=1)
    assert subspace.components == len(wide[0]) - 1
    assert_same_columns(subspace.basis, fit("pca", wide[0], energy=1).basis, 1e-4)


def test_drop_leaves_out_the_leading_components(wide):
    dropped = fit("pca", wide[0], components=5, drop=3)
    oracle = PCA(8, svd_solver="full").fit(wide[0])
    assert_same_columns(dropped.basis, oracle.components_[3:].T)
    assert dropped.energy == pytest.approx(oracle.explained_variance_ratio_[3:].sum())


def test_correlation_pca_is_pca_of_standardised_pixels(either):
    rows = either[0].copy()
    rows[:, 3] = 0.1
    # StandardScaler divides by n, not n - 1.
    scaled = StandardScaler().fit_transform(rows) * np.sqrt(1 - 1 / len(rows))
    expected = PCA(0.99, svd_solver="full").fit_transform(scaled)
    assert_same_columns(fit("pca-correlation", rows).project(rows), expected)


def test_ppca_gives_the_posterior_mean_and_the_gaussian_likelihood(either):
    rows, probes = either[0][5:, :80], either[0][:5, :80]
    subspace = fit("ppca", rows, components=4)
    values, vectors = np.linalg.eigh(np.cov(rows.T))
    noise = values[:-4].mean()
    loadings = (vectors[:, -4:] * np.sqrt(values[-4:] - noise))[:, ::-1]
    covariance = loadings @ loadings.T + noise * np.eye(len(values))
    assert subspace.noise_variance == pytest.approx(noise)
    posterior = (probes - rows.mean(axis=0)) @ np.linalg.solve(covariance, loadings)
    assert_same_columns(subspace.project(probes), posterior)
    expected = multivariate_normal(rows.mean(axis=0), covariance).logpdf(probes)
    assert_allclose(principal.log_likelihood(subspace, probes), expected)


@pytest.mark.parametrize(("method", "energy"), [("pca", 0.9), ("ppca", 1)])
def test_a_likelihood_needs_a_noise_model(wide, method, energy):
    with pytest.raises(DataError, match="method='ppca'"):
        principal.log_likelihood(fit(method, wide[0], energy=energy), wide[0])


def test_em_pca_converges_to_pca(either):
    subspace = fit("empca", either[0], components=6)
    oracle = PCA(6, svd_solver="full").fit(either[0])
    assert_same_span(subspace.basis, oracle.components_.T, 1e-5)
    assert_allclose(subspace.contributions, oracle.explained_variance_ratio_)


def test_em_pca_reports_when_it_does_not_converge(wide, monkeypatch, caplog):
    monkeypatch.setattr(em, "_MAX_ROUNDS", 2)
    fit("empca", wide[0], components=6)
    assert "did not converge" in caplog.text


def test_missing_pixels_are_restored_better_than_by_the_mean(wide):
    rows = wide[0]
    missing = np.random.default_rng(0).random(rows.shape) < 0.2
    holed = np.where(missing, np.nan, rows)
    filled = em.fill_missing(holed)
    assert_array_equal(filled[~missing], rows[~missing])
    by_mean = (np.nanmean(holed, axis=0) - rows)[missing]
    assert np.linalg.norm((filled - rows)[missing]) < 0.75 * np.linalg.norm(by_mean)
    assert_array_equal(em.fill_missing(rows), rows)


def test_missing_pixels_of_low_rank_rows_are_recovered():
    generator = np.random.default_rng(0)
    rows = 9 + generator.standard_normal((60, 3)) @ generator.standard_normal((3, 40))
    holed = np.where(generator.random(rows.shape) < 0.2, np.nan, rows)
    assert_allclose(em.fill_missing(holed, 3), rows, atol=0.03)
    assert_allclose(em.restore(fit("empca", rows, components=3), holed), rows)
    holed[:, 0] = np.nan
    with pytest.raises(DataError, match="known in some image"):
        em.fill_missing(holed)


@pytest.mark.parametrize("grid", [GRID, GRID[::-1]], ids=["odd width", "even width"])
def test_symmetric_pca_is_pca_of_the_set_with_its_mirrors(wide, grid):
    rows = wide[0]
    mirrors = rows.reshape(-1, *grid)[:, :, ::-1].reshape(rows.shape)
    subspace = fit("symmetric", rows, grid=grid)
    oracle = PCA(0.99, svd_solver="full").fit(np.vstack([rows, mirrors]))
    assert_same_columns(subspace.project(rows), oracle.transform(rows))
    assert_allclose(subspace.eigenvalues, oracle.explained_variance_)
    for image in subspace.basis.T.reshape(-1, *grid):
        assert np.allclose(image, image[:, ::-1]) or np.allclose(image, -image[:, ::-1])


def test_symmetric_pca_of_symmetric_images_is_pca(wide):
    images = wide[0].reshape(-1, *GRID)
    rows = (images + images[:, :, ::-1]).reshape(len(images), -1)
    assert_same_columns(fit("symmetric", rows, grid=GRID).basis, fit("pca", rows).basis)


def test_2dpca_is_the_svd_of_the_stacked_image_rows(wide):
    rows, recipe = wide[0], Recipe(method="2dpca")
    images = (rows - rows.mean(axis=0)).reshape(-1, *GRID)
    axes = TruncatedSVD(4, algorithm="arpack").fit(np.vstack(images)).components_.T
    subspace = fit("2dpca", rows, grid=GRID, components=4)
    assert_same_columns(subspace.basis, axes)
    codes = subspace.project(rows)
    metric = methods.fit_metric(DataMatrix.of(rows), subspace, recipe)
    yang = np.linalg.norm((images[0] - images[1]) @ axes, axis=0).sum()
    assert metric.paired(codes[0], codes[1]) == pytest.approx(yang)
    rebuilt = (images @ axes @ axes.T).reshape(rows.shape) + rows.mean(axis=0)
    assert_allclose(subspace.reconstruct(rows), rebuilt)


def test_lda_solves_the_generalised_eigenproblem_on_pca_scores(wide):
    rows, people = wide
    scores = PCA(25, svd_solver="full").fit_transform(rows)
    directions = scipy.linalg.eigh(*scatters(scores, people))[1][:, :-12:-1]
    codes = fit("lda", rows, people, pca_components=25).project(rows)
    assert_same_columns(codes, scores @ directions)


def test_rlda_solves_the_shrunken_eigenproblem(either):
    rows, people = either[0][:, :80], either[1]
    between, within = scatters(rows, people)
    width, count = rows.shape[1], len(set(people)) - 1
    shrunken = 0.7 * within + 0.3 * np.trace(between + within) / width * np.eye(width)
    basis = fit("rlda", rows, people, shrinkage=0.3).basis
    expected = scipy.linalg.eigh(between, shrunken)[1][:, ::-1]
    assert_same_columns(basis[:, :count], expected[:, :count], 1e-3)
    assert basis.shape[1] == min(width, len(rows) - 1)
    assert_identity(basis.T @ shrunken @ basis)


def test_rlda_with_one_image_a_person_is_pca(wide):
    assert_same_span(
        fit("rlda", wide[0], components=10).basis, fit("pca", wide[0], components=10).basis
    )


@pytest.mark.parametrize("width", [60, 200], ids=["partial null space", "whole null space"])
def test_nlda_maximises_sb_in_the_null_space_of_sw(wide, width):
    rows, people = wide[0][:, -width:], wide[1]
    between, within = scatters(rows, people)
    null = scipy.linalg.null_space(within, rcond=1e-12)
    expected = null @ np.linalg.eigh(null.T @ between @ null)[1][:, :-12:-1]
    basis = fit("nlda", rows, people).basis
    assert_same_columns(basis, expected, 1e-6)
    assert_identity(basis.T @ basis)


def test_ulda_gives_uncorrelated_discriminants(either):
    between, within = scatters(*either)
    basis = fit("ulda", *either).basis
    assert_identity(basis.T @ (between + within) @ basis)
    ratios = np.linalg.pinv(between + within, rtol=1e-10, hermitian=True) @ between
    assert_same_span(basis, scipy.linalg.orth(ratios, rcond=1e-6))


def test_olda_is_an_orthonormal_basis_of_uldas_span(either):
    basis = fit("olda", *either).basis
    assert_identity(basis.T @ basis)
    assert_same_span(basis, fit("ulda", *either).basis)


def test_dlda_st_is_classical_lda_when_sw_can_be_inverted(tall):
    expected = scipy.linalg.eigh(*scatters(*tall))[1][:, :-5:-1]
    assert_same_columns(fit("dlda-st", *tall).basis, expected)
    assert_same_columns(fit("lda", *tall).basis, expected)


def test_dlda_sb_spheres_sw_in_the_span_of_the_means(either):
    between, within = scatters(*either)
    basis = fit("dlda-sb", *either).basis
    means = scipy.linalg.orth(between, rcond=1e-10)
    solved = scipy.linalg.eigh(means.T @ between @ means, means.T @ within @ means)[1]
    assert_same_columns(basis, means @ solved[:, ::-1])
    assert_identity(basis.T @ within @ basis)


def test_four_variants_share_one_span_when_images_are_few(wide):
    bases = {name: fit(name, *wide).basis for name in (*NEED_REPEATS, "mmc")}
    assert_allclose(bases["olda"], bases["nlda"], atol=1e-9)
    assert_allclose(bases["dlda-st"], 10 * bases["ulda"], atol=1e-9)
    assert_same_span(bases["ulda"], bases["nlda"])
    for other in ("lda", "dlda-sb", "mmc"):
        assert scipy.linalg.subspace_angles(bases[other], bases["nlda"]).max() > 0.1


def test_mmc_takes_the_highest_signed_eigenvalues(either):
    between, within = scatters(*either)
    basis = fit("mmc", *either).basis
    assert basis.shape[1] == len(set(either[1])) - 1
    assert_same_columns(basis, np.linalg.eigh(between - within)[1][:, ::-1][:, : basis.shape[1]])


def assert_recovered(found, planted):
    """Each planted column is one of the found ones, but for sign and scale."""
    count = planted.shape[1]
    assert abs(np.corrcoef(found.T, planted.T)[:count, count:]).max(axis=0).min() > 0.98


def test_ica1_recovers_planted_basis_images_and_their_weights():
    generator = np.random.default_rng(0)
    images = generator.exponential(size=(3000, 4)) ** 2
    weights = generator.standard_normal((50, 4))
    rows = weights @ images.T
    codes = fit("ica1", rows).project(rows)
    assert_recovered(codes, weights)
    assert_recovered(np.linalg.lstsq(codes, rows - rows.mean(axis=0))[0].T, images)


def test_ica2_recovers_planted_codes():
    generator = np.random.default_rng(0)
    sources = generator.laplace(size=(3000, 4))
    rows = sources @ generator.standard_normal((4, 30))
    assert_recovered(fit("ica2", rows).project(rows), sources)


def test_ica2_matches_exactly_as_whitened_pca_does(wide):
    codes = fit("ica2", wide[0], components=8).project(wide[0])
    whitened = PCA(8, whiten=True, svd_solver="full").fit_transform(wide[0])
    assert_allclose(pdist(codes, "cosine"), pdist(whitened, "cosine"))


def test_ica_is_scikit_learns_fastica():
    generator = np.random.default_rng(0)
    rows = generator.laplace(size=(500, 4)) @ generator.standard_normal((4, 30))
    whitened = PCA(4, whiten=True, svd_solver="full").fit_transform(rows) * np.sqrt(500 / 499)
    expected = FastICA(whiten=False, random_state=3).fit_transform(whitened)
    overlaps = abs(fit("ica2", rows, seed=3).project(rows).T @ expected) / 500
    assert_allclose(overlaps.max(axis=0), 1, atol=1e-9)


def test_ica_reports_when_it_does_not_converge(wide, monkeypatch, caplog):
    monkeypatch.setattr(independent, "_MAX_ROUNDS", 2)
    fit("ica1", wide[0])
    assert "did not converge" in caplog.text


@pytest.mark.parametrize("options", [{"kernel": "rbf"}, {"kernel": "poly", "degree": 3}])
def test_kpca_is_scikit_learns_on_centred_rows(wide, options):
    rows, probes = wide[0][6:], wide[0][:6]
    subspace = fit("kpca", rows, components=10, **options)
    mean = rows.mean(axis=0)
    oracle = KernelPCA(10, gamma=subspace.gamma, eigen_solver="dense", **options).fit(rows - mean)
    assert_same_columns(subspace.project(probes), oracle.transform(probes - mean))


def test_kpca_chooses_its_width_from_the_data(wide):
    assert_allclose(
        *(fit("kpca", rows).project(rows) for rows in (wide[0], wide[0] / 255)), atol=1e-8
    )


def test_kpca_keeps_a_bounded_sample(wide, monkeypatch):
    monkeypatch.setattr(kernel, "MAX_LANDMARKS", 20)
    assert len(fit("kpca", wide[0]).landmarks) == 20


def heat_graph(points, neighbors):
    joined = kneighbors_graph(points, neighbors).toarray()
    joined = (joined + joined.T) > 0
    squares = cdist(points, points, "sqeuclidean")
    return joined * np.exp(-squares / squares[joined].mean())


def test_lpp_solves_the_laplacian_eigenproblem(wide):
    scores = PCA(20, svd_solver="full").fit_transform(wide[0])
    weights = heat_graph(scores, 3)
    cost, scale = scores.T @ laplacian(weights) @ scores, (scores.T * weights.sum(1)) @ scores
    subspace = fit("lpp", wide[0], pca_components=20, components=8, neighbors=3)
    assert_same_columns(
        subspace.project(wide[0]), scores @ scipy.linalg.eigh(cost, scale)[1][:, :8]
    )


def test_npe_solves_the_reconstruction_eigenproblem(wide):
    scores = PCA(20, svd_solver="full").fit_transform(wide[0])
    residuals = []
    for point, joined in zip(scores, kneighbors_graph(scores, 3).toarray() > 0, strict=True):
        local = (scores[joined] - point) @ (scores[joined] - point).T
        weights = np.linalg.solve(local + 1e-3 * np.trace(local) * np.eye(3), np.ones(3))
        residuals.append(point - weights @ scores[joined] / weights.sum())
    cost = np.transpose(residuals) @ residuals
    expected = scores @ scipy.linalg.eigh(cost, scores.T @ scores)[1][:, :8]
    subspace = fit("npe", wide[0], pca_components=20, components=8, neighbors=3)
    assert_same_columns(subspace.project(wide[0]), expected)


def test_random_projection_keeps_distances_within_the_johnson_lindenstrauss_bound(wide):
    rows, distortion = wide[0], 0.4
    count = int(4 * np.log(len(rows)) / (distortion**2 / 2 - distortion**3 / 3)) + 1
    subspace = fit("random", rows, components=count)
    ratios = pdist(subspace.project(rows), "sqeuclidean") / pdist(rows, "sqeuclidean")
    assert abs(ratios - 1).max() < distortion
    assert not np.allclose(subspace.basis, fit("random", rows, components=count, seed=1).basis)


def laplacian_score(rows):
    weights = heat_graph(rows, 5)
    degrees = weights.sum(axis=1)
    centred = rows - degrees @ rows / degrees.sum()
    return np.diag(centred.T @ laplacian(weights) @ centred) / (degrees @ centred**2)


@pytest.mark.parametrize(
    ("select", "merit"),
    [
        ("variance", lambda rows, people: rows.var(axis=0)),
        ("fisher", lambda rows, people: f_classif(rows, people)[0]),
        ("laplacian", lambda rows, people: -laplacian_score(rows)),
    ],
)
@pytest.mark.parametrize("method", ["pca", "kpca"])
def test_selection_fits_on_the_best_pixels_alone(wide, select, merit, method):
    rows, people = wide
    best = np.sort(np.argsort(-merit(rows, people))[: rows.shape[1] // 4])
    codes = fit(method, rows, people, select=select, keep=0.25).project(rows)
    assert_allclose(codes, fit(method, rows[:, best]).project(rows[:, best]), atol=1e-6)


@pytest.mark.parametrize("select", ["variance", "fisher", "laplacian"])
def test_constant_pixels_are_selected_last(tall, select):
    rows = DataMatrix.of(np.hstack([np.full((100, 12), 0.1), tall[0]]))
    columns = selection.selected_columns(rows, tall[1], Recipe(select=select))
    assert_array_equal(columns, np.arange(12, 24))


@pytest.mark.parametrize("method", [*NEED_REPEATS, "mmc"])
def test_a_discriminant_needs_two_people(wide, method):
    with pytest.raises(DataError, match=r"second person, or use `method='pca'`"):
        fit(method, wide[0], np.zeros(len(wide[0])))


@pytest.mark.parametrize("method", NEED_REPEATS)
def test_a_discriminant_needs_two_images_of_someone(wide, method):
    with pytest.raises(DataError, match=r"everyone has one image.*method='pca'.*method='rlda'"):
        fit(method, wide[0])


@pytest.mark.parametrize("method", NEED_REPEATS)
def test_a_discriminant_needs_the_people_to_differ(wide, method):
    with pytest.raises(DataError, match=r"same mean face.*method='pca'"):
        fit(method, np.tile(wide[0][:5], (2, 1)), np.arange(10) // 5)


@pytest.mark.parametrize(
    ("method", "options", "message", "remedy"),
    [
        ("nlda", {}, "needs a null space", "rlda"),
        ("pca", {"components": 13}, "rank of these faces allows at most 12", "pca"),
        ("lda", {"components": 5}, "lda on 5 people allows at most 4", "rlda"),
        ("lda", {"pca_components": 96}, "images minus people, here 95", "rlda"),
        ("lpp", {"neighbors": 100}, "below the number of images", "pca"),
        ("2dpca", {}, "whole images", "pca"),
        ("symmetric", {}, "whole images", "pca"),
        ("kpca", {"gamma": 1e-30}, "same for all faces", "pca"),
    ],
)
def test_a_refusal_gives_the_reason_and_a_way_out(tall, method, options, message, remedy):
    way_out = "Ask for fewer" if remedy == method else f"`method='{remedy}'`"
    with pytest.raises(DataError, match=f"{message}.*{way_out}"):
        fit(method, *tall, **options)
    assert fit(remedy, *tall).components


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("pca", {"select": "fisher"}, "select='variance'"),
        ("pca", {"drop": 50}, "leaves none"),
        ("kpca", {"kernel": "poly", "gamma": 1e6, "degree": 90}, "overflows"),
    ],
)
def test_options_that_cannot_work_are_refused(tall, method, options, message):
    with pytest.raises(DataError, match=message):
        fit(method, tall[0], **options)
