"""What a comparison is worth."""

from dataclasses import dataclass

from eigenfaces.core.blocks import Blocks
from eigenfaces.features.outlines import FaceTest
from eigenfaces.verdicts.thresholds import Calibration


@dataclass(frozen=True, kw_only=True, eq=False)
class Judge:
    face_test: FaceTest
    calibration: Calibration
    outlines: Blocks  # a row for each gallery face
