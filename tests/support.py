"""Made-up faces, and ways to run the command line."""

import ctypes
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from eigenfaces.cli import main

COMMAND = [sys.executable, "-m", "eigenfaces"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
WINE = os.name == "nt" and hasattr(ctypes.cdll.ntdll, "wine_get_version")


def made_up(people=6, each=4, size=(20, 24), seed=0):
    """Smooth patterns with a shared layout, a part for each person and a part for each image."""
    generator = np.random.default_rng(seed)

    def pattern(side, chance=generator):
        coarse = chance.standard_normal((side, side)).astype(np.float32)
        return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))

    shared = 128 + 35 * pattern(6, np.random.default_rng(1000))
    looks = [shared + 18 * pattern(7) for _ in range(people)]
    images = [look + 8 * pattern(9) for look in looks for _ in range(each)]
    names = [f"p{person + 1}" for person in range(people) for _ in range(each)]
    return np.clip(images, 0, 255).astype(np.uint8), names


def scene(*faces):
    """A photo with the faces side by side."""
    photo = Image.new("L", (400 * len(faces), 500), 70)
    for place, face in enumerate(faces):
        photo.paste(Image.fromarray(face).resize((184, 224)), (100 + 400 * place, 130))
    return np.asarray(photo)


def write_set(folder, images, names, suffix=".png"):
    """A folder per person; returns the files' paths."""
    paths = []
    for index, (image, name) in enumerate(zip(images, names, strict=True)):
        path = Path(folder, name, f"{names[:index].count(name) + 1}{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)
        paths.append(path)
    return paths


def run(*arguments, status=0):
    """Run a command in this process, and check its exit status."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def records(*arguments, status=0):
    lines = run(*arguments, "--format", "json", status=status).stdout.splitlines()
    return [json.loads(line) for line in lines]


def record(*arguments):
    [only] = records(*arguments)
    return only


def refusal(*arguments, status=1):
    """The one line with which a command fails."""
    result = run(*arguments, status=status)
    assert not result.stdout
    [line] = result.stderr.splitlines()
    return line


def process(*arguments, **options):
    """Run a command as a real process."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
