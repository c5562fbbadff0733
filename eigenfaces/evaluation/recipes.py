"""The recipes that lists of options stand for."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from eigenfaces.core.catalog import METHOD_OPTIONS, METHODS
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.text import natural_key
from eigenfaces.errors import UsageError

# Each of these may have several values; the last changes fastest, so sweeps stay together.
_COMPARABLE = ("preset", "method", "features", "metric", "drop", "energy", "components")


def compared_recipes(options: dict[str, Any]) -> Iterator[Recipe]:
    """A recipe for each combination. A method's option goes to the methods that take it."""
    choices = {name: _listed(options.get(name)) for name in _COMPARABLE}
    if "all" in choices["method"]:
        choices["method"] = list(METHODS)
    combinations = [
        options | dict(zip(choices, each, strict=True)) for each in product(*choices.values())
    ]
    methods = [Recipe.of(each["preset"], method=each["method"]).method for each in combinations]
    if len(set(methods)) > 1:
        for name in METHOD_OPTIONS - {name for each in methods for name in METHODS[each].options}:
            if combinations[0].get(name) is not None:
                raise UsageError(f"`{name}` applies to none of these methods.")
    for combination, method in zip(combinations, methods, strict=True):
        foreign = METHOD_OPTIONS - METHODS[method].options.keys() if len(set(methods)) > 1 else ()
        try:
            yield Recipe.of(**{k: value for k, value in combination.items() if k not in foreign})
        except UsageError as error:
            if len(choices["method"]) < len(METHODS) or not METHODS[method].needs_grid:
                raise
            log.warning("Skipped %s: %s", method, error)


def _listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, set | frozenset):  # It has no order of its own.
        return sorted(value, key=lambda each: natural_key(str(each))) or [None]
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) or [None] if several else [value]
