"""What the judge knows of each person, and a probe's score against them."""

from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import unit_rows
from eigenfaces.features.signatures import Signatures

_RIDGE = 0.5  # Chosen on ORL, AR, Yale B and held-out people of LFW.
_MOST_IN_COHORT = 512
_FEWEST_TRIALS = 50  # A new photo scores below the worst of these less than twice in a hundred.


class Templates(NamedTuple):
    """A row for each person."""

    directions: Floats  # unit; a probe's score is its code's cosine with one
    # A direction is a weighted sum of faces. These are the same sum of their novelty, and of ones.
    novelty: Floats
    gain: Floats
    explained: Floats  # the sine of the angle by which the other faces turned that direction
    kinship: Floats  # the cosine between the person's mean and everyone else's
    held_out: Floats  # the mean score of their faces, each left out of the regression in turn
    worst_held_out: float  # that of the whole gallery's second percentile
    ceiling: float  # the first percentile of such faces' best scores. Above it nobody is unknown
    images: Integers
    agreement: Floats  # the mean cosine between the person's own faces; 0 for a single one
    likeness: Floats
    oddity: Floats
    asymmetry: Floats
    blur: Floats
    turn: Floats
    strangeness: Floats
    light: Floats
    light_agreement: Floats

    @classmethod
    def of(cls, signatures: Blocks, labels: Integers) -> "Templates":
        """Each direction is the ridge regression that tells a person's faces from the others.

        So what the gallery shares, such as a camera, drops out (Zhang, Yang and Feng 2011).
        """
        sums = sums_by_person(signatures, labels)
        images = sums.shown.clip(1).astype(np.intp)  # A blank would pass for a photo that differs.
        chosen = cohort_of(labels, _MOST_IN_COHORT)
        cohort, owners = Signatures.unpacked(signatures.take(chosen)), labels[chosen]
        each, codes = np.arange(len(chosen)), sums.codes
        overlaps = cohort.codes @ cohort.codes.T
        overlaps[each, each] += _RIDGE
        inverse = np.linalg.inv(overlaps)
        shares = inverse @ (cohort.codes @ codes.T)
        directions = codes - shares.T @ cohort.codes
        lengths = np.sqrt(np.vecdot(directions, directions)).clip(1e-6)
        directions /= lengths[:, None]
        # Ridge regression's leave-one-out identity gives these with no refit.
        targets = (owners[:, None] == np.arange(len(images))).astype(np.float32)
        scores = (_RIDGE * targets - (targets - shares) / inverse[each, each, None]) / lengths
        held_out, tried = scores[each, owners], (images[owners] > 2) & (cohort.shown > 0)
        trials, bests = np.sort(held_out[tried]), np.sort(scores[tried].max(axis=1))
        squares, everyone = np.vecdot(codes, codes).clip(1e-12), codes.sum(axis=0)
        toward_others = codes @ everyone - squares
        others_squares = (everyone @ everyone - 2 * toward_others - squares).clip(1)
        return cls(
            directions=directions,
            novelty=(sums.novelty - shares.T @ cohort.novelty) / lengths[:, None],
            gain=(images - shares.sum(axis=0)) / lengths,
            explained=np.sqrt((1 - np.vecdot(codes, directions) ** 2 / squares).clip(0)),
            kinship=toward_others / np.sqrt(squares * others_squares),
            held_out=np.bincount(owners, held_out, len(images))
            / np.bincount(owners, None, len(images)).clip(1),
            worst_held_out=float(trials[len(trials) // 50]) if len(trials) else 0,
            ceiling=float(bests[len(bests) // 100]) if len(bests) >= _FEWEST_TRIALS else 1,
            images=images,
            agreement=_mean_cosines(codes, images).clip(0),
            likeness=sums.likeness / images,
            oddity=sums.oddity / images,
            asymmetry=sums.asymmetry / images,
            blur=sums.blur / images,
            turn=sums.turn / images,
            strangeness=sums.strangeness / images,
            light=unit_rows(sums.light),
            light_agreement=_mean_cosines(sums.light, images),
        )


def sums_by_person(signatures: Blocks, labels: Integers) -> Signatures:
    totals: list[Floats] = []
    start, people = 0, labels.max() + 1
    for batch in signatures.batches(128):
        present, own = np.unique(labels[start : (start := start + len(batch))], return_inverse=True)
        fields, whose = Signatures.unpacked(batch), np.eye(len(present), dtype=np.float32)[:, own]
        totals = totals or [np.zeros((people, *each.shape[1:]), np.float32) for each in fields]
        for total, field in zip(totals, fields, strict=True):
            total[present] += whose @ field
    return Signatures(*totals)


def _mean_cosines(sums: Floats, counts: Integers) -> Floats:
    """Between the pairs among unit vectors, from their sum; 0 for a single one."""
    cosines: Floats = (np.vecdot(sums, sums) - counts) / np.maximum(counts * (counts - 1), 1)
    return cosines


def cohort_of(labels: Integers, most: int) -> Integers:
    """All the faces or, of too many, everyone's first, then everyone's second, and so on."""
    by_person = np.argsort(labels, kind="stable")
    places = np.arange(len(labels)) - np.searchsorted(labels[by_person], labels[by_person])
    return np.sort(by_person[np.argsort(places, kind="stable")[:most]])
