import json
import os
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import eigenfaces
from eigenfaces.errors import ModelError
from eigenfaces.storage.database import FORMAT_VERSION
from support import COMMAND, made_up, process, record, records, refusal, run, snapshot, write_set

MODEL, JOURNAL = Path("eigenfaces.model"), Path("eigenfaces.model-journal")
FORMATS = Path(__file__).parents[1] / "formats"


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)


def test_only_the_owner_can_read_a_model(faces):
    MODEL.touch(0o666)
    run("train", "faces")
    run("train", "faces", "-m", "new.model")
    assert {os.stat(path).st_mode & 0o777 for path in (MODEL, "new.model")} == {0o600}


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
    """Kill a command once it has begun to change the file itself."""
    size = MODEL.stat().st_size if MODEL.exists() else 0
    child = start(*arguments)
    while child.poll() is None and not (JOURNAL.exists() and MODEL.stat().st_size > size):
        time.sleep(0.0005)
    child.kill()
    child.wait()


@pytest.mark.parametrize("then", ["info", "train"])
def test_a_killed_enrolment_leaves_a_whole_model(orl, then):
    run("train", orl / "s1", orl / "s2")
    kill_while_writing("enroll", orl)
    if then == "train":
        run("train", orl / "s3", orl / "s4", orl / "s5", "--force")
    assert record("info", "--check")["people"] in ({3} if then == "train" else {2, 40})
    with closing(sqlite3.connect(MODEL)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_killed_first_training_can_be_run_again(orl):
    kill_while_writing("train", orl)
    assert record("train", orl / "s1", orl / "s2")["people"] == 2


@pytest.mark.parametrize("command", [["enroll"], ["train"], ["train", "-m", "new.model"]])
def test_a_full_disk_leaves_things_as_they_were(orl, command):
    run("train", orl / "s1", orl / "s2")
    before = snapshot()

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 << 20, 3 << 20))

    done = process(*command, orl, preexec_fn=fill_disk)
    assert done.returncode == 1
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


def test_a_newer_format_is_named(trained):
    with closing(sqlite3.connect(MODEL)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Upgrade" in refusal("recognize", "faces")
    assert "--force" in refusal("train", "faces")


def test_another_programs_database_is_left_alone(faces):
    with closing(sqlite3.connect(MODEL)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
    before = snapshot()
    assert "not an eigenfaces model" in refusal("train", "faces")
    assert "not an eigenfaces model" in refusal("enroll", "faces")
    assert snapshot() == before
    assert record("train", "faces", "--force")["people"] == 6


def test_a_read_only_model_recognizes(trained):
    MODEL.chmod(0o400)
    # Root ignores permissions unless it gives that right up.
    obedient = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if obedient and subprocess.run([*obedient, "true"], check=False).returncode:
        pytest.skip("root cannot give up its rights here")
    done = subprocess.run([*obedient, *COMMAND, "recognize", trained[0]], capture_output=True)
    assert b"match" in done.stdout
    done = subprocess.run([*obedient, *COMMAND, "remove", "p1"], capture_output=True)
    assert b"read-only" in done.stderr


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


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("name", ["classic", "accurate", "kpca", "2dpca"])
def test_models_of_every_format_still_open_whole(version, name):
    """`formats/make.py` wrote the model, its probes and the answers that it gave."""
    folder = FORMATS / str(version)
    shutil.copy(folder / f"{name}.model", MODEL)
    expected = json.loads((folder / "answers.json").read_text())[name]
    answers = records("recognize", folder / "probes.npz")
    assert [[each["verdict"], each["person"]] for each in answers] == [e[:2] for e in expected]
    distances = [each["distance"] for each in answers]
    np.testing.assert_allclose(distances, [each[2] for each in expected], rtol=1e-2)
    assert record("retrain")["images_per_person"] == {f"p{n}": 2 for n in range(1, 6)} | {"Zoë": 2}
    assert record("info")["enrolled"] == 2
