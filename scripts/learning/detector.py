"""Learns the face detector's filters from funneled LFW photos, in five minutes and 8 GB."""

from collections.abc import Callable, Sequence
from pathlib import Path

import detector_scenes as scenes
import numpy as np
from PIL import Image
from sklearn.linear_model import Ridge

from eigenfaces.core.arrays import Array, Floats, Integers, Mask, Pixels
from eigenfaces.detection import scanning
from eigenfaces.detection.histograms import gradients, normalised, pixels_for
from eigenfaces.detection.pyramid import SCALE_STEP, WINDOW, Pyramid

# These were tuned with a tenth of the people held out.
_FACES_PER_PHOTO = 3
_SCAN_LOSS = 0.03  # the share of faces whose nearest window may fail; a neighbour mostly passes
_SCAN_PENALTY = 10
_TILT_REACH = 0.17  # radians; a scanning filter learns from the faces this near its tilt
# For each stage: the most that a pose may be off to count as a face, the share of faces that may be
# lost, and the penalty on the weights. The last stage's threshold is `detect`'s to set.
_STAGES = ((0.3, 0.0015, 20), (0.22, 0.0015, 20), (0.18, None, 25))
_SURELY_OFF = 0.42
_SIDEWAYS = 0.9  # radians
_MOST_NEGATIVES = 80_000


def learn(photos: list[Path]) -> dict[str, np.ndarray]:
    """The arrays of `detector.npy`, from 250x250 funneled photos."""
    chance = np.random.default_rng(0)
    images, truths = zip(*scenes.made_from(photos, _FACES_PER_PHOTO, chance), strict=True)
    learned = {"scan": _scan_filters(images, np.array(truths), chance)}
    pyramid = Pyramid(images)
    del images  # The pyramid has a copy.
    found = scanning.candidates(pyramid, learned["scan"])
    for number, (cut, settings) in enumerate(zip(scanning.CUTS, _STAGES, strict=True)):
        owners, poses, _ = found
        moves = _moves(poses, np.array(truths)[owners])
        # A pose that has turned far may have found one of the clutter's sideways faces.
        wrong = _is_wrong(moves) & (abs(np.angle(poses[:, 1])) < _SIDEWAYS)
        cuts = np.concatenate([*pyramid.cuts(owners, poses, *cut)])
        learned[f"stage{number}"] = stage = _stage(cuts, moves, wrong, owners, *settings)
        if cut != scanning.CUTS[-1]:
            found = scanning.distinct(scanning.refined(pyramid, found, stage, cut).above(0))
    return learned


def _scan_filters(
    images: Sequence[Image.Image], truths: Array, chance: np.random.Generator
) -> Floats:
    """A filter for each tilt, learned against random windows and then against its mistakes."""
    faces = np.flatnonzero(np.isfinite(truths[:, 0]))
    empty = [images[at] for at in np.flatnonzero(np.isnan(truths[:, 0]))]
    # The scan meets a face up to half a cell and half a level off.
    across, down, zoom = chance.uniform(-0.5, 0.5, (3, len(faces)))
    sides = abs(truths[faces, 1]) * SCALE_STEP**zoom
    centres = truths[faces, 0] + sides * (across + 1j * down) / scanning.SCAN_CELLS
    positives = _windows(Pyramid(images), faces, np.column_stack([centres, sides]))
    suited = abs(np.angle(truths[faces, 1]) - scanning.TILTS[:, None]) < _TILT_REACH
    filters = chance.standard_normal((positives.shape[1] + 1, len(suited)), np.float32)
    filters[-1] = 100  # At first every peak passes.
    negatives = positives[:0]
    for pyramid in map(Pyramid, (empty[::60], empty[1::20], empty[2::10])):
        owners, poses, _ = scanning.candidates(pyramid, filters)
        negatives = np.concatenate([negatives, _windows(pyramid, owners, poses)])
        filters = np.column_stack([_svm(positives[s], negatives, _SCAN_PENALTY) for s in suited])
        filters[-1] -= np.quantile(_scores(positives, filters).max(axis=1), _SCAN_LOSS)
    return filters


