import click

import eigenfaces
from eigenfaces.cli import boundary, options, output
from eigenfaces.core.text import some_of


@click.command("remove")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@options.model
@options.output_format
def command(names: tuple[str, ...], path: str, output_format: str) -> None:
    """Erase people from a model.

    Their pixels, codes and names go, and a basis that they shaped is refitted without them.

    \b
    Example:
      eigenfaces remove s7 s12
    """
    boundary.finish_once_committed()
    with eigenfaces.edit(path) as recognizer:
        recognizer.remove(*names)
    output.model_summary(
        recognizer.info(), path, output_format, f"Erased {some_of([*dict.fromkeys(names)])}."
    )
