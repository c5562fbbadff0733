"""Made-up lamps: the shade and the shadows that they leave on a sculpted face."""

import numpy as np
from cameras import Chance, as_bytes
from scipy import ndimage

from eigenfaces.detection.heads import Heads, Window
from eigenfaces.detection.poses import centred, composed, inverted, pose_of, viewed

_SIDE, _SPAN = 72, 1.2  # of a map, in pixels and in sides of the face's square
# Height, then x, y, width and height: the nostrils, sockets, eyes, brows, lips, chin and cheeks.
_BUMPS = (
    (0.03, 0.07, 0.105, 0.025, 0.025),
    (-0.06, 0.14, -0.115, 0.08, 0.045),
    (0.022, 0.17, -0.11, 0.05, 0.025),
    (0.015, 0.15, -0.2, 0.12, 0.03),
    (0.03, 0, 0.24, 0.1, 0.05),
    (-0.02, 0, 0.34, 0.08, 0.025),
    (0.025, 0, 0.45, 0.08, 0.05),
    (0.018, 0.21, 0.07, 0.07, 0.08),
)


def lamps(count: int, chance: Chance) -> np.ndarray:
    """(count, side, side): the share of light on each part of a face, each from its own lamp."""
    return np.array([_lit(_sculpted(chance), chance) for _ in range(count)], np.float32)


def shaded(crops: np.ndarray, heads: Heads, maps: np.ndarray) -> np.ndarray:
    """Each crop under the lamp of its map."""
    whole = pose_of([[0.5, 0.5, -np.log(_SPAN), 0, 0]] * len(crops))
    turned = Heads(whole, -heads.turns).viewed(maps, Window(0, _SPAN, _SPAN), _SIDE)
    frames = composed(whole, inverted(centred(heads.poses)))
    return as_bytes(crops * viewed(turned, frames, *crops.shape[:0:-1]))


def _sculpted(chance: Chance) -> np.ndarray:
    y, x = ((np.indices((_SIDE, _SIDE)) + 0.5) / _SIDE - 0.5) * _SPAN
    wide, tall, thick, long, *heights = chance.lognormal(0, 0.15, 4 + len(_BUMPS))
    depth = 0.45 * np.sqrt((1 - (x / 0.44 / wide) ** 2 - (y / 0.8 / tall) ** 2).clip(0))
    below = y - chance.normal(0.075, 0.012)
    across = x / (0.032 * thick + 0.07 * (y + 0.1).clip(0, 0.2))
    along = below / np.where(below < 0, 0.11, 0.035)
    depth += 0.12 * long * np.exp(-(across**2 + along**2) / 2)  # the nose
    for factor, (height, left, top, width, length) in zip(heights, _BUMPS, strict=True):
        squares = ((abs(x) - left) / width) ** 2 + ((y - top) / length) ** 2
        depth += factor * height * np.exp(-squares / 2)
    return depth


def _lit(depth: np.ndarray, chance: Chance) -> np.ndarray:
    """By Lambert's law, where no part of the face stands in the way."""
    azimuth, elevation = chance.uniform(-1.7, 1.7), chance.normal(0.1, 0.6)
    right, toward = np.cos(elevation) * np.sin(azimuth), np.cos(elevation) * np.cos(azimuth)
    down = -np.sin(elevation)
    dy, dx = np.gradient(depth, _SPAN / _SIDE)
    light = ((toward - right * dx - down * dy) / np.sqrt(1 + dx**2 + dy**2)).clip(0)
    for reach in np.arange(0.02, 0.3, 0.02):
        shift = -reach * _SIDE / _SPAN * np.array([down, right])
        above = ndimage.shift(depth, shift, order=1, mode="nearest") - depth - reach * toward
        light = np.minimum(light, 1 - (above / 0.01).clip(0, 1))
    ambient = np.exp(chance.uniform(np.log(0.03), np.log(0.6)))
    return ambient + (1 - ambient) * ndimage.gaussian_filter(light, chance.uniform(0.4, 1.2))
