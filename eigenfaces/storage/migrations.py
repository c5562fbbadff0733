"""From each earlier format to the next. A step changes the manifest in memory, never the file."""

from eigenfaces.storage.database import FORMAT_VERSION
from eigenfaces.storage.manifest import Node, pick


def _from_1(old: Node) -> Node:
    """Format 1 had the parts side by side, and its judge knew no general space."""
    plain = {
        "recipe": old["recipe"] | {"general": False},
        "extractor": old["extractor"] | {"general": 0},
    }
    return {
        "space": pick(old, "subspace metric mean_face")
        | plain
        | {"framing": None, "background": 0},
        "gallery": old["faces"] | pick(old, "codes fitted enrolled") | {"fingerprints": None},
        "judge": {"version": None, "signatures": None},
        "folders": [[None, len(old["fitted"])]],
    }


_STEPS = {1: _from_1}


def migrated(manifest: Node, version: int) -> Node:
    """A manifest of format `version`, in the current format."""
    for step in range(version, FORMAT_VERSION):
        manifest = _STEPS[step](manifest)
    return manifest
