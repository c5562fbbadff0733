"""Counting an image once, however many copies of it a person has."""

import numpy as np

from eigenfaces.core.arrays import Integers
from eigenfaces.core.progress import log
from eigenfaces.core.text import counted, some_of
from eigenfaces.faces.face_set import Faces

_WARNINGS_SHOWN = 10


def distinct(faces: Faces, known: Faces | None = None) -> Integers:
    """The faces whose pixels their person does not already have, here or in `known`."""
    if known is not None:
        # Only the known faces with the same pixels matter, however many there are.
        same = np.flatnonzero(np.isin(known.digests, faces.digests)).tolist()
        seen = [(int(known.digests[at]), known.people[at], known.sources[at]) for at in same]
    else:
        seen = []
    owners: dict[int, dict[str, str]] = {}
    for digest, person, source in seen:
        owners.setdefault(digest, {})[person] = source
    kept, copies, shared = [], [], []
    described = zip(faces.digests.tolist(), faces.people, faces.sources, strict=True)
    for place, (digest, person, source) in enumerate(described):
        sources = owners.setdefault(digest, {})
        if person in sources:
            copies.append(source)
            continue
        if sources:
            shared.append((*next(iter(sources.items())), person, source))
        sources[person] = source
        kept.append(place)
    for clash in shared[:_WARNINGS_SHOWN]:
        log.warning("The same image is filed under %s (%s) and under %s (%s).", *clash)
    if len(shared) > _WARNINGS_SHOWN:
        log.warning("%d more images are filed under two names.", len(shared) - _WARNINGS_SHOWN)
    if copies:
        what = counted(len(copies), "image that repeats", "images that repeat")
        log.info("Left out %s another of the same person: %s", what, some_of(copies))
    return np.array(kept, np.intp)
