"""Who a model knows, with their faces and codes."""

from dataclasses import dataclass

import numpy as np

from eigenfaces.core.arrays import Integers, Mask
from eigenfaces.core.blocks import Blocks
from eigenfaces.faces.face_set import Faces
from eigenfaces.verdicts.templates import Templates


@dataclass(frozen=True, kw_only=True, eq=False)
class Gallery:
    """A row or a flag for each face."""

    faces: Faces
    codes: Blocks
    fitted: Mask  # it shaped the mean and the basis
    enrolled: Mask  # it came from `enroll`, not from `train`
    templates: Templates | None = None  # as saved; a gallery of other faces starts without them

    def __add__(self, other: "Gallery") -> "Gallery":
        return Gallery(
            faces=self.faces + other.faces,
            codes=self.codes + other.codes,
            fitted=np.append(self.fitted, other.fitted),
            enrolled=np.append(self.enrolled, other.enrolled),
        )

    def select(self, indices: Integers) -> "Gallery":
        """The faces at ascending `indices`."""
        return Gallery(
            faces=self.faces.select(indices),
            codes=self.codes.select(indices),
            fitted=self.fitted[indices],
            enrolled=self.enrolled[indices],
        )
