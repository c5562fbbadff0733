"""Rows of a user's own numbers, which stand in for faces: each is a float image, one line high."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from eigenfaces.core.recipe import Recipe
from eigenfaces.errors import InputError, UsageError
from eigenfaces.faces.cropping import Cropper, Crops
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.fingerprints import fingerprint_of
from eigenfaces.reading.entries import Entry, RowSize


class RowTaker(Cropper):
    """Takes rows as they are."""

    def crop(self, entries: list[Entry]) -> Iterator[Crops]:
        blank = fingerprint_of(Image.new("L", (1, 1)))  # So only equal rows are copies.
        for entry in entries:
            if length_of(entry) == self.size[0]:
                yield Crops([(np.atleast_2d(entry.content), None)], self.size, None, blank)  # type: ignore[arg-type]
            elif isinstance(entry.content, InputError):
                yield Crops([], problem=str(entry.content).rstrip("."))
            else:
                yield Crops(
                    [], problem=f"it is no row of {self.size[0]:,} numbers, as the rest are"
                )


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
