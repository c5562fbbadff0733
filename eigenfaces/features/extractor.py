"""The step from faces to feature rows, as a recipe sets it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from eigenfaces.core import executor
from eigenfaces.core.arrays import Array, Pixels
from eigenfaces.core.blocks import Block, Blocks
from eigenfaces.core.catalog import IMAGE_FEATURES
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import alignment, descriptors, filters
from eigenfaces.reading import images

_TEMPLATE_FACES = 256
_FACES_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class Extractor:
    kind: str
    mirror: bool
    width: int
    height: int
    template: Array | None = None  # what faces are aligned to, if they are

    @classmethod
    def fit(cls, faces: Faces, recipe: Recipe) -> "Extractor":
        extractor = cls(recipe.features, recipe.mirror, *(recipe.size or faces.size))
        if not recipe.align:
            return extractor
        examples = extractor._framed(faces.sample(_TEMPLATE_FACES))
        return replace(extractor, template=alignment.learn_template(examples))

    @property
    def is_plain(self) -> bool:
        return self.kind == "pixels" and not self.mirror and self.template is None

    @property
    def grid(self) -> tuple[int, int] | None:
        """Height and width, if a row is an image."""
        return (self.height, self.width) if self.kind in IMAGE_FEATURES else None

    def __call__(self, faces: Pixels) -> Array:
        """Rows (n, d) for faces (n, height, width)."""
        if self.is_plain:
            return self._framed(faces).reshape(len(faces), -1)
        stacks = map(self._framed, filters.stacks(faces))
        aligned = stacks if self.template is None else map(alignment.Aligner(self.template), stacks)
        return np.concatenate(
            [descriptors.extract(each, self.kind, self.mirror) for each in aligned]
        )

    def rows(self, pixels: Blocks) -> Blocks:
        """As a call, for any number of faces."""
        if self.is_plain and next(iter(pixels)).shape[1:] == self.grid:
            return Blocks(Block(each.rows, partial(self._of_block, each)) for each in pixels.blocks)
        tasks = -(-len(pixels) // _FACES_PER_TASK)
        rows = executor.run(self, pixels.batches(_FACES_PER_TASK), threads=tasks > 1)
        return Blocks.collect(tracked(rows, tasks, "Describing"))

    def _of_block(self, block: Block) -> Array:
        return self(block.read())

    def _framed(self, faces: Pixels) -> Array:
        # Stored faces keep their size when a model is retrained at another, so nothing is lost.
        if faces.shape[1:] != (self.height, self.width):
            size = self.width, self.height
            faces = np.stack([images.resized(Image.fromarray(face), size) for face in faces])
        # Shrinking early, when the features will anyway, makes aligning cheaper.
        return faces if self.grid else filters.squared(faces, descriptors.LOCAL_SIDE)
