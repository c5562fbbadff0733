"""The current format, key by key: a reader and a writer for each part of a model.

The keys belong to the file. When a class changes they stay, or `migrations` gains a step.
"""

from typing import Any, TypeAlias

from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, Linear, RowWise, Subspace
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.extractor import Extractor
from eigenfaces.features.outlines import FaceTest
from eigenfaces.matching.search import Metric
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.thresholds import Calibration

# An object of the manifest. Its values are JSON's, arrays or `Blocks`.
Node: TypeAlias = dict[str, Any]

_RECIPE = (
    "method features metric energy components drop align mirror select keep pca_components "
    "shrinkage neighbors kernel gamma degree size detect seed false_accept"
)
_PROJECTION = "mean basis eigenvalues total_variance energy spectrum"
_SUBSPACES: dict[str, tuple[type[Subspace], str]] = {
    "Linear": (Linear, f"{_PROJECTION} noise_variance"),
    "RowWise": (RowWise, _PROJECTION),
    "Kernel": (Kernel, f"{_PROJECTION} columns landmarks kernel_mean gamma degree"),
}
_EXTRACTOR = "kind mirror width height template"
_METRIC = "name whitening runs"
_FACES = "people sources digests pixels"
_FACE_TEST = "layout alien_below doubtful_below faint_below"
_CALIBRATION = (
    "images caveat rivals trial_gallery tail_share tail_start tail_scale tail_people "
    "member_limit crowding"
)


def read(manifest: Node) -> Model:
    return Model(
        space=read_space(manifest["space"]),
        gallery=read_gallery(manifest["gallery"]),
        judge=read_judge(manifest["judge"]),
    )


def write(model: Model) -> Node:
    return {
        "space": write_space(model.space),
        "gallery": write_gallery(model.gallery),
        "judge": write_judge(model.judge),
    }


def read_space(node: Node) -> FaceSpace:
    kind, keys = _SUBSPACES[node["subspace"]["type"]]
    return FaceSpace(
        recipe=Recipe(**pick(node["recipe"], _RECIPE)),
        extractor=Extractor(**pick(node["extractor"], _EXTRACTOR)),
        subspace=kind(**pick(node["subspace"], keys)),
        metric=Metric(**pick(node["metric"], _METRIC)),
        mean_face=node["mean_face"],
    )


def write_space(space: FaceSpace) -> Node:
    [name] = (name for name, (kind, _) in _SUBSPACES.items() if type(space.subspace) is kind)
    return {
        "recipe": _node(space.recipe, _RECIPE),
        "extractor": _node(space.extractor, _EXTRACTOR),
        "subspace": {"type": name, **_node(space.subspace, _SUBSPACES[name][1])},
        "metric": _node(space.metric, _METRIC),
        "mean_face": space.mean_face,
    }


def read_gallery(node: Node) -> Gallery:
    faces = Faces(**pick(node["faces"], _FACES))
    return Gallery(
        faces=faces, codes=node["codes"], fitted=node["fitted"], enrolled=node["enrolled"]
    )


def write_gallery(gallery: Gallery) -> Node:
    return {
        "faces": _node(gallery.faces, _FACES),
        "codes": gallery.codes,
        "fitted": gallery.fitted,
        "enrolled": gallery.enrolled,
    }


def read_judge(node: Node) -> Judge:
    return Judge(
        face_test=FaceTest(**pick(node["face_test"], _FACE_TEST)),
        calibration=Calibration(**pick(node["calibration"], _CALIBRATION)),
        outlines=node["outlines"],
    )


def write_judge(judge: Judge) -> Node:
    return {
        "face_test": _node(judge.face_test, _FACE_TEST),
        "calibration": _node(judge.calibration, _CALIBRATION),
        "outlines": judge.outlines,
    }


def pick(node: Node, keys: str) -> Node:
    return {key: node[key] for key in keys.split()}


def _node(part: object, keys: str) -> Node:
    return {key: getattr(part, key) for key in keys.split()}
