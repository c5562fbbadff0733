"""Fits the judge's weights on galleries drawn from several cameras.

The weights match as many members as they can, while no camera and no shape of gallery lets in more
strangers than it should. Each real set is also left out once, to show how that carries over.
"""

import numpy as np
from scipy.optimize import minimize
from trials import Camera, Trials, galleries_of, tried

from eigenfaces.verdicts.judge import TAIL_POWER, tail

# For each rate of false accepts: the share of it to aim at, and its weight.
_RATES = {0.1: (0.5, 0.4), 0.01: (0.6, 1.0), 0.001: (1.0, 0.15)}
# The share of members to turn away. Where one bad photo can decide, galleries vary more.
_UNKNOWN_OF_FIVE, _UNKNOWN_OF_FEWER = 0.0065, 0.004
_UNKNOWN_OF_POORER = 0.03  # for probes far poorer than the gallery. Less would cost every verdict.
_UNKNOWN_OF_POSED = 0.008  # for probes that are each person's least typical faces
# Altered copies are made to be extreme, so they may err this many times as often.
_STRANGERS_LEEWAY, _MEMBERS_LEEWAY = 1.5, 2.5
# Of score, for unlucky galleries and cameras unlike these.
_STRANGERS_MARGIN, _MEMBERS_MARGIN = 0.007, 0.004
# It is only reported. No term shows a watermark, so allowing for one would raise every level.
_NEVER_FITTED = "orl/stamped"
# These hold the weights back. With a quarter of the first, left-out sets let in more strangers.
_STRANGERS_RIDGE, _MEMBERS_RIDGE = 0.02, 0.001
# What a member who is matched counts for. Photos from the wild are the hardest, and the commonest.
_WORTH = {"lfw": 3, "orl": 2, "ar": 1.5, "yaleb": 0.5, "yale": 0.3, "faces94": 0.2}


def learn(cameras: list[Camera], parts: int) -> dict[str, object]:
    groups, rows = [], []
    for camera, shape, galleries in galleries_of(cameras):
        outcomes = [tried(len(groups), *gallery) for gallery in galleries]
        rows += [each for each, _ in outcomes]
        groups.append((camera, shape))
    trials = Trials(*map(np.concatenate, zip(*rows, strict=True)))
    stranger_names, member_names = outcomes[0][1]
    families = np.array([camera.family for camera, _ in groups])
    five = np.array([shape.endswith("x5") for _, shape in groups])
    lone = np.array([shape in ("1x1", "verifyx1") for _, shape in groups])
    shapes = np.array([shape for _, shape in groups])
    poorer, posed, joined = (np.char.startswith(shapes, each) for each in ("plain", "best", "with"))
    worth = (
        np.array([_WORTH[family] for family in families]) * (1 + five + lone) * (1 - 0.9 * poorer)
    )
    worth = worth * np.where(posed | joined, 0.1, 1)
    # The sets as they are count for more than their altered copies.
    altered = np.array(["/" in camera.name for camera, _ in groups])
    worth = worth * np.where(altered, 0.15, 1)
    leeway = np.where(altered, _STRANGERS_LEEWAY, 1)
    aims = np.where(five, _UNKNOWN_OF_FIVE, _UNKNOWN_OF_FEWER)
    aims = aims * np.where(altered, _MEMBERS_LEEWAY, 1)
    aims = np.select([posed, poorer], [_UNKNOWN_OF_POSED, _UNKNOWN_OF_POORER], aims)

    def fitted(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        used = used & [camera.name != _NEVER_FITTED for camera, _ in groups]
        chosen = (used & ~posed, used)  # Posing changes nothing for strangers.
        some, every = (Trials(*(column[c[trials.group]] for column in trials)) for c in chosen)
        strangers = _fit_strangers(some, worth / worth[chosen[0]].sum(), leeway)
        # A face can be far from everyone only if they are one person, or have several photos.
        # Such verdicts are most wanted of cooperative faces, as ORL's are.
        shares = worth * np.where(families == "orl", 4, 1)
        shares *= np.select([five, lone], [2, 1], 0.3) / shares[used].sum()
        members = _fit_members(every, shares, aims)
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
