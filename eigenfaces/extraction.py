"""The step from faces to feature rows, as a recipe sets it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenfaces import alignment, executor, features, filters
from eigenfaces.arrays import Array, Pixels
from eigenfaces.blocks import Block, Blocks
from eigenfaces.catalog import IMAGE_FEATURES
from eigenfaces.faces import Faces
from eigenfaces.progress import tracked
from eigenfaces.recipe import Recipe

_TEMPLATE_FACES = 256
_FACES_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class Extractor:
    kind: str
    mirror: bool
    template: Array | None  # what faces are aligned to, if they are

    @classmethod
    def fit(cls, faces: Faces, recipe: Recipe) -> "Extractor":
        template = None
        if recipe.align:
            template = alignment.learn_template(
                _framed(faces.sample(_TEMPLATE_FACES), recipe.features)
            )
        return cls(recipe.features, recipe.mirror, template)

    @property
    def is_plain(self) -> bool:
        return self.kind == "pixels" and not self.mirror and self.template is None

    def __call__(self, faces: Pixels) -> Array:
        """Rows (n, d) for faces (n, height, width)."""
        if self.is_plain:
            return faces.reshape(len(faces), -1)
        stacks = (_framed(stack, self.kind) for stack in filters.stacks(faces))
        aligned = stacks if self.template is None else map(alignment.Aligner(self.template), stacks)
        return np.concatenate([features.extract(each, self.kind, self.mirror) for each in aligned])

    def rows(self, pixels: Blocks) -> Blocks:
        """As a call, for any number of faces."""
        if self.is_plain:
            return Blocks(Block(each.rows, partial(self._of_block, each)) for each in pixels.blocks)
        tasks = -(-len(pixels) // _FACES_PER_TASK)
        rows = executor.run(self, pixels.batches(_FACES_PER_TASK), threads=tasks > 1)
        return Blocks.collect(tracked(rows, tasks, "Describing"))

    def _of_block(self, block: Block) -> Array:
        return self(block.read())


def _framed(faces: Pixels, kind: str) -> Array:
    """Shrink faces early when their features will, which makes aligning them cheaper."""
    return faces if kind in IMAGE_FEATURES else filters.squared(faces, features.LOCAL_SIDE)
