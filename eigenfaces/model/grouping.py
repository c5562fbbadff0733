"""Which faces show one person, with no labels and no count.

Groups are merged in rounds of average linkage. Each round compares the means of the last one's
groups, which tell people apart far better than single faces do, and learns from them how alike
this collection's strangers are.
"""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from eigenfaces.core.arrays import Floats, Integers, Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import tracked
from eigenfaces.verdicts.templates import sums_by_person

_ROUNDS = 6
_MOST_AT_ONCE = 2000  # groups; only these are compared each with each
_NEVER = 1e12  # a distance that no average brings within reach

# The rest were tuned on draws of 1 to 100 people from ORL, AR, Yale, Yale B, Faces94 and
# the people of LFW with under ten photos, counting a merge of two people as worse than a split.
# Strangers' median cosine: a guess, its weight in groups, and the most that a camera explains.
_USUAL_LEVEL, _USUAL_WEIGHT, _GREATEST_LEVEL = 0.03, 3, 0.07
# The cosine that merges two groups grows with that level, and with the log of their number.
_THRESHOLD, _PER_LEVEL, _PER_RIVAL, _UNSEEN_RIVALS = 0.028, 0.85, 0.7, 4
# A stray face likely belongs to a large group, but two large groups may only be of a type.
_LARGE, _PULL_OF_LARGER, _CAUTION_OF_SMALLER = 8, 0.2, 0.3
# Two groups must share this much of what holds each together. More agreement is only a burst's.
_LEAST_SHARED, _GREATEST_AGREEMENT = 0.4, 0.4


def groups_of(signatures: Blocks, photos: Integers) -> Integers:
    """Each face's group, from 1 for the largest, or 0 if alone. No two of one photo share one."""
    labels = np.arange(len(photos))
    for _ in tracked(range(_ROUNDS), _ROUNDS, "Grouping"):
        counts, means = np.bincount(labels), sums_by_person(signatures, labels)[-1]
        means /= counts[:, None]
        seen_in = sparse.csr_array((np.ones(len(labels)), (labels, photos)))
        merged = np.zeros_like(counts)
        for batch in _batches(means):
            apart = (seen_in[batch] @ seen_in[batch].T).toarray() > 0
            merged[batch] = merged.max() + _merged(means[batch], counts[batch], apart, len(counts))
        labels = merged[labels] - 1
        if merged.max() == len(counts):
            break
    _, firsts, counts = np.unique(labels, return_index=True, return_counts=True)
    ranks = np.argsort(np.lexsort((firsts, -counts)))
    return np.where(counts > 1, ranks + 1, 0)[labels]


def _merged(means: Floats, counts: Integers, apart: Mask, rivals: int) -> Integers:
    """A new label for each group, from 1. `means` are of their faces' unit codes."""
    if len(means) == 1:
        return np.ones(1, np.intp)
    cosines = means @ means.T  # each is the mean over all pairs of two groups' faces
    squares = np.maximum(cosines.diagonal(), 1e-6)
    agreement = ((squares * counts - 1) / np.maximum(counts - 1, 1)).clip(0, _GREATEST_AGREEMENT)
    median = np.median(squareform(cosines, checks=False)).clip(0, _GREATEST_LEVEL)
    level = np.average([median, _USUAL_LEVEL], weights=[len(means) - 1, _USUAL_WEIGHT])
    cosines -= level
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
    lengths, nearest = np.sqrt(np.einsum("ij,ij->i", means, means)) + 1e-6, np.empty_like(rows)
    for some in np.array_split(rows, len(rows) // 256 + 1):
        scores = means[some] @ means.T / lengths
        scores[np.arange(len(some)), some] = -1
        nearest[some] = scores.argmax(axis=1)
    links = sparse.csr_array((np.ones(len(rows)), (rows, nearest)), shape=(len(rows), len(rows)))
    order = np.argsort(connected_components(links, directed=False)[1], kind="stable")
    return np.array_split(order, -(-len(rows) // _MOST_AT_ONCE))
