from typing import Any

import click

import eigenfaces
from eigenfaces.cli import options, output


@click.command("train")
@options.data
@options.model
@options.recipe()
@options.reading
@click.option("--force", is_flag=True, help="Overwrite enrolled faces, or a file that is no model.")
@options.scheduler
@options.output_format
def command(
    data: tuple[str, ...], path: str, force: bool, output_format: str, **choices: Any
) -> None:
    """Build a model from labelled faces.

    DATA is a folder with a folder for each person, a flat folder, an archive, a list or a matrix.

    \b
    Example:
      eigenfaces train ./orl
      eigenfaces train ./photos --preset accurate --detect -m family.model
    """
    recognizer = eigenfaces.train(data, **choices)
    recognizer.save(path, force=force)
    info = recognizer.info()
    output.model_summary(info, path, output_format)
    if output_format == "table" and info.recipe.label == "pca":
        output.say("For changing light and poses, --preset accurate makes far fewer mistakes.")
