"""The classical peers' rank-1 accuracy on splits that `evaluate --save-split` wrote.

python rivals.py FACES SPLIT.json
"""

import json
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline


def opencv(kind: str, faces: np.ndarray, labels: np.ndarray, probes: np.ndarray) -> list[int]:
    recognizer = getattr(cv2.face, f"{kind}FaceRecognizer_create")()
    recognizer.train(list(faces), labels)
    return [recognizer.predict(probe)[0] for probe in probes]


def sklearn(faces: np.ndarray, labels: np.ndarray, probes: np.ndarray) -> list[int]:
    steps = [PCA(0.99, svd_solver="full"), KNeighborsClassifier(1, metric="cosine")]
    if len(labels) > len(set(labels)):
        steps.insert(1, LinearDiscriminantAnalysis(solver="eigen", shrinkage="auto"))
    pipeline = make_pipeline(*steps).fit(faces.reshape(len(faces), -1), labels)
    return pipeline.predict(probes.reshape(len(probes), -1))


if __name__ == "__main__":
    split = json.loads(Path(sys.argv[2]).read_bytes())
    faces = np.array([Image.open(Path(sys.argv[1], name)).convert("L") for name in split["images"]])
    labels = np.unique(split["people"], return_inverse=True)[1]
    tested = [np.array(each["probe_in_fold"]) == 0 for each in split["repeats"]]
    for peer in (partial(opencv, "Fisher"), partial(opencv, "LBPH"), sklearn):
        right = [peer(faces[~t], labels[~t], faces[t]) == labels[t] for t in tested]
        print(f"{100 * np.concatenate(right).mean():.1f}")
