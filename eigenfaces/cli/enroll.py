from collections import Counter
from typing import Any

import click

import eigenfaces
from eigenfaces.cli import boundary, options, output


@click.command("enroll", cls=options.Command)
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
    """Add people, or more images of someone. A video gives a few varied frames.

    \b
    Example:
      eigenfaces enroll a.jpg b.jpg --name s41
      eigenfaces enroll ./newcomers
    """
    boundary.finish_once_committed()
    with eigenfaces.edit(path) as recognizer:
        before = Counter(recognizer.info().images_per_person)
        recognizer.enroll(data, refit=not no_refit, **choices)
    info = recognizer.info()
    added = Counter(info.images_per_person) - before
    headline = f"Enrolled {output.roll_call(added)}." if added else "Nothing was new."
    output.model_summary(info, path, output_format, headline, added=added)
