import click

from eigenfaces.cli import options, output
from eigenfaces.core.catalog import METHODS
from eigenfaces.core.recipe import flag
from eigenfaces.report.tables import Table


@click.command("methods")
@options.output_format
def command(output_format: str) -> None:
    """List the subspace methods and their options.

    \b
    Example:
      eigenfaces methods
    """
    keys = ("summary", "supervised", "metric", "options")
    if output_format == "json":
        records = [{"method": n, **{k: getattr(m, k) for k in keys}} for n, m in METHODS.items()]
        output.as_json({"methods": records})
        return
    headings = ["method", "what it is", "metric", "options"]
    rows = []
    for name, method in METHODS.items():
        flags = (
            f"{flag(key)} {value}" if value else flag(key) for key, value in method.options.items()
        )
        rows.append([name, method.summary, method.metric, " ".join(flags)])
    if output_format == "csv":
        output.as_csv(headings, rows)
    else:
        output.show(Table("", headings, rows, len(headings)))
