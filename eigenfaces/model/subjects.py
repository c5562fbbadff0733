"""Which of the faces in a photo or a clip are those of the person whom it is filed under."""

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Pixels
from eigenfaces.faces.cropping import FEWEST_REFERENCES, Crops
from eigenfaces.features.signatures import Signatures
from eigenfaces.model.tracking import SAME_FACE
from eigenfaces.model.verification import full_signatures
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.verdict import Verdict

# A face agrees with a person at this stranger chance, if each rival's is so many times greater.
_AGREEING, _MARGIN = 0.02, 10
# A portrait's subject must have under this share of each rival's chance. Chosen on LFW people
# outside the test set: against four other photos, 81 of 82 subjects do, and none of 209 strangers.
_FAVOURED = 0.7
_FRAMES_TAKEN = 5
_REPEATED = 0.97  # A frame with this cosine to one that is taken adds nothing.


def subject(faces: Pixels, references: Pixels, photo: Crops | None) -> Integers:
    """The places of the person's faces: one of a `photo`, a few of a clip, or none if in doubt.

    `references` are the person's other faces. A clip may have none.
    """
    packed = full_signatures(faces)
    known = full_signatures(references) if len(references) else packed[:0]
    return np.array(_in_photo(packed, known, photo) if photo else _in_clip(packed, known), np.intp)


def _in_photo(packed: Array, known: Array, photo: Crops) -> list[int]:
    _, chances, verdicts = Judge.of(known)(packed)
    if (agreeing := _agreeing(chances)) is not None:
        return [agreeing]
    if rivals := photo.rivals[1:]:
        return [0] if photo.is_portrait and chances[0] < _FAVOURED * chances[rivals].min() else []
    return [] if len(known) >= FEWEST_REFERENCES and verdicts[0] == Verdict.UNKNOWN else [0]


def _in_clip(packed: Array, known: Array) -> Integers:
    people = _people_in(packed, known)
    if len(known):
        chances = Judge.of(known)(packed).stranger_chances
        agreeing = _agreeing(np.array([np.median(chances[person]) for person in people]))
        people = people if agreeing is None else [people[agreeing]]
    if len(people) > 1 and 3 * len(people[1]) > len(people[0]):
        return people[0][:0]
    return people[0][_varied(Signatures.unpacked(packed[people[0]]))]


def _agreeing(chances: Floats) -> int | None:
    """Which of several is clearly the person. Each of the others could be so by chance."""
    best, *others = np.sort(chances)
    clear = others and best * len(others) <= _AGREEING and others[0] > _MARGIN * best
    return int(chances.argmin()) if clear else None


def _people_in(packed: Array, known: Array) -> list[Integers]:
    """The faces of each person in a clip, the most often seen first."""
    from scipy.sparse.csgraph import connected_components

    codes = Signatures.unpacked(packed).codes
    _, shots = connected_components(codes @ codes.T > SAME_FACE)
    # The shot that is most like the rest starts, so that others can join it.
    order = np.argsort(-np.bincount(shots, codes @ codes.sum(axis=0)))
    others = [np.flatnonzero(shots == shot) for shot in order]
    main = np.empty(0, np.intp) if len(known) else others.pop(0)
    while others:  # The main person may return in another shot.
        chances = Judge.of(np.concatenate([known, packed[main]]))(packed).stranger_chances
        typical = [np.median(chances[other]) for other in others]
        if min(typical) > _AGREEING:
            break
        main = np.append(main, others.pop(np.argmin(typical)))
    return sorted(filter(len, [main, *others]), key=len, reverse=True)


def _varied(faces: Signatures) -> list[int]:
    """The clearest face, and then each time the clear one that is least like those taken."""
    taken = [int(faces.likeness.argmax())]
    unclear = faces.likeness < np.quantile(faces.likeness, 0.25, method="lower")
    while len(taken) < _FRAMES_TAKEN:
        nearest = np.where(unclear, 1, (faces.codes @ faces.codes[taken].T).max(axis=1))
        if nearest.min() > _REPEATED or len(nearest) == 1:
            break
        taken.append(int(nearest.argmin()))
    return taken
