"""Checks on what callers pass, so that a wrong type is a `UsageError` that names it."""

import os
import reprlib
from collections.abc import Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.errors import DataError, UsageError
from eigenfaces.reading.entries import patterns_of

if TYPE_CHECKING:
    from eigenfaces.faces.labelled import Reading


def wrong(name: str, value: object, allowed: str) -> UsageError:
    return UsageError(f"`{name}` must be {allowed}, not {reprlib.repr(value)}.")


def path(name: str, value: object) -> str:
    if isinstance(value, str | os.PathLike) and "\0" not in (text := os.fsdecode(value)):
        return text
    raise wrong(name, value, "a path")


def person(name: str, value: object) -> str:
    """A name. Whole numbers serve as labels, so they name people too."""
    if isinstance(value, str | Integral):
        return str(value)
    raise wrong(name, value, "a person's name")


def several(value: Any) -> list[Any]:
    """One value or many, as a list."""
    single = isinstance(value, str | bytes | dict) or getattr(value, "shape", None) == ()
    return list(value) if isinstance(value, Iterable) and not single else [value]


def reading(options: dict[str, Any], model_path: str | None = None) -> "Reading":
    """Take the reading options out of `options`."""
    from eigenfaces.faces.labelled import Reading  # Probes need no labelling.
    from eigenfaces.model.albums import differ
    from eigenfaces.model.subjects import subject

    pattern = options.pop("label_pattern", None)
    if not isinstance(pattern, str | None):
        raise wrong("label_pattern", pattern, "a regular expression, as text")
    return Reading(
        exclude=patterns_of(options.pop("exclude", ())),
        label_pattern=pattern,
        skip_bad=checked("skip_bad", options.pop("skip_bad", False)),
        keep_duplicates=checked("keep_duplicates", options.pop("keep_duplicates", False)),
        model_path=model_path,
        choose=subject,
        differ=differ,
    )


def only_reading(options: dict[str, Any], model_path: str | None = None) -> "Reading":
    """As `reading`, for a call that takes no other options."""
    taken = reading(options, model_path)
    if options:
        raise UsageError(f"This call has no option called {min(options)}.")
    return taken


def background(value: Any, options: dict[str, Any]) -> Any:
    """The data of a background, if any. The word `none` also turns the general space off."""
    if isinstance(value, str) and value.lower() == "none":
        options["general"] = False
        return None
    return value


def numbers(name: str, value: Any, shape: tuple[int, ...]) -> Array:
    """One array of `shape`, or a stack of them."""
    allowed = f"numbers of shape {shape}, or a stack of those"
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise wrong(name, value, allowed) from error
    if array.dtype.kind in "fiu" and array.size and shape in (array.shape, array.shape[1:]):
        return array
    raise DataError(f"`{name}` must be {allowed}, not {array.dtype} of shape {array.shape}.")


def has_gaps(data: object, recipe: Recipe) -> TypeGuard[Array]:
    """Whether NaN marks missing pixels in `data`, for a method that takes them."""
    if not (recipe.traits.takes_missing and isinstance(data, np.ndarray)):
        return False
    return data.dtype.kind == "f" and data.ndim > 1 and bool(np.isnan(data).any())
