import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

import eigenfaces
from eigenfaces.errors import ModelError
from support import COMMAND, made_up, process, record, refusal, run, snapshot, write_set

MODEL, JOURNAL = Path("eigenfaces.model"), Path("eigenfaces.model-journal")
FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
# The command line, stopping for good once all of a write is in the file but its commit.
HALTING = """
import sys, time
from eigenfaces.cli import main
from eigenfaces.storage import database

def halt(connection):
    print("writing", flush=True)
    time.sleep(600)

database._commit = halt
database._WRITER_CACHE_KIB = 2000  # so that a small model reaches the file before the commit
main()
"""


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)


def test_ten_enrolments_at_once_all_land_and_readers_see_whole_models(trained):
    images, names = made_up(10, 2, seed=1)
    write_set("new", images, [f"n{name}" for name in names])
    writers = [start("enroll", f"new/np{n}", "--name", n) for n in range(1, 11)]
    while any(writer.poll() is None for writer in writers):
        recognizer = eigenfaces.load(MODEL)
        assert recognizer.info().images == 24 + 2 * (recognizer.info().people - 6)
        assert recognizer.recognize(trained[0])[0].person == "p1"
        time.sleep(0.02)
    assert [writer.returncode for writer in writers] == [0] * 10
    assert record("info")["people"] == 16


