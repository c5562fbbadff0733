"""Matching one split's probes, and keeping what the measures need."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.evaluation import metrics
from eigenfaces.evaluation.spaces import Cost
from eigenfaces.evaluation.splits import Split
from eigenfaces.faces.face_set import Faces
from eigenfaces.matching.search import Index
from eigenfaces.model.model import Model

# Beyond this many comparisons, impostors are sampled evenly over the probes.
MOST_COMPARISONS = 2_000_000
_FACES_PER_BATCH = 1024


class Probes(NamedTuple):
    """A value for each probe of each split. Faces are indices into the evaluated set."""

    split: Integers
    face: Integers
    nearest: Integers  # the gallery face that it matched
    distance: Floats
    rank: Integers  # of its own person; 0 for a stranger
    stranger_chance: Floats  # NaN without verdicts
    verdict: Array  # empty text without verdicts


class Comparisons(NamedTuple):
    """Distances from probes to people: each probe's own person, and the others."""

    split: Integers
    face: Integers
    person: Integers
    distance: Floats


class Trial(NamedTuple):
    """One recipe on one split."""

    probes: Probes
    comparisons: Comparisons
    cost: Cost

    def only(self, faces: Mask) -> "Trial":
        """With only those probes."""
        probes, comparisons = (
            [column[faces[table.face]] for column in table]
            for table in (self.probes, self.comparisons)
        )
        return self._replace(probes=Probes(*probes), comparisons=Comparisons(*comparisons))


class Scorer(NamedTuple):
    """Scores the probes of one split."""

    number: int
    split: Split
    labels: Integers  # of all the faces
    impostors: int  # the most to keep for each probe

    def score(self, gallery: Index, codes: Floats) -> tuple[Probes, Comparisons]:
        """`gallery` is labelled as all the faces are, and `codes` are prepared."""
        faces, truth = self.split.probes, self.labels[self.split.probes]
        found = gallery.nearest(codes)
        people = np.unique(gallery.labels)
        columns = np.where(np.isin(truth, people), np.searchsorted(people, truth), -1)
        ranks, kept, start = [], [], 0
        for table in gallery.distances_by_person(codes):
            batch = slice(start, start := start + len(table))
            ranks.append(metrics.ranks(table, columns[batch]))
            row, column = self._to_keep(columns[batch], len(people))
            kept.append((faces[batch][row], people[column], table[row, column]))
        # Rank 1 is what `recognize` would say; there the earlier image wins a tie.
        right = gallery.labels[found.images[:, 0]] == truth
        rank = np.select([columns < 0, right], [0, 1], np.maximum(2, np.concatenate(ranks)))
        nearest, count = self.split.train[found.images[:, 0]], len(faces)
        unjudged = np.full(count, np.nan), np.full(count, "")
        probes = Probes(
            np.full(count, self.number), faces, nearest, found.distances[:, 0], rank, *unjudged
        )
        face, person, distance = joined(kept)
        return probes, Comparisons(np.full(len(face), self.number), face, person, distance)

    def score_model(self, model: Model, faces: Faces) -> tuple[Probes, Comparisons]:
        """As `score`, with verdicts, for a model of the split's training faces."""
        faces = faces.select(self.split.probes)
        arrays = faces.pixels, model.space.signatures(faces)
        batches = zip(*(each.batches(_FACES_PER_BATCH) for each in arrays), strict=True)
        matches = (model.match(pixels, signed=Blocks.of(signed)) for pixels, signed in batches)
        codes, chances, verdicts = joined(
            (each.codes, each.stranger_chances, np.array(each.verdicts)) for each in matches
        )
        gallery = Index(model.index.codes, self.labels[self.split.train], model.space.metric)
        probes, comparisons = self.score(gallery, codes)
        return probes._replace(stranger_chance=chances, verdict=verdicts), comparisons

    def _to_keep(self, own: Integers, people: int) -> tuple[Integers, Integers]:
        if people <= self.impostors + 1:
            rows, columns = np.indices((len(own), people))
            return rows.ravel(), columns.ravel()
        drawn = np.random.default_rng(self.number).integers(people, size=(len(own), self.impostors))
        columns = np.column_stack([own, np.where(drawn == own[:, None], -1, drawn)])
        return np.nonzero(columns >= 0)[0], columns[columns >= 0]


def joined(parts: Iterable[tuple[Array, ...]]) -> list[Array]:
    """Tuples of arrays, joined field by field."""
    return [np.concatenate(field) for field in zip(*parts, strict=True)]
