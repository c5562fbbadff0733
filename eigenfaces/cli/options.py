"""Options that several commands share."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

import eigenfaces
from eigenfaces.cli.parsing import Command as Command
from eigenfaces.cli.parsing import expanded as expanded
from eigenfaces.cli.parsing import option as option
from eigenfaces.core import catalog

if TYPE_CHECKING:
    ParamType = click.ParamType[Any]
else:  # Older releases of click take no type argument.
    ParamType = click.ParamType

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

DEFAULT_MODEL = "eigenfaces.model"

_of_recipe = partial(option, section="The recipe")
_of_method = partial(option, section="Options of single methods")
_of_reading = partial(option, section="Reading the data")
_rarely = partial(option, section="Seldom needed")


class Size(ParamType):
    name = "WIDTHxHEIGHT"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not (match := re.fullmatch(r"\s*([0-9]+)\s*[xX×]\s*([0-9]+)\s*", value)):
            self.fail(f"{value!r} is not a size such as 92x112.", param, ctx)
        return int(match[1]), int(match[2])


class Several(ParamType):
    """Values separated by commas."""

    def __init__(self, each: ParamType) -> None:
        self.each, self.name = each, f"{each.name},..."

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return [self.each.convert(part.strip(), param, ctx) for part in value.split(",")]


def _together(*decorators: Any) -> Decorator[Any]:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _joined(ctx: click.Context, param: click.Parameter, lists: tuple[list[Any], ...]) -> Any:
    return [value for values in lists for value in values] or None


def _join_cluster(ctx: click.Context, param: click.Parameter, address: str | None) -> None:
    if address:
        ctx.with_resource(eigenfaces.cluster(address))


data = click.argument("data", nargs=-1, required=True, callback=expanded)
model = click.option(
    "-m",
    "--model",
    "path",
    metavar="MODEL",
    default=DEFAULT_MODEL,
    envvar="EIGENFACES_MODEL",
    help=f"The model's file. [default: $EIGENFACES_MODEL, or {DEFAULT_MODEL}]",
)
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"]),
    default="table",
    help="How to print the results.",
)
exclude = _of_reading(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out matching files; repeatable."
)
detect = click.option(
    "--detect/--no-detect", default=None, help="Find the faces in whole photos, or take them whole."
)
false_accept = partial(
    option,
    "--false-accept",
    type=float,
    help="Share of strangers that may be a match. [default: 0.01]",
)
scheduler = _rarely(
    "--scheduler",
    metavar="ADDRESS",
    callback=_join_cluster,
    expose_value=False,
    help="Run on the Dask scheduler at this address.",
)
reading = _together(
    _of_reading(
        "--name", "labels", metavar="NAME", help="The one person whom all the images show."
    ),
    _of_reading(
        "--label-pattern", metavar="REGEX", help="Its first group finds the person in a file name."
    ),
    exclude,
    _of_reading("--skip-bad", is_flag=True, help="Go on without damaged images."),
    _of_reading("--keep-duplicates", is_flag=True, help="Keep copies of an image."),
)


def recipe(*, comparing: bool = False) -> Decorator[Any]:
    """The options of a `Recipe`. When `comparing`, the main ones take several values."""

    def main(name: str, kind: ParamType, summary: str, section: str = "The recipe") -> Any:
        metavar = {"integer": "K", "float": "SHARE"}.get(kind.name, "NAME")
        settings = {"type": kind, "metavar": metavar}
        if comparing:
            settings = {"type": Several(kind), "metavar": metavar + ",..."}
            settings |= {"multiple": True, "callback": _joined}
        return option(name, help=summary, section=section, **settings)

    def listed(name: str, choices: Collection[str], section: str = "The recipe") -> Any:
        return main(name, click.Choice(list(choices)), f"One of {', '.join(choices)}.", section)

    methods = click.Choice([*catalog.METHODS, *(["all"] if comparing else [])])
    return _together(
        listed("--preset", catalog.PRESETS, "Options"),
        main("--method", methods, "See `eigenfaces methods`. [default: pca]", "Options"),
        detect,
        listed("--features", catalog.FEATURES),
        listed("--metric", catalog.METRICS),
        main("--energy", click.FLOAT, "Share of the variance to keep. [default: 0.99]"),
        main("--components", click.INT, "Components to keep, in place of --energy."),
        main("--drop", click.INT, "Leading components to drop; they often hold light."),
        _of_recipe("--size", type=Size(), help="Size of the faces. [default: their own]"),
        _of_recipe("--align/--no-align", default=None, help="Warp each face onto the mean face."),
        _of_recipe("--mirror/--no-mirror", default=None, help="Use each mirror image too."),
        _of_recipe("--select", type=click.Choice(catalog.SELECTIONS), help="Choose pixels first."),
        _of_recipe("--keep", type=float, help="Share of the pixels to select. [default: 0.5]"),
        false_accept(section="The recipe"),
        _of_recipe("--seed", type=int, help="Seed of all that is random. [default: 0]"),
        _of_method("--pca-components", type=int, help="Size of the PCA step before a method."),
        _of_method("--shrinkage", type=float, help="rlda: pull of the scatter toward a sphere."),
        _of_method("--neighbors", type=int, help="lpp, npe: neighbours in the graph."),
        _of_method("--kernel", type=click.Choice(catalog.KERNELS), help="kpca: the kernel."),
        _of_method("--gamma", type=float, help="kpca: the kernel's scale."),
        _of_method("--degree", type=int, help="kpca: the polynomial's degree."),
    )