def kill_while_writing(*arguments):
    """Kill a command once it has changed the file itself, and not yet committed."""
    before = MODEL.read_bytes() if MODEL.exists() else b""
    command = [sys.executable, "-c", HALTING, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        said = child.stdout.readline()
        child.kill()
    assert said.strip() == b"writing"
    assert JOURNAL.stat().st_size
    assert MODEL.stat().st_size > len(before) + (1 << 20)
    return before


@pytest.mark.parametrize("killed", ["enroll", "train"])
@pytest.mark.parametrize("then", ["info", "train"])
def test_a_killed_write_is_undone(orl, killed, then):
    run("train", orl / "s1", orl / "s2")
    before = kill_while_writing(killed, orl)
    if then == "train":
        run("train", orl / "s3", orl / "s4", orl / "s5", "--force")
    assert record("info", "--check")["people"] == (3 if then == "train" else 2)
    assert (MODEL.read_bytes() == before) == (then == "info")
    assert not JOURNAL.exists()
    with closing(sqlite3.connect(MODEL)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_killed_first_training_can_be_run_again(orl):
    kill_while_writing("train", orl)
    assert record("train", orl / "s1", orl / "s2")["people"] == 2


@pytest.mark.parametrize(
    "command",
    [
        ["enroll"],
        ["train"],
        ["train", "--force"],
        ["train", "-m", "new.model"],
        ["train", "-m", "notes.txt", "--force"],
        ["train", "-m", "cut.model", "--force"],
    ],
    ids=" ".join,
)
def test_a_full_disk_leaves_things_as_they_were(orl, command):
    resource = pytest.importorskip("resource")
    run("train", orl / "s1", orl / "s2")
    Path("notes.txt").write_text("Precious. " * 99)
    Path("cut.model").write_bytes(MODEL.read_bytes()[:50_000])
    before = snapshot()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    done = process(*command, orl, preexec_fn=fill_disk)
    assert done.returncode == 1
    assert "-new-" not in done.stderr
    assert "disk is full" in done.stderr.splitlines()[-1]
    assert record("info")["people"] == 2
    assert snapshot() == before


def test_damage_gives_a_message_or_the_right_answer(trained):
    whole, right = MODEL.read_bytes(), eigenfaces.load(MODEL).recognize("faces", top=2)
    damaged = [whole[:length] for length in range(50, len(whole), 7001)]
    for at in [*range(0, 120, 3), *range(120, len(whole), 997)]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
    refused = 0
    for content in damaged:
        MODEL.write_bytes(content)
        try:
            recognizer = eigenfaces.load(MODEL)
        except ModelError:
            refused += 1
        else:  # The change fell on unused space.
            assert recognizer.recognize("faces", top=2) == right
    assert refused > 50


def test_info_checks_the_stored_faces_and_force_replaces_a_damaged_model(trained):
    face = made_up()[0][3].tobytes()[:40]
    MODEL.write_bytes(MODEL.read_bytes().replace(face, bytes(40)))
    assert "checksum" in refusal("info")
    MODEL.write_bytes(MODEL.read_bytes()[:20_000])
    assert "--force" in refusal("train", "faces")
    assert record("train", "faces", "--force")["people"] == 6


def test_another_programs_database_is_left_alone(faces):
    with closing(sqlite3.connect(MODEL)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    before = snapshot()
    assert "not an eigenfaces model" in refusal("train", "faces")
    assert "not an eigenfaces model" in refusal("enroll", "faces")
    assert snapshot() == before
    assert record("train", "faces", "--force")["people"] == 6


def obediently(*arguments):
    """Run a command that permissions bind. Root ignores them unless it gives that right up."""
    root = os.name == "posix" and os.geteuid() == 0
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if root else []
    if root and subprocess.run([*prefix, "true"], check=False).returncode:
        pytest.skip("root cannot give up its rights here")
    return subprocess.run([*prefix, *COMMAND, *arguments], capture_output=True, text=True)


def test_a_read_only_model_of_an_earlier_format_recognizes():
    shutil.copy(FORMAT_1 / "classic.model", MODEL)
    MODEL.chmod(0o400)
    done = obediently("recognize", FORMAT_1 / "probes.npz")
    assert (done.returncode, "p5" in done.stdout) == (0, True)
    assert MODEL.read_bytes() == (FORMAT_1 / "classic.model").read_bytes()


def test_a_read_only_model_is_not_edited(trained):
    MODEL.chmod(0o400)
    if os.name == "nt":
        with suppress(PermissionError), open(MODEL, "rb+"):
            pytest.skip("Wine lets root write to a read-only file")
    assert "read-only" in obediently("remove", "p1").stderr


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("closed", ["vault", "vault/model"])
@pytest.mark.parametrize("command", [["info"], ["train", "faces", "--force"]], ids=" ".join)
def test_an_unreadable_model_gives_one_line(faces, closed, command):
    os.mkdir("vault")
    run("train", "faces", "-m", "vault/model")
    os.chmod(closed, 0)
    done = obediently(*command, "-m", "vault/model")
    os.chmod(closed, 0o700)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert "permission" in done.stderr.splitlines()[-1].lower()


@pytest.mark.parametrize("name", ["a b#c?d%20.model", "Zoë.model", "file:x", ":memory:"])
def test_any_name_serves_for_a_model(faces, name):
    if os.name == "nt":  # The prefix is of a network share's form, and is taken for no host.
        name = "\\\\?\\" + os.path.abspath(name.replace(":", "").replace("?", ""))
    run("train", "faces", "-m", name)
    assert os.path.getsize(name)
    assert record("info", "-m", name)["people"] == 6


def test_an_unknown_error_is_not_called_damage(trained, monkeypatch):
    def fail(connection):
        raise sqlite3.OperationalError("locking protocol")

    before = snapshot()
    monkeypatch.setattr("eigenfaces.storage.database.is_empty", fail)
    for command in (["info"], ["train", "faces"], ["train", "faces", "--force"]):
        line = run(*command, status=1).stderr.splitlines()[-1]
        assert "locking protocol" in line
        assert "damaged" not in line
        assert "--force" not in line
    assert snapshot() == before


def test_a_callers_own_sqlite_error_passes_through_edit(trained):
    with pytest.raises(sqlite3.OperationalError), eigenfaces.edit(MODEL):
        raise sqlite3.OperationalError("no such table: pupils")


def test_saving_never_undoes_someone_elses_change(trained):
    stale = eigenfaces.load(MODEL)
    stale.remove("p1")
    stale.save(MODEL)
    run("rename", "p2", "Zoë")
    with pytest.raises(ModelError, match="changed since it was loaded"):
        stale.save(MODEL)


def test_a_loaded_model_outlives_its_file(trained):
    recognizer = eigenfaces.load(MODEL)
    run("train", "faces/p1", "faces/p2")
    recognizer.save("copy.model")
    assert record("retrain", "-m", "copy.model")["images"] == 24


def test_enrolling_one_by_one_does_not_fragment_the_file(trained):
    def blocks():
        with closing(sqlite3.connect(MODEL)) as connection:
            return connection.execute("SELECT count(*) FROM blocks").fetchone()

    before = blocks()
    for image in made_up(1, 5, seed=1)[0]:
        with eigenfaces.edit(MODEL) as recognizer:
            recognizer.enroll(image, "new")
    assert blocks() == before
