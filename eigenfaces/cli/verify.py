import click

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.report.tables import Table, chance, distance


@click.command("verify", cls=options.Command)
@click.argument("reference")
@click.argument("probes", metavar="PROBE...", nargs=-1, required=True, callback=options.expanded)
@click.option("-m", "--model", metavar="MODEL", help="A model of other faces from this camera.")
@options.recipe_option("false_accept", section="Options")
@options.output_format
def command(
    reference: str,
    probes: tuple[str, ...],
    model: str | None,
    false_accept: float | None,
    output_format: str,
) -> None:
    """Say whether each face is the person in REFERENCE.

    It takes photos and crops, and needs no model. REFERENCE may be a folder of one person.

    \b
    Example:
      eigenfaces verify passport.jpg selfie.jpg
    """
    answers = eigenfaces.verify(reference, probes, model=model, false_accept=false_accept)
    if output_format != "table":
        keys = ["probe", "verdict", "distance", "stranger_chance"]
        output.faces(answers, output_format, keys, "error")
    else:
        cells = [
            [
                each.probe,
                output.place(each.box),
                each.verdict.value,
                "" if each.distance is None else distance(each.distance),
                chance(each.stranger_chance),
            ]
            for each in answers
        ]
        output.show(Table("", ["probe", "box", "verdict", "distance", "stranger chance"], cells, 3))
    if output.report_errors(answers):
        raise click.exceptions.Exit(1)