def _windows(pyramid: Pyramid, owners: Integers, poses: Array) -> Floats:
    """What the scanning filters, which do not turn the image, see at these poses."""
    upright = np.column_stack([poses[:, 0], abs(poses[:, 1])])
    stacks = pyramid.cuts(owners, upright, WINDOW, pixels_for(scanning.SCAN_CELLS + 2))
    cells = (normalised(gradients(cuts))[..., 1:-1, 1:-1].swapaxes(0, 1) for cuts in stacks)
    return np.concatenate([*cells]).reshape(len(poses), -1)


def _stage(
    cuts: Pixels,
    moves: Floats,
    wrong: Mask,
    owners: Integers,
    tolerance: float,
    loss: float | None,
    penalty: float,
) -> Floats:
    """One stage's regressions and filter, from candidates and the scene that each is in."""
    near, right = _error(moves) < 1.3 * tolerance, _error(moves) < tolerance
    regressions = _ridge(_rows(cuts[near]), moves[near], penalty)
    faces, others = cuts[right], cuts[wrong]
    if loss is None:
        # The last stage has the most weights to learn. A symmetric filter has half as many.
        weights = _svm(_rows(faces, _symmetric), _rows(others, _symmetric), penalty)
        weights[-1] += 1  # All that is within the margin passes.
    else:
        positives = _rows(faces)
        weights = _svm(positives, _rows(others[:: 1 + len(others) // _MOST_NEGATIVES]), penalty)
        firsts = np.unique(owners[right], return_index=True)[1]
        weights[-1] -= np.quantile(np.maximum.reduceat(_scores(positives, weights), firsts), loss)
    return np.column_stack([regressions, weights])


def _rows(cuts: Pixels, describe: Callable[[Pixels], Floats] = scanning.described) -> Floats:
    rows = np.empty((len(cuts), describe(cuts[:1]).size), np.float32)
    for at in range(0, len(cuts), 32):
        rows[at : at + 32] = describe(cuts[at : at + 32])
    return rows


def _symmetric(cuts: Pixels) -> Floats:
    return (scanning.described(cuts) + scanning.described(cuts[..., ::-1])) / 2


def _moves(poses: Array, truths: Array) -> Floats:
    """(n, 4): the shift, zoom and turn from each pose to the truth; NaN where there is no face."""
    with np.errstate(invalid="ignore"):
        shift, change = (truths - poses)[:, 0] / poses[:, 1], np.log(truths[:, 1] / poses[:, 1])
    return np.column_stack([shift.real, shift.imag, change.real, change.imag])


def _error(moves: Floats) -> Floats:
    """About how far the eyes and mouth are from their places, in sides of the face."""
    return np.linalg.norm(moves * [1, 1, 0.5, 0.4], axis=1)


def _is_wrong(moves: Floats) -> Mask:
    """Whether each pose is surely on no face. Beside the subject there may be someone else."""
    across, down, zoom, turn = moves.T
    aside = (across * np.cos(turn) + down * np.sin(turn)) * np.exp(-zoom)
    return np.isnan(across) | ((abs(aside) < 0.42) & (_error(moves) > _SURELY_OFF))


def _svm(positives: Floats, negatives: Floats, penalty: float) -> Floats:
    """The filter with the least squared hinge loss, by Newton's method (Keerthi and DeCoste 2005).

    Each step is a ridge regression on the examples within the margin. scikit-learn's `LinearSVC`
    would copy all examples at four times their size.
    """
    within = [each[:: 1 + len(each) // 8000] for each in (positives, negatives)]
    for _ in range(7):
        weights = _ridge(np.concatenate(within), np.repeat([1, -1], [*map(len, within)]), penalty)
        within = [
            positives[_scores(positives, weights) < 1],
            negatives[_scores(negatives, weights) > -1],
        ]
    return weights


def _ridge(features: Floats, targets: Array, penalty: float) -> Floats:
    fit = Ridge(penalty, copy_X=False, solver="cholesky").fit(features, targets.astype(np.float32))
    return np.concatenate([fit.coef_.T, [fit.intercept_]])


def _scores(features: Floats, filters: Floats) -> Floats:
    return features @ filters[:-1] + filters[-1]
