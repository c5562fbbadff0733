"""How a picture becomes a code. A space knows nobody, so it serves any people."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace
from eigenfaces.features.extractor import Extractor
from eigenfaces.matching.search import Metric


@dataclass(frozen=True, kw_only=True, eq=False)
class FaceSpace:
    recipe: Recipe
    extractor: Extractor
    subspace: Subspace
    metric: Metric
    mean_face: Floats  # (height, width), at the size of the stored faces

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the stored faces, which new images are brought to."""
        return self.mean_face.shape[1], self.mean_face.shape[0]

    def encode(self, pixels: Blocks) -> Floats:
        """Codes (n, k) for faces at the space's size."""
        rows = self.extractor.rows(pixels)
        return np.concatenate([self.subspace.project(batch) for batch in rows.batches(256)])
