"""The choices that define a model, checked once and stored with it."""

import math
import reprlib
import sys
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from inspect import isclass
from typing import Any, NamedTuple, Self

from eigenfaces.core import catalog
from eigenfaces.core.catalog import KERNELS, METHOD_OPTIONS, METHODS, METRICS, PRESETS, Own
from eigenfaces.core.limits import MAX_FACE_PIXELS
from eigenfaces.errors import UsageError

# These describe the images and the verdicts, so they outlast a change of preset.
_OUTSIDE_PRESETS = ("size", "detect", "seed", "false_accept")
_KERNEL_OPTIONS: set[str] = set().union(*KERNELS.values())


class Option(NamedTuple):
    """The values that an option takes, and what it is for."""

    kind: type  # bool, int, float, str, or tuple for a width and a height
    summary: str = ""
    choices: Collection[str] = ()
    least: int = 1  # of a whole number
    most: float = math.inf  # of a real number, which is above 0


def _option(kind: type, summary: str, default: Any = None, **bounds: Any) -> Any:
    return field(default=default, metadata={"option": Option(kind, summary, **bounds)})


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How faces become codes and how codes are compared.

    Each field is the one declaration of an option: its check, its help and the estimators'
    parameter come from it. An option left at None takes the method's default; see `option`.
    """

    method: str = _option(str, "The subspace method. [default: pca]", "pca", choices=METHODS)
    features: str = _option(str, "What describes a face.", "pixels", choices=catalog.FEATURES)
    metric: str | None = _option(str, "The distance between codes.", choices=METRICS)
    energy: float | None = _option(float, "Share of the variance to keep. [default: 0.99]", most=1)
    components: int | None = _option(int, "Components to keep, in place of `energy`.")
    drop: int | None = _option(int, "Leading components to drop; they often hold light.", least=0)
    align: bool = _option(bool, "Warp each face onto the mean face.", False)
    mirror: bool = _option(bool, "Use each mirror image too.", False)
    general: bool = _option(bool, "Add each face's code in the general face space.", False)
    select: str | None = _option(str, "Choose pixels first.", choices=catalog.SELECTIONS)
    keep: float | None = _option(float, "Share of the pixels to select. [default: 0.5]", most=1)
    pca_components: int | None = _option(int, "Size of the PCA step before a method.")
    shrinkage: float | None = _option(float, "rlda: pull of the scatter toward a sphere.", most=1)
    neighbors: int | None = _option(int, "lpp, npe: neighbours in the graph.")
    kernel: str | None = _option(str, "kpca: the kernel.", choices=KERNELS)
    gamma: float | None = _option(float, "kpca: the kernel's scale.")
    degree: int | None = _option(int, "kpca: the polynomial's degree.")
    size: tuple[int, int] | None = _option(tuple, "Faces' width and height. [default: their own]")
    detect: bool = _option(bool, "Find the faces in whole photos, or take them whole.", False)
    seed: int = _option(int, "Seed of all that is random. [default: 0]", 0, least=0)
    false_accept: float = _option(
        float, "Share of strangers that may be a match. [default: 0.01]", 0.01, most=0.5
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            if (value := getattr(self, each.name)) is not each.default:
                object.__setattr__(self, each.name, checked(each.name, value))
        self._check_combination()

    @classmethod
    def of(cls, preset: str | None = None, **options: Any) -> "Recipe":
        """A preset (by default `classic`), overridden piece by piece."""
        return cls().changed(preset, **options)

    def changed(self, preset: str | None = None, **options: Any) -> Self:
        """This recipe with other options. Earlier ones that no longer apply fall away."""
        if unknown := options.keys() - OPTIONS.keys():
            raise UsageError(f"There is no recipe option called {min(unknown)}.")
        options = {k: checked(k, value) for k, value in options.items() if value is not None}
        kept = self.given()
        if preset is not None:
            kept = {name: kept[name] for name in _OUTSIDE_PRESETS if name in kept}
            kept |= PRESETS[checked("preset", preset)]
        method = METHODS.get((kept | options).get("method", Recipe.method), catalog.OWN_METHOD)
        outdated = set(METHOD_OPTIONS - method.options.keys())
        if options.keys() & {"energy", "components"}:
            outdated |= {"energy", "components"}
        if "kernel" in options:
            outdated |= _KERNEL_OPTIONS
        if METRICS[self.distance].needs_runs and not method.gives_runs:
            outdated.add("metric")
        if options.get("features", "gabor") not in catalog.LOCAL_FEATURES:
            outdated.add("general")
        return type(self)(**{name: kept[name] for name in kept.keys() - outdated} | options)

    def given(self) -> dict[str, Any]:
        """The options that differ from the defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {each.name: value for each, value in values if value != each.default}

    def option(self, name: str) -> Any:
        """A method's option as given, or else its default."""
        value = getattr(self, name)
        return self.traits.options.get(name) if value is None else value

    @property
    def traits(self) -> catalog.Method:
        """What is known of the method."""
        return METHODS.get(self.method, catalog.OWN_METHOD)

    @property
    def distance(self) -> str:
        """The metric in force."""
        return self.metric or self.traits.metric

    @property
    def supervised(self) -> bool:
        """Whether the fit learns from the names."""
        return self.traits.supervised or catalog.SELECTIONS.get(self.select or "", False)

    @property
    def label(self) -> str:
        """A short name, such as `lda` or `accurate, components 40`."""
        given = {k: v for k, v in self.given().items() if k not in _OUTSIDE_PRESETS}
        name, implied = self.method, {"method": self.method}
        for preset, options in PRESETS.items():
            if options and options.items() <= given.items():
                name, implied = preset, options
        rest = {k.replace("_", "-"): v for k, v in given.items() if k not in implied}
        return ", ".join([name, *(k if v is True else f"{k} {v}" for k, v in rest.items())])

    def _check_combination(self) -> None:
        method = self.traits
        for name in sorted(self.given().keys() & METHOD_OPTIONS - method.options.keys()):
            raise UsageError(
                f"`{name}` does not apply to `method='{self.method}'`, "
                f"which takes {', '.join(f'`{each}`' for each in method.options) or 'no option'}."
            )
        if self.energy is not None and self.components is not None:
            raise UsageError("Give `energy` or `components`, not both.")
        if self.keep is not None and self.select is None:
            raise UsageError("`keep` applies only with `select`.")
        for name in self.given().keys() & _KERNEL_OPTIONS:
            if name not in KERNELS[self.option("kernel")]:
                kernel = next(each for each in KERNELS if name in KERNELS[each])
                raise UsageError(f"`{name}` applies only with `kernel='{kernel}'`.")
        if METRICS[self.distance].needs_runs and not method.gives_runs:
            fitting = next(each for each in METHODS if METHODS[each].gives_runs)
            raise UsageError(f"`metric='{self.metric}'` applies only to `method='{fitting}'`.")
        if self.features == "given" and (self.align or self.mirror or self.detect):
            raise UsageError(
                "Rows of numbers are no images, so they cannot be aligned, mirrored or searched "
                "for faces. Choose just a `method` and its options."
            )
        if self.general and self.features not in catalog.LOCAL_FEATURES:
            raise UsageError("`general` applies only with `features='gabor'` or lbp.")
        if isinstance(self.method, Own) and self.select:
            raise UsageError("A transformer takes no `select`. Put a selector in its pipeline.")
        if method.needs_grid and self.select:
            raise UsageError(f"{self.method} works on whole images. Leave out `select`.")
        if method.needs_grid and self.features not in catalog.IMAGE_FEATURES:
            raise UsageError(
                f"{self.method} works on whole images, which {self.features} features are not. "
                "Use `features='pixels'`, or another `method`."
            )


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Recipe)}
PRESET = Option(str, "A named recipe, which the other options change.", PRESETS)
_OTHER_OPTIONS = {"preset": PRESET} | dict.fromkeys(("top", "count", "repeats"), Option(int))


