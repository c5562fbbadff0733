"""Learn all that the package ships: the detector, placement, the general space and the judge.

Arrays are learned from `lfw-others` alone. The other public sets only set the judge's few weights.
Each step needs those before it, and writes its file into the package.
"""

import argparse
import hashlib
import json
import pickle
from pathlib import Path

import detector
import judge
import numpy as np
import placement
import records
import sets
import space
from trials import Camera

from eigenfaces.core.learned import PACKAGE
from eigenfaces.features.parts import PARTS
from eigenfaces.features.signatures import FULL, QUICK, width_of

STEPS = ("detector", "placement", "space")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/learn", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the public sets")
    parser.add_argument("--from", dest="first", choices=STEPS, default=STEPS[0])
    given = parser.parse_args()
    steps, folder = STEPS[STEPS.index(given.first) :], given.data / "lfw-others"
    if "detector" in steps:
        records.write("detection/detector", detector.learn(sorted(folder.glob("*/*.jpg"))))
    photos, labels = sets.read(folder)
    if "placement" in steps:
        records.write("detection/placement", placement.learn(photos))
    measures = space.measured(photos)
    fields = space.packed(space.learn(measures, labels, labels >= 0), measures.crops)
    records.write("features/general", fields | {"version": _version(fields)})

    # The judge must meet people whom the space has not seen, so it gets a space without some.
    counts = np.bincount(labels)
    held = np.flatnonzero(counts >= sets.FEWEST_PHOTOS), np.flatnonzero(counts == 1)[::10]
    held = np.isin(labels, np.concatenate(held))
    lfw = photos[held], measures.crops[held], labels[held]
    cameras = sets.cameras(given.data, lfw, space.learn(measures, labels, ~held))
    weights = {
        parts: judge.learn([_cut(c, parts) for c in cameras], parts) for parts in (QUICK, FULL)
    }
    (PACKAGE / "verdicts/judge.json").write_text(json.dumps(weights, indent=2) + "\n")


def _cut(camera: Camera, parts: int) -> Camera:
    width = width_of(parts)
    bursts = {face: frames[:, :width] for face, frames in camera.bursts.items()}
    return camera._replace(signatures=camera.signatures[:, :width], bursts=bursts)


def _version(fields: dict[str, object]) -> str:
    placing = (PACKAGE / "detection/placement.npy").read_bytes()
    return hashlib.sha256(pickle.dumps([repr(PARTS), placing, fields])).hexdigest()[:12]


if __name__ == "__main__":
    main()
