from typing import Any

import click

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.core.text import counted


@click.command("enroll")
@options.data
@options.model
@click.option("--no-refit", is_flag=True, help="Keep the basis, however many newcomers there are.")
@options.detect
@options.reading
@options.scheduler
@options.output_format
def command(
    data: tuple[str, ...], path: str, no_refit: bool, output_format: str, **choices: Any
) -> None:
    """Add people, or more images of someone.

    \b
    Example:
      eigenfaces enroll a.jpg b.jpg --name s41
      eigenfaces enroll ./newcomers
    """
    with eigenfaces.edit(path) as recognizer:
        added = recognizer.enroll(data, refit=not no_refit, **choices)
    headline = f"Enrolled {counted(added, 'image')}." if added else "Nothing was new."
    output.model_summary(recognizer.info(), path, output_format, headline)
