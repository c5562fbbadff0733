"""Poses, cutting faces out, and finding exactly where they lie."""

import numpy as np
import pytest
from PIL import Image
from skimage import data, transform

import eigenfaces
from eigenfaces.detection import detector, placement
from eigenfaces.detection.framing import USUAL_FRAMING, cut, framed, framing_of, located
from eigenfaces.detection.poses import composed, inverted, moves_of, pose_of, viewed
from support import scene


def rectangle(grey, x, y, width, height, tilt=0):
    moves = [[x, y, np.log(width * height) / 2, tilt, np.log(width / height) / 2]]
    return pose_of(moves)[0] / np.array(grey.size)[:, None]


def test_poses_compose_and_invert_as_matrices_do():
    moves = np.random.default_rng(0).normal(0, 0.3, (2, 5, 5))
    first, second = map(pose_of, moves)
    square = [np.concatenate([each, [[[0, 0, 1]]] * 5], axis=1) for each in (first, second)]
    np.testing.assert_allclose(composed(first, second), (square[0] @ square[1])[:, :2], atol=1e-6)
    np.testing.assert_allclose(inverted(first), np.linalg.inv(square[0])[:, :2], atol=1e-5)
    np.testing.assert_allclose(moves_of(first), moves[0], atol=1e-6)


def test_a_view_is_scikit_images_warp(astronaut):
    image, pose = np.asarray(astronaut, np.float32), rectangle(astronaut, 220, 120, 90, 70, 0.4)
    step = 512 * pose[:, :2] / [30, 20]
    corner = 512 * (pose @ [-0.5, -0.5, 1]) + step.sum(axis=1) / 2 - 0.5
    matrix = np.vstack([np.column_stack([step, corner]), [0, 0, 1]])
    expected = transform.warp(image, matrix, output_shape=(20, 30), order=1)
    np.testing.assert_allclose(viewed(image[None], pose[None], 30, 20)[0], expected, atol=0.05)


def test_a_cut_at_full_size_is_the_pixels_that_its_pose_names(astronaut):
    face = cut(astronaut, rectangle(astronaut, 220, 120, 60, 100), (60, 100))
    assert abs(face - np.asarray(astronaut)[70:170, 190:250].astype(int)).mean() < 1.5


def test_a_cut_past_the_edge_repeats_it(astronaut):
    face = cut(astronaut, rectangle(astronaut, 5, 507, 30, 30), (30, 30))
    expected = np.pad(np.asarray(astronaut)[492:, :20], ((0, 10), (10, 0)), "edge")
    assert abs(face - expected.astype(int)).mean() < 1.5


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_fine_stripes_do_not_alias(tilt):
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (900, 450)))
    face = cut(stripes, rectangle(stripes, 450, 450, 333, 333, tilt), (32, 32))
    assert abs(face - 127.5).max() < 4


def test_a_quarter_turn_is_numpys(astronaut):
    face = cut(astronaut, rectangle(astronaut, 220, 120, 60, 100, np.pi / 2), (60, 100))
    assert abs(face - np.rot90(np.asarray(astronaut)[90:150, 170:270]).astype(int)).mean() < 2


@pytest.mark.parametrize(
    "move", [[0.06, -0.04, 0, 0, 0], [0, 0.05, -0.3, 0, 0], [0, 0, 0.25, 0, 0], [0, 0, 0, 0.25, 0]]
)
def test_placement_follows_a_known_move(people, move):
    faces = people[:, 0, 16:108].astype(np.float32)
    frames = pose_of([np.add(move, [0.5, 0.5, 0, 0, 0])] * len(faces))
    moved = placement.placed(viewed(faces, frames, 92))[0]
    moved[:, :, 2] -= 0.5
    errors = moves_of(composed(inverted(placement.placed(faces)[0]), composed(frames, moved)))
    assert np.median(abs(errors), axis=0).max() < 0.02


def test_a_small_face_in_a_wide_frame_is_located(people):
    photos = np.array([np.roll(scene(face), 90, axis=1) for face in people[:8, 0]])
    poses, likeness = located(photos)
    own = placement.placed(people[:8, 0])[0][:, :, 2] * [184, 224] + [190, 130]
    assert likeness.min() > 0
    assert abs(poses[:, :, 2] * [400, 500] - own).max() < 8


def test_a_framing_follows_the_crops(people):
    crops = people[:16, 0], people[:16, 0, 20:]
    whole, lower = (moves_of(framing_of(each)[None])[0] for each in crops)
    assert lower[1] - whole[1] == pytest.approx(10 / 93, abs=0.03)
    assert lower[2] - whole[2] == pytest.approx(np.log(92 / 112) / 2, abs=0.04)


def test_crops_without_faces_have_no_framing():
    assert framing_of(np.zeros((3, 20, 20), np.uint8)) is None


def test_a_detection_beyond_the_edge_still_gives_a_crop():
    blank, face = Image.new("L", (50, 50), 7), detector.Detection(60, -5, 50, 0, 0)
    [crop] = framed([blank], [face], USUAL_FRAMING, (9, 5))
    np.testing.assert_array_equal(crop, np.full((5, 9), 7, np.uint8), strict=True)


@pytest.mark.parametrize("preset", ["classic", "accurate"])
def test_new_faces_in_photos_are_recognised_about_as_well_as_their_crops(people, preset):
    names = np.arange(len(people)).astype(str)
    recognizer = eigenfaces.train(people[:, :5].reshape(-1, 112, 92), names.repeat(5), preset)

    def photo(face, scale):
        clutter = Image.fromarray(data.coffee()).convert("L").resize((480, 400))
        size = round(92 * scale), round(112 * scale)
        clutter.paste(Image.fromarray(face).resize(size), (150, 60))
        return clutter

    def correct(faces):
        return sum(names == [each.person for each in recognizer.recognize(faces, closed_set=True)])

    photos = list(map(photo, people[:, 5], np.linspace(0.8, 2.8, 40)))
    assert correct(recognizer.faces_of(photos, detect=True)) >= correct(people[:, 5]) - 2
