from typing import Any

import click

import eigenfaces
from eigenfaces.cli import boundary, options, output


@click.command("train", cls=options.Command)
@options.data
@options.model
@options.recipe()
@options.background
@options.reading
@click.option(
    "--force", is_flag=True, help="Overwrite faces that only MODEL has, or a file that is no model."
)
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
    boundary.finish_once_committed()
    recognizer = eigenfaces.train(data, **choices)
    replaced, info = recognizer.save(path, force=force), recognizer.info()
    done = [f"Read {output.roll_call(info.images_per_person)}."]
    if replaced:
        done.append(f"Replaced the model in {path}, which had {output.roll_call(replaced)}.")
    output.model_summary(info, path, output_format, *done, replaced=replaced or None)
    if output_format == "table" and info.caveat:
        output.say(info.caveat)
    if output_format == "table" and info.recipe.label == "pca":
        output.say("For changing light and poses, --preset accurate makes far fewer mistakes.")
