"""The faces in decoded images, which may be photos or crops."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from itertools import chain, compress, groupby

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Pixels
from eigenfaces.detection import detector, placement
from eigenfaces.detection.detector import SURE_SCORE, Box, Detection
from eigenfaces.detection.framing import USUAL_FRAMING, around, cut, framed
from eigenfaces.detection.poses import composed, cover_of
from eigenfaces.reading import images
from eigenfaces.reading.images import Size

_CLEAR_LIKENESS = 3  # Over nine in ten crops of ORL, AR and LFW have more.
# A face that the detector misses is mostly a tight crop, whose square overflows it. In other
# things placement settles on less, so there it must be surer. Chosen on Yale B's darkest crops.
_COVERS, _LEAST_LIKENESSES = (1.0, 1.7), (_CLEAR_LIKENESS, placement.NO_FACE_LIKENESS)
# Where an image may show anything, an unsure detection needs this likeness too. LFW's have it.
_FAINT = -1

Face = tuple[Pixels, Box | None]


class Pictures(Enum):
    """What the images are taken to be."""

    CROPS = "each is a face, to be resized"
    PHOTOS = "their faces are detected and framed"
    EITHER = "faces are framed, also one that fills its image"
    MOSTLY_CROPS = "as crops, but a photo among them is framed, and what is no face is left out"


@dataclass(frozen=True, eq=False)
class Spotter:
    """What to look for, and how to cut it."""

    size: Size
    pictures: Pictures = Pictures.CROPS
    framing: Floats = field(default_factory=USUAL_FRAMING.copy)
    # Cuts detected faces by a closer guide than the one framing.
    guide: Callable[[list[Image.Image], list[Detection]], list[Pixels]] | None = None

    @property
    def detects(self) -> bool:
        return self.pictures in (Pictures.PHOTOS, Pictures.EITHER)

    def faces_in(self, greys: list[Image.Image]) -> list[list[Face]]:
        """Each image's faces, main one first. One that is the image, undetected, has no box."""
        if self.pictures is Pictures.CROPS:
            return [[(images.resized(grey, self.size), None)] for grey in greys]
        if self.pictures is Pictures.PHOTOS:
            return self._framed(greys, detector.detect_all(greys))
        # An image that a clear face fills needs no search.
        stacks = (np.array([*alike]) for _, alike in groupby(greys, lambda grey: grey.size))
        placings = [each for stack in stacks for each in zip(*placement.placed(stack), strict=True)]
        least = self._least_cover
        clear = [like > _CLEAR_LIKENESS and cover_of(pose) >= least for pose, like in placings]
        found = iter(detector.detect_all([*compress(greys, np.logical_not(clear))]))
        chosen = [
            self._chosen(grey, [] if is_crop else next(found), *placing)
            for grey, is_crop, placing in zip(greys, clear, placings, strict=True)
        ]
        detected = self._framed(greys, [faces for faces, _ in chosen])
        return [faces or whole for faces, (_, whole) in zip(detected, chosen, strict=True)]

    @property
    def _least_cover(self) -> float:
        """A face that covers less than this of its image is in a photo, not a crop."""
        if self.pictures is Pictures.MOSTLY_CROPS:
            return min(placement.LEAST_COVER, 0.5 / float(cover_of(self.framing)))
        return placement.LEAST_COVER

    def _chosen(
        self, grey: Image.Image, found: list[Detection], pose: Floats, likeness: float
    ) -> tuple[list[Detection], list[Face]]:
        """Either the detections to frame, or the face that the image is, or neither."""
        if found and found[0].side ** 2 < 0.9 * self._least_cover * grey.width * grey.height:
            if found[0].score > SURE_SCORE or around([grey] * len(found), found)[1].max() > _FAINT:
                return found, []
            found = []
        if not found and likeness < np.interp(cover_of(pose), _COVERS, _LEAST_LIKENESSES):
            return [], []
        if self.pictures is Pictures.MOSTLY_CROPS:
            return [], [(images.resized(grey, self.size), None)]
        if found:
            return found, []
        return [], [(cut(grey, composed(pose[None], self.framing[None])[0], self.size), None)]

    def _framed(self, greys: list[Image.Image], found: list[list[Detection]]) -> list[list[Face]]:
        owners = [grey for grey, each in zip(greys, found, strict=True) for _ in each]
        frame = self.guide or partial(framed, framing=self.framing, size=self.size)
        crops = iter(frame(owners, [*chain(*found)]) if owners else [])
        return [[(next(crops), face.box()) for face in each] for each in found]
