from typing import Any

import click

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.report import kinds


@click.command("plot")
@click.argument("kind", type=click.Choice(kinds.PLOTS), metavar="KIND")
@click.argument("probe", required=False)
@click.option("-o", "--output", "file", metavar="FILE", help="PNG, SVG or PDF. [default: KIND.png]")
@options.model
@click.option("--count", type=int, help="How many faces to show.")
@click.option(
    "--components",
    type=options.Several(click.INT),
    metavar="K,...",
    help="reconstruction: the numbers of components.",
)
@click.option("--embedding", type=click.Choice(kinds.EMBEDDINGS), help="scatter: the layout.")
@options.detect
def command(kind: str, probe: str | None, file: str | None, path: str, **choices: Any) -> None:
    """Draw a step of the method.

    KIND is mean, differences, eigenfaces, spectrum or scatter; or, with a PROBE image,
    reconstruction or match.

    \b
    Example:
      eigenfaces plot eigenfaces -o basis.png
      eigenfaces plot reconstruction probe.pgm --components 5,20,100
      eigenfaces plot match probe.pgm -o match.pdf
    """
    file = file or f"{kind}.png"
    eigenfaces.load(path, lazy=True).plot(kind, file, probe, **choices)
    output.say(f"Wrote {file}")
