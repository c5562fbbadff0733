"""The recipes that lists of options stand for."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from eigenfaces.core.catalog import METHOD_OPTIONS, METHODS
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import UsageError

# Each of these may have several values; the last changes fastest, so sweeps stay together.
_COMPARABLE = ("preset", "method", "features", "metric", "components")


def compared_recipes(options: dict[str, Any]) -> Iterator[Recipe]:
    """A recipe for each combination. A method's option goes to the methods that take it."""
    options = {name: value for name, value in options.items() if value is not None}
    choices = {name: _listed(options.pop(name, None)) for name in _COMPARABLE}
    if "all" in choices["method"]:
        choices["method"] = list(METHODS)
    combinations = [dict(zip(choices, each, strict=True)) for each in product(*choices.values())]
    methods = [Recipe.of(each["preset"], method=each["method"]).method for each in combinations]
    if len(set(methods)) > 1:
        for name in options.keys() & METHOD_OPTIONS:
            if not any(name in METHODS[method].options for method in methods):
                raise UsageError(f"`{name}` applies to none of these methods.")
    for combination, method in zip(combinations, methods, strict=True):
        foreign = METHOD_OPTIONS - METHODS[method].options.keys() if len(set(methods)) > 1 else ()
        own = {name: value for name, value in options.items() if name not in foreign}
        try:
            yield Recipe.of(**combination, **own)
        except UsageError as error:
            if len(choices["method"]) < len(METHODS) or not METHODS[method].needs_grid:
                raise
            log.warning("Skipped %s: %s", method, error)


def _listed(value: Any) -> Sequence[Any]:
    return list(value) or [None] if isinstance(value, list | tuple | range) else [value]
