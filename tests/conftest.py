import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image
from skimage import data

from eigenfaces.reading import orl_sample
from support import made_up, run, write_set

# Resolved now, since each test runs in a folder of its own.
PUBLIC_SETS = (
    os.environ.get("EIGENFACES_TEST_DATA") and Path(os.environ["EIGENFACES_TEST_DATA"]).resolve()
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would each command that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def orl(tmp_path_factory):
    """The demo's 398 ORL faces, a folder per person. Tests must not change it."""
    folder = tmp_path_factory.mktemp("sample") / "orl"
    orl_sample.write_orl(folder)
    return folder


@pytest.fixture(scope="module")
def people(orl):
    """(person, image, height, width): six faces of everyone."""
    folders = sorted(orl.glob("s*"))
    return np.array([[Image.open(path) for path in sorted(each.iterdir())[:6]] for each in folders])


@pytest.fixture(scope="module")
def astronaut():
    return Image.fromarray(data.astronaut()).convert("L")


@pytest.fixture(scope="session")
def public_sets():
    """The folder with the original `orl`, `yale`, `yaleb` and LFW sets."""
    if not PUBLIC_SETS:
        pytest.skip("set EIGENFACES_TEST_DATA to a folder with the public face sets")
    return PUBLIC_SETS


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with no default model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EIGENFACES_MODEL", raising=False)


@pytest.fixture
def faces():
    """The files of six made-up people with four images each, in the folder `faces`."""
    return write_set("faces", *made_up())


@pytest.fixture
def trained(faces):
    """As `faces`, with the default model trained on them."""
    run("train", "faces")
    return faces
