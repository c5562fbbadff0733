"""What click's parser lacks: sections in the help, and the shell's work on Windows."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from eigenfaces.core.text import some_of

_WINDOWS = os.name == "nt"


class Option(click.Option):
    """An option that the help lists under a section of its own."""

    def __init__(self, *names: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section


class Paths(Option):
    """An option that takes all the paths that follow it, as a shell's wildcard makes them."""

    def __init__(self, *names: Any, **settings: Any) -> None:
        settings.setdefault("callback", expanded)
        super().__init__(*names, multiple=True, **settings)


option, paths = partial(click.option, cls=Option), partial(click.option, cls=Paths)


class Command(click.Command):
    """Lists the plain options first, and then each section. It also feeds its `Paths`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for each in self.params:
            args = self._spread(ctx, args, each.opts[0]) if isinstance(each, Paths) else args
        return super().parse_args(ctx, args)

    def _spread(self, ctx: click.Context, args: list[str], flag: str) -> list[str]:
        """With `flag` before each of its paths, unless that leaves no DATA."""
        spread: list[str] = []
        for word in args:
            follows = spread[-2:-1] == [flag] or "".join(spread[-1:]).startswith(f"{flag}=")
            spread += [flag, word] if follows and not word.startswith("-") else [word]
        if spread == args:
            return args
        found = self.make_parser(ctx).parse_args(list(spread))[0]
        if "data" not in found or (isinstance(found["data"], tuple) and found["data"]):
            return spread
        if len(spread) > len(args) + 1:
            first, *middle, last = found[flag.lstrip("-")]
            ctx.fail(
                f"{some_of(middle)} could be for training or for {flag}. For {flag}: "
                f"{last} {flag} {first} {middle[0]} ... To train: {middle[0]} ... {last} "
                f"{flag} {first}"
            )
        return args

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for each in self.get_params(ctx):
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx)):
                sections.setdefault(getattr(each, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def refuse_repeats(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Click would keep the last value of a repeated option, and drop the others in silence."""
    ctx = click.Context(command, parent, command.name, resilient_parsing=True)
    for each, times in Counter(command.make_parser(ctx).parse_args(list(args))[2]).items():
        has_values = isinstance(each, click.Option) and (each.secondary_opts or not each.is_flag)
        if times > 1 and has_values and not each.multiple:
            names = "/".join([each.opts[-1], *each.secondary_opts])
            raise click.UsageError(f"{names} was given {times} times. Give it once.", ctx)


def at_home(args: Sequence[str]) -> list[str]:
    """On Windows, whose shells leave it to programs, `~` as the home folder."""
    home = re.compile(r"~($|[/\\])")
    return [os.path.expanduser(each) if _WINDOWS and home.match(each) else each for each in args]


def expanded(ctx: click.Context, param: click.Parameter, paths: Sequence[str]) -> tuple[str, ...]:
    """On Windows, the files that wildcards match. Brackets are first taken as part of a name."""
    if not _WINDOWS:
        return tuple(paths)
    matches = partial(glob.glob, recursive=True)
    found = (matches(path.replace("[", "[[]")) or matches(path) or [path] for path in paths)
    return tuple(file for files in found for file in sorted(files))
