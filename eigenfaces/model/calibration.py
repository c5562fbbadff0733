"""Measuring what strangers and members score, on people and images held out of the fit."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from eigenfaces import methods
from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.core.progress import log, tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.core.text import counted
from eigenfaces.errors import DataError
from eigenfaces.features import outlines
from eigenfaces.methods import folds
from eigenfaces.methods.data_matrix import DataMatrix
from eigenfaces.methods.folds import Fold
from eigenfaces.model.model import Model
from eigenfaces.verdicts import thresholds
from eigenfaces.verdicts.thresholds import MOST_RIVALS, Calibration

SAMPLE_SIZE = 480
FEWEST_PEOPLE = 5
_FOLDS = 8
_FEWEST_MEMBER_TRIALS = 10
_TAIL_SHARE = 0.2
_SHORT_TAIL = 8
_FEWEST_TAIL_PEOPLE = 8  # Caution beyond this would leave a small gallery with no matches.
_PEOPLE_RANKED = 12
# Images of a person whose outlines lie this close are one shot, and are held out together.
_SAME_SHOT = 0.3
_SAME_SHOT_IN_BURSTS = 0.45


class _Trials(NamedTuple):
    scores: Floats
    people: Integers
    strangers: Mask
    crowding: Floats
    gallery: Integers


def calibrate(model: Model, rows: DataMatrix | None = None) -> Calibration:
    """Thresholds for the model's gallery. `rows` spares describing its faces again."""
    faces, recipe = model.gallery.faces, model.space.recipe
    if len(faces.names) < FEWEST_PEOPLE:
        return _unsupported(
            model,
            f"{counted(len(faces.names), 'person', 'people')} cannot show how close a stranger "
            f"comes. Enroll at least {FEWEST_PEOPLE} people; 20 or more work well.",
        )
    sample, labels = _sample(faces.labels, faces.digests)
    if rows is None:
        rows = DataMatrix(
            model.space.extractor.rows(faces.pixels.select(sample)), model.space.extractor.grid
        )
    elif len(sample) < len(faces):
        rows = rows.select(sample)
    seen = model.judge.outlines.select(sample).whole()
    shots = _shots(seen, labels, faces.digests[sample])
    rivals = min(MOST_RIVALS, int(labels.max()) - 1)
    done, failure = [], ""
    with _quietly():
        rows = methods.compressed(rows, recipe)
        planned = list(_folds(labels, shots, model.gallery.fitted[sample], faces.digests[sample]))
        for fold in tracked(planned, len(planned), "Calibrating"):
            try:
                done.append(_try_fold(rows, labels, seen, fold, recipe, rivals))
            except DataError as error:
                failure = str(error)
    trials = _Trials(*map(np.concatenate, zip(*done, strict=True))) if done else None
    if trials is None or len(set(trials.people[trials.strangers])) < FEWEST_PEOPLE:
        return _unsupported(model, f"too little is left to fit once faces are held out. {failure}")
    return _summary(trials, len(faces), rivals)


def _unsupported(model: Model, reason: str) -> Calibration:
    caveat = f"New images will be called `uncertain`: {reason}"
    return Calibration(images=len(model.gallery.faces), caveat=caveat)


