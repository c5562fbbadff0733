import click

import eigenfaces
from eigenfaces.cli import options, output


@click.command("export")
@click.argument("file", required=False)
@click.option("-o", "--output", "named", metavar="FILE", help="The same as FILE.")
@options.model
def command(file: str | None, named: str | None, path: str) -> None:
    """Write a model's numbers as .npz or .mat.

    The file holds the mean, basis, eigenvalues, contribution rates, loadings, codes and labels.

    \b
    Example:
      eigenfaces export -o faces.npz
    """
    if file and named:
        raise click.UsageError("Give FILE or --output, not both.")
    target = file or named or "eigenfaces.npz"
    eigenfaces.load(path, lazy=True).export(target)
    output.say(f"Wrote {target}")
