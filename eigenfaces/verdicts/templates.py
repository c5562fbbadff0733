"""What the judge knows of each person, and a probe's score against them."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core.arrays import Floats, Integers
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import group_sums, unit_rows
from eigenfaces.features.signatures import Signatures

_RIDGE = 0.5  # Chosen on ORL, AR, Yale B and held-out people of LFW.
_MOST_IN_COHORT = 512


@dataclass(frozen=True, eq=False)
class Templates:
    """A row for each person."""

    directions: Floats  # unit; a probe's score is its code's cosine with one
    explained: Floats  # the sine of the angle by which the other faces turned that direction
    kinship: Floats  # the cosine between the person's mean and everyone else's
    held_out: Floats  # the mean score of their faces, each left out of the regression in turn
    worst_held_out: float  # that of the whole gallery's second percentile
    images: Integers
    agreement: Floats  # the mean cosine between the person's own faces; 0 for a single one
    likeness: Floats
    oddity: Floats
    asymmetry: Floats
    blur: Floats
    light: Floats
    light_agreement: Floats

    @classmethod
    def of(cls, signatures: Blocks, labels: Integers) -> "Templates":
        """Each direction is the ridge regression that tells a person's faces from the others.

        So what the gallery shares, such as a camera, drops out (Zhang, Yang and Feng 2011).
        """
        images = np.bincount(labels)
        likeness, oddity, asymmetry, blur, light, codes = sums_by_person(signatures, labels)
        chosen = cohort_of(labels, _MOST_IN_COHORT)
        cohort, owners = Signatures.unpacked(signatures.take(chosen)).codes, labels[chosen]
        inverse = np.linalg.inv(cohort @ cohort.T + _RIDGE * np.eye(len(cohort), dtype=np.float32))
        shares = inverse @ (cohort @ codes.T)
        residuals = codes - shares.T @ cohort
        directions = unit_rows(residuals)
        # Ridge regression's leave-one-out identity gives these with no refit.
        each = np.arange(len(cohort))
        misses = (1 - shares[each, owners]) / (_RIDGE * inverse[each, each])
        held_out = (1 - misses) * _RIDGE / np.linalg.norm(residuals, axis=1).clip(1e-6)[owners]
        trials = held_out[images[owners] > 2]
        kept = np.einsum("ij,ij->i", unit_rows(codes), directions) ** 2
        return cls(
            directions=directions,
            explained=np.sqrt(np.maximum(1 - kept, 0)),
            kinship=np.einsum(
                "ij,ij->i", unit_rows(codes), unit_rows(codes.sum(axis=0) - codes, 1)
            ),
            held_out=np.bincount(owners, held_out, len(images))
            / np.bincount(owners, None, len(images)).clip(1),
            worst_held_out=float(np.sort(trials)[len(trials) // 50]) if len(trials) else 0,
            images=images,
            agreement=_mean_cosines(codes, images).clip(0),
            likeness=likeness[:, 0] / images,
            oddity=oddity[:, 0] / images,
            asymmetry=asymmetry[:, 0] / images,
            blur=blur[:, 0] / images,
            light=unit_rows(light),
            light_agreement=_mean_cosines(light, images),
        )


def sums_by_person(signatures: Blocks, labels: Integers) -> list[Floats]:
    """A sum for each field of `Signatures`."""
    totals: list[Floats] = []
    start, people = 0, labels.max() + 1
    for batch in signatures.batches(1024):
        present, own = np.unique(labels[start : (start := start + len(batch))], return_inverse=True)
        fields = [each.reshape(len(batch), -1) for each in Signatures.unpacked(batch)]
        totals = totals or [np.zeros((people, each.shape[1]), np.float32) for each in fields]
        for total, field in zip(totals, fields, strict=True):
            total[present] += group_sums(field, own)[0]
    return totals


def _mean_cosines(sums: Floats, counts: Integers) -> Floats:
    """Between the pairs among unit vectors, from their sum; 0 for a single one."""
    cosines: Floats = ((sums**2).sum(axis=1) - counts) / np.maximum(counts * (counts - 1), 1)
    return cosines


def cohort_of(labels: Integers, most: int) -> Integers:
    """All the faces or, of too many, everyone's first, then everyone's second, and so on."""
    by_person = np.argsort(labels, kind="stable")
    places = np.arange(len(labels)) - np.searchsorted(labels[by_person], labels[by_person])
    return np.sort(by_person[np.argsort(places, kind="stable")[:most]])
