"""The manual's commands and code run, its links lead somewhere, and it leaves no option out."""

import doctest
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.cli import main
from eigenfaces.core.catalog import METHODS
from support import WINE, run, scene, write_set

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"])
REFERENCE = runpy.run_path(ROOT / "scripts/reference.py")
PUBLIC = dict(REFERENCE["documented"]())


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def examples(page):
    """Python blocks as text, and commands as lists. `test_scale` covers those for a cluster."""
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text_of(page), re.M | re.S):
        if language == "python":
            yield code
        else:
            lines = (shlex.split(line, comments=True) for line in code.splitlines())
            yield from (w[1:] for w in lines if w[0] == "eigenfaces" and "--scheduler" not in w)


@pytest.fixture
def readers_files(orl):
    shutil.copytree(orl, "data/orl")
    shutil.make_archive("att_faces", "zip", orl)
    lines = (f"{path};{path.parent.name}\n" for path in Path("data/orl").glob("*/1.pgm"))
    Path("faces.csv").write_text("".join(lines))
    images, people = eigenfaces.read_faces(orl)
    write_set("new-images", images[::10, :, ::-1], people[::10])
    write_set("photos", list(map(scene, images[:60:5])), people[:60:5])
    Image.fromarray(scene(images[1], images[11])).save("group.jpg")


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples(p))], ids=lambda p: p.name)
def test_the_examples_run(page, readers_files):
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            assert run(*example).stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)', text_of(page)):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_references_leave_nothing_out():
    context, commands = click.Context(main), text_of("docs/commands.md")
    for name in main.list_commands(context):
        assert f"| `{name}" in commands
        for parameter in main.get_command(context, name).params:
            assert all(flag in commands for flag in parameter.opts if flag.startswith("-"))
    described, _, rest = text_of("docs/methods.md").partition("## Departures")
    for part in (described, rest.partition("## Accuracy")[2]):
        assert all(part.count(f"| `{name}` |") == 1 for name in METHODS)
    public = [name for name in dir(eigenfaces.Recognizer) if not name.startswith("_")]
    assert all(re.search(rf"`{name}\b", text_of("docs/python.md")) for name in public)


def test_the_api_reference_is_current():
    assert text_of("docs/reference.md") == REFERENCE["page"](), "run scripts/reference.py"


@pytest.fixture(scope="module")
def example_model(orl):
    return eigenfaces.train(orl, exclude=["10.pgm", "s40"], components=40).model


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_the_docstrings_examples_hold(name, orl, example_model):
    shutil.copytree(orl, "data/orl")
    recognizer = eigenfaces.Recognizer(example_model)
    recognizer.save("faces.model")
    given = {"eigenfaces": eigenfaces, "recognizer": recognizer}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, given, name, None, None)
    assert not doctest.DocTestRunner(verbose=False).run(example).failed


def in_a_kernel(notebook):
    """Each code cell's outputs. Its kernel imports the package that is under test."""
    import nbclient

    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "IPYTHONDIR": os.path.abspath("ipython")}
    nbclient.NotebookClient(notebook, timeout=600).execute(env=environment)
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def pictures_in(outputs):
    return sum("image/png" in each.get("data", ()) for each in outputs)


@pytest.mark.skipif(WINE, reason="nbformat needs bcryptprimitives.dll, which Wine 8 lacks")
def test_the_notebook_runs_and_shows_each_plot_once():
    import nbformat

    notebook = nbformat.read(ROOT / "docs/eigenfaces.ipynb", 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for code in (
        "import sys; assert 'matplotlib.pyplot' not in sys.modules",
        "import matplotlib.pyplot as plt; plt.close(plt.figure())",
        "recognizer.plot('mean')",
    ):
        notebook.cells.append(nbformat.v4.new_code_cell(code))
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    outputs = in_a_kernel(notebook)
    assert list(map(pictures_in, outputs)) == [source.count(".plot(") for source in sources]
    cards = [each.data.get("text/html", "") for cell in outputs for each in cell if "data" in each]
    _, member, stranger = (card for card in cards if "<img" in card)
    assert ">match<" in member
    assert ">s7<" in member
    assert ">unknown<" in stranger
