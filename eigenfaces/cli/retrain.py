from typing import Any

import click

import eigenfaces
from eigenfaces.cli import boundary, options, output


@click.command("retrain", cls=options.Command)
@options.model
@options.recipe()
@options.background
@options.scheduler
@options.output_format
def command(path: str, output_format: str, **recipe: Any) -> None:
    """Refit a model from the faces that it holds.

    Enrolled faces count too. Options that are not given stay as they are.

    \b
    Example:
      eigenfaces retrain --preset accurate
    """
    boundary.finish_once_committed()
    with eigenfaces.edit(path) as recognizer:
        recognizer.retrain(**recipe)
    output.model_summary(recognizer.info(), path, output_format)
