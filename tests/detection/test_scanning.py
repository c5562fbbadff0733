"""The detector's histograms, pyramid and filters, against independent versions."""

import numpy as np
import pytest
from PIL import Image
from scipy import signal
from skimage import data, feature, transform

from eigenfaces.detection import histograms, scanning
from eigenfaces.detection.pyramid import MARGIN, Pyramid


@pytest.fixture(scope="module")
def face():
    return data.astronaut()[60:180, 160:290, 1].copy()


def test_gradients_are_votes_shared_among_directions_and_cells(face):
    image = face[40:62, 30:56] // 2
    down, across = (2 * each[1:-1, 1:-1] for each in np.gradient(image.astype(float)))
    expected = np.zeros((8, 4, 5))
    tent = np.array([1, 3, 5, 7, 7, 5, 3, 1]) / 8
    for direction in range(8):
        off = abs(np.angle((across + 1j * down) / np.exp(1j * direction * np.pi / 4)))
        votes = np.hypot(across, down) ** 0.75 * (1 - off / (np.pi / 4)).clip(0)
        expected[direction] = signal.correlate2d(votes, np.outer(tent, tent), "valid")[::4, ::4]
    np.testing.assert_allclose(histograms.gradients(image[None])[:, 0], expected, atol=1e-3)


def test_gradients_without_their_signs_are_like_scikit_images(face):
    # Its bins lie between our directions, and its cells do not overlap.
    image = face[:118]
    theirs = feature.hog(image[3:-3, 3:-3], 8, (4, 4), (1, 1), "L1", feature_vector=False)[
        :, :, 0, 0
    ]
    theirs = np.roll(theirs, 1, axis=2).reshape(*theirs.shape[:2], 4, 2).sum(axis=3)
    ours = sum(np.split(histograms.gradients(image[None])[:, 0], 2))
    shares = np.moveaxis(ours / (ours.sum(axis=0) + 1e-6), 0, 2)
    assert np.corrcoef(shares.ravel(), theirs.ravel())[0, 1] > 0.85


def test_binary_patterns_are_scikit_images(face):
    square = face[30:66, 40:76]
    # Our ring is a square: the sides of a small circle's points, and the corners of a large one's.
    sides, corners = (feature.local_binary_pattern(square, 8, r).astype(int) for r in (2, 8**0.5))
    patterns = (sides & 0b01010101 | corners & 0b10101010)[2:-2, 2:-2]
    ours = histograms.binary_patterns(square[None], 2).reshape(2, 2, 59) ** 2 * 32**2
    for row, column in np.ndindex(2, 2):
        cell = patterns[16 * row :, 16 * column :][:16, :16]
        bits = np.unpackbits(cell.astype(np.uint8).reshape(-1, 1), axis=1)
        uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
        counts = np.bincount(cell.ravel()[uniform], minlength=256)
        expected = [np.count_nonzero(~uniform), *np.sort(counts)[-58:]]
        found = ours[row, column]
        np.testing.assert_allclose([found[0], *np.sort(found[1:])], expected, atol=1e-3)


@pytest.mark.parametrize("centre", [60 + 50j, 3 + 118j])
def test_a_cut_is_scikit_images_warp(face, centre):
    pose = np.array([[centre, 44 * np.exp(0.4j)]])
    shift = transform.SimilarityTransform(translation=(-24.5, -24.5))
    place = transform.SimilarityTransform(
        scale=1.1, rotation=0.4, translation=(centre.real - 0.5, centre.imag - 0.5)
    )
    expected = transform.warp(face, shift + place, output_shape=(50, 50), mode="edge") * 255
    pyramid = Pyramid([Image.new("L", (70, 30)), Image.fromarray(face)])
    [[cut]] = pyramid.cuts(np.array([1]), pose, 40, 50)
    assert abs(cut - expected).max() < 0.51


@pytest.mark.parametrize("size", [(130, 120), (19, 400), (777, 23)])
def test_the_sheet_holds_every_level_whole(face, size):
    pyramid = Pyramid([Image.fromarray(face).resize(size)])
    sheet, corners = pyramid.sheet(pyramid.scanned(0))
    levels = np.split(pyramid.pixels, pyramid.starts[1:-1])[1:]
    assert levels
    for level, (width, height), corner in zip(levels, pyramid.sizes[1:], corners, strict=True):
        padded, (left, top) = np.pad(level.reshape(height, width), MARGIN, "edge"), corner - MARGIN
        np.testing.assert_array_equal(sheet[top:, left:][: len(padded), : padded.shape[1]], padded)


def test_the_scan_is_a_correlation():
    chance = np.random.default_rng(0)
    cells, filters = chance.random((8, 11, 14), np.float32), chance.random((289, 5), np.float32)
    for scores, weights in zip(scanning._correlated(cells, filters), filters.T, strict=True):
        expected = signal.correlate(cells, weights[:-1].reshape(8, 6, 6), "valid")[0] + weights[-1]
        np.testing.assert_allclose(scores.reshape(11, 14)[:6, :9], expected, rtol=1e-4)


def test_working_in_pieces_changes_nothing(face, monkeypatch):
    pyramid = Pyramid([Image.fromarray(face)])
    filters = np.random.default_rng(0).standard_normal((289, 5), np.float32)
    whole = scanning.candidates(pyramid, filters).poses
    monkeypatch.setattr(scanning, "PIXELS_AT_ONCE", 1000)
    assert len(whole) > 10
    np.testing.assert_array_equal(scanning.candidates(pyramid, filters).poses, whole)
