"""The general face space, against plain formulas and on people whom it never saw."""

from pathlib import Path

import numpy as np
import pytest
from scipy import linalg

import eigenfaces
from eigenfaces.core.filters import gradient_histograms
from eigenfaces.features import learning
from eigenfaces.features.signatures import FULL, QUICK, Signatures, signatures_of


@pytest.fixture(scope="module")
def sample(orl):
    images, people = eigenfaces.read_faces(orl)
    return images[:200], np.array(people[:200])


def codes(faces, parts=FULL):
    return Signatures.unpacked(signatures_of(np.ascontiguousarray(faces), parts)).codes


def test_the_whitening_is_the_inverse_root_of_the_shrunken_scatter(monkeypatch):
    monkeypatch.setattr(learning, "_NUISANCES", 23)
    chance, labels = np.random.default_rng(0), np.arange(40).repeat(3)
    rows = (chance.normal(size=(120, 24)) @ chance.normal(size=(24, 24))).astype(np.float32)
    means = np.array([rows[labels == each].mean(axis=0) for each in labels])
    within, total = (24 * (c := np.cov(each.T)) / np.trace(c) for each in (rows - means, rows))
    expected = linalg.inv(linalg.sqrtm(within + 0.2 * total + 0.3 * np.eye(24)))
    nuisance = learning.part_space(rows.reshape(120, 4, 6), labels).nuisance
    scaled = expected / np.linalg.eigvalsh(expected)[-1]
    np.testing.assert_allclose(np.eye(24) - nuisance.T @ nuisance, scaled, atol=1e-4)


@pytest.mark.parametrize("direction", range(8))
def test_a_ramp_votes_for_its_own_direction(direction):
    y, x = np.indices((16, 16), np.float32)
    ramp = x * np.cos(direction * np.pi / 4, dtype="f4") + y * np.sin(
        direction * np.pi / 4, dtype="f4"
    )
    assert (gradient_histograms(ramp[None], 4, 8).argmax(axis=1) == direction).all()


@pytest.mark.parametrize("parts", [QUICK, FULL])
def test_a_code_outlasts_a_mirror_a_shift_and_dim_light(sample, parts):
    faces = sample[0][::10]
    own = codes(faces, parts)
    for changed in faces[:, :, ::-1], faces[:, 8:, 5:], (faces * 0.4).astype(np.uint8):
        cosines = codes(changed, parts) @ own.T
        assert (cosines.argmax(axis=1) == np.arange(len(faces))).all()
        assert np.median(cosines.diagonal()) > 0.8


def test_strangers_to_the_space_are_told_apart_from_one_photo(sample):
    faces, people = sample
    cosines, same = (each := codes(faces)) @ each.T, people[:, None] == people
    assert np.mean(cosines[same] > np.quantile(cosines[~same], 0.99)) > 0.88


def test_a_signature_depends_on_its_face_alone(sample):
    together = signatures_of(sample[0][:20], FULL).astype(int)
    alone = signatures_of(sample[0][7:8], QUICK)[0]
    assert abs(together[7, : len(alone)] - alone).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (2, 2), (300, 3), (700, 900)])
def test_any_image_has_a_signature(shape):
    noise = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    assert np.isfinite(codes(noise)).all()


def test_the_package_ships_under_ten_megabytes_of_arrays():
    files = list(Path(eigenfaces.__file__).parent.rglob("*.npy"))
    assert len(files) == 3
    assert sum(file.stat().st_size for file in files) < 10e6


def test_what_a_kind_of_face_shares_makes_no_likeness():
    chance, labels = np.random.default_rng(0), np.arange(400).repeat(2)
    kinds = chance.normal(0, 3, (8, 400))[labels % 8]
    rows = kinds + chance.normal(size=(400, 400))[labels] + chance.normal(size=(800, 400))
    described = rows.astype(np.float32).reshape(800, 20, 20)
    codes = learning.part_space(described[:600], labels[:600])(described[600:])[1]
    cosines, people = codes @ codes.T, labels[600:]
    same = people[:, None] == people
    assert abs(cosines[(people[:, None] % 8 == people % 8) & ~same].mean()) < 0.05
    assert cosines[same & ~np.eye(200, dtype=bool)].mean() > 0.2


def test_strangers_share_the_novelty_of_a_flawed_camera(sample):
    def shared(faces):
        novelty = Signatures.unpacked(signatures_of(faces[::10], FULL)).novelty
        return (novelty @ novelty.T)[np.triu_indices(len(novelty), 1)].mean()

    lined = sample[0] * (1 - 0.2 * (np.arange(112) % 4 < 2))[:, None]
    assert shared(lined.astype(np.uint8)) > 3 * shared(sample[0])


@pytest.mark.parametrize("unfit", [lambda f: f.swapaxes(1, 2), lambda f: f[:, :, :52]])
def test_faces_that_the_space_does_not_fit_lose_nothing_by_it(sample, unfit):
    faces, options = np.ascontiguousarray(unfit(sample[0])), {"split": "first:1"}
    with_it, without = (
        eigenfaces.evaluate(faces, sample[1], preset="accurate", background=b, **options).results[0]
        for b in (None, "none")
    )
    assert with_it.correct >= without.correct - 1
