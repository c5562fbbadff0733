import json
import logging
import os
import signal
import sys
from pathlib import Path

import pytest

import eigenfaces
from eigenfaces.cli import main, output, parsing, recognize
from eigenfaces.model.model import Model
from support import made_up, on_windows, process, record, run, snapshot, write_set


def test_train_and_enroll_name_whom_they_read(faces):
    first = run("train", "faces").stdout
    assert "Read 24 images of 6 people: p1 (4), p2 (4), p3 (4), p4 (4), p5 (4) and 1 more." in first
    assert "Replaced" not in first
    again = run("train", "faces", "--exclude", "p[3-6]", "--format", "json")
    assert "which had 24 images of 6 people: p1 (4)" in again.stderr
    assert json.loads(again.stdout)["replaced"] == {f"p{n}": 4 for n in range(1, 7)}
    assert "Enrolled 4 images of 1 person: p3 (4)." in run("enroll", "faces/p3").stdout
    assert record("enroll", "faces")["added"] == {"p4": 4, "p5": 4, "p6": 4}


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "faces", "--method", "pca", "--method=lda"],
        ["train", "faces", "-m", "a.model", "--model", "b.model"],
        ["train", "faces", "--align", "--no-align"],
        ["enroll", "faces/p1", "--name", "a", "--name", "b"],
        ["evaluate", "faces", "--seed", "1", "--seed", "2"],
        ["plot", "mean", "-oa.png", "-o", "b.png"],
    ],
    ids=" ".join,
)
def test_a_repeated_option_is_refused(trained, arguments):
    before = snapshot()
    assert "was given 2 times" in run(*arguments, status=2).stderr
    assert snapshot() == before


def test_a_repeated_list_adds_up(faces):
    results = record("evaluate", "faces", "--method", "pca", "--method", "lda,mmc")["results"]
    assert [each["method"] for each in results] == ["pca", "lda", "mmc"]


@pytest.mark.parametrize("command", ["train", "retrain", "evaluate"])
def test_the_help_starts_with_what_most_people_need(command):
    first = run(command, "--help").stdout.split("Options:\n")[1].split("\n\n")[0]
    assert "--preset" in first
    assert "--gamma" not in first
    assert first.count("\n  -") < 14


def test_a_command_puts_back_the_logger_and_the_signal(faces):
    logger = logging.getLogger("eigenfaces")

    def state():
        return logger.handlers[:], logger.level, logger.propagate, signal.getsignal(signal.SIGINT)

    before = state()
    run("train", "faces")
    run("train", "nowhere", status=1)
    assert state() == before


@pytest.mark.parametrize(
    "arguments",
    [["train", "faces", "--exclude", "p1"], ["remove", "p1"], ["rename", "p1", "q"]],
    ids=" ".join,
)
def test_ctrl_c_after_the_commit_lets_the_command_finish(trained, monkeypatch, arguments):
    summary = output.model_summary

    def interrupted(*given, **more):
        signal.raise_signal(signal.SIGINT)
        summary(*given, **more)

    monkeypatch.setattr(output, "model_summary", interrupted)
    assert "p1" not in record(*arguments)["images_per_person"]


def test_ctrl_c_before_the_commit_changes_nothing(trained, monkeypatch):
    remove, before = eigenfaces.Recognizer.remove, snapshot()

    def interrupted(*given, **options):
        remove(*given, **options)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(eigenfaces.Recognizer, "remove", interrupted)
    run("remove", "p1", status=130)
    assert snapshot() == before


@pytest.mark.parametrize(("output_format", "lines"), [("json", 4), ("csv", 5), ("table", 7)])
def test_rows_are_printed_before_the_last_face_is_matched(
    trained, monkeypatch, output_format, lines
):
    match, first = Model.match, eigenfaces.read_faces("faces/p1", "p1")[0]

    def interrupted(model, faces, **options):
        if (faces != first).any():  # Threads may start either batch first.
            raise KeyboardInterrupt
        return match(model, faces, **options)

    monkeypatch.setattr("eigenfaces.faces.cropping._PIXELS_PER_TASK", 4 * 20 * 24)
    monkeypatch.setattr(recognize, "_ANSWERS_PER_TABLE", 2)
    monkeypatch.setattr(Model, "match", interrupted)
    result = run("recognize", "faces/p1", "faces/p2", "--format", output_format, status=130)
    assert len(result.stdout.splitlines()) == lines


def test_on_windows_paths_are_expanded_and_values_are_not(faces, monkeypatch):
    Path("p1-notes").touch()  # Expanded, the pattern below would name this file.
    os.rename("faces", "sets [1]")
    Path("home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, os.path.abspath("home"))
    monkeypatch.setattr(parsing, "_WINDOWS", True)
    arguments = ["train", "sets [1]/*", "--exclude", "p1*", "-m", "~/my.model"]
    monkeypatch.setattr(sys, "argv", ["eigenfaces", *arguments])
    main(standalone_mode=False)
    people = eigenfaces.describe("home/my.model").images_per_person
    assert list(people) == ["p2", "p3", "p4", "p5", "p6"]


@on_windows
def test_a_real_windows_process_expands_only_paths(faces):
    Path("p3-notes").touch()
    done = process("train", "faces\\*", "--exclude", "p3*", "--format", "json")
    assert list(json.loads(done.stdout)["images_per_person"]) == ["p1", "p2", "p4", "p5", "p6"]


@on_windows
def test_data_and_model_may_lie_on_two_drives(faces, monkeypatch):
    home = Path(__file__).resolve().parent
    if home.drive == Path.cwd().drive:
        pytest.skip("the checkout and the temporary folder are on one drive")
    data = Path.cwd()
    monkeypatch.chdir(home)
    model = ["-m", data / "my.model"]
    run("train", data / "faces", *model)
    run("export", data / "out.npz", *model)
    run("evaluate", data / "faces", "--save-split", data / "split.json")
    run(
        "evaluate", data / "faces", "--split", data / "split.json", "--report", data / "report.html"
    )
    assert record("recognize", data / faces[4], *model)["person"] == "p2"
    probes = home.parent / "formats/1/probes.npz"
    run("enroll", probes, "--name", "far", *model)
    assert record("info", *model)["people"] == 7
    both = record("train", data / "faces", probes, "--name", "all", "--force", *model)
    assert both["images"] > len(faces)


def test_redirected_output_is_utf_8():
    write_set("faces", made_up(2, 2)[0], ["Zoë", "Zoë", "李雷", "李雷"])
    run("train", "faces")
    local = os.environ | {"PYTHONIOENCODING": "cp1252"}
    text = process("recognize", "faces", "--format", "csv", env=local).stdout
    assert ",Zoë," in text
    assert ",李雷," in text
    assert "李四" in process("remove", "李四", env=local).stderr
