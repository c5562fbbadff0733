"""Counting an image once, however many copies of it a person has."""

from collections import defaultdict

import numpy as np

from eigenfaces.core.arrays import Integers
from eigenfaces.core.progress import log
from eigenfaces.core.text import counted, some_of
from eigenfaces.faces import fingerprints
from eigenfaces.faces.face_set import Faces

_WARNINGS_SHOWN = 10


def distinct(faces: Faces, known: Faces | None = None) -> Integers:
    """The faces of which their person has no copy yet, here or in `known`."""
    people = (known.people if known else []) + faces.people
    sources = (known.sources if known else []) + faces.sources
    start = len(people) - len(faces)
    left_out: set[int] = set()
    shared = []
    for place, earlier in sorted(_originals(faces, known).items()):
        kept = sorted(earlier - left_out)
        if any(people[other] == people[place] for other in kept):
            left_out.add(place)
        elif kept:
            shared.append((people[kept[0]], sources[kept[0]], people[place], sources[place]))
    for clash in shared[:_WARNINGS_SHOWN]:
        log.warning("The same image is filed under %s (%s) and under %s (%s).", *clash)
    if len(shared) > _WARNINGS_SHOWN:
        log.warning("%d more images are filed under two names.", len(shared) - _WARNINGS_SHOWN)
    if copies := [sources[place] for place in sorted(left_out)]:
        what = counted(len(copies), "image that repeats", "images that repeat")
        log.info("Left out %s another of the same person: %s", what, some_of(copies))
    return np.delete(np.arange(len(faces)), [place - start for place in left_out])


def repeated(probes: Faces, gallery: Faces) -> Integers:
    """The probes that are exact, re-encoded or resized copies of a gallery image."""
    start, originals = len(gallery), _originals(probes, gallery)
    copies = [place - start for place, earlier in originals.items() if min(earlier) < start]
    return np.array(sorted(copies), np.intp)


def _originals(faces: Faces, known: Faces | None) -> dict[int, set[int]]:
    """For each of `faces` that is a copy, the earlier ones that it repeats.

    Places count through `known` and then through `faces`.
    """
    both = known + faces if known else faces
    start = len(both) - len(faces)
    places = np.arange(len(both))
    if known:  # Of a large gallery, only the same people and the same pixels matter.
        own = np.isin(both.labels, both.labels[start:])
        places = places[own | np.isin(both.digests, faces.digests)]
    labels, digests = both.labels[places], both.digests[places]
    pairs = places[fingerprints.copies(both.fingerprinted()[places], labels)].tolist()
    firsts: dict[object, int] = {}
    for place, digest, label in np.column_stack([places, digests, labels]).tolist():
        for key in (digest, (digest, label)):
            if (first := firsts.setdefault(key, place)) != place:
                pairs.append((first, place))
    originals = defaultdict(set)
    for first, second in pairs:
        if second >= start:
            originals[second].add(first)
    return originals
