"""Which faces show one person, with no labels and no count.

Groups are merged in rounds of average linkage. Each round compares the means of the last one's
groups, which tell people apart far better than single faces do, and learns from them how alike
this collection's strangers are. The judge tells how much of that their camera may explain.
"""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from eigenfaces.core.arrays import Array, Floats, Integers, Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.linalg import unit_rows
from eigenfaces.core.progress import tracked
from eigenfaces.features.signatures import Signatures
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.templates import sums_by_person

_ROUNDS = 6
_MOST_AT_ONCE = 2000  # groups; only these are compared each with each
_SAMPLE = 64  # faces
_STEP = 256  # faces that are compared with all the others at once
# Cosines. A copy or a burst's frame would pass for a photo that agrees better than others can.
_BURST, _COPY = 0.85, 0.98  # Strangers in the public sets stay under 0.6.
_SKETCH_STEP = 11  # Every so many numbers of a code suffice for such cosines.
_NEVER = 1e12  # a distance that no average brings within reach

# The rest were tuned on draws of 1 to 100 people from ORL, AR, Yale, Yale B, Faces94 and
# the people of LFW with under ten photos, counting a merge of two people as worse than a split.
# Strangers' median cosine: a guess, its weight in groups, and the most that any camera explains.
_USUAL_LEVEL, _USUAL_WEIGHT, _GREATEST_LEVEL = 0.011, 3, 0.07
# An odd camera explains much of the judge's level. A median far above that is one person's.
_PER_JUDGED, _ONE_PERSON = 0.35, 1.1
# Two groups lose as much of their cosine as the judge's level for them exceeds this by.
_EVERYDAY = 0.165
# The cosine that merges two groups grows with that level, and with the log of their number.
_THRESHOLD, _PER_LEVEL, _PER_RIVAL, _UNSEEN_RIVALS = 0.042, 0.57, 0.7, 4
# A stray face likely belongs to a large group, but two large groups may only be of a type.
_LARGE, _PULL_OF_LARGER, _CAUTION_OF_SMALLER = 8, 0.2, 0.3
# Two groups must share this much of what holds each together. More agreement is only a burst's.
_LEAST_SHARED, _GREATEST_AGREEMENT = 0.4, 0.4


def groups_of(signatures: Blocks, photos: Integers) -> Integers:
    """Each face's group, from 1 for the largest, or 0 if alone. No two of one photo share one."""
    originals, fresh = _originals(signatures, photos)
    firsts, originals = np.unique(originals, return_inverse=True)
    signatures, labels = signatures.select(firsts), np.arange(len(firsts))
    one_person = _is_one_person(signatures)
    for _ in tracked(range(_ROUNDS), _ROUNDS, "Grouping"):
        counts, means = np.bincount(labels), sums_by_person(signatures, labels).codes
        means /= counts[:, None]
        seen_in = sparse.csr_array((np.ones(len(photos)), (labels[originals], photos)))
        members = np.split(np.argsort(labels, kind="stable"), counts.cumsum()[:-1])
        merged = np.zeros_like(counts)
        for batch in _batches(means):
            apart = (seen_in[batch] @ seen_in[batch].T).toarray() > 0
            typical = [signatures.take(members[at][:_LARGE]).mean(axis=0) for at in batch]
            judged = np.zeros(apart.shape) if one_person else _levels(np.array(typical, np.float32))
            joined = _merged(means[batch], counts[batch], judged, apart, len(counts))
            merged[batch] = merged.max() + joined
        labels = merged[labels] - 1
        if merged.max() == len(counts):
            break
    labels = labels[originals]
    _, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    several = np.bincount(labels, fresh) > 1
    ranks = np.argsort(np.lexsort((firsts, -counts * several)))
    return np.where(several, ranks + 1, 0)[labels]


