"""How a picture becomes a code. A space knows nobody, so it serves any people."""

from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.core.arrays import Floats
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Subspace, codes_of
from eigenfaces.detection.framing import USUAL_FRAMING
from eigenfaces.faces.cropping import Cropper
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.rows import RowTaker
from eigenfaces.faces.spotting import Pictures
from eigenfaces.features.extractor import Extractor
from eigenfaces.features.signatures import parts_for, signed
from eigenfaces.matching.metrics import Metric
from eigenfaces.reading.entries import RowSize


@dataclass(frozen=True, kw_only=True, eq=False)
class FaceSpace:
    recipe: Recipe
    framing: Floats | None  # of the stored faces; None if they are no faces that can be placed
    extractor: Extractor
    subspace: Subspace
    metric: Metric
    mean_face: Floats  # (height, width), at the size of the stored faces
    background: int = 0  # how many faces it was learned from, if they are not the gallery's

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the stored faces, which new images are brought to."""
        height, width = self.mean_face.shape
        return RowSize(width) if self.recipe.features == "given" else (width, height)

    @property
    def signature_parts(self) -> int:
        return parts_for(self.recipe)

    def cropper(self, detect: bool | None = None, *, enrolling: bool = False) -> Cropper:
        """What turns new images into faces like those that the space was learned from."""
        if self.recipe.features == "given":
            return RowTaker(self.size)
        framing = USUAL_FRAMING if self.framing is None else self.framing
        if self.recipe.detect if detect is None else detect:
            return Cropper(self.size, Pictures.PHOTOS, framing)
        checked = enrolling and detect is None and self.framing is not None
        return Cropper(self.size, Pictures.MOSTLY_CROPS if checked else Pictures.CROPS, framing)

    def signatures(self, faces: Faces) -> Blocks:
        return signed_for(self.recipe, faces).signatures or Blocks(())

    def encode(self, pixels: Blocks, signatures: Blocks | None = None) -> Floats:
        """Codes (n, k) for faces at the space's size, whose signatures may be known."""
        return codes_of(self.extractor.rows(pixels, signatures), self.subspace)


def signed_for(recipe: Recipe, faces: Faces) -> Faces:
    """The faces with the signatures that a recipe needs. Rows have no face, so theirs are blank."""
    if recipe.features == "given":
        return replace(faces, signatures=Blocks.of(np.zeros((len(faces), 1), np.int8)))
    return signed(faces, parts_for(recipe))
