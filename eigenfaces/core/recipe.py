"""The choices that define a model, checked once and stored with it."""

import math
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Self

from eigenfaces.core import catalog
from eigenfaces.core.catalog import METHOD_OPTIONS, METHODS, PRESETS
from eigenfaces.core.limits import MAX_FACE_PIXELS
from eigenfaces.errors import UsageError

_CHOICES: dict[str, Collection[str]] = {
    "method": METHODS,
    "features": catalog.FEATURES,
    "metric": catalog.METRICS,
    "select": catalog.SELECTIONS,
    "kernel": catalog.KERNELS,
}
_LEAST_WHOLE = {
    "components": 1,
    "pca_components": 1,
    "neighbors": 1,
    "degree": 1,
    "drop": 0,
    "seed": 0,
    "top": 1,
    "count": 1,
    "repeats": 1,
}
_GREATEST_REAL = {
    "energy": 1.0,
    "shrinkage": 1.0,
    "keep": 1.0,
    "false_accept": 0.5,
    "gamma": math.inf,
}
# These describe the images and the verdicts, so they outlast a change of preset.
_OUTSIDE_PRESETS = ("size", "detect", "seed", "false_accept")


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How faces become codes and how codes are compared.

    An option left at None takes the method's default; see `option`.
    """

    method: str = "pca"
    features: str = "pixels"
    metric: str | None = None
    energy: float | None = None
    components: int | None = None
    drop: int | None = None
    align: bool = False
    mirror: bool = False
    select: str | None = None
    keep: float | None = None
    pca_components: int | None = None
    shrinkage: float | None = None
    neighbors: int | None = None
    kernel: str | None = None
    gamma: float | None = None
    degree: int | None = None
    size: tuple[int, int] | None = None  # width, height
    detect: bool = False
    seed: int = 0
    false_accept: float = 0.01

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            object.__setattr__(self, name, checked(name, value))
        self._check_combination()

    @classmethod
    def of(cls, preset: str | None = None, **options: Any) -> "Recipe":
        """A preset (by default `classic`), overridden piece by piece."""
        return cls().changed(preset, **options)

    def changed(self, preset: str | None = None, **options: Any) -> Self:
        """This recipe with other options. Earlier ones that no longer apply fall away."""
        if unknown := options.keys() - {field.name for field in fields(self)}:
            raise UsageError(f"There is no recipe option called {min(unknown)}.")
        options = {name: value for name, value in options.items() if value is not None}
        kept = self.given()
        if preset is not None:
            if preset not in PRESETS:
                raise UsageError(f"`preset` is one of {', '.join(PRESETS)}, not {preset!r}.")
            kept = {name: kept[name] for name in _OUTSIDE_PRESETS if name in kept} | PRESETS[preset]
        method = checked("method", options.get("method", kept.get("method", "pca")))
        outdated = set(METHOD_OPTIONS - METHODS[method].options.keys())
        if options.keys() & {"energy", "components"}:
            outdated |= {"energy", "components"}
        if "kernel" in options:
            outdated |= {"degree", "gamma"}
        if kept.get("metric") == "yang" and method != "2dpca":
            outdated.add("metric")
        return type(self)(**{name: kept[name] for name in kept.keys() - outdated} | options)

    def given(self) -> dict[str, Any]:
        """The options that differ from the defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    def option(self, name: str) -> Any:
        """A method's option as given, or else its default."""
        value = getattr(self, name)
        return METHODS[self.method].options.get(name) if value is None else value

    @property
    def distance(self) -> str:
        """The metric in force."""
        return self.metric or METHODS[self.method].metric

    @property
    def second_opinion(self) -> bool:
        """Whether verdicts also compare outlines, which add nothing to lighting-proof features."""
        return self.features in ("pixels", "equalized")

    def with_default_counts(self) -> Self:
        return replace(self, components=None, pca_components=None, neighbors=None)

    @property
    def label(self) -> str:
        """A short name, such as `lda` or `accurate, components 40`."""
        given = {k: v for k, v in self.given().items() if k not in _OUTSIDE_PRESETS}
        name, implied = self.method, {"method": self.method}
        if PRESETS["accurate"].items() <= given.items():
            name, implied = "accurate", PRESETS["accurate"]
        rest = (k if v is True else f"{k} {v}" for k, v in given.items() if k not in implied)
        return ", ".join([name, *rest]).replace("_", "-")

    def _check_combination(self) -> None:
        method = METHODS[self.method]
        for name in sorted(self.given().keys() & METHOD_OPTIONS - method.options.keys()):
            raise UsageError(
                f"`{name}` does not apply to `method='{self.method}'`, "
                f"which takes {', '.join(f'`{each}`' for each in method.options)}."
            )
        if self.energy is not None and self.components is not None:
            raise UsageError("Give `energy` or `components`, not both.")
        if self.keep is not None and self.select is None:
            raise UsageError("`keep` applies only with `select`.")
        if self.degree is not None and self.kernel != "poly":
            raise UsageError("`degree` applies only with `kernel='poly'`.")
        if self.metric == "yang" and self.method != "2dpca":
            raise UsageError("`metric='yang'` applies only to `method='2dpca'`.")
        if method.needs_grid and (self.select or self.features not in catalog.IMAGE_FEATURES):
            raise UsageError(
                f"`method='{self.method}'` works on whole images: leave out `select`, "
                f"and use `features` {', '.join(catalog.IMAGE_FEATURES)}."
            )


def checked(name: str, value: Any) -> Any:
    """`value` as a plain Python value, if option `name` may take it."""
    if name in _CHOICES:
        if isinstance(value, str) and value in _CHOICES[name]:
            return value
        allowed = f"one of {', '.join(_CHOICES[name])}"
    elif name in _LEAST_WHOLE:
        if isinstance(value, Integral) and int(value) >= _LEAST_WHOLE[name]:
            return int(value)
        allowed = f"a whole number from {_LEAST_WHOLE[name]} up"
    elif name in _GREATEST_REAL:
        most = _GREATEST_REAL[name]
        if isinstance(value, Real) and math.isfinite(value) and 0 < float(value) <= most:
            return float(value)
        allowed = "above 0" + (f" and at most {most:g}" if math.isfinite(most) else "")
    elif name == "size":
        match value:
            case [Integral(), Integral()] if min(value) > 0 and math.prod(value) <= MAX_FACE_PIXELS:
                return int(value[0]), int(value[1])
        allowed = f"a width and a height, of 1 to {MAX_FACE_PIXELS:,} pixels in all"
    elif value in (True, False):
        return bool(value)
    else:
        allowed = "True or False"
    raise UsageError(f"`{name}` must be {allowed}, not {value!r}.")
