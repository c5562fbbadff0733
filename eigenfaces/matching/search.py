"""The exact search for the nearest people."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.matching.metrics import Metric, squared_lengths

# These sizes change only the speed, which scripts/benchmarks/matcher.py measures.
PROBES_PER_BATCH = 1024
_SCORES_PER_TILE = 1 << 21  # stays in the processor's cache, whatever the sizes of the two sets
_NUMBERS_PER_CHUNK = 1 << 18  # of the differences that give true distances
_GROUPS_PER_PLACE = 8  # more groups bound the search more tightly, and cost more to rank
_LEAST_PART = 1 << 15  # gallery codes that are worth a core of their own
_THREADED_PRODUCTS = 1 << 30  # multiplications that are worth starting threads for
# From these many probes, and numbers in the gallery's codes, outlines repay their making.
_PROBES_FOR_OUTLINES, _LEAST_OUTLINED = 64, 1 << 20
_MOST_LEFT_OUT = 0.1  # of the codes' energy. On LFW it is 0.055, and 8 images of 5,700 remain.
_MEASURED_SHARE = 0.01  # Measuring a pair costs what scoring fifty does.


class Nearest(NamedTuple):
    """For each probe, the nearest image of each of its nearest people, best first."""

    images: Integers  # (p, top) indices into the gallery
    distances: Floats  # (p, top), infinite in the places that a search has yet to fill

    def pairs(self, probes: Integers) -> "_Pairs":
        owners = np.repeat(probes, self.images.shape[1])
        return _Pairs(owners, self.images[probes].ravel(), self.distances[probes].ravel())


class _Pairs(NamedTuple):
    """Comparisons of a probe with a gallery image, as three lists of one length."""

    probes: Integers
    images: Integers
    distances: Floats

    def take(self, which: Integers | Mask) -> "_Pairs":
        return _Pairs(*(each[which] for each in self))


@dataclass(frozen=True, eq=False)
class Index:
    """Prepared codes (n, k) and whose they are. Probes must be prepared too."""

    codes: Floats
    labels: Integers
    metric: Metric

    def nearest(self, probes: Floats, top: int = 1) -> Nearest:
        """The `top` nearest distinct people. Of equal distances, the earlier image wins."""
        top, parts = min(top, self._people), self._parts()
        if not len(probes):
            return Nearest(np.empty((0, top), np.intp), np.empty((0, top)))
        batches = _batches(probes, PROBES_PER_BATCH)
        tasks = [(batch, top, part) for batch in batches for part in parts]
        heavy = len(tasks) > 1 and len(probes) * self.codes.size > _THREADED_PRODUCTS
        found: list[Nearest] = []
        for number, leaders in enumerate(executor.run(self._search, tasks, threads=heavy)):
            if number % len(parts):  # A further part's answer for the same batch.
                self._enter(found[-1], leaders.pairs(np.arange(len(leaders.images))))
            else:
                found.append(leaders)
        return Nearest(*map(np.concatenate, zip(*found, strict=True)))

    def distances_by_person(self, probes: Floats) -> Iterator[Floats]:
        """Batches of rows with each person's distance, in ascending order of label."""
        for batch in _batches(probes, max(16, (1 << 24) // len(self.codes))):
            yield _least_by_label(self.metric.table(batch, self.codes), self.labels)

    @cached_property
    def _people(self) -> int:
        return int(np.count_nonzero(np.bincount(self.labels)))

    @cached_property
    def _squares(self) -> Floats:
        return squared_lengths(self.codes)

    @cached_property
    def _outlines(self) -> Floats:
        """Empty unless they would rule out most images, as those of PCA's codes do."""
        if self.metric.summed or self.codes.size < _LEAST_OUTLINED:
            return np.empty(0)
        outlines = _outlines_of(self.codes)
        loose = squared_lengths(outlines[:, -1]) > _MOST_LEFT_OUT * self._squares.sum()
        return np.empty(0) if loose else outlines

    def _parts(self) -> list[range]:
        """A large gallery is searched in a part for each core."""
        count = len(self.codes)
        size = max(_LEAST_PART, -(-count // executor.CORES))
        return [range(start, min(count, start + size)) for start in range(0, count, size)]

    def _search(self, task: tuple[Floats, int, range]) -> Nearest:
        """Fast scores rule out most images, a tile at a time; true distances rank the rest."""
        probes, top, part = task
        shape = len(probes), top
        leaders = Nearest(np.zeros(shape, np.intp), np.full(shape, np.inf))
        step = _SCORES_PER_TILE // max(len(probes), 512)
        outlined = top == 1 and len(probes) >= _PROBES_FOR_OUTLINES and len(self._outlines)
        for start in part[::step]:
            tile = slice(start, min(start + step, part.stop))
            if outlined and self._settled_by_outlines(leaders, probes, tile):
                continue
            scores, errors = self.metric.scores(probes, self.codes[tile], self._squares[tile])
            # To take a place, an image must beat the last of the leaders.
            limits = self.metric.score_of(leaders.distances[:, -1]) + errors
            hopeful = np.flatnonzero(scores.min(axis=1) <= limits)
            if len(hopeful):
                scores = scores if len(hopeful) == len(scores) else scores[hopeful]
                rows, columns = _contenders(
                    scores, limits[hopeful], 2 * errors[hopeful], self.labels[tile], top
                )
                self._enter(leaders, self._measured(probes, hopeful[rows], start + columns))
        return leaders

    def _settled_by_outlines(self, leaders: Nearest, probes: Floats, tile: slice) -> bool:
        """Find the nearest images in a tile, unless their outlines leave too many to measure."""
        outlines = self._outlines[tile]
        bounds, errors = self.metric.scores(_outlines_of(probes), outlines, self._squares[tile])
        likeliest = tile.start + bounds.argmin(axis=1)
        self._enter(leaders, self._measured(probes, np.arange(len(probes)), likeliest))
        close = _within(bounds, self.metric.score_of(leaders.distances[:, 0]) + 2 * errors)
        if np.count_nonzero(close) > _MEASURED_SHARE * close.size:
            return False
        rows, columns = _cells(close)
        if len(rows):
            self._enter(leaders, self._measured(probes, rows, tile.start + columns))
        return True

    def _measured(self, codes: Floats, probes: Integers, images: Integers) -> _Pairs:
        """The true distance from each of `codes[probes]` to its own one of `images`."""
        size = max(1, _NUMBERS_PER_CHUNK // codes.shape[1])
        chunks = zip(_batches(probes, size), _batches(images, size), strict=True)
        distances = [self.metric.paired(codes[own], self.codes[other]) for own, other in chunks]
        return _Pairs(probes, images, np.concatenate(distances))

    def _enter(self, leaders: Nearest, new: _Pairs) -> None:
        """Rank `new` pairs together with their probes' `leaders`, which change in place."""
        earlier = leaders.pairs(np.flatnonzero(np.bincount(new.probes)))
        pairs = _Pairs(*map(np.concatenate, zip(earlier, new, strict=True)))
        # Sort by probe, then distance, then image. Only a person's first image then counts.
        pairs = pairs.take(np.lexsort((pairs.images, pairs.distances, pairs.probes)))
        keys = _pair_keys(pairs.probes, self.labels[pairs.images])
        pairs = pairs.take(np.sort(np.unique(keys, return_index=True)[1]))
        # A pair's place is how far it lies from its probe's first pair.
        places = np.arange(len(pairs.probes)) - np.searchsorted(pairs.probes, pairs.probes)
        placed = places < leaders.images.shape[1]
        cells = pairs.probes[placed], places[placed]
        leaders.images[cells] = pairs.images[placed]
        leaders.distances[cells] = pairs.distances[placed]


def _outlines_of(codes: Floats) -> Floats:
    """The first quarter of each code, and the length of the rest: no distance grows by that."""
    head, rest = np.hsplit(codes, [codes.shape[1] // 4])
    return np.column_stack([head, np.sqrt(squared_lengths(rest))])


def _contenders(
    scores: Floats, limits: Floats, margins: Floats, labels: Integers, top: int
) -> tuple[Integers, Integers]:
    """The rows and columns of the scores that could be the best of one of `top` people.

    Those are within their row's `limits`. Scores within `margins` may be in the wrong order.
    """
    if top == 1:
        return _cells(_within(scores, np.minimum(limits, scores.min(axis=1) + margins)))
    close = _within(scores, limits)
    if np.count_nonzero(close) <= 4 * top * len(scores):  # Cheaper to measure than to thin out.
        return _cells(close)
    rows, columns = _cells(close & _within(scores, _last_place(scores, labels, top) + margins))
    # Of one person's images, only the best can take a place.
    groups = np.unique(_pair_keys(rows, labels[columns]), return_inverse=True)[1]
    found, least = scores[rows, columns], np.full(len(rows), np.inf, scores.dtype)
    np.minimum.at(least, groups, found)
    best = found <= least[groups] + margins[rows]
    return rows[best], columns[best]


def _last_place(scores: Floats, labels: Integers, top: int) -> Floats:
    """For each row, a score that `top` different people reach.

    The winners of different groups of people are different people, and are few to rank.
    """
    people = np.unique(labels, return_inverse=True)[1]
    winners = _least_by_label(scores, people * (_GROUPS_PER_PLACE * top) // (people.max() + 1))
    if winners.shape[1] < top:
        return np.full(len(scores), np.inf)
    return np.partition(winners, top - 1, axis=1)[:, top - 1]


def _least_by_label(scores: Floats, labels: Integers) -> Floats:
    """In each row, the least score of each label's columns, in ascending order of label."""
    counts = np.unique(labels, return_counts=True)[1]
    if (labels[1:] < labels[:-1]).any():
        scores = scores.take(np.argsort(labels, kind="stable"), axis=1)
    if len(counts) == len(labels):
        return scores
    return np.minimum.reduceat(scores, np.cumsum(counts) - counts, axis=1)


def _within(scores: Floats, limits: Floats) -> Mask:
    return scores <= limits.astype(scores.dtype)[:, None]


def _cells(mask: Mask) -> tuple[Integers, Integers]:
    """As `np.nonzero`, which is slow in two dimensions."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


def _pair_keys(probes: Integers, people: Integers) -> Integers:
    """One number for each combination of a probe of a batch and a person."""
    return people.astype(np.int64) * PROBES_PER_BATCH + probes


def _batches(rows: Array, size: int) -> Iterator[Array]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
