"""A set of labelled faces, all at one size."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import PurePath

import numpy as np
from PIL import Image

from eigenfaces.core.arrays import Floats, Integers, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.reading.entries import RowSize


@dataclass(frozen=True, eq=False)
class Faces:
    people: list[str]
    sources: list[str]  # where each face came from
    digests: Integers  # see `digests_of`
    pixels: Blocks  # (n, height, width) grey levels, or (n, 1, d) floats of a user's own
    fingerprints: Floats | None = None  # of the images that the faces were cut from, if known
    signatures: Blocks | None = None  # in the general face space, once they are needed

    def __len__(self) -> int:
        return len(self.people)

    def __add__(self, other: "Faces") -> "Faces":
        return Faces(
            self.people + other.people,
            self.sources + other.sources,
            np.concatenate([self.digests, other.digests]),
            self.pixels + other.pixels,
            np.concatenate([self.fingerprinted(), other.fingerprinted()]),
            self.signatures and other.signatures and self.signatures + other.signatures,
        )

    @cached_property
    def names(self) -> list[str]:
        """Each person once, in order of first appearance."""
        return list(dict.fromkeys(self.people))

    @cached_property
    def labels(self) -> Integers:
        """For each face, its person's place in `names`."""
        places = {name: place for place, name in enumerate(self.names)}
        return np.fromiter(map(places.__getitem__, self.people), np.intp, len(self))

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        _, height, width = (first := next(iter(self.pixels))).shape
        return (width, height) if first.dtype == np.uint8 else RowSize(width)

    @property
    def origin(self) -> str:
        """The folder or archive that all the sources share, if any."""
        places = {PurePath(source).parent.parts for source in self.sources}
        shared = takewhile(lambda parts: len(set(parts)) == 1, zip(*places, strict=False))
        return str(PurePath(*(parts[0] for parts in shared)))

    @property
    def short_sources(self) -> list[str]:
        """The sources without their `origin`, so that the set may move."""
        depth = len(PurePath(self.origin).parts)
        return [PurePath(*PurePath(source).parts[depth:]).as_posix() for source in self.sources]

    def fingerprinted(self) -> Floats:
        """A fingerprint for each face: its image's or, failing that, its own."""
        if self.fingerprints is not None:
            return self.fingerprints
        pictures = (Image.fromarray(face) for block in self.pixels for face in block)
        return np.array([fingerprint_of(picture) for picture in pictures])

    def select(self, indices: Integers) -> "Faces":
        """The faces at ascending `indices`."""
        if len(indices) == len(self):
            return self
        places = indices.tolist()
        return Faces(
            [self.people[place] for place in places],
            [self.sources[place] for place in places],
            self.digests[indices],
            self.pixels.select(indices),
            None if self.fingerprints is None else self.fingerprints[indices],
            self.signatures and self.signatures.select(indices),
        )

    def sample(self, most: int) -> Pixels:
        """Up to `most` faces, the same ones whatever their order."""
        return self.pixels.take(np.argsort(self.digests, kind="stable")[:most])


def digests_of(pixels: Pixels) -> Integers:
    """64 bits of each face's SHA-256: equal digests mean equal pixels."""
    hashes = (hashlib.sha256(face.tobytes()).digest()[:8] for face in pixels)
    return np.frombuffer(b"".join(hashes), "<i8")
