"""The command line. Each command is a module of a few lines over the Python API."""

from importlib import import_module

import click

from eigenfaces import __version__
from eigenfaces.cli.boundary import Boundary

_COMMANDS = (
    *("demo", "train", "enroll", "recognize", "verify", "group", "evaluate", "info"),
    *("remove", "rename", "retrain", "methods", "plot", "export"),
)


class _Commands(Boundary):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # For a mistyped name all are needed, so that click can suggest one.
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:
            self.add_command(import_module(f"eigenfaces.cli.{name}").command)
        return super().get_command(ctx, cmd_name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="eigenfaces")
def main() -> None:
    """Face recognition by subspace methods.

    \b
    Example:
      eigenfaces train ./orl
      eigenfaces recognize probe.pgm
    """
