"""A model that can be asked, edited and saved.

Training code is imported only where it is called, so that `recognize` starts quickly.
"""

import math
import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sized
from copy import copy
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack

import numpy as np

from eigenfaces import storage
from eigenfaces.api import arguments
from eigenfaces.api.info import Info
from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.recipe import checked
from eigenfaces.core.subspace import Linear, RowWise
from eigenfaces.core.text import counted
from eigenfaces.errors import DataError, UsageError
from eigenfaces.faces.cropping import Cropper
from eigenfaces.model import recognition
from eigenfaces.model.model import Model
from eigenfaces.model.recognition import Recognition
from eigenfaces.reading import images, video
from eigenfaces.reading.entries import Entry, Survey, patterns_of
from eigenfaces.reading.finder import Data, Finder, Labels, Path, ReadOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from eigenfaces.api.evaluation import Evaluation

_ANSWERS_WITH_FACES = 1000
_PEOPLE_SHOWN = 6


class _NoImagesError(DataError, AttributeError):
    """The recipe's basis is no set of images, so `hasattr` is False too."""


class Recognizer:
    """A trained model. Get one from `train`, `load` or `edit`. Threads may share it."""

    def __init__(
        self, model: Model, path: Path | None = None, data_files: Iterable[str] = ()
    ) -> None:
        if not isinstance(model, Model):
            raise UsageError("Get a Recognizer from eigenfaces.train or eigenfaces.load.")
        self.model = model
        self._path = None if path is None else os.path.realpath(path)
        self._as_saved = model
        self._data_files = set(data_files)  # No face names a list or a background as its source.
        # Changes take turns. Models are immutable, so a reader just keeps the one it began with.
        self._lock = threading.RLock()

    def recognize(
        self,
        probes: Data,
        *,
        top: int = 1,
        detect: bool | None = None,
        closed_set: bool = False,
        false_accept: float | None = None,
        exclude: str | Iterable[str] = (),
        annotate: Path | None = None,
        every: float = video.EVERY,
    ) -> list[Recognition]:
        """An answer for each face, in input order. An unreadable image gives an `error` answer.

        Parameters
        ----------
        probes : path, image, video, array of shape (n, height, width), or several of these
        top : int
            How many of the nearest people to list.
        detect : bool, optional
            Find the faces in whole photos. By default, as in training.
        closed_set : bool
            Always name the nearest person.
        false_accept : float, optional
            The share of strangers that may be a match. By default the recipe's.
        exclude : str or several
            Globs for files to leave out.
        annotate : path, optional
            A folder for copies of the photos, with their detected faces named.
        every : float
            The seconds between the frames of a video that are looked at; 0 takes them all.

        Examples
        --------
        >>> [answer] = recognizer.recognize("data/orl/s7/10.pgm", top=3)
        >>> answer.person, len(answer.candidates)
        ('s7', 3)
        """
        answers = self.stream(
            list(probes) if _is_lazy(probes) else probes,  # A list goes faster, in batches.
            top=top,
            detect=detect,
            closed_set=closed_set,
            false_accept=false_accept,
            exclude=exclude,
            annotate=annotate,
            every=every,
        )
        # A copy holds no faces for a notebook to show, which keeps a long list small.
        return [each if at < _ANSWERS_WITH_FACES else copy(each) for at, each in enumerate(answers)]

    def stream(
        self,
        probes: Data,
        *,
        top: int = 1,
        detect: bool | None = None,
        closed_set: bool = False,
        false_accept: float | None = None,
        exclude: str | Iterable[str] = (),
        annotate: Path | None = None,
        every: float = video.EVERY,
    ) -> Iterator[Recognition]:
        """The answers of `recognize` as they are found, in bounded memory.

        Parameters
        ----------
        probes, top, detect, closed_set, false_accept, exclude, annotate, every
            As for `recognize`. If `probes` is a generator, which may be endless, each of its
            items is answered before the next is asked for.

        Examples
        --------
        >>> next(recognizer.stream("data/orl")).person
        's1'
        """
        # This is no generator itself, so that wrong usage fails at the call.
        model, top, closed_set = self.model, checked("top", top), checked("closed_set", closed_set)
        if false_accept is not None and checked("false_accept", false_accept) and closed_set:
            raise UsageError("`false_accept` does not apply with `closed_set=True`.")
        if isinstance(every, bool) or not (isinstance(every, Real) and 0 <= every < math.inf):
            raise UsageError(f"`every` must be 0 or more seconds, not {every!r:.40}.")
        cropper = _cropper(model, detect)
        watcher = partial(_cropper, model, detect is None or detect)
        if annotate is not None and not cropper.detects:
            raise UsageError("`annotate` draws detected faces, so it needs `detect=True`.")
        finder = Finder(Survey(patterns_of(exclude), self._path), model.space.size)
        entries: Iterable[Entry]
        if _is_lazy(probes):
            entries = finder.arriving(map(self._completed, probes))
        else:
            entries = finder.probes(self._completed(probes))
        answered = recognition.recognize(
            model, entries, cropper, watcher, float(every), top, closed_set, false_accept
        )
        if annotate is not None:
            from eigenfaces.report import annotation

            inputs = [entry.source for entry in entries] if isinstance(entries, list) else []
            answered = annotation.saving(answered, arguments.path("annotate", annotate), inputs)
        return (answer for _, answers in answered for answer in answers)

    def enroll(
        self,
        data: Data,
        labels: Labels = None,
        *,
        refit: bool = True,
        detect: bool | None = None,
        **reading: Unpack[ReadOptions],
    ) -> int:
        """Add faces, and return how many were new.

        Parameters
        ----------
        data, labels, detect, **reading
            As for `read_faces`, but `detect` is by default as in training.
        refit : bool
            Refit the basis once newcomers are over a quarter of the gallery.

        Examples
        --------
        >>> recognizer.enroll(["data/orl/s40/1.pgm", "data/orl/s40/2.pgm"], "s40")
        2
        """
        from eigenfaces.model import editing, namesakes

        reader, refit = arguments.only_reading({**reading}, self._path), checked("refit", refit)
        with self._lock:
            cropper, known = _cropper(self.model, detect, enrolling=True), self.model.gallery.faces
            faces = reader.like(cropper, self._completed(data), labels, known).faces
            self._data_files |= reader.data_files
            if len(faces):
                self.model = editing.enroll(self.model, faces, refit=refit)
                namesakes.warn_of_two_names(self.model, len(faces))
                namesakes.warn_of_two_people(self.model, len(faces))
        return len(faces)

    def remove(self, *names: str) -> None:
        """Erase people. If they shaped the basis, it is refitted without them.

        Parameters
        ----------
        *names : str

        Examples
        --------
        >>> recognizer.remove("s3", "s4")
        """
        from eigenfaces.model import editing

        leaving = [arguments.person("names", name) for name in names]
        with self._lock:
            self.model = editing.remove(self.model, leaving)

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Change a name.

        Parameters
        ----------
        old, new : str
        merge : bool
            `new` is already in the model, and is the same person.

        Examples
        --------
        >>> recognizer.rename("s7", "Subject 7")
        """
        from eigenfaces.model import editing

        old, new = arguments.person("old", old), arguments.person("new", new)
        with self._lock:
            self.model = editing.rename(self.model, old, new, merge=checked("merge", merge))

    def retrain(
        self, preset: str | None = None, *, background: Data | None = None, **options: Any
    ) -> None:
        """Refit on all the stored faces.

        Parameters
        ----------
        preset, **options
            As for `Recipe`. Options that are not given stay as they are.
        background : optional
            As for `train`.

        Examples
        --------
        >>> recognizer.retrain(method="lda", components=20)
        """
        from eigenfaces.model import editing

        declined = background is not None
        background = arguments.background(background, options)
        with self._lock:
            model, reading = self.model, arguments.reading({}, self._path)
            recipe = model.space.recipe.changed(preset, **options)
            others = (
                None
                if background is None
                else reading.background(background, recipe, model.gallery.faces)
            )
            self._data_files |= reading.data_files
            self.model = editing.retrain(model, recipe, others, declined=declined)

    def info(self) -> Info:
        """The model in a few numbers.

        Examples
        --------
        >>> recognizer.info().people
        39
        """
        return Info.of(self.model)

    def save(self, path: Path, *, force: bool = False) -> dict[str, int]:
        """Write the model, and return the images per person of the one that it replaced, if any.

        Parameters
        ----------
        path : path
        force : bool
            Go on even if that drops faces which only the file has, or the file is no model.
            An image, or a file that the faces were read from, is never replaced.

        Examples
        --------
        >>> recognizer.save("copy.model")
        {}
        """
        path, force = arguments.path("path", path), checked("force", force)
        with self._lock:
            known = self._as_saved if os.path.realpath(path) == self._path else None
            replaced = storage.save(
                self.model, path, force=force, known=known, inputs=self._data_files
            )
            self._path, self._as_saved = os.path.realpath(path), self.model
        return dict(Counter(replaced))

    @property
    def mean_face(self) -> Floats:
        """The training faces' mean (height, width), as the method sees it if that is an image."""
        space = self.model.space
        grid = space.extractor.grid
        return np.array(space.subspace.mean.reshape(grid) if grid else space.mean_face)

    @property
    def eigenfaces(self) -> Floats:
        """The basis as images (k, height, width). Not for `lbp`, `gabor`, `kpca` or `2dpca`."""
        space = self.model.space
        if not (space.extractor.grid and isinstance(space.subspace, Linear)):
            raise _no_images(self.model, "basis vectors")
        return np.array(space.subspace.basis.T).reshape(-1, *space.extractor.grid)

    @property
    def eigenvalues(self) -> Floats:
        """The training faces' variance (k,) along each component."""
        return self.model.space.subspace.eigenvalues.copy()

    def encode(self, data: Data) -> Floats:
        """The codes (n, k) of images, in input order. The error for a faceless one names it.

        Parameters
        ----------
        data : path, image, array of shape (n, height, width), or several of these

        Examples
        --------
        >>> recognizer.encode("data/orl/s1").shape
        (10, 40)
        """
        return self.model.space.encode(Blocks.of(self.faces_of(data)))

    def decode(self, codes: Array) -> Floats:
        """The faces (n, height, width) that codes stand for, as unrounded grey levels.

        Parameters
        ----------
        codes : array of shape (n, k), or (k,) for one face (height, width)

        Examples
        --------
        >>> recognizer.decode(recognizer.encode("data/orl/s1")).shape
        (10, 112, 92)
        """
        model = self.model
        subspace, grid = model.space.subspace, model.space.extractor.grid
        if grid is None or not isinstance(subspace, Linear | RowWise):
            raise _no_images(model, "codes")
        codes = arguments.numbers("codes", codes, model.index.codes.shape[1:])
        rows = subspace.decode(codes.reshape(-1, codes.shape[-1]))
        return rows.astype(np.float32).reshape(*codes.shape[:-1], *grid)

    def faces_of(self, data: Data, *, detect: bool | None = None) -> Pixels:
        """Images as the model sees them: grey faces (n, height, width), in input order.

        Parameters
        ----------
        data, detect
            As `probes` and `detect` for `recognize`.

        Examples
        --------
        >>> recognizer.faces_of("data/orl/s1/1.pgm").shape
        (1, 112, 92)
        """
        finder = Finder(Survey(model=self._path), self.model.space.size)
        return _cropper(self.model, detect).every_one(finder.probes(self._completed(data)))

    def log_likelihood(self, data: Data) -> Floats:
        """Each image's log density (n,) under a `ppca` model.

        Parameters
        ----------
        data : path, image, array of shape (n, height, width), or several of these

        Examples
        --------
        >>> recognizer.retrain(method="ppca")
        >>> recognizer.log_likelihood("data/orl/s1").shape
        (10,)
        """
        from eigenfaces.methods.principal import log_likelihood

        space = self.model.space
        if not isinstance(space.subspace, Linear):
            raise DataError("A likelihood needs `method='ppca'`.")
        return log_likelihood(
            space.subspace, space.extractor.rows(Blocks.of(self.faces_of(data))).whole()
        )

    def restore(self, faces: Array) -> Pixels:
        """Fill in missing pixels from those that are known.

        Parameters
        ----------
        faces : array of shape (height, width) or (n, height, width)
            NaN marks a missing pixel.

        Examples
        --------
        >>> face = recognizer.mean_face
        >>> face[40:60] = float("nan")
        >>> recognizer.restore(face).shape
        (112, 92)
        """
        from eigenfaces.methods.em import restore

        space = self.model.space
        subspace, grid = space.subspace, space.extractor.grid
        if not (isinstance(subspace, Linear) and space.extractor.is_plain and grid):
            raise DataError("Missing pixels need a linear method on plain pixels.")
        faces = arguments.numbers("faces", faces, grid)
        return images.filled(faces, lambda rows: restore(subspace, rows))

    def evaluate(
        self,
        data: Data,
        labels: Labels = None,
        *,
        detect: bool | None = None,
        **reading: Unpack[ReadOptions],
    ) -> "Evaluation":
        """Score this model on labelled probes. People whom it does not hold are strangers.

        Parameters
        ----------
        data, labels, detect, **reading
            As for `enroll`.

        Examples
        --------
        >>> recognizer.evaluate("data/orl/s7/10.pgm", "s7").results[0].accuracy
        1.0
        """
        from eigenfaces.api.evaluation import evaluate_model

        reader = arguments.only_reading({**reading}, self._path)
        detect = None if detect is None else checked("detect", detect)
        return evaluate_model(self.model, data, labels, reader, detect)

    def export(self, path: Path) -> None:
        """Write the mean, the basis, the codes and more.

        Parameters
        ----------
        path : path
            Ends in `.npz` or `.mat`.

        Examples
        --------
        >>> recognizer.export("faces.npz")
        """
        from eigenfaces.report import export

        export.write(self.model, arguments.path("path", path))

    def plot(
        self,
        kind: str,
        path: Path | None = None,
        probe: Data | None = None,
        *,
        count: int | None = None,
        components: int | Iterable[int] | None = None,
        embedding: str | None = None,
        detect: bool | None = None,
    ) -> "Figure | None":
        """Draw one step of the method. With no `path`, return the matplotlib figure.

        Parameters
        ----------
        kind : {"mean", "differences", "eigenfaces", "spectrum", "scatter"}
            Or, with a `probe`, "reconstruction" or "match".
        path : path, optional
            Ends in `.png`, `.svg` or `.pdf`.
        probe, detect
            One image, as for `recognize`.
        count : int, optional
            How many faces to show.
        components : int or several, optional
            The numbers of components that a reconstruction is made from.
        embedding : {"components", "isomap", "lle", "laplacian"}, optional
            A scatter's layout.

        Examples
        --------
        >>> recognizer.plot("eigenfaces", "basis.png", count=8)
        >>> figure = recognizer.plot("reconstruction", probe="data/orl/s7/1.pgm", components=[5, 9])
        """
        from eigenfaces.report import plots

        path = None if path is None else arguments.path("path", path)
        if components is not None:
            components = [checked("components", each) for each in arguments.several(components)]
        faces = None if probe is None else self.faces_of(probe, detect=detect)
        choices = {"count": count, "components": components, "embedding": embedding}
        figure = plots.drawn(self.model, kind, path, probe=faces, **choices)
        return figure if path is None else None

    def __repr__(self) -> str:
        info = self.info()
        return (
            f"<Recognizer: {counted(info.people, 'person', 'people')}, {info.images:,} images, "
            f"{info.method}, {counted(info.components, 'component')}>"
        )

    def _repr_html_(self) -> str:
        from eigenfaces.core.cards import card

        faces = self.model.gallery.faces
        firsts = [faces.people.index(name) for name in faces.names[:_PEOPLE_SHOWN]]
        shown = zip(faces.pixels.take(firsts), faces.names, strict=False)
        return card("Recognizer", self.info().lines(), shown)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def _completed(self, data: Data) -> Data:
        return self.restore(data) if arguments.has_gaps(data, self.model.space.recipe) else data


def _is_lazy(probes: object) -> TypeGuard[Iterable[Any]]:
    # An open file is iterable too, but is one image.
    return isinstance(probes, Iterable) and not (
        isinstance(probes, Sized) or hasattr(probes, "read")
    )


def _cropper(model: Model, detect: bool | None, *, enrolling: bool = False) -> Cropper:
    return model.cropper(None if detect is None else checked("detect", detect), enrolling=enrolling)


def _no_images(model: Model, what: str) -> DataError:
    recipe = model.space.recipe
    return _NoImagesError(
        f"The {what} of {recipe.method} on {recipe.features} stand for no images. "
        "Use `method='pca'` with `features='pixels'`."
    )