def _originals(signatures: Blocks, photos: Integers) -> tuple[Integers, Mask]:
    """For each face, the first one like it in a burst, or itself; and whether it is no copy."""
    codes = (Signatures.unpacked(some).codes for some in signatures.batches(_STEP))
    sketches = np.concatenate([unit_rows(some[:, ::_SKETCH_STEP]) for some in codes])
    originals, fresh, taken = np.arange(len(photos)), np.ones(len(photos), bool), set()
    for start in range(0, len(photos), _STEP):
        cosines = np.tril(sketches[start : start + _STEP] @ sketches[: start + _STEP].T, start - 1)
        for face, (at, cosine) in enumerate(
            zip(cosines.argmax(1), cosines.max(1), strict=True), start
        ):
            if cosine > _BURST and (originals[at], photos[face]) not in taken:
                originals[face], fresh[face] = originals[at], cosine < _COPY
            taken.add((originals[face], photos[face]))
    return originals, fresh


def _is_one_person(signatures: Blocks) -> bool:
    """Whether most pairs of faces are far more alike than strangers would be."""
    some = signatures.take(np.arange(0, len(signatures), len(signatures) // _SAMPLE + 1))
    codes = Signatures.unpacked(some).codes
    excess = squareform(codes @ codes.T - _ONE_PERSON * _levels(some), checks=False)
    return bool(2 * (excess > 0).sum() > len(excess))


def _levels(packed: Array) -> Floats:
    """For each two signatures, the level that few strangers pass in their conditions."""
    faces, named = Signatures.unpacked(packed), np.zeros(len(packed), np.intp)
    levels = faces.codes @ faces.codes.T
    for at, face in enumerate(packed):
        later, judge = Signatures(*(field[at:] for field in faces)), Judge.of(face[None])
        level = judge.stranger_score(later, named[at:], levels[at, at:, None])
        levels[at, at:] = levels[at:, at] = level
    return levels


def _merged(means: Floats, counts: Integers, judged: Floats, apart: Mask, rivals: int) -> Integers:
    """A new label for each group, from 1. `means` are of their faces' unit codes."""
    if len(means) == 1:
        return np.ones(1, np.intp)
    cosines = means @ means.T  # each is the mean over all pairs of two groups' faces
    squares = np.maximum(cosines.diagonal(), 1e-6)
    agreement = ((squares * counts - 1) / np.maximum(counts - 1, 1)).clip(0, _GREATEST_AGREEMENT)
    greatest = max(_GREATEST_LEVEL, _PER_JUDGED * np.median(squareform(judged, checks=False)))
    median = np.median(squareform(cosines, checks=False)).clip(0, greatest)
    level = np.average([median, _USUAL_LEVEL], weights=[len(means) - 1, _USUAL_WEIGHT])
    cosines -= level + (judged - _EVERYDAY).clip(0)
    weak = cosines < _LEAST_SHARED * np.sqrt(np.outer(agreement, agreement))
    cosines[weak] = cosines[weak].clip(max=0)
    cosines /= np.sqrt(np.outer(squares, squares))  # Now they are between the means.
    sizes = counts.clip(max=_LARGE)
    cosines *= np.maximum.outer(sizes, sizes) ** _PULL_OF_LARGER
    cosines /= np.minimum.outer(sizes, sizes) ** _CAUTION_OF_SMALLER
    threshold = _THRESHOLD + _PER_LEVEL * level
    threshold *= 1 + _PER_RIVAL * np.log(rivals + _UNSEEN_RIVALS)
    distances = np.where(apart, _NEVER, 1 - cosines).clip(0)
    tree = hierarchy.linkage(squareform(distances, checks=False), "average")
    return hierarchy.fcluster(tree, 1 - threshold, "distance")


def _batches(means: Floats) -> list[Integers]:
    """Rows in batches that keep each with its nearest neighbour (as Sarfraz et al. 2019 do)."""
    rows = np.arange(len(means))
    if len(means) <= _MOST_AT_ONCE:
        return [rows]
    lengths, nearest = np.sqrt(np.vecdot(means, means)) + 1e-6, np.empty_like(rows)
    for some in np.array_split(rows, len(rows) // _STEP + 1):
        scores = means[some] @ means.T / lengths
        scores[np.arange(len(some)), some] = -1
        nearest[some] = scores.argmax(axis=1)
    links = sparse.csr_array((np.ones(len(rows)), (rows, nearest)), shape=(len(rows), len(rows)))
    order = np.argsort(connected_components(links, directed=False)[1], kind="stable")
    return np.array_split(order, -(-len(rows) // _MOST_AT_ONCE))
