"""The command line. Each command is a few lines over the Python API."""

import click

from eigenfaces import __version__
from eigenfaces.cli import (
    demo,
    enroll,
    evaluate,
    export,
    info,
    methods,
    plot,
    recognize,
    remove,
    rename,
    retrain,
    train,
)
from eigenfaces.cli.boundary import Boundary


@click.group(cls=Boundary, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="eigenfaces")
def main() -> None:
    """Face recognition by subspace methods.

    \b
    Example:
      eigenfaces train ./orl
      eigenfaces recognize probe.pgm
    """


for module in (
    demo,
    train,
    enroll,
    recognize,
    evaluate,
    info,
    remove,
    rename,
    retrain,
    methods,
    plot,
    export,
):
    main.add_command(module.command)
