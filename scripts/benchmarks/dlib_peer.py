"""dlib's detector, landmarks and network, scripted as a competent user would.

    python dlib_peer.py recognize PHOTOS
    python dlib_peer.py verify FIRST SECOND

It needs `dlib` and `face_recognition_models`, which holds dlib's trained files.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import dlib
import numpy as np

SAME = 0.6  # its usual threshold

models = Path(find_spec("face_recognition_models").origin).parent / "models"
detector = dlib.get_frontal_face_detector()
landmarks = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
network = dlib.face_recognition_model_v1(str(models / "dlib_face_recognition_resnet_model_v1.dat"))


def codes_in(path: str) -> list[np.ndarray]:
    photo = dlib.load_rgb_image(path)
    shapes = (landmarks(photo, box) for box in detector(photo))
    return [np.array(network.compute_face_descriptor(photo, shape)) for shape in shapes]


action, *paths = sys.argv[1:]
if action == "verify":
    first, second = (codes_in(path)[0] for path in paths)
    print(np.linalg.norm(first - second) < SAME)
else:
    gallery = np.zeros((380, 128))  # Its matching costs nothing beside the network.
    for path in sorted(Path(paths[0]).rglob("*.jpg")):
        print(
            path, [np.linalg.norm(gallery - code, axis=1).argmin() for code in codes_in(str(path))]
        )
