"""Saving and loading models. Every write is one transaction on the file itself."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np

from eigenfaces.core.blocks import Blocks
from eigenfaces.core.text import counted
from eigenfaces.errors import ModelError
from eigenfaces.model.model import Model
from eigenfaces.reading.entries import SIGNATURE_BYTES, looks_like_image
from eigenfaces.storage import database
from eigenfaces.storage.encoding import BlockTable, damaged

_OWNER_ONLY = 0o600


@dataclass
class Draft:
    """A model as read from its file. Replace `model` to have the file changed."""

    model: Model


def load(path: str, *, lazy: bool = False) -> Model:
    """Read and check a model. With `lazy`, its stored faces stay in the file until needed."""
    connection = database.connect(path)
    with database.transaction(connection, path, write=False):
        model = _read(BlockTable(connection, path))
        gallery = replace(model.gallery, codes=Blocks.of(model.gallery.codes.whole()))
        judge = replace(model.judge, outlines=Blocks.of(model.judge.outlines.whole()))
        model = replace(model, gallery=gallery, judge=judge)
        if lazy:
            return model
        faces = replace(gallery.faces, pixels=Blocks.collect(gallery.faces.pixels))
    connection.close()
    return replace(model, gallery=replace(gallery, faces=faces))


@contextmanager
def opened(path: str, *, write: bool) -> Iterator[Draft]:
    """Hold the file still, reading only what is used. Other writers wait their turn."""
    connection = database.connect(path)
    with closing(connection), database.transaction(connection, path, write=write):
        table = BlockTable(connection, path)
        draft = Draft(original := _read(table))
        yield draft
        if write and draft.model is not original:
            _write(table, draft.model)


def save(model: Model, path: str, *, force: bool = False, known: Model | None = None) -> None:
    """Write a whole model over an earlier one, unless faces would be lost.

    `known` is the state that `model` was edited from, whose faces may have been removed on purpose.
    """
    created = _create(path)
    try:
        try:
            _replace(model, path, force, known)
        except database.UnreadableError as error:
            _empty_unreadable(path, force, error)
            _replace(model, path, force, known)
    except BaseException:
        if created and not _holds_model(path):
            os.remove(path)
        raise


def _create(path: str) -> bool:
    try:
        os.close(os.open(os.path.realpath(path), os.O_CREAT | os.O_EXCL, _OWNER_ONLY))
    except FileExistsError:
        return False
    except OSError as error:
        raise ModelError(
            f"{path} cannot be written: {error.strerror}. Check its folder."
        ) from error
    return True


def _holds_model(path: str) -> bool:
    try:
        with opened(path, write=False):
            return True
    except ModelError:
        return False


def _replace(model: Model, path: str, force: bool, known: Model | None) -> None:
    connection = database.connect(path)
    with closing(connection), database.transaction(connection, path, write=True):
        empty = database.is_empty(connection)
        if not (empty or database.is_ours(connection)):
            raise database.not_a_model(path)
        if not (empty or force):
            try:
                earlier = _read(BlockTable(connection, path))
            except ModelError as error:
                raise _refusal(path, error) from error
            _check_nothing_lost(path, earlier, model, known)
        database.reset(connection)
        os.chmod(path, _OWNER_ONLY)
        _write(BlockTable(connection, path), model)


def _empty_unreadable(path: str, force: bool, error: ModelError) -> None:
    with open(path, "rb+") as file:
        if looks_like_image(file.read(SIGNATURE_BYTES)):
            raise ModelError(f"{path} is an image. Give another file with -m.") from error
        if not force:
            raise _refusal(path, error) from error
        file.truncate(0)


def _refusal(path: str, error: ModelError) -> ModelError:
    cause = str(error).rpartition(". ")[0]
    return ModelError(
        f"{cause}. Add `force=True` to overwrite it, or give another file with -m "
        "(`retrain` refits a model that exists)."
    )


def _check_nothing_lost(path: str, earlier: Model, model: Model, known: Model | None) -> None:
    if known is not None and not _same_faces(known, earlier):
        raise ModelError(
            f"{path} has changed since it was loaded, and saving would undo that. "
            "Use eigenfaces.edit, or force=True."
        )
    if known is not None:
        return
    # At another `size` the pixels differ, but the files are the same.
    sources = set(model.gallery.faces.sources if model.space.size != earlier.space.size else ())
    missing = earlier.gallery.enrolled & ~np.isin(
        earlier.gallery.faces.digests, model.gallery.faces.digests
    )
    if lost := sum(
        earlier.gallery.faces.sources[at] not in sources for at in np.flatnonzero(missing)
    ):
        raise ModelError(
            f"{path} holds {counted(lost, 'face')} added by `enroll`, which this would drop. "
            "Use `retrain` to refit with them, or `force=True` to drop them."
        )


def _same_faces(first: Model, second: Model) -> bool:
    same_people = first.gallery.faces.people == second.gallery.faces.people
    return same_people and np.array_equal(first.gallery.faces.digests, second.gallery.faces.digests)


def _read(table: BlockTable) -> Model:
    database.check_format(table.connection, table.path)
    try:
        [(text, checksum)] = table.connection.execute("SELECT json, checksum FROM manifest")
        if zlib.crc32(text) != checksum:
            raise ValueError("its manifest does not match its checksum")
        model = table.decode(json.loads(text))
        if not isinstance(model, Model):
            raise ValueError("its manifest describes no model")
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise damaged(table.path, error) from error
    return model


def _write(table: BlockTable, model: Model) -> None:
    connection = table.connection
    text = json.dumps(table.encode(model), separators=(",", ":")).encode()
    connection.execute("DELETE FROM manifest")
    connection.execute("INSERT INTO manifest VALUES (?, ?)", [text, zlib.crc32(text)])
    keys = connection.execute("SELECT id FROM blocks").fetchall()
    unused = [key for key in keys if key[0] not in table.in_use]
    connection.executemany("DELETE FROM blocks WHERE id = ?", unused)
