"""Finding, framing and cutting out faces."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from skimage import data

from eigenfaces.detection import detector
from eigenfaces.detection.detector import Box


def scene(size, *placed):
    """A cluttered photo with each (face, left, top, scale) pasted in."""
    photo = Image.fromarray(data.coffee()).convert("L").resize(size)
    for face, left, top, scale in placed:
        scaled = Image.fromarray(face).resize((round(92 * scale), round(112 * scale)))
        photo.paste(scaled, (left, top))
    return photo


def boxes_in(grey):
    return [face.box() for face in detector.detect(grey)]


def centre(box):
    return box.x + box.width / 2, box.y + box.height / 2


def test_the_astronaut_has_one_face(astronaut):
    (box,) = boxes_in(astronaut)
    assert centre(box) == pytest.approx((223, 117), abs=10)
    assert 80 < box.width < 120
    assert all(type(number) is int for number in box)


def test_tight_crops_are_found(people):
    counts = [len(boxes_in(Image.fromarray(face))) for face in people[:, 0]]
    assert counts.count(1) >= 39


@pytest.mark.parametrize("degrees", [-35, -25, -10, 10, 25, 35])
def test_a_tilted_face_is_found_with_its_tilt(astronaut, degrees):
    (upright,) = detector.detect(astronaut)
    turned = astronaut.rotate(-degrees, Image.BICUBIC, center=upright[:2])
    face = detector.detect(turned)[0]
    assert face[:3] == pytest.approx(upright[:3], abs=8)
    assert np.degrees(face.tilt - upright.tilt) == pytest.approx(degrees, abs=5)


@pytest.mark.parametrize("scale", [0.33, 0.5, 0.8, 1.7, 6])
def test_a_face_is_found_at_any_size(astronaut, scale):
    (whole,) = detector.detect(astronaut)
    face = detector.detect(astronaut.resize((round(512 * scale),) * 2))[0]
    assert np.divide(face[:3], scale) == pytest.approx(whole[:3], abs=8)


def test_a_face_that_overflows_the_frame_is_found(people):
    crops = [Image.fromarray(face[32:102, 14:78]) for face in people[:, 0]]
    assert sum(len(detector.detect(crop)) == 1 for crop in crops) >= 38


def test_a_face_in_dim_side_light_is_found(people):
    light = np.interp(np.arange(92), [30, 60], [0.08, 0.6])
    lit = [Image.fromarray((face * light).astype(np.uint8)) for face in people[:, 0]]
    assert sum(len(detector.detect(face)) == 1 for face in lit) >= 38


def test_small_faces_cheek_to_cheek_get_a_box_each(people):
    crowd = Image.fromarray(np.block([list(row) for row in people[:, 0].reshape(5, 8, 112, 92)]))
    faces = detector.detect(crowd.reduce(2))
    cells = {(face.x // 46, face.y // 56) for face in faces}
    assert len(faces) == len(cells) >= 39


def test_a_group_gives_one_box_a_face(people):
    corners = [(100 + 300 * column, 200 + 400 * row) for column, row in np.ndindex(5, 2)]
    placed = [(face, *corner, 1.2) for face, corner in zip(people[:, 0], corners, strict=False)]
    boxes = boxes_in(scene((1600, 1200), *placed))
    cells = sorted((int(x - 100) // 300, int(y - 200) // 400) for x, y in map(centre, boxes))
    assert cells == list(np.ndindex(5, 2))


@pytest.mark.parametrize(("middle", "aside", "first_x"), [(1, 1.2, 400), (0.6, 2.5, 135)])
def test_the_main_face_is_large_and_central(people, middle, aside, first_x):
    face = people[0, 0]
    photo = scene((800, 600), (face, 354, 244, middle), (face, 20, 160, aside))
    main, _ = boxes_in(photo)
    assert centre(main)[0] == pytest.approx(first_x, abs=25)


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (20, 30), (92, 112), (640, 480)])
def test_blank_frames_and_noise_have_no_face(size):
    noise = np.random.default_rng(0).integers(0, 256, size[::-1], np.uint8)
    for frame in Image.fromarray(noise), *(Image.new("L", size, grey) for grey in (0, 128, 255)):
        assert boxes_in(frame) == []


@pytest.mark.parametrize("texture", [data.brick, data.grass, data.gravel])
@pytest.mark.parametrize("size", [(92, 112), (250, 250), (512, 512), (1600, 1200)])
def test_textures_have_no_face(texture, size):
    assert boxes_in(Image.fromarray(texture()).resize(size)) == []


def test_threads_find_the_same_faces(people):
    photos = [scene((320, 240), (face, 5 * at, 60, 1)) for at, face in enumerate(people[:16, 0])]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(boxes_in, photos))
    assert together == [boxes_in(photo) for photo in photos]


def test_photos_searched_together_keep_their_own_faces(people):
    face = people[0, 0]
    twice = scene((320, 240), (face, 20, 60, 1), (face, 200, 60, 1))
    once, specks = scene((300, 200), (face, 20, 60, 1)), [Image.new("L", (n, n)) for n in (1, 40)]
    photos = [specks[0], twice, once, specks[1], once, once.resize((3000, 2000)), specks[0]]
    together = [[each.box() for each in found] for found in detector.detect_all(photos)]
    assert [*map(len, together)] == [0, 2, 1, 0, 1, 1, 0]
    assert together == [boxes_in(photo) for photo in photos]


def test_detection_needs_no_scipy():
    program = """
import sys
from PIL import Image
from eigenfaces.detection import detector
detector.detect(Image.effect_noise((99, 99), 50))
assert not {"scipy", "skimage"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_box_is_scaled_to_the_file_and_clipped():
    assert Box(10, 20, 30, 30).within((100, 80), (400, 320)) == (40, 80, 120, 120)
    assert Box(-5, 60, 30, 30).within((100, 80), (200, 160)) == (0, 120, 50, 40)


def test_the_main_face_of_a_news_photo_is_its_subject(public_sets):
    photos = sorted((public_sets / "lfw-photos").glob("*/*"))[::8]
    mains = [boxes_in(Image.open(path).convert("L"))[:1] for path in photos]
    offsets = [np.hypot(*np.subtract(centre(box), 125)) for main in mains for box in main]
    assert np.count_nonzero(np.array(offsets) < 35) >= 0.98 * len(photos)
