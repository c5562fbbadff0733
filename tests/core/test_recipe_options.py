import numpy as np
import pytest

from eigenfaces.core.recipe import OPTIONS, Recipe, checked
from eigenfaces.errors import UsageError

NEVER_RIGHT = [np.array([1, 2]), np.array([1]), np.array([]), ["pca"], {}, b"pca", "1", 1j, np.nan]
WRONG = {
    bool: [0, 1, "False"],
    int: [True, False, np.True_, 2.0, -1],
    float: [True, np.True_, 0, np.inf, 10**400],
    str: [1, True, np.array(["pca"])],
    tuple: [(True, True), (4.0, 4), (4, 4, 4), (0, 4), 4, (np.ones(2, int), 4)],
}


@pytest.mark.parametrize("name", OPTIONS)
def test_a_wrong_value_is_refused_by_name(name):
    for value in NEVER_RIGHT + WRONG[OPTIONS[name].kind]:
        for make in (Recipe, Recipe.of):
            with pytest.raises(UsageError, match=f"`{name}` must be"):
                make(**{name: value})


@pytest.mark.parametrize("name", ["preset", "top", "repeats", "closed_set"])
def test_so_it_is_outside_a_recipe(name):
    for value in [*NEVER_RIGHT, None]:
        with pytest.raises(UsageError, match=f"`{name}` must be"):
            checked(name, value)


def test_numpys_scalars_become_pythons():
    plain = {"method": "rlda", "components": 3, "align": True, "shrinkage": 0.5}
    given = Recipe(**{name: np.array([value])[0] for name, value in plain.items()}).given()
    assert repr(given) == repr(plain)
    assert repr(Recipe(size=list(np.array([4, 5]))).size) == "(4, 5)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "2dpca", "features": "lbp"}, "lbp features are not. Use `features='pixels'`"),
        ({"method": "symmetric", "preset": "accurate"}, "gabor features are not"),
        ({"method": "2dpca", "select": "fisher"}, "Leave out `select`"),
        ({"method": "kpca", "degree": 3}, "only with `kernel='poly'`"),
        ({"metric": "yang"}, "only to `method='2dpca'`"),
    ],
)
def test_a_refusal_names_the_options_at_fault(options, message):
    with pytest.raises(UsageError, match=message) as refusal:
        Recipe.of(**options)
    assert ("select" in str(refusal.value)) == ("select" in options)


def test_options_that_no_longer_apply_fall_away():
    assert Recipe(method="2dpca", metric="yang").changed(method="pca") == Recipe()
    assert Recipe(method="kpca", kernel="poly", degree=3).changed(kernel="rbf").degree is None
