"""The Python API. The command line is a thin layer over it.

Training code is imported only where it is called, so that `recognize` starts quickly.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from eigenfaces import storage
from eigenfaces.core.arrays import Array, Floats, Pixels
from eigenfaces.core.blocks import Blocks
from eigenfaces.core.progress import log
from eigenfaces.core.recipe import Recipe, checked
from eigenfaces.core.subspace import Linear
from eigenfaces.errors import DataError, UsageError
from eigenfaces.faces.labelled import Labels, Reading, ReadOptions
from eigenfaces.model import recognition
from eigenfaces.model.model import Model
from eigenfaces.model.recognition import Recognition
from eigenfaces.reading import images
from eigenfaces.reading.finder import Data, Path

if TYPE_CHECKING:
    from eigenfaces.api.evaluation import Evaluation

_QUICK_TO_CHECK_BYTES = 128 << 20


@dataclass(frozen=True)
class Info:
    """A model in a few numbers."""

    people: int
    images: int
    components: int
    energy: float
    method: str
    size: tuple[int, int]  # width, height
    features: str
    metric: str
    recipe: Recipe
    enrolled: int  # images added after training
    images_per_person: dict[str, int]
    caveat: str | None  # which verdicts the data cannot support


class Recognizer:
    """A trained model that can be asked, edited and saved. Get one from `train` or `load`."""

    def __init__(self, model: Model, path: Path | None = None) -> None:
        self.model = model
        self._path = None if path is None else os.path.realpath(path)
        self._as_saved = model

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
    ) -> list[Recognition]:
        """An answer for each face, in input order. An unreadable image gives an `error` answer.

        `annotate` is a folder for copies of the photos, with their detected faces named.
        """
        model, top = self.model, checked("top", top)
        if false_accept is not None and checked("false_accept", false_accept) and closed_set:
            raise UsageError("`false_accept` does not apply with `closed_set=True`.")
        cropper = recognition.cropper_for(model, detect, every_face=True)
        if annotate is not None and cropper.framing is None:
            raise UsageError("`annotate` draws detected faces, so it needs `detect=True`.")
        finder = Reading(exclude=exclude, model_path=self._path).finder(model.space.size)
        entries = finder.probes(self._completed(probes))
        answers = list(
            recognition.recognize(model, entries, cropper, top, closed_set, false_accept)
        )
        if annotate is not None:
            from eigenfaces.report import annotation

            annotation.save_all(entries, answers, os.fspath(annotate))
        return answers

    def enroll(
        self,
        data: Data,
        labels: Labels = None,
        *,
        refit: bool = True,
        detect: bool | None = None,
        **reading: Unpack[ReadOptions],
    ) -> int:
        """Add faces, and return how many were new. `labels` is one name, or one for each image."""
        from eigenfaces.model import editing

        cropper = recognition.cropper_for(self.model, detect)
        reader = Reading(model_path=self._path, **reading)
        faces, _ = reader.like(cropper, self._completed(data), labels, self.model.gallery.faces)
        if len(faces):
            self._become(editing.enroll(self.model, faces, refit=refit))
        return len(faces)

    def remove(self, *names: str) -> None:
        """Erase people. If they shaped the basis, it is refitted without them."""
        from eigenfaces.model import editing

        self._become(editing.remove(self.model, list(names)))

    def rename(self, old: str, new: str, *, merge: bool = False) -> None:
        """Change a name. With `merge`, the new one may be that of someone in the model."""
        from eigenfaces.model import editing

        self.model = editing.rename(self.model, old, new, merge=merge)

    def retrain(self, preset: str | None = None, **options: Any) -> None:
        """Refit on all the stored faces. Recipe options that are not given stay as they are."""
        from eigenfaces.model import training

        recipe = self.model.space.recipe.changed(preset, **options)
        if recipe.detect != self.model.space.recipe.detect:
            raise UsageError(
                "The model holds faces, not their photos, so `retrain` cannot change "
                "`detect`. "
                "Use `train`."
            )
        self._become(training.fit(self.model.gallery.faces, recipe, self.model.gallery.enrolled))

    def info(self) -> Info:
        model = self.model
        return Info(
            people=len(model.gallery.faces.names),
            images=len(model.gallery.faces),
            components=model.space.subspace.components,
            energy=model.space.subspace.energy,
            method=model.space.recipe.method,
            size=model.space.recipe.size or model.space.size,
            features=model.space.recipe.features,
            metric=model.space.recipe.distance,
            recipe=model.space.recipe,
            enrolled=int(model.gallery.enrolled.sum()),
            images_per_person=dict(Counter(model.gallery.faces.people)),
            caveat=model.judge.calibration.caveat,
        )

    def save(self, path: Path, *, force: bool = False) -> None:
        """Write the model. Only `force` lets that drop enrolled faces or replace another file."""
        own_file = os.path.realpath(path) == self._path
        known = self._as_saved if own_file else None
        storage.save(self.model, os.fspath(path), force=force, known=known)
        self._path, self._as_saved = os.path.realpath(path), self.model

    def encode(self, data: Data) -> Floats:
        """The codes (n, k) of images, in input order."""
        return self.model.space.encode(Blocks.of(self.faces_of(data)))

    def faces_of(self, data: Data, *, detect: bool | None = None) -> Pixels:
        """Images as the model sees them: grey faces (n, height, width), in input order."""
        finder = Reading(model_path=self._path).finder(self.model.space.size)
        cropper = recognition.cropper_for(self.model, detect)
        return cropper.every_one(finder.probes(self._completed(data)))

    def log_likelihood(self, data: Data) -> Floats:
        """Each image's log density under a `ppca` model."""
        from eigenfaces.methods.principal import log_likelihood

        if not isinstance(self.model.space.subspace, Linear):
            raise DataError("A likelihood needs `method='ppca'`.")
        return log_likelihood(
            self.model.space.subspace, self.model.space.extractor(self.faces_of(data))
        )

    def restore(self, faces: Array) -> Pixels:
        """Fill the NaN pixels of one face or a stack, from those that are known."""
        from eigenfaces.methods.em import restore

        subspace, extractor = self.model.space.subspace, self.model.space.extractor
        if not (isinstance(subspace, Linear) and extractor.is_plain):
            raise DataError("Missing pixels need a linear method on plain pixels, such as empca.")
        if faces.shape[-2:] != extractor.grid:
            raise DataError(f"Faces with missing pixels need the model's shape, {extractor.grid}.")
        return images.filled(faces, lambda rows: restore(subspace, rows))

    def evaluate(
        self,
        data: Data,
        labels: Labels = None,
        *,
        detect: bool | None = None,
        **reading: Unpack[ReadOptions],
    ) -> "Evaluation":
        """Score this model on labelled probes."""
        from eigenfaces.api.evaluation import evaluate_model

        reader = Reading(model_path=self._path, **reading)
        return evaluate_model(self.model, data, labels, reader, detect)

    def export(self, path: Path) -> None:
        """Write the mean, the basis, the codes and more as `.npz` or `.mat`."""
        from eigenfaces.report import export

        export.write(self.model, os.fspath(path))

    def plot(
        self,
        kind: str,
        path: Path,
        probe: Data | None = None,
        *,
        count: int | None = None,
        embedding: str | None = None,
        detect: bool | None = None,
    ) -> None:
        """Draw one step of the method as PNG, SVG or PDF."""
        from eigenfaces.report import plots

        faces = None if probe is None else self.faces_of(probe, detect=detect)
        plots.save(self.model, kind, os.fspath(path), faces, count, embedding)

    def _completed(self, data: Data) -> Data:
        if isinstance(data, np.ndarray) and _takes_missing(data, self.model.space.recipe):
            return self.restore(data)
        return data

    def _become(self, model: Model) -> None:
        if model.judge.calibration.caveat:
            log.warning("%s", model.judge.calibration.caveat)
        self.model = model


