"""Undoing a head's turn, against turns that were made on purpose."""

import numpy as np
import pytest

import eigenfaces
from eigenfaces.detection.heads import Heads, Window
from eigenfaces.detection.poses import pose_of, viewed
from eigenfaces.features.parts import seen

SQUARE = Window(0, 1, 1)


@pytest.fixture(scope="module")
def faces(orl):
    return eigenfaces.read_faces(orl)[0][::5]


def test_with_no_turn_a_window_is_a_plain_view():
    images = np.random.default_rng(0).random((1, 30, 40), np.float32)
    poses = pose_of([[0.4, 0.55, -0.5, 0.3, 0.1]])
    flat = Heads(poses, np.zeros((1, 2), np.float32)).viewed(images, SQUARE, 12)
    np.testing.assert_allclose(flat, viewed(images, poses, 12), atol=1e-5)


def test_a_turn_moves_the_nose_one_way_and_the_cheeks_the_other():
    ramp = np.indices((50, 50), np.float32)[1:]
    poses, turns = pose_of([[0.5, 0.5, -0.7, 0, 0]]), np.array([[0.3, 0]], np.float32)
    frontal, turned = (Heads(poses, k * turns).viewed(ramp, SQUARE, 11)[0] for k in (0, 1))
    left, nose, right = (turned - frontal)[6, [1, 5, 9]]
    assert nose > 0 > left == pytest.approx(right, abs=1e-3)


def test_a_mirror_image_is_turned_the_other_way(faces):
    own, mirrored = (seen(np.ascontiguousarray(f))[1].turns for f in (faces, faces[:, :, ::-1]))
    assert own[:, 0].std() > 0.1
    assert np.median(abs(own - mirrored * [-1, 1])) < 0.03


@pytest.mark.parametrize("axis", [0, 1])
def test_a_turn_that_was_made_is_found(faces, axis):
    poses = seen(faces)[1].poses

    def found(turn):
        turns = np.zeros((len(faces), 2), np.float32)
        turns[:, axis] = -turn  # Looking where a turn would have moved things makes the opposite.
        crops = Heads(poses, turns).viewed(faces.astype(np.float32), SQUARE, 64)
        return seen(crops.astype(np.uint8))[1].turns[:, axis]

    assert np.median(found(0.2) - found(-0.2)) == pytest.approx(0.4, abs=0.15)
