"""Labelled faces from whatever a user gives, by one set of rules for every command."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe
from eigenfaces.detection import detector
from eigenfaces.errors import DataError, InputError
from eigenfaces.faces import collecting, duplicates, rows
from eigenfaces.faces.cropping import Cropper
from eigenfaces.faces.face_set import Faces
from eigenfaces.faces.spotting import Pictures
from eigenfaces.reading.entries import Entry, RowSize, Survey, patterns_of
from eigenfaces.reading.finder import Data, Finder, Labels
from eigenfaces.reading.images import Size
from eigenfaces.reading.labelling import labelled
from eigenfaces.reading.layouts import Differ
from eigenfaces.reading.matrices import NotPixelsError


def cropper_of(recipe: Recipe, size: Size) -> Cropper:
    if isinstance(size, RowSize):
        return rows.RowTaker(size)
    return Cropper(size, Pictures.PHOTOS if recipe.detect else Pictures.CROPS)


def cropper_for(recipe: Recipe, entries: list[Entry]) -> Cropper | None:
    """None if the images are to decide the size."""
    if length := rows.length_of(entries[0]):
        return rows.RowTaker(RowSize(length))
    size = recipe.size or (detector.DEFAULT_SIZE if recipe.detect else None)
    return cropper_of(recipe, size) if size else None


class LabelledFaces(NamedTuple):
    faces: Faces
    undetected: list[Entry]  # the photos in which no face was found


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Which files to take, and how to label them."""

    exclude: str | Iterable[str] = ()
    label_pattern: str | None = None
    skip_bad: bool = False
    keep_duplicates: bool = False
    model_path: str | None = None
    # Copies made by `replace` share these, so that only the last read warns of an idle pattern.
    matched_patterns: set[str] = field(default_factory=set)
    more_to_come: bool = False
    data_files: set[str] = field(default_factory=set)  # as `Survey` finds them
    choose: collecting.Chooser | None = None  # among a photo's rival faces
    differ: Differ | None = None  # tells people's folders from albums
    blind: bool = False  # for probes, whose names must not help to choose their faces

    def finder(self, size: Size | None) -> Finder:
        shared = self.matched_patterns, self.more_to_come, self.data_files
        return Finder(Survey(patterns_of(self.exclude), self.model_path, *shared), size)

    def for_recipe(self, data: Data, labels: Labels, recipe: Recipe) -> LabelledFaces:
        """Faces to fit a recipe on. With no size in it, the images decide."""
        entries = self.images_or_rows(data, labels, recipe)
        return self.load(entries, cropper_for(recipe, entries))

    def images_or_rows(self, data: Data, labels: Labels, recipe: Recipe) -> list[Entry]:
        """As `entries`, but numbers that are no pixels stay as they are, if the recipe allows."""
        data = list(data) if isinstance(data, Iterator) and not hasattr(data, "read") else data
        labels = list(labels) if isinstance(labels, Iterator) else labels
        if recipe.features != "given":
            try:
                return self.entries(data, labels, recipe.size)
            except NotPixelsError:
                if recipe.features != "pixels" or recipe.traits.needs_grid:
                    raise
                log.info("These numbers are no grey levels, so their rows are taken as they are.")
        return self.entries(data, labels, RowSize())

    def like(
        self, cropper: Cropper, data: Data, labels: Labels, known: Faces | None = None
    ) -> LabelledFaces:
        """Faces that go with an existing gallery, less any that `known` already has."""
        entries = self.entries(data, labels, cropper.size, known.names if known else ())
        return self.load(entries, cropper, known)

    def background(self, data: Data, recipe: Recipe, faces: Faces) -> Faces:
        """People to learn a space from. None of `faces` is among them, so `remove` erases all."""
        labels, choose = (None, self.choose) if recipe.supervised else ("background", None)
        # A pattern that matches a path given here was meant to set it aside for the background.
        given = data if isinstance(data, list | tuple) else [data]
        paths = [os.fspath(each) for each in given if isinstance(each, str | os.PathLike)]
        exclude = [
            p for p in patterns_of(self.exclude) if not any(map(Survey((p,)).excludes, paths))
        ]
        plain = replace(
            self,
            exclude=exclude,
            label_pattern=None,
            keep_duplicates=False,
            choose=choose,
            blind=False,
        )
        try:
            entries = plain.entries(data, labels, faces.size)
        except InputError as error:
            need = f", whose people {recipe.method} needs" * recipe.supervised
            raise InputError(f"In `background`{need}: {error}") from error
        others = plain.load(entries, cropper_of(recipe, faces.size)).faces
        shared = duplicates.repeated(others, faces)
        if len(shared) == len(others):
            raise DataError(
                "`background` has only images of the data itself, or excluded. Give other people."
            )
        if len(shared):
            log.info("Left out of the background, as the data has them: %d images.", len(shared))
        return others.select(np.setdiff1d(np.arange(len(others)), shared))

    def entries(
        self, data: Data, labels: Labels, size: Size | None, known: Iterable[str] = ()
    ) -> list[Entry]:
        """The images with their people, not yet decoded."""
        labels = str(labels) if isinstance(labels, np.str_) else labels
        return labelled(self.finder(size), data, labels, self.label_pattern, known, self.differ)

    def load(
        self, entries: list[Entry], cropper: Cropper | None, known: Faces | None = None
    ) -> LabelledFaces:
        """The entries' faces, in order."""
        faces, undetected = collecting.load_faces(
            entries, cropper, known, self.choose, skip_bad=self.skip_bad, blind=self.blind
        )
        if not self.keep_duplicates:
            faces = faces.select(duplicates.distinct(faces, known))
        return LabelledFaces(faces, undetected)
