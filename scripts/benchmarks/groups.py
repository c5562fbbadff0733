"""How well `group` sorts the public sets by person.

python groups.py [FOLDER]   the folder with the public sets; by default, the current one
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score
from timing import table

import eigenfaces


def _scores(photos: list[Path]) -> tuple[float, float]:
    """Of each photo's main face: the adjusted Rand index, and its group's share of its person."""
    faces = {face.probe: face for face in reversed(eigenfaces.group(photos))}.values()
    people = np.array([Path(face.probe).parent.name for face in faces])
    groups = np.array([face.group or -at for at, face in enumerate(faces)])
    own = [np.mean(people[groups == g] == who) for g, who in zip(groups, people, strict=True)]
    return adjusted_rand_score(people, groups), np.mean(own)


def main(sets: str = ".") -> None:
    chance, lfw = np.random.default_rng(0), sorted(Path(sets, "lfw-photos").iterdir())
    draws = {
        "`lfw-photos`, 12 people": [chance.choice(lfw, 12, replace=False) for _ in range(30)],
        "`lfw-photos`, all 76": [lfw],
        "`orl`": [[Path(sets, "orl")]],
        "`ar`": [[Path(sets, "ar")]],
        "`yaleb`, every fifth image": [sorted(Path(sets, "yaleb").glob("*/*"))[::5]],
    }
    means = {name: np.mean([*map(_scores, each)], axis=0) for name, each in draws.items()}
    rows = ([name, f"{rand:.2f}", f"{own:.0%}"] for name, (rand, own) in means.items())
    table("Groups", ["Faces", "Adjusted Rand index", "Own person's share of a group"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
