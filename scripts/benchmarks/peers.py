"""The peers' side of each race, scripted as a competent user would.

    python peers.py PEER train FACES MODEL
    python peers.py PEER recognize PROBES MODEL
    python peers.py sklearn loo FACES

Each peer imports only what it needs, as a script of its own would.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np

ENERGY = 0.99


def files_in(path: Path) -> list[Path]:
    return sorted(path.rglob("*.p??")) if path.is_dir() else [path]


def people_of(files: list[Path], root: Path) -> list[str]:
    return [f.stem.rpartition("_")[0] if f.parent == root else f.parent.name for f in files]


def rows_of(files: list[Path]) -> np.ndarray:
    from PIL import Image

    return np.array([np.asarray(Image.open(file)).ravel() for file in files], np.float32)


def opencv(kind: str, action: str, faces: Path, model: str) -> None:
    import cv2

    kind, _, as_text = kind.partition("-")
    recognizer = getattr(cv2.face, f"{kind}FaceRecognizer_create")()
    files = files_in(faces)
    images = [cv2.imread(str(file), cv2.IMREAD_GRAYSCALE) for file in files]
    names_file = Path(model + ".json")
    if action == "train":
        names, labels = np.unique(people_of(files, faces), return_inverse=True)
        recognizer.train(images, labels)
        # Text is its default encoding, and base64 its faster one.
        recognizer.write(model + (".yml" if as_text else ".yml?base64"))
        names_file.write_text(json.dumps(names.tolist()))
    else:
        recognizer.read(model + ".yml")
        names = json.loads(names_file.read_text())
        for file, (label, distance) in zip(files, map(recognizer.predict, images), strict=True):
            print(file, names[label], distance)


def sklearn(action: str, faces: Path, model: str = "") -> None:
    files = files_in(faces)
    rows = rows_of(files)
    if action == "recognize":
        pca, neighbours, people = pickle.loads(Path(model).read_bytes())
        distances, nearest = neighbours.kneighbors(pca.transform(rows))
        for file, image, distance in zip(files, nearest[:, 0], distances[:, 0], strict=True):
            print(file, people[image], distance)
        return
    from sklearn.decomposition import PCA
    from sklearn.neighbors import KNeighborsClassifier

    people = people_of(files, faces)
    pca = PCA(ENERGY, svd_solver="covariance_eigh" if len(rows) > rows.shape[1] else "full")
    neighbours = KNeighborsClassifier(1)
    if action == "train":
        neighbours.fit(pca.fit_transform(rows), people)
        Path(model).write_bytes(pickle.dumps((pca, neighbours, people)))
    else:
        from sklearn.model_selection import LeaveOneOut, cross_val_score
        from sklearn.pipeline import make_pipeline

        pipeline = make_pipeline(pca, neighbours)
        print(cross_val_score(pipeline, rows, people, cv=LeaveOneOut(), n_jobs=-1).sum())


def bare_numpy(action: str, faces: Path, model: str) -> None:
    """The floor: no checks, no verdicts, no stored faces."""
    files = files_in(faces)
    rows = rows_of(files)
    if action == "train":
        rows -= (mean := rows.mean(axis=0))
        values, vectors = np.linalg.eigh(rows @ rows.T)
        count = np.searchsorted(values[::-1].cumsum(), ENERGY * values.sum()) + 1
        basis = rows.T @ (vectors[:, -count:] / np.sqrt(values[-count:]))
        np.savez(model, mean=mean, basis=basis, codes=rows @ basis, people=people_of(files, faces))
    else:
        saved = dict(np.load(model + ".npz"))
        probes, codes = (rows - saved["mean"]) @ saved["basis"], saved["codes"]
        nearest = ((codes**2).sum(axis=1) - 2 * probes @ codes.T).argmin(axis=1)
        for file, image in zip(files, nearest, strict=True):
            print(file, saved["people"][image])


if __name__ == "__main__":
    peer, action, faces, *model = sys.argv[1:]
    if peer.startswith("opencv-"):
        opencv(peer.removeprefix("opencv-"), action, Path(faces), *model)
    else:
        {"sklearn": sklearn, "numpy": bare_numpy}[peer](action, Path(faces), *model)
