import csv
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import eigenfaces
from eigenfaces.cli import main
from support import (
    COMMAND,
    made_up,
    posix_only,
    process,
    record,
    records,
    refusal,
    run,
    snapshot,
    write_set,
)


def test_train_says_what_it_built(faces):
    text = run("train", "faces").stdout
    for word in ("People", "Images", "Components", "Energy", "eigenfaces.model", "accurate"):
        assert word in text
    summary = record("info")
    assert (summary["people"], summary["images"], summary["size"]) == (6, 24, [20, 24])
    assert summary["method"] == "pca"
    assert summary["energy"] >= 0.99
    assert summary["images_per_person"] == {f"p{n}": 4 for n in range(1, 7)}


def test_recognize_keeps_input_order_and_lists_distinct_people(trained):
    answers = records("recognize", "faces/p3/2.png", "faces/p1", "--top", 3)
    assert [each["person"] for each in answers] == ["p3", "p1", "p1", "p1", "p1"]
    first = answers[0]
    assert first.keys() == {
        "probe",
        "verdict",
        "person",
        "distance",
        "stranger_chance",
        "candidates",
    }
    assert Path(first["candidates"][0]["image"]) == Path(first["probe"]) == Path("faces/p3/2.png")
    assert len({each["person"] for each in first["candidates"]}) == 3
    distances = [each["distance"] for each in first["candidates"]]
    assert distances == sorted(distances)
    assert len(record("recognize", trained[0], "--top", 99)["candidates"]) == 6


def test_a_bad_probe_is_a_row_and_the_batch_goes_on(trained):
    Path("bad.png").write_bytes(b"")
    answers = records("recognize", "bad.png", trained[0], "missing.png", status=1)
    assert [each["verdict"] for each in answers] == ["error", "match", "error"]
    assert "empty" in answers[0]["error"]
    assert (answers[0]["person"], answers[0]["candidates"]) == (None, [])


def test_verify_prints_a_line_for_each_probe(orl):
    probes = [str(orl / name) for name in ("s7/3.pgm", "s7/4.pgm", "s2/1.pgm")]
    answers = records("verify", orl / "s7/1.pgm", *probes)
    assert [each["probe"] for each in answers] == probes
    assert [each["verdict"] == "same" for each in answers] == [True, True, False]


def test_the_model_comes_from_the_environment(faces, monkeypatch):
    name = "odd #% name.db" if os.name == "nt" else "odd ?#% name.db"
    monkeypatch.setenv("EIGENFACES_MODEL", name)
    run("train", "faces")
    assert record("info")["model"] == name
    assert Path(name).exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "nowhere"], "does not exist"),
        (["train", "empty"], "no images in empty"),
        (["train", "faces", "-m", "nowhere/model"], "cannot be written"),
        (["train", "faces", "-m", "empty"], "is a folder"),
        (["train", "faces", "-m", "notes.md"], "--force"),
        (["train", "faces", "-m", "faces/p1/1.png", "--force"], "is an image"),
        (["train", "faces", "--components", 24], "at most 23"),
        (["recognize", "faces"], "eigenfaces train"),
        (["enroll", "faces"], "eigenfaces train"),
        (["info", "-m", "notes.md"], "not an eigenfaces model"),
        (["evaluate", "faces", "--split", "first:4"], "nobody has an image left"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(faces, arguments, cause):
    Path("empty").mkdir()
    Path("notes.md").write_text("These notes are not a model. " * 20)
    before = snapshot()
    assert cause in refusal(*arguments)
    assert snapshot() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "faces", "--energy", 0.9, "--components", 3],
        ["train", "faces", "--energy", 99],
        ["train", "faces", "--energy", "nan"],
        ["train", "faces", "--method", "lda", "--energy", 0.9],
        ["train", "faces", "--shrinkage", 0.1],
        ["train", "faces", "--size", "0x4"],
        ["train", "faces", "--size", "big"],
        ["train", "faces", "--method", "pca,lda"],
        ["recognize", "faces", "--top", 0],
        ["recognize", "faces", "--annotate", "out"],
        ["recognize", "faces", "--closed-set", "--false-accept", 0.1],
        ["evaluate", "faces", "--split", "last:3"],
        ["evaluate", "faces", "--repeats", 3],
        ["evaluate", "faces", "--test", "faces", "--split", "loo"],
        ["evaluate", "faces", "-m", "eigenfaces.model", "--method", "lda"],
        ["evaluate", "faces", "--method", "pca,lda", "--kernel", "poly"],
        ["plot", "match"],
        ["plot", "mean", "faces/p1/1.png"],
        ["plot", "mean", "-o", "mean.gif"],
    ],
    ids=lambda arguments: " ".join(map(str, arguments)),
)
def test_an_option_that_does_not_apply_is_wrong_usage(trained, arguments):
    before = snapshot()
    assert "Error: " in run(*arguments, status=2).stderr
    assert snapshot() == before


@pytest.mark.parametrize("command", ["", *main.list_commands(None)])
def test_every_help_has_an_example(command):
    assert f"Example:\n    eigenfaces {command}" in run(*command.split(), "--help").stdout


def test_version():
    assert eigenfaces.__version__ in process("--version").stdout


