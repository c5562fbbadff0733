"""Distances between codes, and the exact search for the nearest people."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Floats, Integers

PROBES_PER_BATCH = 1024
# One tile of scores stays in the processor's cache, whatever the sizes of the two sets.
_SCORES_PER_TILE = 1 << 21
_NUMBERS_PER_CHUNK = 1 << 18
_GROUPS_PER_PLACE = 8
_FEW_PROBES = 128
_LEAST_PART = 1 << 15
_THREADED_PRODUCTS = 1 << 30


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance between codes; smaller is closer."""

    name: str
    whitening: Floats | None = None  # (k, k) for the Mahalanobis metrics
    runs: int = 1  # Yang's distance sums over this many equal runs of a code

    @property
    def angular(self) -> bool:
        return self.name.endswith("cosine")

    def prepare(self, codes: Floats) -> Floats:
        """Move codes to where the distance is a plain one. The other methods expect this."""
        if self.whitening is not None:
            codes = codes @ self.whitening
        if self.angular:
            lengths = np.linalg.norm(codes, axis=-1, keepdims=True)
            codes = codes / np.where(lengths > 0, lengths, 1)
        return codes

    def paired(self, first: Floats, second: Floats) -> Floats:
        """Distances along the last axis, from the differences, so nothing cancels."""
        differences = first - second
        if self.name == "l1":
            terms = np.abs(differences)
        else:
            runs = differences.reshape(*differences.shape[:-1], self.runs, -1)
            terms = self._from_squares(_squares(runs).astype(np.float64))
        distances: Floats = terms.sum(axis=-1, dtype=np.float64)
        return distances

    def table(self, probes: Floats, gallery: Floats) -> Floats:
        """The distance from each probe to each gallery code."""
        scores = self.scores(probes, gallery)
        return self._from_squares(np.maximum(scores, 0)) if self._by_products else scores

    def scores(self, probes: Floats, gallery: Floats, squares: Floats | None = None) -> Floats:
        """As `table`, but only in the right order. `squares` are the gallery's squared lengths."""
        if self._by_products:
            return _squared_distances(probes, gallery, squares)
        if self.name == "l1":
            from scipy.spatial.distance import cdist

            # Each probe passes over the whole piece, so a piece must fit the processor's cache.
            precise, size = probes.astype(np.float64), max(16, (1 << 15) // probes.shape[1])
            return np.hstack([cdist(precise, p, "cityblock") for p in _batches(gallery, size)])
        total = np.zeros((len(probes), len(gallery)), probes.dtype)
        for run, others in zip(
            *(np.hsplit(each, self.runs) for each in (probes, gallery)), strict=True
        ):
            total += np.sqrt(np.maximum(_squared_distances(run, others), 0))
        return total

    def score_of(self, distances: Floats) -> Floats:
        """The scores that stand for `distances`."""
        if not self._by_products:
            return distances
        scores: Floats = 2 * distances if self.angular else distances**2
        return scores

    def score_error(self, reach: Floats, width: int, epsilon: float) -> Floats:
        """How far round-off can move the score of two codes whose lengths sum to `reach`."""
        relative = (2 + width**0.5) * epsilon
        if self._by_products:
            error: Floats = relative * reach**2
        elif self.name == "l1":
            error = relative * width**0.5 * reach
        else:
            error = (relative * self.runs) ** 0.5 * reach
        return error

    @property
    def _by_products(self) -> bool:
        return self.name not in ("l1", "yang")

    def _from_squares(self, squares: Floats) -> Floats:
        # Between unit vectors, half the squared distance is one minus the cosine.
        distances: Floats = squares / 2 if self.angular else np.sqrt(squares)
        return distances


def _squares(codes: Floats) -> Floats:
    squares: Floats = np.einsum("...i,...i->...", codes, codes)
    return squares


def _squared_distances(probes: Floats, gallery: Floats, squares: Floats | None = None) -> Floats:
    own = _squares(probes)[:, None]
    others = (_squares(gallery) if squares is None else squares)[:, None]
    if len(probes) < probes.shape[1]:
        # With few probes, BLAS prefers the long side first.
        few, doubled = len(probes) < _FEW_PROBES, -2 * probes
        distances: Floats = (gallery @ doubled.T).T if few else doubled @ gallery.T
        distances += others.T
        distances += own
    else:
        # Two more columns let the product add the lengths, sparing two passes over the result.
        left = np.hstack([-2 * probes, own, np.ones_like(own)])
        distances = left @ np.hstack([gallery, np.ones_like(others), others]).T
    return distances


class Nearest(NamedTuple):
    """For each probe, the nearest image of each of its nearest people, best first."""

    images: Integers  # (p, top) indices into the gallery
    distances: Floats  # (p, top)


@dataclass(frozen=True, eq=False)
class Index:
    """Prepared codes (n, k) and whose they are. Probes must be prepared too."""

    codes: Floats
    labels: Integers
    metric: Metric

    def nearest(self, probes: Floats, top: int = 1) -> Nearest:
        """The `top` nearest distinct people. Of equal distances, the earlier image wins."""
        top = min(top, self._people)
        if not len(probes):
            return Nearest(np.empty((0, top), np.intp), np.empty((0, top)))
        tasks = ((batch, top, part) for batch in _batches(probes) for part in self._parts)
        heavy = len(probes) * self.codes.size > _THREADED_PRODUCTS and (
            len(self._parts) > 1 or len(probes) > PROBES_PER_BATCH
        )
        searches, found = executor.run(self._search, tasks, threads=heavy), []
        for by_part in zip(*[searches] * len(self._parts), strict=True):
            leaders, *others = by_part
            for other in others:
                rows, places = np.nonzero(other.images >= 0)
                self._enter(
                    leaders, rows, other.images[rows, places], other.distances[rows, places]
                )
            found.append(leaders)
        return Nearest(*map(np.concatenate, zip(*found, strict=True)))

    def distances_by_person(self, probes: Floats) -> Iterator[Floats]:
        """Batches of rows with each person's distance, in ascending order of label."""
        for batch in _batches(probes, max(16, (1 << 24) // len(self.codes))):
            yield _least_by_person(self.metric.table(batch, self.codes), self.labels)

    @cached_property
    def _people(self) -> int:
        return int(np.count_nonzero(np.bincount(self.labels)))

    @cached_property
    def _squares(self) -> Floats:
        return _squares(self.codes)

    @cached_property
    def _parts(self) -> list[range]:
        """A large gallery is searched in a part for each core."""
        count = len(self.codes)
        size = max(_LEAST_PART, -(-count // executor.CORES))
        return [range(start, min(count, start + size)) for start in range(0, count, size)]

    def _search(self, task: tuple[Floats, int, range]) -> Nearest:
        """Fast scores rule out most images, a tile at a time; true distances rank the rest."""
        probes, top, part = task
        shape = len(probes), top
        leaders = Nearest(np.full(shape, -1), np.full(shape, np.inf))
        lengths = np.sqrt(_squares(probes))
        epsilon = max(float(np.finfo(each.dtype).eps) for each in (probes, self.codes))
        step = _SCORES_PER_TILE // max(len(probes), 512)
        for start in part[::step]:
            tile = slice(start, min(start + step, part.stop))
            scores = self.metric.scores(probes, self.codes[tile], self._squares[tile])
            reach = lengths + np.sqrt(self._squares[tile].max())
            errors = self.metric.score_error(reach, probes.shape[1], epsilon)
            limits = self.metric.score_of(leaders.distances[:, -1]) + errors
            hopeful = np.flatnonzero(scores.min(axis=1) <= limits)
            if len(hopeful):
                scores = scores if len(hopeful) == len(scores) else scores[hopeful]
                rows, columns = _contenders(
                    scores, limits[hopeful], 2 * errors[hopeful], self.labels[tile], top
                )
                rows, images = hopeful[rows], start + columns
                self._enter(leaders, rows, images, self._true_distances(probes, rows, images))
        return leaders

    def _true_distances(self, probes: Floats, rows: Integers, images: Integers) -> Floats:
        size = max(1, _NUMBERS_PER_CHUNK // probes.shape[1])
        pairs = zip(_batches(rows, size), _batches(images, size), strict=True)
        return np.concatenate([self.metric.paired(probes[r], self.codes[i]) for r, i in pairs])

    def _enter(self, leaders: Nearest, rows: Integers, images: Integers, distances: Floats) -> None:
        """Update `leaders` with the true distances of some pairs of a probe's row and an image."""
        changed = np.flatnonzero(np.bincount(rows))
        listed, places = np.nonzero(leaders.images[changed] >= 0)
        earlier = changed[listed], places
        rows = np.concatenate([earlier[0], rows])
        images = np.concatenate([leaders.images[earlier], images])
        distances = np.concatenate([leaders.distances[earlier], distances])
        order = np.lexsort((images, distances, rows))
        meetings = self.labels[images[order]].astype(np.int64) * len(leaders.images) + rows[order]
        order = order[np.sort(np.unique(meetings, return_index=True)[1])]
        ranks = np.arange(len(order)) - np.searchsorted(rows[order], rows[order])
        kept = ranks < leaders.images.shape[1]
        order, ranks = order[kept], ranks[kept]
        leaders.images[rows[order], ranks] = images[order]
        leaders.distances[rows[order], ranks] = distances[order]


def _contenders(
    scores: Floats, limits: Floats, margins: Floats, labels: Integers, top: int
) -> tuple[Integers, Integers]:
    """The rows and columns of the scores that could be the best of one of `top` people."""
    if top == 1:
        limits = np.minimum(limits, scores.min(axis=1) + margins)
    close = scores <= limits.astype(scores.dtype)[:, None]
    if top == 1 or np.count_nonzero(close) <= 4 * top * len(scores):
        return np.divmod(np.flatnonzero(close), len(labels))
    # The best of each of `top` groups of people are different people, so they bound the search.
    people = np.unique(labels, return_inverse=True)[1]
    by_group = _least_by_person(scores, people * (_GROUPS_PER_PLACE * top) // (people.max() + 1))
    if by_group.shape[1] > top:
        last = np.partition(by_group, top - 1, axis=1)[:, top - 1]
        close &= scores <= (last + margins).astype(scores.dtype)[:, None]
    rows, columns = np.divmod(np.flatnonzero(close), len(labels))
    meetings = np.unique(rows * len(labels) + people[columns], return_inverse=True)[1]
    found, least = scores[rows, columns], np.full(len(rows), np.inf, scores.dtype)
    np.minimum.at(least, meetings, found)
    best = found <= least[meetings] + margins[rows]
    return rows[best], columns[best]


def _least_by_person(scores: Floats, labels: Integers) -> Floats:
    """Each person's least score in each row."""
    _, people, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if (np.diff(people) < 0).any():
        scores = scores.take(np.argsort(people, kind="stable"), axis=1)
    if len(counts) == len(labels):
        return scores
    return np.minimum.reduceat(scores, np.cumsum(counts) - counts, axis=1)


def _batches(probes: Floats, size: int = PROBES_PER_BATCH) -> Iterator[Floats]:
    return (probes[start : start + size] for start in range(0, len(probes), size))
