"""Distances between codes, and the exact search for the nearest people."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eigenfaces.arrays import Floats, Integers

# One tile of scores stays in the processor's cache, whatever the sizes of the two sets.
PROBES_PER_BATCH = 1024
_CODES_PER_TILE = 2048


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
            distances: Floats = np.abs(differences).sum(axis=-1, dtype=np.float64)
            return distances
        runs = differences.reshape(*differences.shape[:-1], self.runs, -1)
        squares = np.einsum("...i,...i->...", runs, runs).astype(np.float64)
        return self._from_squares(squares).sum(axis=-1)

    def table(self, probes: Floats, gallery: Floats) -> Floats:
        """The distance from each probe to each gallery code."""
        scores = self.scores(probes, gallery)
        return self._from_squares(np.maximum(scores, 0)) if self._by_products else scores

    @property
    def _by_products(self) -> bool:
        return self.name not in ("l1", "yang")

    def _from_squares(self, squares: Floats) -> Floats:
        # Between unit vectors, half the squared distance is one minus the cosine.
        distances: Floats = squares / 2 if self.angular else np.sqrt(squares)
        return distances

    def scores(self, probes: Floats, gallery: Floats) -> Floats:
        """As `table`, but only in the right order, which is cheaper."""
        if self._by_products:
            return _squared_distances(probes, gallery)
        if self.name == "l1":
            from scipy.spatial.distance import cdist

            return cdist(probes, gallery, "cityblock")
        total = np.zeros((len(probes), len(gallery)), probes.dtype)
        for runs in zip(np.hsplit(probes, self.runs), np.hsplit(gallery, self.runs), strict=True):
            total += np.sqrt(np.maximum(_squared_distances(*runs), 0))
        return total


def _squared_distances(probes: Floats, gallery: Floats) -> Floats:
    probe_lengths = np.einsum("ij,ij->i", probes, probes)[:, None]
    gallery_lengths = np.einsum("ij,ij->i", gallery, gallery)[:, None]
    # Two more columns let the product add the lengths, sparing two passes over the result.
    left = np.hstack([-2 * probes, probe_lengths, np.ones_like(probe_lengths)])
    right = np.hstack([gallery, np.ones_like(gallery_lengths), gallery_lengths])
    squares: Floats = left @ right.T
    return squares


class Nearest(NamedTuple):
    """For each probe, the nearest image of each of its nearest people, best first."""

    images: Integers  # (p, top) indices into the gallery
    distances: Floats  # (p, top)


@dataclass(frozen=True, eq=False)
class Gallery:
    """Prepared codes (n, k) and whose they are. Probes must be prepared too."""

    codes: Floats
    labels: Integers
    metric: Metric

    def nearest(self, probes: Floats, top: int = 1) -> Nearest:
        """The `top` nearest distinct people. Of equal distances, the earlier image wins."""
        top = min(top, np.count_nonzero(np.bincount(self.labels)))
        found = [self._search(batch, top) for batch in _batches(probes)]
        return Nearest(*map(np.concatenate, zip(*found, strict=True)))

    def distances_by_person(self, probes: Floats) -> Iterator[Floats]:
        """Batches of rows with each person's distance, in ascending order of label."""
        order = np.argsort(self.labels, kind="stable")
        starts = np.flatnonzero(np.diff(self.labels[order], prepend=-1))
        codes = self.codes[order]
        for batch in _batches(probes, max(16, (1 << 24) // len(codes))):
            yield np.minimum.reduceat(self.metric.table(batch, codes), starts, axis=1)

    def _search(self, probes: Floats, top: int) -> Nearest:
        leaders = _Leaders(len(probes), top)
        for start in range(0, len(self.codes), _CODES_PER_TILE):
            tile = slice(start, start + _CODES_PER_TILE)
            leaders.consider(self.metric.scores(probes, self.codes[tile]), self.labels[tile], start)
        images = np.sort(leaders.images, axis=1)
        distances = np.stack([self.metric.paired(probes, self.codes[each]) for each in images.T], 1)
        order = np.argsort(distances, axis=1, kind="stable")
        return Nearest(
            np.take_along_axis(images, order, 1), np.take_along_axis(distances, order, 1)
        )


class _Leaders:
    """The best image so far of each probe's best people, in no order."""

    def __init__(self, probes: int, top: int) -> None:
        self.scores = np.full((probes, top), np.inf)
        self.images = np.zeros((probes, top), np.intp)
        self.labels = np.full((probes, top), -1)

    def consider(self, scores: Floats, labels: Integers, first_image: int) -> None:
        """Take a tile's people best first, for as long as they improve a probe's list."""
        probes = np.arange(len(scores))
        for remaining in reversed(range(self.scores.shape[1])):
            columns = scores.argmin(axis=1)
            best = scores[np.arange(len(probes)), columns]
            better = best < self.scores[probes].max(axis=1)
            if not better.any():
                return
            probes, columns, best = probes[better], columns[better], best[better]
            self._enter(probes, best, first_image + columns, labels[columns])
            if remaining:
                scores = scores if better.all() else scores[better]
                np.putmask(scores, labels == labels[columns, None], np.inf)

    def _enter(self, probes: Integers, scores: Floats, images: Integers, labels: Integers) -> None:
        listed = self.labels[probes] == labels[:, None]
        slots = np.where(listed.any(axis=1), listed.argmax(axis=1), self.scores[probes].argmax(1))
        better = scores < self.scores[probes, slots]
        place = probes[better], slots[better]
        self.scores[place] = scores[better]
        self.images[place] = images[better]
        self.labels[place] = labels[better]


def _batches(probes: Floats, size: int = PROBES_PER_BATCH) -> Iterator[Floats]:
    return (probes[start : start + size] for start in range(0, len(probes), size))
