"""Rows of a user's own numbers, which stand in for faces: each is a float image, one line high."""

from dataclasses import replace

import numpy as np
from PIL import Image

from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import InputError, UsageError
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.reading.entries import Entry, RowSize
from eigenfaces.reading.images import Content


class RowTaker(Cropper):
    """Takes rows as they are."""

    def _crop_all(self, contents: list[Content]) -> list[Crops]:
        blank = fingerprint_of(Image.new("L", (1, 1)))  # So only equal rows are copies.
        cuts = []
        for row in contents:
            if isinstance(row, np.ndarray) and row.shape == self.size[:1]:
                cuts.append(Crops([(row[None], None)], self.size, None, blank))
            else:
                other = f"it is no row of {self.size[0]:,} numbers, as the rest are"
                why = str(row).rstrip(".") if isinstance(row, InputError) else other
                cuts.append(Crops([], problem=why))
        return cuts


def length_of(entry: Entry) -> int:
    """How many numbers an entry has, if it is a row."""
    row = entry.content
    return len(row) if isinstance(row, np.ndarray) and row.ndim == 1 else 0


def suited(recipe: Recipe, faces: Faces) -> Recipe:
    """The recipe, with `features='given'` if the faces turned out to be rows."""
    are_rows = isinstance(faces.size, RowSize)
    if are_rows and recipe.features in ("pixels", "given"):
        return replace(recipe, features="given", size=None)
    if are_rows:
        raise UsageError(f"{recipe.features} features need images, and these are rows of numbers.")
    if recipe.features == "given":
        raise UsageError("`features='given'` takes a matrix, and these are images. Leave it out.")
    return recipe
