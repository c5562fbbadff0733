"""The recipes that lists of options stand for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from eigenfaces.core.catalog import METHOD_OPTIONS, METHODS, Own
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.core.text import natural_key
from eigenfaces.errors import UsageError

# Each of these may have several values; the last changes fastest, so sweeps stay together.
_COMPARABLE = ("preset", "method", "features", "metric", "drop", "energy", "components")


def compared_recipes(options: dict[str, Any]) -> Iterator[Recipe]:
    """A recipe for each combination. A method's option goes to the methods that take it."""
    choices = {name: _listed(options.get(name)) for name in _COMPARABLE}
    if "all" in choices["method"]:
        choices["method"] = [*METHODS, *(each for each in choices["method"] if each != "all")]
    for name in ("method", "features"):
        choices[name] = list(_named(name, choices[name]))
    combinations = [
        options | dict(zip(choices, each, strict=True)) for each in product(*choices.values())
    ]
    plain = [Recipe.of(each["preset"], method=each["method"]) for each in combinations]
    if several := len({each.method for each in plain}) > 1:
        for name in METHOD_OPTIONS - {name for each in plain for name in each.traits.options}:
            if combinations[0].get(name) is not None:
                raise UsageError(f"`{name}` applies to none of these methods.")
    for combination, bare in zip(combinations, plain, strict=True):
        foreign = METHOD_OPTIONS - bare.traits.options.keys() if several else ()
        try:
            yield Recipe.of(**{k: value for k, value in combination.items() if k not in foreign})
        except UsageError as error:
            if len(choices["method"]) < len(METHODS) or not bare.traits.needs_grid:
                raise
            log.warning("Skipped %s: %s", bare.method, error)


def _named(option: str, values: list[Any]) -> Iterator[Any]:
    """The values, with a number after the name of any code that shares it with earlier code."""
    seen: Counter[str] = Counter()
    for given in values:
        value = None if given is None else checked(option, given)
        if isinstance(value, Own):
            seen[value] += 1
            value = Own.of(value.code, f"{value} #{seen[value]}") if seen[value] > 1 else value
        yield value


def _listed(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, set | frozenset):  # It has no order of its own.
        return sorted(value, key=lambda each: natural_key(str(each))) or [None]
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) or [None] if several else [value]
