"""Fits the judge's weights on galleries drawn from several cameras.

The weights match as many members as they can, while no camera and no shape of gallery lets in more
strangers than it should. Each real set is also left out once, to show how that carries over.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from eigenfaces.features.signatures import Signatures
from eigenfaces.verdicts.judge import TAIL_POWER, Judge, tail
from eigenfaces.verdicts.terms import of_members

BURST = 0
# For each rate of false accepts: the share of it to aim at, and its weight.
_RATES = {0.1: (0.5, 0.4), 0.01: (0.6, 1.0), 0.001: (1.0, 0.15)}
# The share of members to turn away. Where one bad photo can decide, galleries vary more.
_UNKNOWN_OF_FIVE, _UNKNOWN_OF_FEWER = 0.0065, 0.004
_UNKNOWN_OF_POORER = 0.03  # for probes far poorer than the gallery. Less would cost every verdict.
# Altered copies are made to be extreme, so they may err this many times as often.
_STRANGERS_LEEWAY, _MEMBERS_LEEWAY = 1.5, 2.5
_GALLERIES, _JOINED = 24, 300
# Of score, for unlucky galleries and cameras unlike these.
_STRANGERS_MARGIN, _MEMBERS_MARGIN = 0.007, 0.004
# It is only reported. No term shows a watermark, so allowing for one would raise every level.
_NEVER_FITTED = "orl/stamped"
_MOST_PROBES = 100
# These hold the weights back. With a tenth of the first, a left-out set let in twice the strangers.
_STRANGERS_RIDGE, _MEMBERS_RIDGE = 0.02, 0.001
# What a member who is matched counts for. Photos from the wild are the hardest, and the commonest.
_WORTH = {"lfw": 3, "orl": 2, "ar": 1.5, "yaleb": 0.5, "yale": 0.3, "faces94": 0.2}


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


def learn(cameras: list[Camera], parts: int) -> dict[str, object]:
    groups, rows = [], []
    for camera, shape, galleries in _galleries(cameras):
        tried = [_tried(len(groups), *gallery) for gallery in galleries]
        rows += [each for each, _ in tried]
        groups.append((camera, shape))
    trials = Trials(*map(np.concatenate, zip(*rows, strict=True)))
    stranger_names, member_names = tried[0][1]
    families = np.array([camera.family for camera, _ in groups])
    five = np.array([shape.endswith("x5") for _, shape in groups])
    lone = np.array([shape in ("1x1", "verifyx1") for _, shape in groups])
    poorer = np.array([shape.startswith("plain") for _, shape in groups])
    worth = (
        np.array([_WORTH[family] for family in families]) * (1 + five + lone) * (1 - 0.9 * poorer)
    )
    worth = worth * [0.1 if shape.startswith("with") else 1 for _, shape in groups]
    # The sets as they are count for more than their altered copies.
    altered = np.array(["/" in camera.name for camera, _ in groups])
    worth = worth * np.where(altered, 0.15, 1)
    leeway = np.where(altered, _STRANGERS_LEEWAY, 1)
    aims = np.where(five, _UNKNOWN_OF_FIVE, _UNKNOWN_OF_FEWER)
    aims = np.where(poorer, _UNKNOWN_OF_POORER, aims * np.where(altered, _MEMBERS_LEEWAY, 1))

    def fitted(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        used = used & [camera.name != _NEVER_FITTED for camera, _ in groups]
        some = Trials(*(column[used[trials.group]] for column in trials))
        shares = worth / worth[used].sum()
        strangers = _fit_strangers(some, shares, leeway)
        # A face can be far from everyone only if they are one person, or have several photos.
        members = _fit_members(some, shares * np.select([five, lone], [2, 1], 0.3), aims)
        strangers[0] += _STRANGERS_MARGIN
        members[0] -= _MEMBERS_MARGIN
        return strangers, members

    strangers, members = fitted(np.ones(len(groups), bool))
    print(f"With {parts} of the parts, in %: members and strangers matched, then unknown.")
    for family in dict.fromkeys(families):
        # LFW is never left out, as nothing else is like it.
        weights = (strangers, members) if family == "lfw" else fitted(families != family)
        _report(trials, groups, family, *weights)
    return {
        "strangers": dict(zip(stranger_names, strangers[:-2].round(4).tolist(), strict=True)),
        "scale": strangers[-2:].round(4).tolist(),
        "members": dict(zip(member_names, members.round(4).tolist(), strict=True)),
    }


def _galleries(cameras: list[Camera]) -> Iterator[tuple[Camera, str, list]]:
    """Galleries of one camera; of better faces than the probes; with a newcomer from another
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


