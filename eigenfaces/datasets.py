"""Labelled faces from whatever a user gives, by one set of rules for every command."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

from eigenfaces import detection, loading
from eigenfaces.faces import Faces
from eigenfaces.images import Size
from eigenfaces.loading import Cutter
from eigenfaces.recipe import Recipe
from eigenfaces.sources import Data, Finder
from eigenfaces.sources.entries import Entry, Survey

Labels = str | Iterable[Any] | None


def cutter_of(recipe: Recipe, size: Size) -> Cutter:
    return Cutter(size, detection.DEFAULT_FRAMING if recipe.detect else None)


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
    # The photos of the latest set in which no face was detected.
    undetected: list[Entry] = field(default_factory=list)

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> "Reading":
        """Remove the reading options from `options`."""
        return cls(**{key: options.pop(key) for key in ReadOptions.__optional_keys__ & {*options}})

    def finder(self, size: Size | None) -> Finder:
        patterns = (self.exclude,) if isinstance(self.exclude, str) else tuple(self.exclude)
        return Finder(Survey(patterns, self.model_path), size)

    def for_recipe(self, data: Data, labels: Labels, recipe: Recipe) -> Faces:
        """Faces to fit a recipe on. With no size in it, the images decide."""
        entries = self.finder(recipe.size).labelled(data, labels, self.label_pattern)
        size = recipe.size or (detection.DEFAULT_SIZE if recipe.detect else None)
        cutter = cutter_of(recipe, size) if size else None
        return self._load(entries, cutter, None)

    def like(self, cutter: Cutter, data: Data, labels: Labels, known: Faces | None = None) -> Faces:
        """Faces that go with an existing gallery, less any that `known` already has."""
        entries = self.finder(cutter.size).labelled(data, labels, self.label_pattern)
        return self._load(entries, cutter, known)

    def _load(self, entries: list[Entry], cutter: Cutter | None, known: Faces | None) -> Faces:
        faces, self.undetected[:] = loading.load_faces(entries, cutter, skip_bad=self.skip_bad)
        return faces if self.keep_duplicates else faces.select(loading.distinct(faces, known))
