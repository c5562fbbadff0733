"""The step from faces to feature rows, as a recipe sets it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

from eigenfaces.core import executor, filters
from eigenfaces.core.arrays import Array, Pixels
from eigenfaces.core.blocks import Block, Blocks
from eigenfaces.core.catalog import IMAGE_FEATURES, LOCAL_FEATURES, Own
from eigenfaces.core.progress import tracked
from eigenfaces.core.recipe import Recipe
from eigenfaces.detection.framing import located
from eigenfaces.faces.face_set import Faces
from eigenfaces.features import alignment, descriptors, signatures
from eigenfaces.reading import images

_TEMPLATE_FACES, _FACES_TRIED = 256, 64
_FACES_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class Extractor:
    kind: str
    mirror: bool
    width: int
    height: int
    template: Array | None = None  # what faces are aligned to, if they are
    general: float = 0  # the weight of the face's code in the general space, which ends each row

    @classmethod
    def fit(cls, faces: Faces, recipe: Recipe) -> "Extractor":
        extractor = cls(
            recipe.features,
            recipe.mirror,
            *(recipe.size or faces.size),
            general=_general_weight(faces) if recipe.general else 0,
        )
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
        """Rows (n, d) for faces (n, height, width), without their general codes."""
        if self.is_plain or self.kind == "given":
            return self._framed(faces).reshape(len(faces), -1)
        stacks = map(self._framed, filters.stacks(faces))
        aligned = stacks if self.template is None else map(alignment.Aligner(self.template), stacks)
        return np.concatenate(
            [descriptors.extract(each, self.kind, self.mirror) for each in aligned]
        )

    def rows(self, pixels: Blocks, signed: Blocks | None = None) -> Blocks:
        """Whole rows for any number of faces, whose signatures may be known."""
        if self.is_plain and next(iter(pixels)).shape[1:] == self.grid:
            return Blocks(Block(each.rows, partial(self._of_block, each)) for each in pixels.blocks)
        tasks = -(-len(pixels) // _FACES_PER_TASK)
        threads = tasks > 1 and not isinstance(self.kind, Own)  # which may not be thread-safe
        rows = executor.run(self, pixels.batches(_FACES_PER_TASK), threads=threads)
        if self.general:
            signed = signed or signatures.signatures(pixels, signatures.FULL)
            rows = map(self._joined, rows, signed.batches(_FACES_PER_TASK))
        return Blocks.collect(tracked(rows, tasks, "Describing"))

    def _joined(self, rows: Array, signed: Array) -> Array:
        return np.hstack([rows, self.general * signatures.Signatures.unpacked(signed).codes])

    def _of_block(self, block: Block) -> Array:
        return self(block.read())

    def _framed(self, faces: Pixels) -> Array:
        # Stored faces keep their size when a model is retrained at another, so nothing is lost.
        if faces.shape[1:] != (self.height, self.width):
            size = self.width, self.height
            faces = np.stack([images.resized(Image.fromarray(face), size) for face in faces])
        # Shrinking early, when the features will anyway, makes aligning cheaper.
        local = self.kind in LOCAL_FEATURES
        return filters.squared(faces, descriptors.LOCAL_SIDE) if local else faces


def _general_weight(faces: Faces) -> float:
    """Against features of unit length. Chosen on random splits of the public sets.

    It is high until people's further images show how a face varies in this gallery, and next to
    nothing if a quarter are not clear, frontal faces, as with profiles.
    """
    likeness = np.sort(located(faces.sample(_FACES_TRIED))[1])
    fit = float(np.interp(likeness[len(likeness) // 4], [0, 5], [0.05, 1])) ** 2
    return fit * (1 + 2 / (1 + (len(faces) - len(faces.names)) / 8))