def _drawn(
    camera: Camera, people: int, each: int, chance: np.random.Generator, plain: Camera | None = None
) -> tuple:
    """Each person's signatures, the probes', and whose those are: -1 for a stranger.

    The gallery may come from the `plain` faces that the camera's are altered copies of.
    """
    ready = np.unique(camera.labels[list(camera.bursts)])
    chosen = chance.choice(ready, min(people, len(ready) * 3 // 4), replace=False)
    faces, probes, truth = [], [], []
    for place, person in enumerate(chosen):
        own = chance.permutation(np.flatnonzero(camera.labels == person))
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


def _tried(group: int, faces: list, packed, truth, claims: int | None) -> tuple:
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


def _contest(group: np.ndarray, wanted: np.ndarray, barred: np.ndarray, near, worth: np.ndarray):
    """A loss over margins: less for each `wanted` row above 0, and more for each group that has too
    many `barred` rows there. It takes only the rows that it returns: those `near` enough to matter.
    """
    size, rows = len(worth), np.flatnonzero(near)
    gains = worth / np.bincount(group, near & ~barred, size).clip(1)
    gains = (gains[group] * wanted)[rows].astype(np.float32)
    risks = (barred / np.bincount(group, barred, size).clip(1)[group])[rows].astype(np.float32)
    group = group[rows]

    def loss(margins: np.ndarray, most: np.ndarray) -> tuple[float, np.ndarray]:
        # The steps are softened, so that each margin has a slope.
        passed, slipped = (0.5 + 0.5 * np.tanh(steepness * margins) for steepness in (20, 80))
        shares = np.bincount(group, slipped * risks, size) + 1e-9
        excess = np.log(shares / most).clip(0)
        pulls = (0.06 * excess / shares).astype(np.float32)[group] * risks
        slopes = 160 * pulls * slipped * (1 - slipped) - 40 * gains * passed * (1 - passed)
        return 0.03 * excess @ excess - gains @ passed, slopes

    return rows, loss


def _minimised(loss, terms: np.ndarray, start: list[float], ridge: float) -> np.ndarray:
    """`loss` has a weight for each term, the constant first, and perhaps further arguments."""
    extra = len(start) - 1
    units = np.concatenate([[0.05], 0.05 / terms.std(axis=0)[1:].clip(1e-3), [1.0, 2.0][:extra]])
    first = np.concatenate([start[:1], np.zeros(terms.shape[1] - 1), start[1:]])
    held = np.isin(np.arange(len(units)), np.arange(1, terms.shape[1])) * ridge

    def scaled(steps: np.ndarray, slack: float) -> tuple[float, np.ndarray]:
        value, slopes = loss(first + steps * units, slack)
        return value + held @ steps**2, slopes * units + 2 * held * steps

    steps = 0 * first
    for slack in (3, 1):  # Looser aims at first lead to a better minimum.
        steps = minimize(scaled, steps, (slack,), "L-BFGS-B", True, options={"maxiter": 200}).x
    return first + steps * units


def _fit_strangers(trials: Trials, worth: np.ndarray, leeway: np.ndarray) -> np.ndarray:
    near = trials.member.copy()
    for group in np.unique(trials.group):
        strangers = np.flatnonzero((trials.group == group) & ~trials.member)
        near[strangers[np.argsort(-trials.best[strangers])[: len(strangers) // 5]]] = True
    rows, contest = _contest(trials.group, trials.right, ~trials.member, near, worth)
    terms, best = trials.stranger_terms[rows], trials.best[rows]
    rarities = {r: np.log(trials.claims[rows] / r, dtype="f4") ** (1 / TAIL_POWER) for r in _RATES}

    def loss(weights: np.ndarray, slack: float) -> tuple[float, np.ndarray]:
        *linear, scale, growth = weights.astype(np.float32)
        level, total, slopes = terms @ linear, 0.0, 0 * weights
        scales = np.exp((scale + growth * level).clip(-9, 1))
        for rate, (aim, share) in _RATES.items():
            height = scales * rarities[rate]
            value, slope = contest(best - level - height, slack * rate * aim * leeway)
            along = [slope @ height, slope @ (height * level)]
            slopes -= share * np.append((slope * (1 + growth * height)) @ terms, along)
            total += share * value
        return total, slopes

    return _minimised(loss, terms, [0.1, -3.0, 0.0], _STRANGERS_RIDGE)


def _fit_members(trials: Trials, worth: np.ndarray, aims: np.ndarray) -> np.ndarray:
    near = trials.member | (np.arange(len(trials.member)) % 8 == 0)
    rows, contest = _contest(trials.group, ~trials.member, trials.member, near, worth)
    terms, nearest, each = trials.member_terms[rows], trials.nearest[rows], np.arange(len(rows))

    def loss(weights: np.ndarray, slack: float) -> tuple[float, np.ndarray]:
        margins = np.tensordot(terms, weights.astype(np.float32), 1) - nearest
        closest = margins.argmin(axis=1)
        value, slope = contest(margins[each, closest], slack * aims)
        return value, slope @ terms[each, closest]

    return _minimised(loss, terms[:, 0], [0.0], _MEMBERS_RIDGE)


def _report(trials: Trials, groups: list, family: str, strangers, members) -> None:
    level = trials.stranger_terms @ strangers[:-2]
    matched = trials.claims * tail(trials.best, level, *strangers[-2:]) <= 0.01
    unknown = (trials.nearest < trials.member_terms @ members).all(axis=1)
    lines: dict[str, list[str]] = {}
    for group, (camera, shape) in enumerate(groups):
        if camera.family == family and not shape.endswith("x2"):
            own, other = ((trials.group == group) & (trials.member == kind) for kind in (1, 0))
            shares = (matched & trials.right)[own], matched[other], unknown[own], unknown[other]
            cell = "{} {:.0f}/{:.1f}/{:.1f}/{:.0f}".format(
                shape, *(100 * each.mean() for each in shares)
            )
            lines.setdefault(camera.name, []).append(cell.ljust(19))
    for name, cells in lines.items():
        print(name.ljust(14), *cells)