def _sample(labels: Integers, digests: Integers) -> tuple[Integers, Integers]:
    """A bounded choice of faces, and labels for them that do not depend on names or order."""
    by_digest = np.argsort(digests, kind="stable")
    firsts = np.unique(labels[by_digest], return_index=True)[1]
    people = np.argsort(np.argsort(firsts))[labels]
    by_person = by_digest[np.argsort(people[by_digest], kind="stable")]
    if len(labels) > SAMPLE_SIZE:
        places = np.arange(len(labels)) - np.searchsorted(people[by_person], people[by_person])
        by_person = by_person[places < max(5, SAMPLE_SIZE // len(firsts))][:SAMPLE_SIZE]
    sample = np.sort(by_person)
    return sample, people[sample]


def _shots(seen: Array, labels: Integers, digests: Integers) -> Integers:
    """For each face, which of its person's distinct shots it is: 0, 1, 2, ..."""
    order = np.lexsort((digests, labels))
    units, people = outlines.unit(seen[order]), labels[order]
    squares = np.where(people[:, None] == people, 2 - 2 * units @ units.T, np.inf)
    np.fill_diagonal(squares, 0)
    groups = _linked(squares < _SAME_SHOT**2)
    if 2 * (groups.max() + 1) < len(labels):
        groups = _linked(squares < _SAME_SHOT_IN_BURSTS**2)
    shots = np.empty_like(groups)
    shots[order] = groups - groups[np.searchsorted(people, people)]
    return shots


def _linked(links: Mask) -> Integers:
    """Connected groups, numbered in the order of their first members."""
    groups, previous = np.arange(len(links)), None
    while not np.array_equal(groups, previous):  # type: ignore[arg-type]
        groups, previous = np.where(links, groups, len(links)).min(axis=1), groups
    return np.unique(groups, return_inverse=True)[1]


def _folds(labels: Integers, shots: Integers, fitted: Mask, digests: Integers) -> Iterator[Fold]:
    """Each person is a stranger once, and each shot of a member is new at most once."""
    count = min(_FOLDS, int(labels.max()) + 1)
    has_others = np.isin(labels, labels[shots > 0])
    # One probe a shot, so that a burst counts as the single trial that it is.
    by_digest = np.argsort(digests, kind="stable")
    firsts = np.unique((labels * len(labels) + shots)[by_digest], return_index=True)[1]
    leads = np.isin(np.arange(len(labels)), by_digest[firsts])
    for fold in range(count):
        held = (labels % count == fold) | (has_others & ((labels + shots + 1) % count == fold))
        yield Fold(*map(np.flatnonzero, (fitted & ~held, ~held, held & leads)))


def _try_fold(
    rows: DataMatrix, labels: Integers, seen: Array, fold: Fold, recipe: Recipe, rivals: int
) -> _Trials:
    if len(fold.fitted) < 2:
        raise DataError("Use `retrain` to fit on all the faces.")
    gallery, probes = folds.project(rows, labels, fold, recipe, _fit(rows, labels, fold, recipe))
    nearest = gallery.nearest(probes, _PEOPLE_RANKED)
    gaps = None
    if recipe.second_opinion:
        gaps = outlines.gaps(seen[fold.probes], seen[fold.gallery[nearest.images[:, 0]]])
    lengths = thresholds.log_lengths(nearest.distances, gallery.metric.angular)
    people = labels[fold.probes]
    return _Trials(
        scores=thresholds.strangeness(lengths, rivals, gaps),
        people=people,
        strangers=~np.isin(people, gallery.labels),
        crowding=(lengths[:, -1] - lengths[:, 1]) / math.log(lengths.shape[1] - 1),
        gallery=np.full(len(people), len(fold.gallery)),
    )


def _fit(rows: DataMatrix, labels: Integers, fold: Fold, recipe: Recipe) -> Subspace:
    try:
        return folds.fit(rows, labels, fold, recipe)
    except DataError:
        # A count that suits the whole set can be more than a part of it has.
        return folds.fit(rows, labels, fold, recipe.with_default_counts())


def _summary(trials: _Trials, images: int, rivals: int) -> Calibration:
    order = np.argsort(trials.scores[trials.strangers])
    strangers = trials.scores[trials.strangers][order]
    members = trials.scores[~trials.strangers]
    tail = max(4, round(_TAIL_SHARE * len(strangers)))
    tail_people = len(set(trials.people[trials.strangers][order[:tail]]))
    # A short tail can be tight by chance, so the spread of all the strangers bounds it.
    least_scale = strangers.std() * min(1, math.sqrt(_SHORT_TAIL / tail))
    caveat = limit = None
    if len(members) < _FEWEST_MEMBER_TRIALS:
        caveat = (
            "Nobody will be called `unknown`, only `uncertain`: too few people have two distinct "
            "photos to show how a face varies. Add photos from other days, poses and light."
        )
    else:
        # Few trials understate the worst, so the limit is never among the rarest strangers.
        worst = np.quantile(members, 0.98, method="weibull")
        limit = float(max(worst, np.quantile(strangers, min(0.5, 0.05 + 5 / len(members)))))
    return Calibration(
        images=images,
        caveat=caveat,
        rivals=rivals,
        trial_gallery=float(trials.gallery.mean()),
        tail_share=(tail + 1) / (len(strangers) + 1),
        tail_start=float(strangers[tail]),
        tail_scale=float(max(np.mean(strangers[tail] - strangers[:tail]), least_scale)),
        tail_people=max(_FEWEST_TAIL_PEOPLE, tail_people),
        member_limit=limit,
        crowding=float(trials.crowding.mean()),
    )


@contextmanager
def _quietly() -> Iterator[None]:
    """The real fit has already said whatever its folds would repeat."""

    def silence(record: logging.LogRecord) -> bool:
        return False

    log.addFilter(silence)
    try:
        yield
    finally:
        log.removeFilter(silence)
