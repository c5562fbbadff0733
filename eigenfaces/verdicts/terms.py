"""The conditions of a comparison, as terms whose weighted sums predict its scores."""

from typing import Any

import numpy as np

from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.linalg import middle
from eigenfaces.features.general import LOOK_LENGTH
from eigenfaces.features.parts import PARTS
from eigenfaces.features.signatures import LIGHT_SIDE, Signatures
from eigenfaces.verdicts.templates import Templates

Terms = dict[str, Any]

# One person's photos agree this well only under one camera, so more shows nothing more.
_STUDIO_AGREEMENT = 0.4
# Of ORL and LFW.
_USUAL_LIKENESS, _USUAL_SCORE, _USUAL_TURN, _SOFT = 8.0, 0.035, 0.1, 0.2


def of_strangers(probes: Signatures, people: Templates, named: Integers, scores: Floats) -> Terms:
    """For where the tail of strangers' scores begins, against each probe's `named` person."""
    count, images, agreement = scores.shape[1], people.images[named], people.agreement[named]
    # Photos that disagree cannot share much of a camera. A single photo may share all of it.
    pairs = images * (images - 1)
    shared = (pairs * agreement.clip(max=_STUDIO_AGREEMENT) + _STUDIO_AGREEMENT) / (pairs + 1)
    rivals = np.vecdot(scores, scores) - scores[np.arange(len(named)), named] ** 2
    novelty = (probes.novelty * people.novelty[named]).reshape(len(named), -1, LOOK_LENGTH)
    likeness = np.minimum(probes.likeness, people.likeness[named]) / _USUAL_LIKENESS - 1
    blur, gain = np.minimum(probes.blur, people.blur[named]), people.gain[named].clip(0, 2)
    turn = np.maximum(probes.turn, people.turn[named]).clip(max=0.4) - _USUAL_TURN
    oddity = (probes.oddity + people.oddity[named]).clip(-0.4, 1.2)
    explained = people.explained[named]
    novelties = zip(PARTS, novelty.sum(axis=2).T, strict=False)
    return {
        "constant": np.ones(len(named)),
        **{f"same novelty: {part.name}": each for part, each in novelties},
        "same light": _same_light(probes.light, people.light[named]),
        "blur": gain * (blur - _SOFT).clip(0),
        "heavy blur": np.interp(blur, [0.3, 0.7, 1], [0, 0.4, 1]),
        "oddity": shared * oddity,
        "clearness": shared * likeness.clip(-0.75, 1),
        "misfit": np.maximum(0, -0.75 - likeness.clip(-1.75)),
        "turn": shared * turn,
        "averaging": agreement * (1 - agreement) * (1 - 1 / images),
        "gain": gain,
        "explained": explained,
        "kinship": people.kinship[named].clip(0, 0.5) * (1 - count**-0.5),
        "uneven": np.maximum(probes.asymmetry, people.asymmetry[named]).clip(-0.5, 0.5),
        # What the other people share with this one has already been taken out of the score.
        "explained novelty": explained * novelty.mean(axis=1).sum(axis=1),
        "explained oddity": explained * oddity,
        "few rivals": shared / np.sqrt(count),
        "rivals' scores": shared * np.sqrt((rivals + 2 * _USUAL_SCORE**2) / (count + 1)),
    }


def of_members(probes: Signatures, people: Templates, named: Integers) -> Terms:
    """For a score that nearly all true probes pass. `named` has a row for each probe, or one."""
    # The ramps span what five photos of a person show in ORL, AR and LFW.
    # A burst of frames, known by its unchanging light and look, shows no more than one photo.
    variety = (
        np.interp(people.images, [1, 5], [0, 1])
        * np.interp(people.light_agreement, [0.975, 0.992], [1, 0])
        * np.interp(people.agreement, [0.8, 0.9], [1, 0])
    )
    # Nor do a person's photos show how they look in a far poorer one, or behind sunglasses.
    poorer = probes.strangeness[:, None] - people.strangeness[named]
    varied = variety[named] * np.interp(poorer, [0.08, 0.16], [1, 0])
    agreement, held_out = people.agreement[named], people.held_out[named]
    steady = varied * np.interp(agreement, [0.2, 0.36], [0, 1])
    # The more faces, the better their own worst shows how low a member can score.
    trust = steady * (1 - 20 / (20 + variety @ people.images))
    # A newcomer from another camera, or a harder one, is not held to the others' worst.
    trust *= _belonging(people)[named]
    worst = np.minimum(people.worst_held_out, 0.6 * held_out)
    lopsided = (probes.asymmetry[:, None] - people.asymmetry[named]).clip(0, 0.5)
    # The gallery's worst holds only for probes like its faces, and not for a new light or a scream.
    tried = trust * (worst.clip(0.12, 0.35) - 0.12)
    odder = (probes.oddity[:, None] - people.oddity[named]).clip(0, 0.3)
    fainter = (people.likeness[named] - probes.likeness[:, None]) / _USUAL_LIKENESS
    likeness = np.minimum(probes.likeness[:, None], people.likeness[named])
    unclear = (likeness.clip(-2, 6) - 6) / _USUAL_LIKENESS
    return {
        "constant": 1.0,
        "varied": varied,
        "agreement": varied * agreement.clip(max=0.3),
        "steady": steady,
        "explained": varied * people.explained[named],
        "explained, steady": steady * people.explained[named],
        "held out": varied * held_out.clip(0, 0.6),
        "worst held out": tried,
        "worst held out, odder": tried * odder,
        "worst held out, more uneven": tried * lopsided,
        "worst held out, poorer": tried * poorer.clip(0, 0.1),
        "worst held out, fainter": tried * fainter.clip(0, 1),
        "poorer": varied * poorer.clip(0, 0.2),
        "unclear": unclear,
        "unclear, steady": steady * unclear,
        "uneven": np.maximum(probes.asymmetry[:, None], people.asymmetry[named]).clip(-0.5, 0.2),
        "more uneven": varied * lopsided,
        "more uneven, steady": steady * lopsided,
        "other turn": abs(probes.turn[:, None] - people.turn[named]).clip(max=0.4),
        "odd, steady": steady * people.oddity[named].clip(0, 0.4),
    }


def _belonging(people: Templates) -> Floats:
    """1 for a person who is as akin to the rest as most are, and 0 for one from another camera."""
    relative = people.kinship / max(float(middle(people.kinship)), 0.05)
    return np.interp(relative, [0.3, 0.8], [0, 1])


def _same_light(first: Floats, second: Floats) -> Floats:
    """A code is the same for a face's mirror image, so light from either side counts."""
    mirrored = first.reshape(-1, LIGHT_SIDE)[:, ::-1].reshape(first.shape)
    cosines = np.maximum(np.vecdot(first, second), np.vecdot(mirrored, second))
    squares: Floats = cosines.clip(0) ** 2
    return squares