def checked(name: str, value: Any, option: Option | None = None) -> Any:
    """`value` as a plain Python value, if `option` may take it.

    By default that is the option called `name`, or else a switch.
    """
    option = option or OPTIONS.get(name) or _OTHER_OPTIONS.get(name, Option(bool))
    plain = _plain(value)
    transforms = hasattr(plain, "fit") and hasattr(plain, "transform")
    if {"method": transforms, "features": callable(plain)}.get(name) and not isclass(plain):
        return Own.of(plain)
    if option.kind is str:
        fits = isinstance(plain, Own) or (isinstance(plain, str) and plain in option.choices)
        own = {"method": ", or a scikit-learn transformer", "features": ", or a function"}
        allowed = f"one of {', '.join(option.choices)}{own.get(name, '')}"
    elif option.kind is int:
        fits = type(plain) is int and plain >= option.least
        allowed = f"a whole number from {option.least} up"
    elif option.kind is float:
        fits = type(plain) in (int, float) and 0 < plain <= min(option.most, sys.float_info.max)
        allowed = "above 0" + (f" and at most {option.most:g}" if option.most < math.inf else "")
    elif option.kind is tuple:
        plain = list(map(_plain, value)) if isinstance(value, tuple | list) else []
        whole = [type(each) for each in plain] == [int, int]
        fits = whole and min(plain) > 0 and math.prod(plain) <= MAX_FACE_PIXELS
        allowed = f"a width and a height, of 1 to {MAX_FACE_PIXELS:,} pixels in all"
    else:
        fits, allowed = type(plain) is bool, "True or False"
    if not fits:
        raise UsageError(f"`{name}` must be {allowed}, not {reprlib.repr(value)}.")
    return plain if option.kind is str else option.kind(plain)


def _plain(value: Any) -> Any:
    """Python's own scalar for one of numpy's."""
    return value.item() if getattr(value, "shape", None) == () else value