def train(
    data: Data, labels: Labels = None, preset: str | None = None, **options: Any
) -> Recognizer:
    """Fit a model. `options` are those of `Recipe` and of `ReadOptions`."""
    from eigenfaces.methods.em import fill_missing
    from eigenfaces.model import training

    reading = Reading.take_from(options)
    recipe = Recipe.of(preset, **options)
    if isinstance(data, np.ndarray) and _takes_missing(data, recipe):
        data = images.filled(data, lambda rows: fill_missing(rows, recipe.components))
    model = training.fit(reading.for_recipe(data, labels, recipe).faces, recipe)
    if model.judge.calibration.caveat:
        log.warning("%s", model.judge.calibration.caveat)
    return Recognizer(model)


def load(path: Path, *, lazy: bool = False) -> Recognizer:
    """Read a model. `lazy` leaves its stored faces in the file: recognising does not need them."""
    return Recognizer(storage.load(os.fspath(path), lazy=lazy), path)


@contextmanager
def edit(path: Path) -> Iterator[Recognizer]:
    """Change a saved model in one transaction. Other writers wait; an exception changes nothing."""
    with storage.opened(os.fspath(path), write=True) as draft:
        recognizer = Recognizer(draft.model, path)
        yield recognizer
        draft.model = recognizer.model


def describe(path: Path, *, check: bool = False) -> Info:
    """A saved model's `info`. Its checksums are verified if it is small, or with `check`."""
    with storage.opened(os.fspath(path), write=False) as draft:
        model = draft.model
        if check or os.path.getsize(path) < _QUICK_TO_CHECK_BYTES:
            for _ in model.gallery.faces.pixels + model.gallery.codes + model.judge.outlines:
                pass  # Reading a block checks it.
        return Recognizer(model).info()


def read_faces(
    data: Data,
    labels: Labels = None,
    *,
    size: tuple[int, int] | None = None,
    detect: bool = False,
    **reading: Unpack[ReadOptions],
) -> tuple[Pixels, list[str]]:
    """The grey faces (n, height, width) that `train` would use, and the person in each."""
    faces, _ = Reading(**reading).for_recipe(data, labels, Recipe(size=size, detect=detect))
    return faces.pixels.whole(), faces.people


def _takes_missing(data: Array, recipe: Recipe) -> bool:
    return recipe.method == "empca" and data.dtype.kind == "f" and bool(np.isnan(data).any())
