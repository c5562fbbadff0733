"""The arrays that scripts/learn made, and the package ships."""

from functools import cache
from pathlib import Path

import numpy as np

from eigenfaces.core.arrays import Array

PACKAGE = Path(__file__).parents[1]


@cache
def learned(name: str) -> Array:
    """The record in a file such as `detection/placement`. A field is read when it is used."""
    return np.asarray(np.load(PACKAGE / f"{name}.npy", mmap_mode="r"))
