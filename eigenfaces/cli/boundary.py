"""Where the library meets the terminal: errors, messages and progress bars."""

import io
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from time import monotonic
from typing import Any, cast

import click

from eigenfaces.core import progress
from eigenfaces.core.text import printable
from eigenfaces.errors import DamagedImagesError, EigenfacesError, UsageError

_INTERRUPTED = 130
_SECONDS_BEFORE_BAR = 0.3
# How the library names an option: `energy`, `method='pca'`, `force=True`.
_KEYWORD = re.compile(r"`([a-z_]+)(?:=(True|False|'[^'`]*'|[^`]+))?`")


class Boundary(click.Group):
    """Turns each expected failure into one line and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        progress.log.handlers, progress.log.propagate = [_Messages()], False
        progress.log.setLevel(logging.INFO)
        progress.display.set(_bar if sys.stderr.isatty() else None)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # Click leaves quietly.
        except DamagedImagesError as error:
            _fail(ctx, 1, error.args[0], *error.problems)
        except EigenfacesError as error:
            _fail(ctx, 2 if isinstance(error, UsageError) else 1, str(error))
        except MemoryError:
            _fail(ctx, 1, "There is not enough memory for this. Use a smaller --size.")
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            _fail(ctx, 1, f"{where}{error.strerror or error}. Check the disk and the permissions.")


def _worded(message: str) -> str:
    """A library message for the terminal, with its keyword arguments as flags."""
    return printable(_KEYWORD.sub(_as_flag, message))


def _as_flag(keyword: re.Match[str]) -> str:
    name, value = keyword.groups()
    if name not in _flags():
        return keyword[0]
    flag = _flags()[name]
    if value == "False":
        return f"--no-{flag[2:]}"
    return flag if value in (None, "True") else flag + " " + value.strip("'")


@cache
def _flags() -> dict[str, str]:
    """The flag of each keyword that some command takes."""
    context = click.get_current_context().find_root()
    group = cast(click.Group, context.command)
    commands = (group.get_command(context, name) for name in group.list_commands(context))
    parameters = (each for command in commands if command for each in command.params)
    options = (each for each in parameters if isinstance(each, click.Option))
    return {str(each.name): each.opts[-1] for each in options if each.name != "path"}


def _fail(ctx: click.Context, status: int, message: str, *details: str) -> None:
    click.echo("\n  ".join(map(_worded, [f"Error: {message}", *details])), err=True)
    ctx.exit(status)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.title()}: "
        click.echo(prefix + _worded(record.getMessage()), err=True)


def _bar(steps: Iterable[Any], total: int, label: str) -> Iterator[Any]:
    """A bar that appears only once the work proves to be long."""
    started, done, remaining = monotonic(), 0, iter(steps)
    for done, step in enumerate(remaining, 1):
        yield step
        if monotonic() - started > _SECONDS_BEFORE_BAR and done < total:
            break
    else:
        return
    with click.progressbar(length=total, label=label, file=sys.stderr) as bar:
        bar.update(done)
        for step in remaining:
            bar.update(1)
            yield step
