"""Write the fixtures of a new format version: `PYTHONPATH=tests python tests/formats/make.py`."""

import json
from itertools import count, islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import eigenfaces
from eigenfaces.detection.detector import detect
from eigenfaces.storage.database import FORMAT_VERSION
from support import made_up

RECIPES = {
    "classic": {},
    "accurate": {"preset": "accurate", "components": 4},
    "kpca": {"method": "kpca", "metric": "mahalanobis"},
    "2dpca": {"method": "2dpca"},
    "detect": {"detect": True, "size": (24, 28)},
}


def drawn(person, shot):
    """A cartoon of a face, which the detector may find."""
    looks, chance = np.random.default_rng(person), np.random.default_rng([person, shot])
    photo = Image.new("L", (128, 128), 90)
    x, y = 64 + chance.integers(-4, 5), 64 + chance.integers(-4, 5)

    def oval(right, down, a, b, grey):
        box = [x + right - a, y + down - b, x + right + a, y + down + b]
        ImageDraw.Draw(photo).ellipse(box, fill=int(grey))

    skin = looks.integers(165, 215) + chance.integers(-6, 7)
    gap, mouth = looks.integers(13, 18), looks.integers(21, 28)
    oval(0, -8, 38, 42, looks.integers(20, 80))
    oval(0, 2, looks.integers(31, 37), 42, skin)
    brow, eye = looks.integers(16, 20), looks.integers(6, 9)
    for side in (-gap, gap):
        oval(side, -9, 11, 6, skin - 50)
        oval(side, -9, eye, 3, 40)
        oval(side, -brow, 10, 1, 60)
    oval(0, 0, 3, 10, skin + 25)
    oval(0, 12, looks.integers(5, 9), 2, skin - 70)
    oval(0, mouth, looks.integers(9, 16), 2 + chance.integers(0, 2), 75)
    return np.asarray(photo.filter(ImageFilter.GaussianBlur(1.5)))


folder = Path(__file__).parent / str(FORMAT_VERSION)
folder.mkdir()  # A released format's fixtures are never made again.
crops, names = made_up(6, 3, (12, 14))
cartoons = ([drawn(person, shot) for shot in range(3)] for person in count(1))
found = (each for each in cartoons if all(detect(Image.fromarray(shot)) for shot in each))
photos = np.concatenate(list(islice(found, 6)))
np.savez(folder / "probes.npz", images=crops[::3])
np.savez_compressed(folder / "photos.npz", images=photos[::3])
answers = {}
for name, options in RECIPES.items():
    images = photos if options.get("detect") else crops
    gallery, people = np.delete(images, np.s_[::3], 0), np.delete(names, np.s_[::3])
    recognizer = eigenfaces.train(gallery[:10], people[:10], **options)
    recognizer.enroll(gallery[10:], "Zoë", refit=False)
    recognizer.save(folder / f"{name}.model")
    if images is photos:
        np.savez(folder / "detected.npz", images=recognizer.faces_of(photos[::3]))
    given = recognizer.recognize(images[::3])
    answers[name] = [[each.verdict, *each.candidates[0][:2]] for each in given]
(folder / "answers.json").write_text(json.dumps(answers) + "\n")
