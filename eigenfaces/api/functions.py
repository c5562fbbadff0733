"""The ways to get a recognizer, and to look at a model or at data without one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any, Unpack

from eigenfaces import storage
from eigenfaces.api import arguments
from eigenfaces.api.info import Info
from eigenfaces.api.recognizer import Recognizer
from eigenfaces.core.arrays import Pixels
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.reading import images
from eigenfaces.reading.finder import Data, Labels, Path, ReadOptions

_QUICK_TO_CHECK_BYTES = 128 << 20


def train(
    data: Data,
    labels: Labels = None,
    preset: str | None = None,
    *,
    background: Data | None = None,
    **options: Any,
) -> Recognizer:
    """Fit a model to labelled faces.

    Parameters
    ----------
    data : path, image, array of shape (n, height, width), or several of these
        A path is an image, a folder, an archive, a list or a matrix file.
    labels : str or sequence of length n, optional
        One name, or one for each image. By default the files' layout names the people.
    preset : {"classic", "accurate"}, optional
        The recipe that `options` change.
    background : data or "none", optional
        Other people, who shape the space in place of `data` and are not stored. "none" leaves
        out the general face space.
    **options
        Those of `Recipe`, and the reading options of `read_faces`. `features='given'` takes a
        matrix's rows as they are. `features` may be a function of one face (height, width), and
        `method` a scikit-learn transformer, but such a model cannot be saved.

    Examples
    --------
    >>> eigenfaces.train("data/orl", method="lda")
    <Recognizer: 40 people, 398 images, lda, 39 components>
    """
    from eigenfaces.methods.em import fill_missing
    from eigenfaces.model import namesakes, training

    reading, background = arguments.reading(options), arguments.background(background, options)
    recipe = Recipe.of(preset, **options)
    if arguments.has_gaps(data, recipe):
        data = images.filled(data, lambda rows: fill_missing(rows, recipe.components))
    faces = (
        replace(reading, more_to_come=background is not None).for_recipe(data, labels, recipe).faces
    )
    others = None if background is None else reading.background(background, recipe, faces)
    model = training.fit(faces, recipe, background=others)
    namesakes.warn_of_two_names(model, len(faces))
    return Recognizer(model, data_files=reading.data_files)


def load(path: Path, *, lazy: bool = False) -> Recognizer:
    """Read a saved model.

    Parameters
    ----------
    path : path
    lazy : bool
        Leave the stored faces in the file until they are needed. Recognising needs none.

    Examples
    --------
    >>> recognizer = eigenfaces.load("faces.model")
    """
    path = arguments.path("path", path)
    return Recognizer(storage.load(path, lazy=checked("lazy", lazy)), path)


@contextmanager
def edit(path: Path) -> Iterator[Recognizer]:
    """Change a saved model in one transaction. Other writers wait; an exception changes nothing.

    Parameters
    ----------
    path : path

    Examples
    --------
    >>> with eigenfaces.edit("faces.model") as recognizer:
    ...     recognizer.remove("s3")
    """
    with storage.opened(arguments.path("path", path), write=True) as draft:
        recognizer = Recognizer(draft.model, path)
        yield recognizer
        with recognizer._lock:  # An edit in another thread ends first.
            draft.model = recognizer.model
    recognizer._as_saved = draft.model


def describe(path: Path, *, check: bool = False) -> Info:
    """Summarise a saved model.

    Parameters
    ----------
    path : path
    check : bool
        Verify the checksums even if the model is over 128 MiB.

    Examples
    --------
    >>> eigenfaces.describe("faces.model").size
    (92, 112)
    """
    with storage.opened(arguments.path("path", path), write=False) as draft:
        model = draft.model
        if checked("check", check) or os.path.getsize(path) < _QUICK_TO_CHECK_BYTES:
            faces = model.gallery.faces
            for _ in chain(faces.pixels, model.gallery.codes, faces.signatures or ()):
                pass  # Reading a block checks it.
        return Info.of(model)


def read_faces(
    data: Data,
    labels: Labels = None,
    *,
    size: tuple[int, int] | None = None,
    detect: bool = False,
    **reading: Unpack[ReadOptions],
) -> tuple[Pixels, list[str]]:
    """The grey faces (n, height, width) that `train` would use, and the person in each.

    Parameters
    ----------
    data, labels
        As for `train`.
    size : (width, height), optional
        By default the images' own.
    detect : bool
        Find the main face in each photo.
    **reading
        `exclude` is one glob or several, for files to leave out. The first group of the regular
        expression `label_pattern` finds the person in a file name. `skip_bad` goes on without
        damaged images, and `keep_duplicates` keeps copies.

    Examples
    --------
    >>> images, people = eigenfaces.read_faces("data/orl", exclude="s40")
    >>> images.shape, people[0]
    ((388, 112, 92), 's1')
    """
    from eigenfaces.faces.labelled import cropper_for

    recipe, reader = Recipe(size=size, detect=detect), arguments.only_reading({**reading})
    entries = reader.entries(data, labels, recipe.size)
    faces = reader.load(entries, cropper_for(recipe, entries)).faces
    return faces.pixels.whole(), faces.people
