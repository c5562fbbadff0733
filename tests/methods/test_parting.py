"""A fit in which different people share a code is refused, with a way out that works."""

import re

import numpy as np
import pytest

from eigenfaces import methods
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import DataError
from eigenfaces.matching.search import Index
from eigenfaces.methods.data_matrix import DataMatrix
from support import made_up

IMAGES = made_up(10, 4)[0]
PEOPLE = np.arange(40) // 4


def own_people(chosen, people=None, images=IMAGES, **options):
    """Whom each of the chosen images is nearest to, in a gallery of them all."""
    rows = DataMatrix.of(images[chosen].reshape(len(chosen), -1), images.shape[1:])
    people, recipe = PEOPLE[chosen] if people is None else people, Recipe(**options)
    subspace = methods.fit(rows, people, recipe)
    metric = methods.fit_metric(rows, subspace, recipe)
    gallery = Index(metric.prepare(subspace.project(rows.whole())), people, metric)
    methods.require_parted(gallery, rows.data, recipe)
    return people[gallery.nearest(gallery.codes).images[:, 0]].tolist()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seconds", [[1], [1, 5], [1, 5, 9]])
def test_defaults_part_people_of_whom_few_have_two_images(method, seconds):
    chosen = sorted([*range(0, 40, 4), *seconds])
    if method == "lda" and len(seconds) == 1:
        with pytest.raises(DataError, match=r"1 number a face.*Use `method='rlda'`\.$"):
            own_people(chosen, method=method)
    else:
        assert own_people(chosen, method=method) == PEOPLE[chosen].tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "lda", "components": 1},
        {"method": "rlda", "pca_components": 1},
        {"method": "ppca", "energy": 0.01},
        {"method": "lpp", "components": 1, "neighbors": 2},
        {"metric": "mahalanobis-cosine", "components": 1},
        {"select": "variance", "keep": 1e-6},
    ],
)
def test_the_way_out_works(options):
    with pytest.raises(DataError, match="cannot tell these people apart") as refusal:
        own_people(range(40), **options)
    method, *left_out = re.findall(r"`(?:method=')?(\w+)'?`", str(refusal.value))
    assert set(left_out) <= options.keys()
    kept = {name: options[name] for name in options.keys() - left_out}
    assert own_people(range(40), **kept | {"method": method}) == PEOPLE.tolist()


def test_faces_along_one_line_are_sent_to_a_plain_distance():
    images = np.stack([IMAGES[0] // 2 + level for level in (0, 10, 20, 60)])
    with pytest.raises(DataError, match="Use `method='pca'` with `energy=1`"):
        own_people(range(4), np.arange(4), images, method="rlda")
    assert own_people(range(4), np.arange(4), images, energy=1) == [0, 1, 2, 3]


def test_one_component_is_enough_for_two_people_or_a_plain_distance():
    assert own_people(range(8), method="lda") == PEOPLE[:8].tolist()
    assert own_people(range(40), components=1) == PEOPLE.tolist()


def test_one_image_under_two_names_is_no_fault_of_the_fit():
    assert own_people([0, 0, 4], np.arange(3)) == [0, 0, 2]


def test_a_kernel_too_narrow_to_reach_another_face_is_refused():
    with pytest.raises(DataError, match="Lower `gamma`"):
        own_people(range(40), method="kpca", gamma=1)
