import click

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.report.tables import Table


@click.command("info")
@options.model
@click.option("--check", is_flag=True, help="Verify every checksum, however large the model is.")
@options.output_format
def command(path: str, check: bool, output_format: str) -> None:
    """Describe a model, and list its people.

    \b
    Example:
      eigenfaces info -m family.model
    """
    info = eigenfaces.describe(path, check=check)
    output.model_summary(info, path, output_format)
    if output_format == "table":
        if info.caveat:
            output.say(info.caveat)
        rows = [[name, str(count)] for name, count in info.images_per_person.items()]
        output.say("")
        output.show(Table("", ["person", "images"], rows))
