"""What a comparison is worth, whatever recipe made it.

Strangers who share a camera, a light or an expression score higher than others. So the level that
their scores reach is predicted for each comparison, from terms that show such conditions.
scripts/learn fits the weights, such that no camera it has lets in more strangers than it should.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import middle
from eigenfaces.core.recipe import Recipe
from eigenfaces.detection.placement import NO_FACE_LIKENESS
from eigenfaces.features.general import LOOK_LENGTH
from eigenfaces.features.signatures import Signatures
from eigenfaces.verdicts import terms
from eigenfaces.verdicts.templates import Templates
from eigenfaces.verdicts.verdict import Verdict

TAIL_POWER = 1.5  # Strangers' scores thin out more slowly than a Gaussian's.


class Judgement(NamedTuple):
    """A value for each probe."""

    scores: Floats  # against the person whom it was taken for
    stranger_chances: Floats
    verdicts: list[Verdict]


class Judge(NamedTuple):
    people: Templates
    claims: int  # how many of the people, from the first, a probe may be; the rest only inform

    @classmethod
    def of(cls, *people: Array) -> Self:
        """A judge of these people, each given by the signatures of their faces."""
        labels = np.repeat(np.arange(len(people)), list(map(len, people)))
        return cls(Templates.of(Blocks.of(np.concatenate(people)), labels), len(people))

    def __call__(
        self, packed: Array, named: Integers | int = 0, false_accept: float = Recipe.false_accept
    ) -> Judgement:
        """Judge probes' signatures, each of which was taken for a `named` person."""
        probes, taken_for = Signatures.unpacked(packed), np.broadcast_to(named, len(packed))
        scores = probes.codes @ self.people.directions.T
        own, claimed = scores[np.arange(len(packed)), taken_for], scores[:, : self.claims]
        tails = tail(own, self._level(probes, taken_for, scores), *self._weights["scale"])
        # Each person in the gallery gives a stranger one more chance.
        chances = np.minimum(1, self.claims * tails)
        rules = {
            Verdict.NO_FACE: self._is_no_face(probes),
            Verdict.MATCH: (chances <= false_accept) & (own >= claimed.max(axis=1)),
            Verdict.UNKNOWN: self._is_unlike_all(probes, claimed),
        }
        verdicts = np.select(list(rules.values()), list(rules), Verdict.UNCERTAIN)
        return Judgement(own, chances, list(map(Verdict, verdicts)))

    def stranger_terms(self, probes: Signatures, named: Integers, scores: Floats) -> terms.Terms:
        onlookers = np.full(len(named), 1 - self.claims / scores.shape[1])
        return terms.of_strangers(probes, self.people, named, scores) | {"onlookers": onlookers}

    def stranger_score(self, probes: Signatures, named: Integers, scores: Floats) -> Floats:
        """The score that at most one stranger in ten reaches, in each probe's conditions."""
        level, (scale, growth) = self._level(probes, named, scores), self._weights["scale"]
        reached: Floats = level + np.exp(scale + growth * level) * np.log(10) ** (1 / TAIL_POWER)
        return reached

    def _level(self, probes: Signatures, named: Integers, scores: Floats) -> Floats:
        """Where the tail of strangers' scores begins, in each probe's conditions."""
        return _weighted(self.stranger_terms(probes, named, scores), self._weights["strangers"])

    def _is_unlike_all(self, probes: Signatures, claimed: Floats) -> Mask:
        weights, best = self._weights["members"], claimed.argmax(axis=1, keepdims=True)
        floors = _weighted(terms.of_members(probes, self.people, best), weights)
        unlike: Mask = claimed.max(axis=1) < floors[:, 0].clip(max=self.people.ceiling)
        # Each person has a floor of their own. Few probes fail even their best person's.
        rest, everyone = Signatures(*(field[unlike] for field in probes)), np.arange(self.claims)
        floors = _weighted(terms.of_members(rest, self.people, everyone[None]), weights)
        unlike[unlike] = (claimed[unlike] < floors).all(axis=1)
        return unlike

    def _is_no_face(self, probes: Signatures) -> Mask:
        # A gallery of profiles, or of other things, has no likeness for its probes to lack.
        least = min(NO_FACE_LIKENESS, 2 * float(middle(self.people.likeness)) - 10)
        no_face: Mask = (probes.likeness < least) | (probes.shown == 0)
        return no_face

    @property
    def _weights(self) -> Any:
        """Those for signatures with this many parts."""
        return _learned()[str(self.people.novelty.shape[1] // LOOK_LENGTH)]


def tail(scores: Floats, level: Any, scale: float, growth: float) -> Floats:
    """The share of single comparisons with strangers that score as high. It is Weibull's tail."""
    heights = np.maximum(scores - level, 0) / np.exp(scale + growth * level)
    shares: Floats = np.exp(-(heights.astype(np.float64) ** TAIL_POWER))
    return shares


def _weighted(values: terms.Terms, weights: dict[str, float]) -> Floats:
    return np.asarray(sum(weight * values[name] for name, weight in weights.items()))


@cache
def _learned() -> Any:
    return json.loads(Path(__file__).with_name("judge.json").read_bytes())
