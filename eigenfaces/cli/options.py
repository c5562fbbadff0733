"""Options that several commands share."""

import re
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar

import click

import eigenfaces
from eigenfaces.core import catalog

if TYPE_CHECKING:
    ParamType = click.ParamType[Any]
else:  # Older releases of click take no type argument.
    ParamType = click.ParamType

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]

DEFAULT_MODEL = "eigenfaces.model"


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


def _join_cluster(ctx: click.Context, param: click.Parameter, address: str | None) -> None:
    if address:
        ctx.with_resource(eigenfaces.cluster(address))


data = click.argument("data", nargs=-1, required=True)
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
exclude = click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out matching files; repeatable."
)
detect = click.option(
    "--detect/--no-detect", default=None, help="Find the faces in whole photos, or take them whole."
)
false_accept = click.option(
    "--false-accept", type=float, help="Share of strangers that may be a match. [default: 0.01]"
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    callback=_join_cluster,
    expose_value=False,
    help="Run on the Dask scheduler at this address.",
)
reading = _together(
    click.option(
        "--name", "labels", metavar="NAME", help="The one person whom all the images show."
    ),
    click.option(
        "--label-pattern", metavar="REGEX", help="Its first group finds the person in a file name."
    ),
    exclude,
    click.option("--skip-bad", is_flag=True, help="Go on without damaged images."),
    click.option("--keep-duplicates", is_flag=True, help="Keep copies of an image."),
)


def recipe(*, comparing: bool = False) -> Decorator[Any]:
    """The options of a `Recipe`. When `comparing`, the main ones take several values."""

    def main(name: str, kind: ParamType, summary: str) -> Any:
        metavar = "K" if kind is click.INT else "NAME"
        if comparing:
            kind, metavar = Several(kind), metavar + ",..."
        return click.option(name, type=kind, metavar=metavar, help=summary)

    def listed(name: str, choices: Collection[str]) -> Any:
        return main(name, click.Choice(list(choices)), f"One of {', '.join(choices)}.")

    methods = click.Choice([*catalog.METHODS, *(["all"] if comparing else [])])
    return _together(
        listed("--preset", catalog.PRESETS),
        main("--method", methods, "See `eigenfaces methods`. [default: pca]"),
        listed("--features", catalog.FEATURES),
        listed("--metric", catalog.METRICS),
        click.option("--energy", type=float, help="Share of the variance to keep. [default: 0.99]"),
        main("--components", click.INT, "Components to keep, in place of --energy."),
        click.option("--drop", type=int, help="Leading components to drop; they often hold light."),
        click.option("--size", type=Size(), help="Size of the faces. [default: their own]"),
        detect,
        click.option("--align/--no-align", default=None, help="Warp each face onto the mean face."),
        click.option("--mirror/--no-mirror", default=None, help="Use each mirror image too."),
        click.option(
            "--select", type=click.Choice(catalog.SELECTIONS), help="Choose pixels first."
        ),
        click.option("--keep", type=float, help="Share of the pixels to select. [default: 0.5]"),
        click.option("--pca-components", type=int, help="Size of the PCA step before a method."),
        click.option("--shrinkage", type=float, help="rlda: pull of the scatter toward a sphere."),
        click.option("--neighbors", type=int, help="lpp, npe: neighbours in the graph."),
        click.option("--kernel", type=click.Choice(catalog.KERNELS), help="kpca: the kernel."),
        click.option("--gamma", type=float, help="kpca: the kernel's scale."),
        click.option("--degree", type=int, help="kpca: the polynomial's degree."),
        false_accept,
        click.option("--seed", type=int, help="Seed of all that is random. [default: 0]"),
    )
