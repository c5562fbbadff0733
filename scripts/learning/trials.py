"""Random galleries of each camera, and how their members and strangers score."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from eigenfaces.features.signatures import Signatures
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.terms import of_members

BURST = 0
_GALLERIES, _JOINED, _MOST_PROBES = 24, 300, 100


class Camera(NamedTuple):
    name: str  # the set, then perhaps a slash and what was done to it
    signatures: np.ndarray
    labels: np.ndarray
    bursts: dict[int, np.ndarray]  # for some faces, the signatures of near-identical frames

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]


class Trials(NamedTuple):
    """A row for each probe. Strangers and the members who rank first meet their best person."""

    group: np.ndarray  # of the camera and the gallery's shape
    member: np.ndarray
    right: np.ndarray
    claims: np.ndarray
    best: np.ndarray
    stranger_terms: np.ndarray
    nearest: np.ndarray  # (probes, 4) the best scores, and among them a member's own
    member_terms: np.ndarray


def galleries_of(cameras: list[Camera]) -> Iterator[tuple[Camera, str, list]]:
    """Galleries of one camera; of better or posed faces; with a newcomer from another
    camera; and with onlookers, for `verify`.
    """
    chance = np.random.default_rng(0)
    for camera in cameras:
        others = [each for each in cameras if each.family != camera.family]
        # Few members fail, so the sets as they are need many galleries to show how few.
        repeats = 1 if "/" in camera.name else 4
        for people, each in ((n, k) for n in (1, 4, 30) for k in (1, 2, 5, BURST)):
            count = _GALLERIES * (5 if people == 1 else 1) * (repeats if each == 5 else 1)
            drawn = [(*_drawn(camera, people, each, chance), None) for _ in range(count)]
            yield camera, f"{people}x{each or 'b'}", drawn
        plain = next(each for each in cameras if each.name == camera.family)
        altered = camera is not plain and np.array_equal(plain.labels, camera.labels)
        for people in (3, 30) if altered else ():
            drawn = [(*_drawn(camera, people, 5, chance, plain), None) for _ in range(_GALLERIES)]
            yield camera, f"plain{people}x5", drawn
        for each, kind in ((1, "mix"), (5, "mix"), (1, "verify")):
            drawn = []
            for _ in range(3 * _GALLERIES):
                crowd = chance.choice([3, 30]), chance.choice([each, 5])
                if kind == "verify" and chance.random() < 0.5:
                    faces, probes, truth = _drawn(camera, crowd[0], crowd[1], chance)
                    faces, kept = [faces[0][:1], *faces[1:]], truth <= 0
                    drawn.append((faces, probes[kept], truth[kept], 1))
                    continue
                faces, probes, truth = _drawn(camera, 1, each, chance)
                faces += _drawn(others[chance.integers(len(others))], *crowd, chance)[0]
                drawn.append((faces, probes, truth, 1 if kind == "verify" else None))
            yield camera, f"{kind}x{each}", drawn
        # A crowd from an easier camera makes a newcomer's photos seem steadier than they are.
        for other in (each for each in others if "/" not in each.name + camera.name):
            crowds = (_drawn(other, chance.choice([3, 30]), 5, chance)[0] for _ in range(_JOINED))
            pairs = ((_drawn(camera, 1, 5, chance), crowd) for crowd in crowds)
            drawn = [(faces + crowd, *rest, None) for (faces, *rest), crowd in pairs]
            yield camera, f"with {other.name}x5", drawn
    for camera in (each for each in cameras if "/" not in each.name and each.name != "lfw"):
        for people in (4, 30):
            drawn = [_drawn(camera, people, 5, chance, best=True) for _ in range(2 * _GALLERIES)]
            yield camera, f"best{people}x5", [(*each, None) for each in drawn]


def _drawn(
    camera: Camera,
    people: int,
    each: int,
    chance: np.random.Generator,
    plain: Camera | None = None,
    best: bool = False,
) -> tuple:
    """Each person's signatures, the probes', and whose those are: -1 for a stranger.

    The gallery may come from the `plain` faces that the camera's are altered copies of. Or it has
    each person's `best` faces, the most typical, as when people pose for it in an even light.
    """
    ready = np.unique(camera.labels[list(camera.bursts)])
    chosen = chance.choice(ready, min(people, len(ready) * 3 // 4), replace=False)
    faces, probes, truth = [], [], []
    for place, person in enumerate(chosen):
        own = chance.permutation(np.flatnonzero(camera.labels == person))
        if best:
            codes = Signatures.unpacked(camera.signatures[own]).codes
            own = own[np.argsort(-codes @ codes.sum(axis=0))]
            chance.shuffle(own[each:])
        if each == BURST:
            own = np.array(sorted(own, key=lambda face: face not in camera.bursts))
        faces.append(
            camera.bursts[own[0]] if each == BURST else (plain or camera).signatures[own[:each]]
        )
        rest = own[max(each, 1) :][: 2 if people > 5 else 5]
        probes += list(rest)
        truth += [place] * len(rest)
    strangers = chance.permutation(np.flatnonzero(~np.isin(camera.labels, chosen)))[:_MOST_PROBES]
    return faces, camera.signatures[[*probes, *strangers]], np.array(truth + [-1] * len(strangers))


def tried(group: int, faces: list, packed, truth, claims: int | None) -> tuple:
    judge = Judge.of(*faces)._replace(claims=claims or len(faces))
    probes, rows = Signatures.unpacked(packed), np.arange(len(packed))
    scores = probes.codes @ judge.people.directions.T
    best = scores[:, : judge.claims].argmax(axis=1)
    ranked = np.argsort(-scores[:, : judge.claims])[:, np.arange(4) % judge.claims]
    ranked[truth >= 0, -1] = truth[truth >= 0]
    strangers = judge.stranger_terms(probes, best, scores)
    members, nearest = of_members(probes, judge.people, ranked), scores[rows[:, None], ranked]
    trials = Trials(
        np.full(len(rows), group),
        truth >= 0,
        best == truth,
        np.full(len(rows), judge.claims),
        scores[rows, best],
        np.stack(list(strangers.values()), axis=1, dtype=np.float32),
        np.where(nearest < judge.people.ceiling, nearest, 1),
        np.stack(np.broadcast_arrays(*members.values()), axis=2, dtype=np.float32),
    )
    return trials, (list(strangers), list(members))
