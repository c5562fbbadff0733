"""Where the library meets the terminal: errors, messages and progress bars."""

import logging
import re
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from time import monotonic
from typing import Any, cast

import click

from eigenfaces.cli import parsing
from eigenfaces.core import executor, progress
from eigenfaces.core.text import printable
from eigenfaces.errors import DamagedImagesError, EigenfacesError, UsageError

# As the context's `obj`: the process ends with the command, so no signal handler is put back.
OWN_PROCESS = object()

_LOGGER_LOCK = threading.RLock()
_INTERRUPTED = 130
_SECONDS_BEFORE_BAR = 0.3
# How the library names an option: `energy`, `method='pca'`, `force=True`.
_KEYWORD = re.compile(r"`([a-z_]+)(?:=(True|False|'[^'`]*'|[^`]+))?`")


class Boundary(click.Group):
    """Turns each expected failure into one line and an exit status."""

    def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> Any:
        # Given no arguments, click would expand wildcards on Windows, even in `--exclude "s3*"`.
        args = parsing.at_home(sys.argv[1:]) if args is None else args
        return copy_context().run(super().main, args, *more, **settings)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            parsing.refuse_repeats(command, rest, ctx)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        progress.display.set(_bar if sys.stderr.isatty() else None)
        executor.may_start_processes.set(ctx.obj is OWN_PROCESS)
        try:
            with _messages_on_stderr():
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


def finish_once_committed() -> None:
    """Have Ctrl-C stop this command only while its model is unchanged, so that 130 means that."""
    from eigenfaces import storage

    if threading.current_thread() is threading.main_thread():
        ctx, handler = click.get_current_context().find_root(), signal.getsignal(signal.SIGINT)
        storage.around_commit.set(_point_of_no_return)
        if ctx.obj is not OWN_PROCESS:
            ctx.call_on_close(lambda: signal.signal(signal.SIGINT, handler))


@contextmanager
def _point_of_no_return() -> Iterator[None]:
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    except BaseException:
        signal.signal(signal.SIGINT, handler)
        raise


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    log = progress.log
    with _LOGGER_LOCK:  # Commands that run in threads share the logger, so they take turns.
        handlers, propagate, level = log.handlers, log.propagate, log.level
        try:
            log.handlers, log.propagate = [_Messages()], False
            log.setLevel(logging.INFO)
            yield
        finally:
            log.handlers, log.propagate = handlers, propagate
            log.setLevel(level)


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


def wipe_bar() -> None:
    """Clear a progress bar from the line where results are about to be printed."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        import shutil

        click.echo(f"\r{' ' * (shutil.get_terminal_size().columns - 1)}\r", nl=False, err=True)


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
