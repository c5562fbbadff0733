"""Features against independent oracles, their invariances, and alignment."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import exposure

from eigenfaces.core import catalog, filters
from eigenfaces.features import alignment, descriptors

# Given rows are no images, so nothing describes them.
every_kind = pytest.mark.parametrize("kind", [k for k in catalog.FEATURES if k != "given"])


@pytest.fixture(scope="module")
def faces(orl):
    """One face of each person."""
    return np.stack(
        [np.asarray(Image.open(min(each.iterdir()))) for each in sorted(orl.glob("s*"))]
    )


@pytest.fixture(scope="module")
def squares(faces):
    return np.rint(filters.squared(faces, descriptors.LOCAL_SIDE)).astype(np.uint8)


@pytest.fixture(scope="module")
def align(faces):
    return alignment.Aligner(alignment.learn_template(faces))


def cosines(first, second):
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (first * second).sum(axis=1) / lengths


def test_squared_is_pillows_bilinear_resize(faces):
    expected = Image.fromarray(faces[0].astype(np.float32)).resize((64, 64), Image.BILINEAR)
    np.testing.assert_allclose(filters.squared(faces, 64)[0], expected, atol=1e-3)


def test_pixels_are_the_grey_levels_in_reading_order():
    face = np.array([[[1, 2, 3], [4, 5, 255]]], np.uint8)
    assert descriptors.extract(face, "pixels").tolist() == [[1, 2, 3, 4, 5, 255]]


def test_equalized_matches_scikit_image(faces):
    expected = [255 * exposure.equalize_hist(face) for face in faces]
    np.testing.assert_allclose(descriptors.equalized(faces), expected, atol=1e-3)


def test_tan_triggs_matches_the_published_steps(faces):
    def blur(image, sigma):
        weights = np.ones_like(image)
        both = [
            ndimage.gaussian_filter(x, sigma, mode="constant", truncate=8) for x in (image, weights)
        ]
        return both[0] / both[1]

    lifted = faces[0].astype(float) ** 0.2
    detail = blur(lifted, 1) - blur(lifted, 2)
    detail /= np.mean(abs(detail) ** 0.1) ** 10
    detail /= np.mean(np.minimum(10, abs(detail)) ** 0.1) ** 10
    np.testing.assert_allclose(
        descriptors.tan_triggs(faces)[0], 10 * np.tanh(detail / 10), atol=0.01
    )


def test_lbp_matches_a_count_pixel_by_pixel(squares):
    def changes(bits):
        return sum(bits[at] != bits[at - 1] for at in range(8))

    uniform = [code for code in range(256) if changes(f"{code:08b}") <= 2]
    ring = [(-2, -2), (-2, 0), (-2, 2), (0, 2), (2, 2), (2, 0), (2, -2), (0, -2)]
    face, counts = squares[0], np.zeros((8, 8, 59))
    for y, x in np.ndindex(64, 64):
        around = [face[np.clip(y + dy, 0, 63), np.clip(x + dx, 0, 63)] for dy, dx in ring]
        code = sum(2**bit for bit, level in enumerate(around) if level >= face[y, x])
        counts[y // 8, x // 8, uniform.index(code) + 1 if code in uniform else 0] += 1
    np.testing.assert_allclose(descriptors.lbp(squares)[0], np.sqrt(counts.ravel()) / 64, atol=1e-6)


def test_gabor_matches_two_dimensional_filtering(squares):
    logs = np.log(squares[0] + 1.0)
    pooling = np.exp(-(((np.arange(32) - 2 * np.arange(16)[:, None] - 0.5) / 0.8) ** 2) / 2)
    pooling /= pooling.sum(axis=1, keepdims=True)
    cells = []
    for wavelength in 3, 4.8, 7.6, 12:
        y, x = np.mgrid[-28:28, -28:28] + 0.5
        envelope = np.exp(-(x * x + y * y) / (2 * (0.56 * wavelength) ** 2))
        envelope /= envelope.sum()
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(logs, 27, "edge"), (56, 56))
        strengths = []
        for angle in np.pi * np.arange(8) / 8:
            kernel = envelope
            for along, share in (x, np.cos(angle)), (y, np.sin(angle)):
                wave = np.exp(2j * np.pi * along * share / wavelength)
                kernel = kernel * (wave - (envelope * wave).sum() * (abs(share) > 0.7))
            strengths.append(abs(np.einsum("ijkl,kl", windows[::2, ::2], kernel)))
        energy = np.sqrt(np.mean(np.square(strengths), axis=0))
        cells.append(pooling @ (strengths / (energy + 0.6 * energy.mean())) @ pooling.T)
    expected = np.sqrt(cells).reshape(1, -1)
    assert cosines(descriptors.gabor(squares[:1]), expected) > 0.99999


@pytest.mark.parametrize("turn", range(8))
def test_gabor_answers_a_grating_at_its_own_angle(turn):
    y, x = np.indices((64, 64))
    angle = np.pi * turn / 8
    grating = 128 + 60 * np.sin(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / 7.6)
    row = descriptors.gabor(grating[None].astype(np.uint8)).reshape(4, 8, -1)
    assert row[2].mean(axis=1).argmax() == turn


@every_kind
def test_mirror_makes_a_face_and_its_reflection_alike(faces, kind):
    rows = descriptors.extract(faces, kind, mirror=True)
    np.testing.assert_allclose(descriptors.extract(faces[..., ::-1], kind, True), rows, atol=1e-4)


def test_the_gabor_mirror_shortcut_keeps_the_angles_between_faces(faces):
    both = descriptors.gabor(faces) + descriptors.gabor(faces[..., ::-1])
    both /= np.linalg.norm(both, axis=1, keepdims=True)
    short = descriptors.extract(faces, "gabor", mirror=True)
    np.testing.assert_allclose(short @ short.T, both @ both.T, atol=1e-4)


@pytest.mark.parametrize("kind", ["equalized", "lbp"])
def test_rank_features_ignore_any_rising_tone_curve(squares, kind):
    dim = squares // 2
    curved = (dim + dim.astype(int) ** 2 // 128).astype(np.uint8)
    np.testing.assert_array_equal(descriptors.extract(curved, kind), descriptors.extract(dim, kind))


@pytest.mark.parametrize(("kind", "least"), [("tan-triggs", 0.95), ("lbp", 0.6), ("gabor", 0.98)])
def test_local_features_withstand_light_from_one_side(faces, kind, least):
    shaded = np.rint(faces * np.linspace(0.3, 1, faces.shape[2])).astype(np.uint8)
    assert (
        cosines(descriptors.extract(faces, kind), descriptors.extract(shaded, kind)).min() > least
    )


@every_kind
@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("shape", [(112, 92), (3, 2), (1, 1), (1, 200)])
def test_blank_and_tiny_frames_give_finite_rows(kind, mirror, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape)
    frames = np.stack([np.full(shape, level) for level in (0, 128, 255)] + [noise]).astype(np.uint8)
    aligned = alignment.Aligner(alignment.learn_template(frames[:3]))(frames)
    for stack in frames, aligned:
        rows = descriptors.extract(stack, kind, mirror)
        assert rows.dtype == np.float32
        assert np.isfinite(rows).all()


@pytest.mark.parametrize("kind", ["tan-triggs", "gabor"])
def test_a_blank_frame_has_no_detail(kind):
    blanks = np.arange(256, dtype=np.uint8)[:, None, None] * np.ones((112, 92), np.uint8)
    assert not descriptors.extract(blanks, kind).any()


@every_kind
@pytest.mark.parametrize("mirror", [False, True])
def test_a_stack_equals_its_faces_one_at_a_time(faces, kind, mirror):
    alone = np.concatenate([descriptors.extract(face[None], kind, mirror) for face in faces[:5]])
    np.testing.assert_allclose(descriptors.extract(faces[:5], kind, mirror), alone, atol=2e-3)


def test_aligning_a_stack_equals_aligning_one_at_a_time(faces, align):
    alone = np.concatenate([align(face[None]) for face in faces[:5]])
    np.testing.assert_allclose(align(faces[:5]), alone, atol=0.05)


def test_alignment_commutes_with_a_mirror(faces, align):
    np.testing.assert_allclose(align(faces[..., ::-1]), align(faces)[..., ::-1], atol=0.5)


@pytest.mark.parametrize(
    "disturb",
    [
        lambda faces: ndimage.shift(faces, (0, 0, 4), mode="nearest"),
        lambda faces: ndimage.shift(faces, (0, -3, -2), mode="nearest"),
        lambda faces: ndimage.rotate(faces, 6, (1, 2), reshape=False, mode="nearest"),
    ],
    ids=["across", "diagonal", "tilt"],
)
def test_alignment_undoes_most_of_a_planted_move(faces, align, disturb):
    def apart(first, second):
        return np.median(np.square(first - second.astype(float))[:, 15:-15, 15:-15].mean((1, 2)))

    assert apart(align(faces), align(disturb(faces))) < apart(faces, disturb(faces)) / 2.5


def test_alignment_moves_a_shadowed_face_less(faces, align):
    shadowed = faces.copy()
    shadowed[..., :46] //= 16
    moved = [abs(align(each) - each)[..., 55:].mean() for each in (faces, shadowed)]
    assert moved[1] < 0.9 * moved[0]
