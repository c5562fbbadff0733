"""The manual's commands and code run, its links lead somewhere, and it leaves no option out."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.cli import main
from eigenfaces.core.catalog import METHODS
from support import run, scene, write_set

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"])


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
    assert all(text_of("docs/methods.md").count(f"| `{name}` |") == 2 for name in METHODS)
    public = [name for name in dir(eigenfaces.Recognizer) if not name.startswith("_")]
    assert all(f"`{name}(" in text_of("docs/python.md") for name in public)
