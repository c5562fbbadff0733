"""Made-up light, lenses and crops for stacks of faces (n, height, width)."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from eigenfaces.core.filters import resampled
from eigenfaces.detection.poses import centred, grid, inverted, pose_of

Chance = np.random.Generator


def in_stacks(work, *arrays: np.ndarray, size: int = 32) -> np.ndarray:
    """`work` on a few rows at a time, which keeps its temporaries in the cache."""
    starts = range(0, len(arrays[0]), size)
    return np.concatenate([work(*(each[at : at + size] for each in arrays)) for at in starts])


def relit(faces: np.ndarray, chance: Chance, *, alike: bool = False) -> np.ndarray:
    """With another gamma and exposure, and half of them with a shadow; `alike`, all the same."""
    shape = 1 if alike else len(faces), 1, 1
    y, x = (np.indices(faces.shape[1:]) + 0.5) / np.reshape(faces.shape[1:], (2, 1, 1)) * 2 - 1
    angle = chance.normal(0, 0.5, shape) + np.pi * chance.integers(0, 2, shape)
    across = np.cos(angle) * x + np.sin(angle) * y - chance.normal(0, 0.25, shape)
    shade = 0.5 + 0.5 * np.tanh(np.exp(chance.uniform(0, 3, shape)) * across)
    depth = chance.random(shape) ** 0.5 * (chance.random(shape) < 0.5)
    gamma, exposure = chance.lognormal(0, 0.3, shape), chance.lognormal(0, 0.35, shape)
    levels = (faces.astype(np.float32) / 255) ** gamma.astype(np.float32)
    return as_bytes(255 * levels * exposure * (1 - depth * shade))


def degraded(faces: np.ndarray, chance: Chance, pixels: int, noise: float) -> np.ndarray:
    """As a sensor that is `pixels` high would see them, at their own size."""
    _, height, width = faces.shape
    small = resampled(faces, pixels, round(pixels * width / height))
    return as_bytes(resampled(small + chance.normal(0, noise, small.shape), height, width))


def blurred(faces: np.ndarray, share: float) -> np.ndarray:
    """By a Gaussian of this share of the height."""
    sigma = share * faces.shape[1]
    return as_bytes(ndimage.gaussian_filter(faces.astype(np.float32), (0, sigma, sigma)))


def pixelated(faces: np.ndarray, pixels: int) -> np.ndarray:
    _, height, width = faces.shape
    small = resampled(faces, pixels, across := round(pixels * width / height))
    rows, columns = np.arange(height) * pixels // height, np.arange(width) * across // width
    return as_bytes(small[:, rows][:, :, columns])


def lined(faces: np.ndarray, lines: float, depth: float, axis: int = 1) -> np.ndarray:
    """With so many dark lines, as a screen or a scanner leaves."""
    places = np.indices(faces.shape[1:])[axis - 1] / faces.shape[axis]
    return as_bytes(faces * (1 - depth * (places * lines % 1 >= 0.5)))


def stamped(faces: np.ndarray, chance: Chance) -> np.ndarray:
    """All with one watermark, of strokes like lettering."""
    _, height, width = faces.shape
    strokes = resampled(chance.random((1, 24, 20), np.float32), height, width) > 0.65
    return as_bytes(faces + 0.3 * strokes * (255 - faces))


def cornered(faces: np.ndarray, degrees: float, fill: int = 0) -> np.ndarray:
    """Rotated within their frames, which leaves blank corners."""
    rotated = ndimage.rotate(faces, degrees, (2, 1), reshape=False, order=1, cval=fill)
    return as_bytes(rotated)


def compressed(faces: np.ndarray, quality: int) -> np.ndarray:
    def saved(face: np.ndarray) -> np.ndarray:
        Image.fromarray(face).save(file := io.BytesIO(), "JPEG", quality=int(quality))
        return np.asarray(Image.open(file))

    return np.array([saved(face) for face in faces])


def dressed(faces: np.ndarray, poses: np.ndarray, wear: str, chance: Chance) -> np.ndarray:
    """All in the same `glasses`, `shades` or `mask`, each put on a little differently."""
    frames = inverted(centred(poses))
    frames[..., 2] += chance.normal(0, 0.008, (len(faces), 2))
    _, height, width = faces.shape
    x, y = (frames @ grid(width, height)).reshape(-1, 2, height, width).swapaxes(0, 1)
    wide, tall, rim, grey = chance.uniform([0.11, 0.06, 0.012, 0], [0.15, 0.11, 0.025, 60])
    lens = (np.hypot((abs(x) - 0.17) / wide, (y + 0.1) / tall) - 1) * tall
    bridge = np.maximum(abs(y + 0.13) - rim / 2, abs(x) - 0.17 + wide)
    outside = {
        "glasses": np.minimum(abs(lens) - rim / 2, bridge),
        "shades": np.minimum(lens, bridge),
        "mask": (np.hypot(x / 0.38, (y - 0.28) / (0.15 + tall)) - 1) * 0.25,
    }[wear]
    covered = (0.5 - outside * width).clip(0, 1)
    return as_bytes(faces + covered * ((240 - grey if wear == "mask" else grey) - faces))


def framings(count: int, chance: Chance, widest: float) -> np.ndarray:
    """Crops against the face's square, from eyebrows-to-lips out to `widest`."""
    size = chance.uniform(np.log(0.55), np.log(widest), count)
    side = np.exp(size)
    x = chance.normal(0, 0.05, count) * side
    y = chance.normal(-0.02, 0.05, count) * side + 0.15 * (1 - side)
    tilt, aspect = chance.normal(0, 0.12, count), chance.normal(-0.04, 0.07, count)
    return pose_of(np.column_stack([x, y, size, tilt, aspect]))


def as_bytes(levels: np.ndarray) -> np.ndarray:
    return np.rint(levels.clip(0, 255)).astype(np.uint8)
