"""Labelled faces from whatever a user gives, by one set of rules for every command."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

from eigenfaces.core.recipe import Recipe
from eigenfaces.detection import detector
from eigenfaces.faces import cropping, duplicates
from eigenfaces.faces.cropping import Cropper
from eigenfaces.faces.face_set import Faces
from eigenfaces.reading.entries import Entry, Survey
from eigenfaces.reading.finder import Data, Finder
from eigenfaces.reading.images import Size
from eigenfaces.reading.labelling import labelled

Labels = str | Iterable[Any] | None


def cropper_of(recipe: Recipe, size: Size) -> Cropper:
    return Cropper(size, detector.DEFAULT_FRAMING if recipe.detect else None)


class LabelledFaces(NamedTuple):
    faces: Faces
    undetected: list[Entry]  # the photos in which no face was found


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that make a `Reading`."""

    exclude: str | Iterable[str]
    label_pattern: str | None
    skip_bad: bool
    keep_duplicates: bool


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Which files to take, and how to label them."""

    exclude: str | Iterable[str] = ()
    label_pattern: str | None = None
    skip_bad: bool = False
    keep_duplicates: bool = False
    model_path: str | None = None

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> "Reading":
        """Remove the reading options from `options`."""
        return cls(**{key: options.pop(key) for key in ReadOptions.__optional_keys__ & {*options}})

    def finder(self, size: Size | None) -> Finder:
        patterns = (self.exclude,) if isinstance(self.exclude, str) else tuple(self.exclude)
        return Finder(Survey(patterns, self.model_path), size)

    def for_recipe(self, data: Data, labels: Labels, recipe: Recipe) -> LabelledFaces:
        """Faces to fit a recipe on. With no size in it, the images decide."""
        entries = labelled(self.finder(recipe.size), data, labels, self.label_pattern)
        size = recipe.size or (detector.DEFAULT_SIZE if recipe.detect else None)
        cropper = cropper_of(recipe, size) if size else None
        return self._load(entries, cropper, None)

    def like(
        self, cropper: Cropper, data: Data, labels: Labels, known: Faces | None = None
    ) -> LabelledFaces:
        """Faces that go with an existing gallery, less any that `known` already has."""
        entries = labelled(self.finder(cropper.size), data, labels, self.label_pattern)
        return self._load(entries, cropper, known)

    def _load(
        self, entries: list[Entry], cropper: Cropper | None, known: Faces | None
    ) -> LabelledFaces:
        faces, undetected = cropping.load_faces(entries, cropper, skip_bad=self.skip_bad)
        if not self.keep_duplicates:
            faces = faces.select(duplicates.distinct(faces, known))
        return LabelledFaces(faces, undetected)
