"""Where the library meets the terminal: errors, messages and progress bars."""

import io
import logging
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import Any

import click

from eigenfaces import progress
from eigenfaces.errors import DamagedImagesError, EigenfacesError, UsageError
from eigenfaces.text import printable

_INTERRUPTED = 130
_SECONDS_BEFORE_BAR = 0.3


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


def _fail(ctx: click.Context, status: int, message: str, *details: str) -> None:
    click.echo("\n  ".join(map(printable, [f"Error: {message}", *details])), err=True)
    ctx.exit(status)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "" if record.levelno < logging.WARNING else f"{record.levelname.title()}: "
        click.echo(prefix + printable(record.getMessage()), err=True)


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
