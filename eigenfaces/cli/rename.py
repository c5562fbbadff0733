import click

import eigenfaces
from eigenfaces.cli import boundary, options, output


@click.command("rename")
@click.argument("old")
@click.argument("new")
@options.model
@click.option("--merge", is_flag=True, help="NEW is already in the model, and is the same person.")
@options.output_format
def command(old: str, new: str, path: str, merge: bool, output_format: str) -> None:
    """Change a person's name.

    \b
    Example:
      eigenfaces rename s7 "Subject 7"
    """
    boundary.finish_once_committed()
    with eigenfaces.edit(path) as recognizer:
        recognizer.rename(old, new, merge=merge)
    output.model_summary(recognizer.info(), path, output_format, f"Renamed {old} to {new}.")
