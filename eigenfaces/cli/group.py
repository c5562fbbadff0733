import click

import eigenfaces
from eigenfaces.cli import options, output
from eigenfaces.core.text import counted
from eigenfaces.report.tables import Table


@click.command("group", cls=options.Command)
@click.argument("photos", metavar="PHOTOS...", nargs=-1, required=True, callback=options.expanded)
@click.option("-o", "--output", "folder", metavar="FOLDER", help="Write each group's faces here.")
@options.exclude
@options.output_format
def command(
    photos: tuple[str, ...], folder: str | None, exclude: tuple[str, ...], output_format: str
) -> None:
    """Sort the faces in photos or crops by person.

    It needs no model, and would sooner split a person than merge two. FOLDER must be new or
    empty. Rename the folders in it after their people, and it is ready for `train`.

    \b
    Example:
      eigenfaces group holiday -o people
    """
    answers = eigenfaces.group(photos, output=folder, exclude=exclude)
    if output_format == "table":
        faces = [each for each in answers if not each.error]
        faces.sort(key=lambda each: (not each.group, each.group, each.no_face))
        words = (str(each.group or ("no face" if each.no_face else "alone")) for each in faces)
        rows = [[w, a.probe, output.place(a.box)] for w, a in zip(words, faces, strict=True)]
        groups = counted(max(each.group or 0 for each in answers), "group")
        written = counted(sum(bool(each.file) for each in answers), "face")
        note = f"Found {groups}." + f" Wrote their {written} to {folder}." * bool(folder)
        output.show(Table("", ["group", "probe", "box"], rows, 3, note))
    else:
        output.faces(answers, output_format, ["probe", "box", "group"], "file", "no_face", "error")
    if output.report_errors(answers):
        raise click.exceptions.Exit(1)
