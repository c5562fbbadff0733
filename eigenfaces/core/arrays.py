"""Names for the kinds of array that pass between stages."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Pixels: TypeAlias = np.ndarray[Any, np.dtype[np.uint8]]
Floats: TypeAlias = Array
Integers: TypeAlias = Array
Mask: TypeAlias = Array
