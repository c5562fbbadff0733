"""What every method promises, whatever its mathematics."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from eigenfaces import methods
from eigenfaces.core import catalog, linalg
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import DataError
from eigenfaces.matching.search import Index
from eigenfaces.methods import fitting
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.spectrum import in_own_span

GRID = (14, 9)

pytestmark = pytest.mark.filterwarnings("error")
each_method = pytest.mark.parametrize("method", METHODS)


def faces(counts, seed=0, grid=GRID):
    """Grey levels for people with `counts` images each. The seed changes the images only."""
    people = np.repeat(7 + 3 * np.arange(len(counts)), counts)
    fixed, generator = np.random.default_rng(99), np.random.default_rng(seed)
    patterns = fixed.laplace(size=(20, np.prod(grid))) * 0.85 ** np.arange(20)[:, None]
    looks = np.repeat(fixed.standard_normal((len(counts), 20)), counts, axis=0)
    levels = 128 + 8 * (looks + 0.15 * generator.standard_normal(looks.shape)) @ patterns
    levels += generator.standard_normal(levels.shape)
    return levels.clip(0, 255).astype(np.uint8), people


COUNTS = [12, 2, 5, 1, 8, 3, 6, 4]
PIXELS, PEOPLE = faces(COUNTS)
PROBES, PROBE_PEOPLE = faces([3] * 8, seed=1)


def fitted(recipe, pixels=PIXELS, people=PEOPLE, grid=GRID):
    return methods.fit(DataMatrix.of(pixels, grid), people, recipe)


def distances(subspace, recipe, rows, probes):
    metric = methods.fit_metric(rows, subspace, recipe)
    return metric.table(*(metric.prepare(subspace.project(x)) for x in (probes, rows.whole())))


def test_the_catalog_lists_what_can_be_fitted():
    assert list(METHODS) == list(fitting.SOLVERS)


@each_method
def test_a_fit_is_repeatable_however_the_rows_are_split(method):
    recipe = Recipe(method=method)
    in_blocks = DataMatrix(Blocks.collect(np.array_split(PIXELS, 5)), GRID)
    assert_array_equal(methods.fit(in_blocks, PEOPLE, recipe).basis, fitted(recipe).basis)


@each_method
def test_the_order_of_the_images_does_not_matter(method):
    # Many pixels and few components, so that ICA converges: until then it magnifies round-off.
    recipe, grid = Recipe(method=method, components=5 if "ica" in method else None), (40, 30)
    order = np.random.default_rng(0).permutation(len(PEOPLE))
    pixels, probes = (faces(COUNTS, seed, grid)[0].astype(float) for seed in (0, 1))
    codes = fitted(recipe, pixels, PEOPLE, grid).project(probes)
    shuffled = fitted(recipe, pixels[order], PEOPLE[order], grid).project(probes)
    assert_allclose(shuffled, codes, atol=1e-4 * abs(codes).max())


@each_method
def test_a_batch_equals_one_at_a_time(method):
    subspace = fitted(Recipe(method=method))
    singly = np.concatenate([subspace.project(probe[None]) for probe in PROBES])
    assert singly.dtype == np.float32
    assert_allclose(subspace.project(PROBES), singly, atol=1e-4 * abs(singly).max())


@each_method
@pytest.mark.parametrize("grid", [GRID, GRID[::-1]])
def test_unbalanced_people_are_recognised_in_oblong_images(method, grid):
    recipe, rows = Recipe(method=method), DataMatrix.of(PIXELS, grid)
    subspace = methods.fit(rows, PEOPLE, recipe)
    metric = methods.fit_metric(rows, subspace, recipe)
    gallery = Index(metric.prepare(subspace.project(PIXELS)), PEOPLE, metric)
    found = gallery.nearest(metric.prepare(subspace.project(PROBES)))
    assert (PEOPLE[found.images[:, 0]] == PROBE_PEOPLE).mean() >= 0.9
    assert len(subspace.eigenvalues) == subspace.components
    assert 0 < subspace.energy <= 1


@each_method
def test_the_components_asked_for_are_given_or_refused(method):
    assert fitted(Recipe(method=method, components=3)).components == 3
    with pytest.raises(DataError, match="at most"):
        fitted(Recipe(method=method, components=500))


def fair_reasons(recipe, pixels, people):
    """The refusals that are true of this data. Any other is a fault."""
    method, people, width = recipe.method, np.array(people), pixels.shape[1]
    count = len(set(people))
    means = np.array([pixels[people == person].mean(axis=0) for person in range(count)])
    discriminates = METHODS[method].supervised and method != "rlda"
    within_rank = np.linalg.matrix_rank(pixels - means[people])
    total_rank = np.linalg.matrix_rank(pixels - pixels.mean(axis=0))
    one_pixel = width == 1 or (width == 2 and recipe.select)
    truths = {
        "One image is too few": len(people) == 1,
        "more than one class": discriminates and count == 1,
        "everyone has one image": discriminates and method != "mmc" and count == len(people),
        "same mean face": discriminates and (means == means[0]).all(),
        "needs a null space": method == "nlda" and within_rank >= (1 if one_pixel else total_rank),
        "two images of someone": recipe.select == "fisher" and count in (1, len(people)),
        "differ only in brightness": method == "ica1" and one_pixel,
    }
    return [reason for reason, true in truths.items() if true]


@each_method
@pytest.mark.parametrize("grid", [GRID, (1, 2), (1, 1)])
@pytest.mark.parametrize(
    ("images", "people"),
    [
        ([0], [0]),
        ([0, 1], [0, 0]),
        ([0, 20], [0, 1]),
        ([0, 1, 20], [0, 0, 1]),
        ([0, 12, 20], [0, 1, 2]),
        ([0, 0, 20], [0, 0, 1]),
        ([0, 0, 20], [0, 1, 1]),
        ([0, 20, 0, 20], [0, 0, 1, 1]),
    ],
)
def test_a_tiny_set_gives_a_result_or_a_reason(method, grid, images, people):
    width = np.prod(grid)
    rows = DataMatrix.of(PIXELS[images, :width], grid)
    for options in ({}, {"metric": "mahalanobis"}, *({"select": s} for s in catalog.SELECTIONS)):
        if "select" in options and METHODS[method].needs_grid:
            continue
        recipe = Recipe(method=method, **options)
        try:
            subspace = methods.fit(rows, np.array(people), recipe)
            table = distances(subspace, recipe, rows, PROBES[:, :width])
        except DataError as error:
            if not any(each in str(error) for each in fair_reasons(recipe, rows.whole(), people)):
                raise
            continue
        assert subspace.components
        assert np.isfinite([*table.flat, *subspace.contributions, subspace.energy]).all()


@each_method
@pytest.mark.parametrize("image", [PIXELS[0], PIXELS[0] / 7, 0 * PIXELS[0]])
def test_identical_images_are_refused(method, image):
    with pytest.raises(DataError, match="do not differ"):
        fitted(Recipe(method=method), np.tile(image, (6, 1)), np.arange(6) // 2)


def held_out_distances(rows, recipe, **options):
    kept = np.flatnonzero(np.arange(len(PEOPLE)) % 4)
    subspace = methods.fit(rows.select(kept), PEOPLE[kept], recipe, **options)
    return distances(subspace, recipe, rows.select(kept), rows.whole()[::4])


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].isometric])
def test_an_isometric_method_needs_only_coordinates(method):
    recipe, rows = Recipe(method=method), DataMatrix.of(PIXELS.astype(float), GRID)
    assert in_own_span(rows).width < len(PIXELS)
    expected = held_out_distances(rows, recipe)
    assert_allclose(held_out_distances(in_own_span(rows), recipe), expected, rtol=1e-6)


@each_method
@pytest.mark.parametrize("metric", [None, "l1", "mahalanobis-cosine"])
def test_the_shortcuts_for_folds_keep_the_distances(method, metric):
    recipe, rows = Recipe(method=method, metric=metric), DataMatrix.of(PIXELS.astype(float), GRID)
    quick = held_out_distances(methods.compressed(rows, recipe), recipe, distances_only=True)
    assert_allclose(quick, held_out_distances(rows, recipe), rtol=1e-5)


@pytest.mark.parametrize("method", [name for name in METHODS if METHODS[name].nested])
def test_a_nested_method_starts_with_its_smaller_fits(method):
    few, many = (fitted(Recipe(method=method, components=k), PIXELS.astype(float)) for k in (2, 7))
    codes = few.project(PROBES)
    assert_allclose(many.between(0, 2).project(PROBES), codes, atol=1e-5 * abs(codes).max())


@each_method
@pytest.mark.parametrize("images", [30, 200])
def test_the_route_for_large_sets_gives_the_same_distances(method, images, monkeypatch):
    pixels, people = faces([2] * (images // 2), grid=(12, 10))
    recipe = Recipe(method=method)
    tables = []
    for small_order in (linalg.SMALL_ORDER, 10):
        monkeypatch.setattr(linalg, "SMALL_ORDER", small_order)
        rows = DataMatrix.of(pixels, (12, 10))
        subspace = methods.fit(rows, people, recipe, distances_only=True)
        tables.append(distances(subspace, recipe, rows, PROBES[:, :120]))
    assert_allclose(*tables, rtol=1e-3)
