"""Saving and loading models. Every write to a model is one transaction on the file itself."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import Context
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eigenfaces.core.blocks import Blocks
from eigenfaces.errors import ModelError
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import SIGNATURE_BYTES, looks_like_image
from eigenfaces.storage import database, manifest, migrations, privacy, sources
from eigenfaces.storage.encoding import Tables, copy_blocks
from eigenfaces.storage.sources import Saved


@dataclass
class Draft:
    """A model as read from its file. Replace `model` to have the file changed."""

    model: Model


def load(path: str, *, lazy: bool = False) -> Model:
    """Read and check a model. With `lazy`, its stored faces stay in the file until needed."""
    with opened(path, write=False) as draft:
        model = draft.model
        faces = model.gallery.faces
        if not lazy:
            faces = replace(faces, pixels=Blocks.collect(faces.pixels))
        if faces.signatures and not (lazy and model.gallery.templates):
            faces = replace(faces, signatures=Blocks.collect(faces.signatures))
        gallery = replace(model.gallery, faces=faces, codes=Blocks.of(model.gallery.codes.whole()))
    return replace(model, gallery=gallery)


@contextmanager
def opened(path: str, *, write: bool) -> Iterator[Draft]:
    """Hold the file still, reading only what is used. Other writers wait their turn."""
    with Tables.of(path, write=write) as tables:
        earlier = _read(tables)
        yield (draft := Draft(earlier.model))
        if write and draft.model is not earlier.model:
            _write(tables, draft.model, earlier)


def save(
    model: Model,
    path: str,
    *,
    force: bool = False,
    known: Model | None = None,
    inputs: Iterable[str] = (),
) -> list[str] | None:
    """Write a whole model over an earlier one, unless faces would be lost.

    `known` is the state that `model` was edited from, whose faces may have been removed on purpose.
    `inputs` are files that it was made from, apart from its faces' sources.
    Returns the person of each face in the model that was replaced, if there was a readable one.
    """
    copy_blocks(manifest.write(model))
    try:
        with _created(path):
            try:
                return _replace(model, path, force, known)
            except database.UnreadableError as error:
                _spare_data(path, [*inputs, *model.gallery.faces.sources])
                _replace_unreadable(model, path, force, error)
                return None
    except OSError as error:
        raise ModelError(
            f"{path} cannot be written: {error.strerror}. Check it and its folder."
        ) from error


@contextmanager
def _created(path: str) -> Iterator[None]:
    """Make the file if there is none, and take it away again if it gets no model."""
    created = False
    if not os.path.isdir(path):
        with suppress(FileExistsError), open(os.path.realpath(path), "xb", opener=privacy.opener):
            created = True
    try:
        yield
    except BaseException:
        if created and not _holds_model(path):
            os.remove(os.path.realpath(path))
        raise


def _holds_model(path: str) -> bool:
    with suppress(ModelError), opened(path, write=False):
        return True
    return False


def _replace(model: Model, path: str, force: bool, known: Model | None) -> list[str] | None:
    with Tables.of(path, write=True) as tables, database.explained(path):
        empty, earlier = database.is_empty(tables.connection), None
        if not (empty or database.is_ours(tables.connection)):
            raise database.not_a_model(path)
        if not empty:
            with suppress(database.UnreadableError) if force else nullcontext():
                earlier = _read(tables)
        if earlier and not force:
            if known is None:
                sources.check_nothing_lost(path, earlier, model)
            elif not _same_faces(known, earlier.model):
                raise ModelError(
                    f"{path} has changed since it was loaded, and saving would undo that. "
                    "Use eigenfaces.edit, or `force=True`."
                )
        database.reset(tables.connection)
        privacy.restrict(path)
        _write(tables, model, earlier if known else None)
    return earlier.model.gallery.faces.people if earlier else None


def _spare_data(path: str, inputs: list[str]) -> None:
    """Not even `force` replaces these."""
    with open(path, "rb+") as file:
        if looks_like_image(file.read(SIGNATURE_BYTES)):
            raise ModelError(f"{path} is an image. Give another file with -m.")
    if sources.is_among(path, inputs):
        raise ModelError(f"{path} is one of the inputs, so it is not overwritten. Change -m.")


def _replace_unreadable(model: Model, path: str, force: bool, error: ModelError) -> None:
    """No transaction can replace such a file, so it gives way to a model that is already whole."""
    if not force:
        cause = str(error).rpartition(". ")[0]
        raise ModelError(
            f"{cause}. Add `force=True` to overwrite it, or give another file with -m."
        ) from error
    target = os.path.realpath(path)
    new = f"{target}-new-{os.urandom(4).hex()}"
    try:
        Context().run(save, model, new)  # Not this commit changes the user's file, but the rename.
        with database.around_commit.get()():
            for log in (f"{target}-journal", f"{target}-wal"):  # SQLite would replay them.
                Path(log).unlink(missing_ok=True)
            os.replace(new, target)
    except ModelError as failure:
        raise ModelError(str(failure).replace(new, path)) from failure
    finally:
        Path(new).unlink(missing_ok=True)


def _same_faces(first: Model, second: Model) -> bool:
    same_people = first.gallery.faces.people == second.gallery.faces.people
    return same_people and np.array_equal(first.gallery.faces.digests, second.gallery.faces.digests)


def _read(tables: Tables) -> Saved:
    with database.explained(tables.path):
        version = database.format_version(tables.connection, tables.path)
    try:
        node = migrations.migrated(tables.read(), version)
        return Saved(manifest.read(node), node["folders"])
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise database.damaged(tables.path, f"its manifest is not of format {version}") from error


def _write(tables: Tables, model: Model, earlier: Saved | None) -> None:
    folders = sources.folders_of(model.gallery.faces, earlier)
    with database.explained(tables.path):
        tables.write(manifest.write(model) | {"folders": folders})
