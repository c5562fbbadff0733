"""The current format, key by key: a reader and a writer for each part of a model.

The keys belong to the file. When a class changes they stay, or `migrations` gains a step.
"""

from typing import Any, TypeAlias

from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, Linear, RowWise, Subspace
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.extractor import Extractor
from eigenfaces.features.outlines import FaceTest
from eigenfaces.matching.metrics import Metric
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.thresholds import Calibration

# An object of the manifest. Its values are JSON's, arrays or `Blocks`.
Node: TypeAlias = dict[str, Any]

# The keys of the parts whose classes take the same names.
_RECIPE = (
    "method features metric energy components drop align mirror select keep pca_components "
    "shrinkage neighbors kernel gamma degree size detect seed false_accept"
)
_PROJECTION = "mean basis eigenvalues total_variance energy spectrum"
_KERNEL = "columns landmarks kernel_mean gamma degree"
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
    features, metric = node["extractor"], node["metric"]
    size = features["width"], features["height"]
    return FaceSpace(
        recipe=Recipe(**pick(node["recipe"], _RECIPE)),
        extractor=Extractor(features["kind"], features["mirror"], *size, features["template"]),
        subspace=_read_subspace(node["subspace"]),
        metric=Metric(metric["name"], metric["whitening"], metric["runs"]),
        mean_face=node["mean_face"],
    )


def write_space(space: FaceSpace) -> Node:
    extractor, metric = space.extractor, space.metric
    return {
        "recipe": _node(space.recipe, _RECIPE),
        "extractor": {
            "kind": extractor.kind,
            "mirror": extractor.mirror,
            "width": extractor.width,
            "height": extractor.height,
            "template": extractor.template,
        },
        "subspace": _write_subspace(space.subspace),
        "metric": {"name": metric.name, "whitening": metric.whitening, "runs": metric.runs},
        "mean_face": space.mean_face,
    }


def _read_subspace(node: Node) -> Subspace:
    shared = pick(node, _PROJECTION)
    if node["type"] == "Linear":
        return Linear(**shared, noise_variance=node["noise_variance"])
    if node["type"] == "Kernel":
        return Kernel(**shared, **pick(node, _KERNEL))
    return RowWise(**shared)


def _write_subspace(subspace: Subspace) -> Node:
    shared = _node(subspace, _PROJECTION)
    if isinstance(subspace, Linear):
        return {"type": "Linear", **shared, "noise_variance": subspace.noise_variance}
    if isinstance(subspace, Kernel):
        return {"type": "Kernel", **shared, **_node(subspace, _KERNEL)}
    return {"type": "RowWise", **shared}


def read_gallery(node: Node) -> Gallery:
    faces = Faces(
        node["people"], node["sources"], node["digests"], node["pixels"], node["fingerprints"]
    )
    return Gallery(
        faces=faces, codes=node["codes"], fitted=node["fitted"], enrolled=node["enrolled"]
    )


def write_gallery(gallery: Gallery) -> Node:
    return {
        "people": gallery.faces.people,
        "sources": gallery.faces.sources,
        "digests": gallery.faces.digests,
        "pixels": gallery.faces.pixels,
        "fingerprints": gallery.faces.fingerprints,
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
