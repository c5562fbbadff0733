"""What a comparison is worth, whatever recipe made it.

Strangers who share a camera, a light or an expression score higher than others. So the level that
their scores reach is predicted for each comparison, from terms that show such conditions.
scripts/learn fits the weights, such that no camera it has lets in more strangers than it should.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.core.linalg import middle
from eigenfaces.detection.placement import NO_FACE_LIKENESS
from eigenfaces.features.signatures import Signatures
from eigenfaces.verdicts.templates import Templates
from eigenfaces.verdicts.verdict import Verdict

TAIL_POWER = 1.5  # Strangers' scores thin out more slowly than a Gaussian's.
# One person's photos agree this well only under one camera, so more shows nothing more.
_STUDIO_AGREEMENT = 0.4
_USUAL_LIKENESS, _USUAL_SCORE = 8.0, 0.035  # of ORL and LFW


class Judgement(NamedTuple):
    """A value for each probe."""

    scores: Floats  # against the person whom it was taken for
    stranger_chances: Floats
    verdicts: list[Verdict]


@dataclass(frozen=True, eq=False)
class Judge:
    people: Templates
    parts: int  # of the signatures
    claims: int  # how many of the people, from the first, a probe may be; the rest only inform

    def __call__(self, packed: Array, named: Integers, false_accept: float) -> Judgement:
        """Judge probes' signatures, each of which was taken for a `named` person."""
        probes, weights = Signatures.unpacked(packed), _weights()[str(self.parts)]
        scores, rows = probes.codes @ self.people.directions.T, np.arange(len(packed))
        own, claimed = scores[rows, named], scores[:, : self.claims]
        tails = tail(own, self.stranger_level(probes, scores, named), *weights["scale"])
        # Each person in the gallery gives a stranger one more chance.
        chances = np.minimum(1, self.claims * tails)
        matched = (chances <= false_accept) & (own >= claimed.max(axis=1))
        # There is a floor for each probe and person, so only the probes in doubt pay for them.
        doubtful = Signatures(*(field[~matched] for field in probes))
        floors = self._weighted("members", self.member_terms(doubtful))[:, : self.claims]
        unknown = ~matched
        unknown[~matched] = (claimed[~matched] < floors).all(axis=1)
        rules = {
            Verdict.NO_FACE: self._is_no_face(probes),
            Verdict.MATCH: matched,
            Verdict.UNKNOWN: unknown,
        }
        verdicts = np.select(list(rules.values()), list(rules), Verdict.UNCERTAIN)
        return Judgement(own, chances, list(map(Verdict, verdicts)))

    def stranger_level(self, probes: Signatures, scores: Floats, named: Integers) -> Floats:
        """Where the tail of strangers' scores begins, in each probe's conditions."""
        return self._weighted("strangers", self.stranger_terms(probes, scores, named))

    def stranger_terms(self, probes: Signatures, scores: Floats, named: Integers) -> dict[str, Any]:
        """What the level of strangers' scores is a weighted sum of, for each probe."""
        people, count = self.people, scores.shape[1]
        images, agreement = people.images[named], people.agreement[named]
        # Photos that disagree cannot share much of a camera. A single photo may share all of it.
        pairs = images * (images - 1)
        shared = (pairs * agreement.clip(max=_STUDIO_AGREEMENT) + _STUDIO_AGREEMENT) / (pairs + 1)
        rival_squares = (scores**2).sum(axis=1) - scores[np.arange(len(named)), named] ** 2
        oddity = (probes.oddity + people.oddity[named]).clip(-0.4, 1.2)
        likeness = np.minimum(probes.likeness, people.likeness[named]) / _USUAL_LIKENESS - 1
        asymmetry = np.maximum(probes.asymmetry, people.asymmetry[named])
        kinship = people.kinship[named].clip(0, 0.5) * (1 - count**-0.5)
        blur = np.interp(np.minimum(probes.blur, people.blur[named]), [0.3, 0.7, 1], [0, 0.4, 1])
        light = np.einsum("ij,ij->i", probes.light, people.light[named])
        return {
            "constant": np.ones(len(named)),
            "one pair": 1.0 * (count == 1) * (images == 1),
            "averaging": agreement * (1 - agreement) * (1 - 1 / images),
            "explained": people.explained[named],
            "few rivals": shared / np.sqrt(count),
            "rivals' scores": shared * np.sqrt((rival_squares + 2 * _USUAL_SCORE**2) / (count + 1)),
            "oddity": shared * oddity,
            "unexplained oddity": shared * oddity / np.sqrt(count),
            "kinship": kinship,
            "kindred oddity": shared * oddity * kinship,
            "clearness": shared * likeness.clip(-0.75, 1),
            "asymmetry": shared * asymmetry.clip(-0.6, 0.5),
            "unexplained asymmetry": shared * asymmetry.clip(-0.6, 0.5) / np.sqrt(count),
            "misfit": np.maximum(0, -0.75 - likeness.clip(-1.75)),
            "same light": np.maximum(light, 0) ** 2,
            "same blur": blur,
            "unexplained blur": blur / np.sqrt(count),
            "onlookers": np.full(len(named), 1 - self.claims / count),
        }

    def member_terms(self, probes: Signatures) -> dict[str, Any]:
        """As `stranger_terms`, for a score that nearly all true probes pass. (probes, people)."""
        people = self.people
        # The ramps span what five photos of a person show in ORL, AR and LFW.
        # A burst of frames, known by its unchanging light and look, shows no more than one photo.
        moving = np.interp(people.light_agreement, [0.965, 0.99], [1, 0])
        varied = (
            np.interp(people.images, [1, 5], [0, 1])
            * moving
            * np.interp(people.agreement, [0.72, 0.82], [1, 0])
        )
        steady = varied * np.interp(people.agreement, [0.2, 0.36], [0, 1])
        # The more faces, the better their own worst shows how low a member can score.
        trust = 1 - 20 / (20 + varied @ people.images)
        worst = trust * np.minimum(people.worst_held_out, 0.6 * people.held_out).clip(0, 0.25)
        clear = np.interp(np.minimum(probes.likeness[:, None], people.likeness), [-2, 6], [-1, 0])
        odd = np.maximum(probes.oddity[:, None], people.oddity).clip(0.1, 0.6) - 0.1
        return {
            "constant": 1.0,
            "varied": varied,
            "agreement": varied * people.agreement.clip(max=0.3),
            "steady": steady,
            "explained": people.explained * varied,
            "explained, steady": people.explained * steady,
            "very steady": varied * np.interp(people.agreement, [0.34, 0.5], [0, 1]),
            "worst held out": steady * worst,
            "unclear": clear,
            "turned": np.maximum(probes.asymmetry[:, None], people.asymmetry).clip(-0.5, 0.2),
            "unclear, steady": clear * steady,
            "odd, steady": odd * steady,
        }

    def _weighted(self, kind: str, terms: dict[str, Any]) -> Floats:
        weights = _weights()[str(self.parts)][kind]
        return np.asarray(sum(weight * terms[name] for name, weight in weights.items()))

    def _is_no_face(self, probes: Signatures) -> Mask:
        # A gallery of profiles, or of other things, has no likeness for its probes to lack.
        least = min(NO_FACE_LIKENESS, 2 * float(middle(self.people.likeness)) - 10)
        no_face: Mask = (probes.likeness < least) | ~probes.codes.any(axis=1)
        return no_face


def tail(scores: Floats, level: Any, scale: float, growth: float) -> Floats:
    """The share of single comparisons with strangers that score as high. It is Weibull's tail."""
    heights = np.maximum(scores - level, 0) / np.exp(scale + growth * level)
    shares: Floats = np.exp(-(heights.astype(np.float64) ** TAIL_POWER))
    return shares


@cache
def _weights() -> Any:
    return json.loads(Path(__file__).with_name("judge.json").read_bytes())
