"""Cutting a detected face as the gallery's most similar crop was cut.

Hand-made crops differ from person to person in how much of the frame the face fills, and
eigenfaces learn that. So the best guide is the person's own face, not the usual framing.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.detection import placement
from eigenfaces.detection.detector import DEFAULT_SIZE, Detection
from eigenfaces.detection.framing import around, cut, located
from eigenfaces.detection.poses import centred, composed, inverted
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.signatures import QUICK, Signatures, signatures_of, width_of
from eigenfaces.verdicts.templates import cohort_of

_MOST_GUIDES = 2000
_TRIED = 3  # On ORL, one names 105 of 120 faces in photos, three 111, and their own crops 108.


@dataclass(frozen=True, eq=False)
class Registration:
    guides: Pixels
    codes: Floats

    @classmethod
    def of(cls, faces: Faces, signed: Blocks) -> "Registration":
        chosen = cohort_of(faces.labels, _MOST_GUIDES)
        signatures = signed.select(chosen).whole()[:, : width_of(QUICK)]
        return cls(faces.pixels.select(chosen).whole(), Signatures.unpacked(signatures).codes)

    def __call__(self, greys: list[Image.Image], faces: list[Detection]) -> list[Pixels]:
        poses = around(greys, faces)[0]
        usual = np.stack(
            [cut(grey, pose, DEFAULT_SIZE) for grey, pose in zip(greys, poses, strict=True)]
        )
        poses = composed(poses, centred(placement.placed(usual)[0]))  # as the guides are placed
        cosines = Signatures.unpacked(signatures_of(usual, QUICK)).codes @ self.codes.T
        nearest = np.argsort(-cosines)[:, :_TRIED]
        return [*map(self._best, greys, poses, self.guides[nearest])]

    def _best(self, grey: Image.Image, pose: Floats, guides: Pixels) -> Pixels:
        framings = inverted(centred(located(guides)[0]))
        size = guides.shape[2], guides.shape[1]
        cuts = np.stack([cut(grey, each, size) for each in composed(pose[None], framings)])
        best: Pixels = cuts[np.square(cuts - guides.astype(np.float32)).sum(axis=(1, 2)).argmin()]
        return best