def imported_by(*arguments):
    script = (
        "import atexit, sys; from eigenfaces.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_help_imports_no_numpy():
    modules = imported_by("train", "--help")
    assert "click" in modules
    assert not modules & {"numpy", "PIL"}


@pytest.mark.parametrize("preset", ["classic", "accurate"])
def test_the_main_commands_import_nothing_heavy(faces, preset):
    heavy = {"scipy", "skimage", "sklearn", "matplotlib", "jinja2", "distributed"}
    assert not imported_by("train", "faces", "--preset", preset) & heavy
    needless = {"eigenfaces.methods", "eigenfaces.faces.labelled", "eigenfaces.reading.names"}
    assert not imported_by("recognize", "faces") & (heavy | needless)


@posix_only
def test_a_closed_pipe_ends_quietly(trained):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "recognize", "faces"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


@posix_only
def test_ctrl_c_ends_quietly(trained):
    os.mkfifo("slow.png")
    child = subprocess.Popen([*COMMAND, "recognize", "slow.png"], stderr=subprocess.PIPE)
    with open("slow.png", "wb"):  # This returns once the command is reading.
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[1] == b""
    assert child.returncode == 130


@posix_only
def test_progress_bars_show_on_a_terminal_only():
    write_set("faces", *made_up(people=20))  # One batch alone gets no bar.
    script = "from eigenfaces.cli import boundary, main; boundary._SECONDS_BEFORE_BAR = -1; main()"
    command = [sys.executable, "-c", script, "train", "faces"]
    assert subprocess.run(command, capture_output=True, timeout=60).stderr == b""
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True, timeout=60)
    assert b"Describing" in os.read(screen, 10_000)


def test_names_stay_text_in_terminals_and_spreadsheets():
    images, names = made_up(3, 2)
    odd = {"p1": "=1+1", "p2": "\x1b[31mred", "p3": "007"}
    write_set("faces", images, names)
    np.savez("odd.npz", images=images, labels=[odd[name] for name in names])
    run("train", "odd.npz")
    for command in (["info"], ["recognize", "faces"], ["evaluate", "odd.npz", "--details"]):
        text = process(*command).stdout
        assert "\x1b" not in text
        assert "\\x1b[31mred" in text
    rows = list(csv.DictReader(io.StringIO(run("recognize", "faces", "--format", "csv").stdout)))
    assert {row["person"] for row in rows} == {"'=1+1", "\\x1b[31mred", "007"}
    assert {each["person"] for each in records("recognize", "faces")} == set(odd.values())


@pytest.mark.parametrize("command", [["info"], ["methods"], ["evaluate", "faces"]])
def test_csv_has_a_heading_and_rows(trained, command):
    rows = list(csv.DictReader(io.StringIO(run(*command, "--format", "csv").stdout)))
    assert rows[0]["method"] == "pca"


def test_methods_lists_all_twenty():
    assert len(record("methods")["methods"]) == 20
    assert "--shrinkage" in run("methods").stdout


@pytest.mark.parametrize("file", ["out.npz", "out.mat"])
def test_export(trained, file):
    run("rename", "p1", "Zoë 李")
    run("export", "-o", file)
    saved = loadmat(file, squeeze_me=True) if file.endswith("mat") else np.load(file)
    rows = eigenfaces.read_faces("faces")[0].reshape(24, -1)
    np.testing.assert_allclose(saved["codes"], (rows - saved["mean"]) @ saved["basis"], atol=1e-2)
    np.testing.assert_allclose(saved["eigenvalues"], saved["codes"].var(0, ddof=1), rtol=1e-4)
    loadings = saved["basis"] * np.sqrt(saved["eigenvalues"])
    np.testing.assert_allclose(saved["loadings"], loadings, atol=1e-2)
    assert saved["contribution_rates"].sum() == pytest.approx(record("info")["energy"])
    assert list(saved["labels"][3:5]) == ["Zoë 李", "p2"]
    assert os.name == "nt" or os.stat(file).st_mode & 0o077 == 0


def test_no_output_overwrites_an_input_or_a_model(faces):
    images, names = made_up()
    np.savez("set.npz", images=images, labels=names)
    Path("list.csv").write_text("".join(f"{path},{path.parent.name}\n" for path in faces))
    run("train", "set.npz")
    for name in ("model.png", "model.html", "model.npz"):
        shutil.copy("eigenfaces.model", name)
    before = snapshot()
    for arguments in (
        ["plot", "mean", "-o", faces[0]],
        ["plot", "mean", "-o", "model.png"],
        ["train", "set.npz", "-m", "./set.npz", "--force"],
        ["export", "set.npz"],
        ["export", "model.npz"],
        ["evaluate", "faces", "--report", "model.html"],
        ["evaluate", "faces", "--report", faces[0]],
        ["evaluate", "list.csv", "--scores", "./list.csv"],
    ):
        assert "not overwritten" in refusal(*arguments)
    assert snapshot() == before
    run("plot", "mean")
    run("plot", "mean")  # Its own picture may be replaced.


def test_demo():
    result = run("demo", "here")
    assert len(list(Path("here/orl").glob("*/*.pgm"))) == 398
    rows = (line.split() for line in result.stdout.splitlines() if line.startswith("here"))
    assert [row[1] for row in rows] == ["match", "match", "unknown"]
    assert "s8/10.pgm, s9/8.pgm" in result.stdout
    assert result.stdout.endswith(f"{Path('here/report.html')}\n")
    assert "Face recognition report" in Path("here/report.html").read_text("utf-8")


def test_the_demo_repairs_its_copy_to_the_original(orl, public_sets):
    for path in orl.glob("*/*.pgm"):
        ours, theirs = (
            np.frombuffer(each.read_bytes(), np.uint8).astype(int)
            for each in (path, public_sets / "orl" / path.relative_to(orl))
        )
        assert abs(ours - theirs).max() <= 3
