import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eigenfaces
from eigenfaces.report import fonts, plots
from eigenfaces.report.kinds import EMBEDDINGS, PLOTS
from support import made_up, refusal, run

ODD_NAMES = ["<img src=x>", "$\\bad{$", "李雷", "_hidden", "{{ 7 * 7 }}", "Zoë"]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")  # such as a missing glyph


def probe_for(kind):
    return ["faces/p1/1.png"] if kind in ("match", "reconstruction") else []


@pytest.mark.parametrize("kind", PLOTS)
def test_every_plot_draws_odd_names(trained, kind):
    for number, name in enumerate(ODD_NAMES, 1):
        run("rename", f"p{number}", name)
    run("plot", kind, *probe_for(kind))
    assert np.asarray(Image.open(f"{kind}.png").convert("L")).std() > 10


@pytest.mark.parametrize(("file", "start"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_vector_formats(trained, file, start):
    run("rename", "p1", "李雷")
    run("plot", "match", trained[0], "-o", file)
    assert Path(file).read_bytes().startswith(start)


@pytest.mark.parametrize("embedding", EMBEDDINGS)
def test_embeddings(trained, embedding):
    run("plot", "scatter", "--embedding", embedding)
    assert Image.open("scatter.png").size == (1350, 900)


@pytest.mark.parametrize(
    ("recipe", "refused"),
    [
        (["--preset", "accurate"], {"differences", "eigenfaces", "spectrum", "reconstruction"}),
        (["--method", "kpca"], {"eigenfaces", "reconstruction"}),
        (["--method", "2dpca"], {"scatter"}),
        (["--method", "lda", "--features", "tan-triggs"], {"spectrum"}),
    ],
)
def test_a_plot_without_meaning_says_why(faces, recipe, refused):
    run("train", "faces", *recipe)
    for kind in PLOTS:
        if kind in refused:
            assert re.search("Use|Plot|Add", refusal("plot", kind, *probe_for(kind)))
        else:
            run("plot", kind, *probe_for(kind))
        assert Path(f"{kind}.png").exists() == (kind not in refused)


def test_the_storage_ratio_counts_the_basis(orl):
    recognizer = eigenfaces.train(orl, components=40)
    figure = plots.reconstruction(recognizer.model, recognizer.faces_of(orl / "s1/1.pgm"))
    ratio = 398 * 10304 / (4 * (41 * 10304 + 398 * 40))
    assert figure.axes[-1].get_xlabel().endswith(f"{ratio:.1f}× smaller")


def test_a_reconstruction_shows_its_structural_similarity(orl):
    recognizer = eigenfaces.train([orl / "s1", orl / "s2"], components=19)
    figure = recognizer.plot("reconstruction", probe=orl / "s1/1.pgm", components=[1, 19])
    rough, exact = (re.search("SSIM (.*)", axes.get_xlabel())[1] for axes in figure.axes[1:])
    assert 0 < float(rough) < 0.8 < float(exact) == 1


def test_a_character_without_a_font_is_spelled_out():
    assert fonts.drawable("a\U000f1234\x1b")[0] == "a[U+F1234]\\x1b"


@pytest.fixture
def page():
    images, _ = made_up(6, 6)
    names = [ODD_NAMES[at] for at in np.random.default_rng(0).permutation(36) % 6]
    np.savez("faces.npz", images=images, labels=names)  # Windows allows no folders of these names.
    options = ["--strangers", 0.1, "--repeats", 4]  # Repeats let everyone be a member.
    run("evaluate", "faces.npz", "--method", "pca,lda", *options, "--report", "report.html")
    return Path("report.html")


def test_the_report_is_whole_and_escaped(page):
    text = page.read_text(encoding="utf-8")
    for part in (
        "CMC",
        "ROC",
        "Open set",
        "Distances",
        "against components",
        "Confusions",
        "numpy",
        "Seed",
        "--energy 0.99",
        "Inside lda",
    ):
        assert part in text
    assert "&lt;img src=x&gt;" in text
    assert all(name in text for name in ODD_NAMES[1:])
    assert "<img src=x>" not in text
    assert set(re.findall(r'(?:src|href)="([^:"]*)', text)) == {"data"}


def test_the_report_stays_small_with_thousands_of_people():
    generator = np.random.default_rng(0)
    images = generator.integers(0, 256, (4000, 10, 10), np.uint8)
    eigenfaces.evaluate(images, np.arange(4000) // 2).write_report("report.html")
    assert Path("report.html").stat().st_size < 2e6
    assert Path("report.html").read_text("utf-8").count("<tr>") < 400


@pytest.mark.parametrize("width", [1200, 360])
def test_the_report_in_a_browser(page, width):
    browser = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if not browser:
        pytest.skip("no Chromium is installed")
    # A frame sets the width exactly, and lets a script look at a page that allows none.
    Path("frame.html").write_text(
        f"""<iframe src="report.html" width="{width}" onload="const page = contentDocument;
        const broken = [...page.images].filter(image => !image.naturalWidth).length;
        const wide = page.documentElement.scrollWidth > {width};
        const named = page.body.innerText.includes('<img src=x>');
        document.title = [page.images.length > 30, broken, wide, named]"></iframe>"""
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        "--dump-dom",
    ]
    flags += [
        f"--user-data-dir={Path('profile').resolve()}",
        *["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0),
    ]
    command = [browser, *flags, Path("frame.html").resolve().as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert "<title>true,0,false,true</title>" in done.stdout
