"""Write the fixtures of a new format version: `PYTHONPATH=tests python tests/formats/make.py`."""

import json
from pathlib import Path

import numpy as np

import eigenfaces
from eigenfaces.storage.database import FORMAT_VERSION
from support import made_up

RECIPES = {
    "classic": {},
    "accurate": {"preset": "accurate", "components": 4},
    "kpca": {"method": "kpca", "metric": "mahalanobis"},
    "2dpca": {"method": "2dpca"},
}

folder = Path(__file__).parent / str(FORMAT_VERSION)
folder.mkdir()  # A released format's fixtures are never made again.
images, names = made_up(6, 3, (12, 14))
gallery, people = np.delete(images, np.s_[::3], 0), np.delete(names, np.s_[::3])
np.savez(folder / "probes.npz", images=images[::3])
answers = {}
for name, options in RECIPES.items():
    recognizer = eigenfaces.train(gallery[:10], people[:10], **options)
    recognizer.enroll(gallery[10:], "Zoë", refit=False)
    recognizer.save(folder / f"{name}.model")
    answers[name] = [[a.verdict, a.person, a.distance] for a in recognizer.recognize(images[::3])]
(folder / "answers.json").write_text(json.dumps(answers) + "\n")
