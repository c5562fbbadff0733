"""Working on the faces of many images, a stack at a time, while further ones are cut."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np

from eigenfaces.core import executor
from eigenfaces.core.arrays import Pixels
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.reading.entries import Entry

Outcome = TypeVar("Outcome")

_PIXELS_PER_BATCH = 1 << 21
_PHOTOS_PER_BATCH = 32  # Detection is slow, and answers should not wait for many photos.


def worked(
    work: Callable[[Pixels], Iterable[Outcome]], entries: list[Entry], cropper: Cropper
) -> Iterator[tuple[Entry, Crops, list[Outcome]]]:
    """Each entry, its cut, and what `work` gives for each of its faces, in order."""
    step = max(1, _PIXELS_PER_BATCH // math.prod(cropper.size))
    step = _PHOTOS_PER_BATCH if cropper.detects else step
    under_way: deque[list[tuple[Entry, Crops]]] = deque()

    def stacks() -> Iterator[list[Pixels]]:
        pending = zip(entries, cropper.crop(entries), strict=True)
        while batch := list(islice(pending, step)):
            under_way.append(batch)
            yield [face for _, cut in batch for face, _ in cut.faces]

    threads = len(entries) > step
    for outcomes in map(iter, executor.run(partial(_on_stack, work), stacks(), threads=threads)):
        for entry, cut in under_way.popleft():
            yield entry, cut, list(islice(outcomes, len(cut.faces)))


def _on_stack(work: Callable[[Pixels], Iterable[Outcome]], faces: list[Pixels]) -> list[Outcome]:
    return list(work(np.stack(faces))) if faces else []
