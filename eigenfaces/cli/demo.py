from pathlib import Path

import click

import eigenfaces
from eigenfaces.cli import boundary, evaluate, output, recognize
from eigenfaces.core.text import some_of
from eigenfaces.reading import orl_sample

_STRANGER, _PROBES = "s40", ("s1/10.pgm", "s7/10.pgm", "s40/10.pgm")


@click.command("demo")
@click.argument("folder", type=click.Path(path_type=Path), default="data", metavar="[DIR]")
def command(folder: Path) -> None:
    """Write the sample faces to DIR/orl, then train, recognize and evaluate.

    DIR is `data` by default. The demo's model and report go there too.

    \b
    Example:
      eigenfaces demo
    """
    faces, path, report = (str(folder / name) for name in ("orl", "demo.model", "report.html"))
    left_out = orl_sample.write_orl(folder / "orl")
    output.say(f"The sample faces are in {faces}. {orl_sample.CREDIT}")
    output.say(
        f"{some_of(left_out)} are damaged in this copy and left out, "
        "so the figures differ a little from the original set's."
    )

    _step(f"train {faces} --exclude 10.pgm --exclude {_STRANGER} -m {path}")
    recognizer = eigenfaces.train(faces, exclude=["10.pgm", _STRANGER])
    output.model_summary(recognizer.info(), path, "table")

    probes = [str(folder / "orl" / name) for name in _PROBES]
    _step(f"recognize {' '.join(probes)} -m {path}")
    output.show(recognize.table(recognizer.recognize(probes)))
    output.say(f"The model has seen none of these images, and {_STRANGER} is a stranger to it.")
    output.say("The distance only finds the nearest person. The verdict is judged apart from it.")

    _step(f"evaluate {faces} --preset classic,accurate --report {report}")
    evaluation = eigenfaces.evaluate(faces, preset=["classic", "accurate"])
    evaluate.show(evaluation, "table")
    evaluation.write_report(report)
    boundary.finish_once_committed()
    recognizer.save(path)  # Last, so that an interrupted demo changes no model.
    output.say("")
    output.say(f"Open the report: {report}")


def _step(arguments: str) -> None:
    output.say("")
    output.say(f"$ eigenfaces {arguments}")
