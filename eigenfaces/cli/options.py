"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import click

import eigenfaces
from eigenfaces.cli.parsing import Command as Command
from eigenfaces.cli.parsing import expanded as expanded
from eigenfaces.cli.parsing import option as option
from eigenfaces.cli.parsing import paths as paths
from eigenfaces.core import catalog
from eigenfaces.core.recipe import OPTIONS, PRESET, flag

if TYPE_CHECKING:
    ParamType = click.ParamType[Any]
else:  # Older releases of click take no type argument.
    ParamType = click.ParamType

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

DEFAULT_MODEL = "eigenfaces.model"

_COMMONEST = ("preset", "method", "components", "energy", "detect")
_COMPARABLE = ("preset", "method", "features", "metric", "components", "energy", "drop")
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


def _background(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> Any:
    found = expanded(ctx, param, given)
    return found[0] if len(found) == 1 else found or None


def _join_cluster(ctx: click.Context, param: click.Parameter, address: str | None) -> None:
    if address:
        ctx.with_resource(eigenfaces.cluster(address))


def recipe_option(name: str, several: bool = False, section: str | None = None) -> Decorator[Any]:
    """The flag for an option, as `Recipe` declares it."""
    kind, summary, choices, *_ = PRESET if name == "preset" else OPTIONS[name]
    summary = re.sub(r"`(\w+)`", lambda keyword: flag(keyword[1]), summary)
    text, bracket, default = summary.partition("[")
    if name == "method":
        listing, choices = "See `eigenfaces methods`.", [*choices, *["all"] * several]
    else:
        listing = f"One of {', '.join(choices)}." if choices else ""
    usual = "Options of some methods" if name in catalog.METHOD_OPTIONS else "More of the recipe"
    settings: dict[str, Any] = {
        "help": " ".join(filter(None, [text.strip(), listing, bracket + default])),
        "section": section or ("Options" if name in _COMMONEST else usual),
    }
    if kind is bool:
        return option(f"{flag(name)}/--no-{flag(name)[2:]}", default=None, **settings)
    each = click.Choice(list(choices)) if choices else _TYPES.get(kind, click.STRING)
    metavar = "NAME" if choices else {int: "K", float: "X"}.get(kind, each.name)
    if several:
        each, metavar = Several(each), metavar + ",..."
        settings |= {"multiple": True, "callback": _joined}
    return option(flag(name), type=each, metavar=metavar, **settings)


_TYPES: dict[type, ParamType] = {int: click.INT, float: click.FLOAT, tuple: Size()}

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
detect = recipe_option("detect")
scheduler = _rarely(
    "--scheduler",
    metavar="ADDRESS",
    callback=_join_cluster,
    expose_value=False,
    help="Run on the Dask scheduler at this address.",
)
background = paths(
    "--background",
    callback=_background,
    metavar="DATA...|none",
    section="More of the recipe",
    help="Learn the space from these other people; none leaves out the general space.",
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
    names = [*_COMMONEST, *(name for name in OPTIONS if name not in _COMMONEST)]
    return _together(*(recipe_option(name, comparing and name in _COMPARABLE) for name in names))
