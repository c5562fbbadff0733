"""The windows of a face that the general space looks at, and how each is described."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.filters import gradient_histograms, squared, stacks
from eigenfaces.detection.framing import located
from eigenfaces.detection.heads import Heads, Window
from eigenfaces.detection.placement import toned
from eigenfaces.features.gabor import ORIENTATIONS, gabor_strengths
from eigenfaces.reading.images import resized

_DIRECTIONS = 12
# A smaller face would show its pixels' grid in the windows, and a larger one would alias.
_LEAST_SIDE, _GREATEST_SIDE = 64, 160


class Part(NamedTuple):
    name: str
    window: Window
    side: int  # in pixels
    cells: int
    # A side and a wavelength for each Gabor scale, as long waves need few pixels.
    # With none, the part is described by gradient histograms.
    scales: tuple[tuple[int, float], ...]
    weight: float  # in the cosine

    @property
    def length(self) -> int:
        return (len(self.scales) * ORIENTATIONS or _DIRECTIONS) * self.cells**2 // 2

    def viewed(self, logs: Floats, heads: Heads) -> Floats:
        return heads.viewed(logs, self.window, self.side)

    def described(self, logs: Floats, heads: Heads) -> Floats:
        return joined(*self.halves(self.viewed(logs, heads)), heads)

    def halves(self, views: Floats) -> tuple[Floats, Floats]:
        """The left half of each view and its mirrored right half, as (n, channels, cells)."""
        cells = np.concatenate([self._cells(stack) for stack in stacks(views)])
        count = cells.shape[2]
        opposite = (0 if self.scales else count // 2) - np.arange(count)
        half, shape = self.cells // 2, (len(views), -1, self.cells**2 // 2)
        right = cells[..., : half - 1 : -1][:, :, opposite]
        return cells[..., :half].reshape(shape), right.reshape(shape)

    def _cells(self, views: Floats) -> Floats:
        """(n, scales, directions, cells, cells)."""
        if not self.scales:
            return gradient_histograms(views, self.cells, _DIRECTIONS)[:, None]
        scaled = ((squared(views, side), (wavelength,)) for side, wavelength in self.scales)
        return np.concatenate([gabor_strengths(*each, self.cells, 0.5) for each in scaled], axis=1)


# Chosen on people of LFW who were held out of the learning.
PARTS = (
    Part("face", Window(0.02, 0.73, 0.85), 48, 12, ((48, 3.0), (32, 3.4), (24, 4.2)), 1.0),
    Part("head", Window(-0.01, 0.89, 1.0), 64, 16, (), 0.8),
    Part("eyes", Window(-0.08, 0.62, 0.52), 48, 12, ((48, 3.6), (28, 3.8)), 0.7),
)


def joined(left: Floats, right: Floats, heads: Heads) -> Floats:
    """The sum of a face's halves. The one that is turned to the camera counts for more."""
    lean = np.tanh(heads.turns[:, 0, None, None])
    both: Floats = (1 + lean) * left + (1 - lean) * right
    return both


def seen(faces: Pixels) -> tuple[Floats, Heads, Floats]:
    """The faces' log brightness, how their heads lie in it, and their likeness to a face."""
    (poses, likeness), logs = located(faces), _logs_of(faces)
    return logs, Heads.found(logs, poses), likeness


def features_of(faces: Pixels) -> list[Floats]:
    """Each part's features, for learning a space."""
    logs, heads, _ = seen(faces)
    return [part.described(logs, heads) for part in PARTS]


def _logs_of(faces: Pixels) -> Floats:
    """In about the detail that the parts use."""
    height, width = faces.shape[1:]
    side = math.sqrt(height * width)
    scale = np.clip(side, _LEAST_SIDE, _GREATEST_SIDE) / side
    size = max(2, round(width * scale)), max(2, round(height * scale))
    if size != (width, height):
        faces = np.stack([resized(Image.fromarray(face), size) for face in faces])
    return toned(faces.astype(np.float32))
