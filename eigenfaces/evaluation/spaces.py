"""Learning a space on some faces and giving codes for others, as every protocol does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby
from time import perf_counter
from typing import NamedTuple, TypeVar

from eigenfaces import methods
from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace, codes_of
from eigenfaces.errors import DataError
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.metrics import Metric
from eigenfaces.methods.data_matrix import DataMatrix

Found = TypeVar("Found")


class Cost(NamedTuple):
    components: int
    model_bytes: int
    seconds: float

    def plus(self, model_bytes: int = 0, seconds: float = 0) -> "Cost":
        return Cost(self.components, self.model_bytes + model_bytes, self.seconds + seconds)


@dataclass(eq=False)
class Learner:
    """Serves one sweep, whose largest recipe must come first: the others cut its fit down."""

    rows: DataMatrix  # of the faces to learn from
    labels: Integers
    wanted: DataMatrix  # of the faces to encode
    _fit: tuple[Subspace, float] | None = None

    def codes(self, recipe: Recipe) -> tuple[Floats, Metric, Cost]:
        """The wanted faces' prepared codes, and the metric that compares them."""
        started = perf_counter()
        if self._fit is None:
            subspace = methods.fit(self.rows, self.labels, recipe, distances_only=True)
            self._fit = subspace, perf_counter() - started
        else:
            subspace, started = self._fit[0], started - self._fit[1]
        if recipe.components and recipe.components < subspace.components:
            subspace = subspace.between(0, recipe.components)
        metric = methods.fit_metric(self.rows, subspace, recipe)
        codes = metric.prepare(codes_of(self.wanted.data, subspace))
        size = bytes_of(subspace, self.rows.dimension / self.rows.width)
        return codes, metric, Cost(subspace.components, size, perf_counter() - started)


def described(faces: Faces, examples: Faces, recipe: Recipe) -> DataMatrix:
    """The faces' feature rows. Whatever the features learn, they learn from `examples`."""
    extractor = Extractor.fit(examples, recipe)
    return DataMatrix(extractor.rows(faces.pixels, faces.signatures), extractor.grid)


def sweeps(recipes: Iterable[Recipe]) -> list[list[Recipe]]:
    """Runs of recipes that one fit can serve."""

    def fit_of(recipe: Recipe) -> Recipe:
        nested = recipe.components and recipe.traits.nested
        return replace(recipe, components=1) if nested else recipe

    return [list(alike) for _, alike in groupby(recipes, fit_of)]


def attempts(
    sweep: Sequence[Recipe], attempt: Callable[[Recipe], Found]
) -> list[Found | DataError]:
    """What each recipe gives, or why it cannot be fitted. The largest is tried first."""
    found: dict[Recipe, Found | DataError] = {}
    for recipe in sorted(sweep, key=lambda each: -(each.components or 0)):
        try:
            found[recipe] = attempt(recipe)
        except DataError as error:
            found[recipe] = error
    return [found[recipe] for recipe in sweep]


def by_recipe(by_split: Iterable[list[Found | DataError]]) -> list[list[Found] | DataError]:
    """For each recipe, what it gave on every split, or its first failure."""
    return [
        next((each for each in found if isinstance(each, DataError)), list(found))
        for found in zip(*by_split, strict=True)
    ]


def bytes_of(subspace: Subspace, widening: float = 1) -> int:
    """The size in single precision, had it been fitted on rows `widening` times as wide."""
    arrays = {each.name: getattr(subspace, each.name) for each in fields(subspace)}
    wide = ("mean", "landmarks") if "landmarks" in arrays else ("mean", "basis")
    numbers = (arrays[name].size * (widening if name in wide else 1) for name in {*wide, "basis"})
    return 4 * round(sum(numbers))
