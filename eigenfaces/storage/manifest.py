"""The current format, key by key: a reader and a writer for each part of a model.

The keys belong to the file. When a class changes they stay, or `migrations` gains a step.
"""

from typing import Any, TypeAlias

from eigenfaces.core.catalog import Own
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, Linear, RowWise, Subspace
from eigenfaces.errors import UsageError
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import general
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.metrics import Metric
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model
from eigenfaces.verdicts.templates import Templates

# An object of the manifest. Its values are JSON's, arrays or `Blocks`.
Node: TypeAlias = dict[str, Any]

# The keys of the parts whose classes take the same names.
_RECIPE = (
    "method features metric energy components drop align mirror select keep pca_components "
    "shrinkage neighbors kernel gamma degree size detect seed false_accept general"
)
_PROJECTION = "mean basis eigenvalues total_variance energy spectrum"
_EXTRACTOR = "kind mirror width height template general"
_METRIC = "name whitening runs"
_FACES = "people sources digests pixels fingerprints"
_GALLERY = "codes fitted enrolled"
_TEMPLATES = (
    "directions novelty gain explained kinship held_out worst_held_out ceiling images agreement "
    "likeness oddity asymmetry blur turn strangeness light light_agreement"
)
_KERNEL = "columns landmarks kernel_mean gamma degree"
# Saved templates spare each `recognize` their making. For more faces they would slow each edit.
_MOST_SUMMARISED = 10_000


def read(manifest: Node) -> Model:
    judge = manifest["judge"]
    current = judge["version"] == general.version()
    gallery = read_gallery(manifest["gallery"], judge if current else None)
    model = Model(space=read_space(manifest["space"]), gallery=gallery)
    if current:
        return model
    from eigenfaces.model import training  # A current model needs no training code.

    return training.renewed(model)


def write(model: Model) -> Node:
    for part in (model.space.recipe.features, model.space.recipe.method):
        if isinstance(part, Own):
            raise UsageError(
                f"A model never holds code, so one that uses {part} cannot be saved. Compute the "
                "rows yourself, and train on them with `features='given'`."
            )
    kept = model.space.recipe.features != "given" and len(model.gallery.faces) <= _MOST_SUMMARISED
    people = _node(model.judge.people, _TEMPLATES) if kept else None
    return {
        "space": write_space(model.space),
        "gallery": write_gallery(model.gallery),
        "judge": {"version": general.version(), "signatures": model.signatures, "people": people},
    }


def read_space(node: Node) -> FaceSpace:
    return FaceSpace(
        recipe=Recipe(**pick(node["recipe"], _RECIPE)),
        framing=node["framing"],
        extractor=Extractor(**pick(node["extractor"], _EXTRACTOR)),
        subspace=_read_subspace(node["subspace"]),
        metric=Metric(**pick(node["metric"], _METRIC)),
        mean_face=node["mean_face"],
        background=node["background"],
    )


def write_space(space: FaceSpace) -> Node:
    return {
        "recipe": _node(space.recipe, _RECIPE),
        "extractor": _node(space.extractor, _EXTRACTOR),
        "subspace": _write_subspace(space.subspace),
        "metric": _node(space.metric, _METRIC),
        "mean_face": space.mean_face,
        "framing": space.framing,
        "background": space.background,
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


def read_gallery(node: Node, judge: Node | None) -> Gallery:
    faces = Faces(**pick(node, _FACES), signatures=judge["signatures"] if judge else None)
    people = Templates(**pick(judge["people"], _TEMPLATES)) if judge and judge["people"] else None
    return Gallery(faces=faces, templates=people, **pick(node, _GALLERY))


def write_gallery(gallery: Gallery) -> Node:
    return _node(gallery.faces, _FACES) | _node(gallery, _GALLERY)


def pick(node: Node, keys: str) -> Node:
    return {key: node[key] for key in keys.split()}


def _node(part: object, keys: str) -> Node:
    return {key: getattr(part, key) for key in keys.split()}
