"""A model as a JSON manifest that points at checksummed blocks of numbers. No code is stored."""

import math
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from itertools import groupby
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.blocks import Block, Blocks
from eigenfaces.core.recipe import Recipe
from eigenfaces.core.subspace import Kernel, Linear, RowWise
from eigenfaces.errors import ModelError
from eigenfaces.faces.face_set import Faces
from eigenfaces.features.extractor import Extractor
from eigenfaces.features.outlines import FaceTest
from eigenfaces.matching.search import Metric
from eigenfaces.model.face_space import FaceSpace
from eigenfaces.model.gallery import Gallery
from eigenfaces.model.model import Model
from eigenfaces.verdicts.judge import Judge
from eigenfaces.verdicts.thresholds import Calibration

_PARTS = (Model, Recipe, Extractor, Linear, RowWise, Kernel, Metric, FaceTest, Calibration, Faces)
_KINDS = {kind.__name__: kind for kind in _PARTS}
_BLOCK_BYTES = 32 << 20
# Smaller blocks are merged on saving, or each enrolment would leave one more to load.
_SMALL_BYTES = 1 << 20
# A piece this small is still in the processor's cache when it is checked and copied.
_CACHED_BYTES = 1 << 16


def _model(values: dict[str, Any]) -> Model:
    space, gallery, judge = (
        kind(**{each.name: values[each.name] for each in fields(kind)})
        for kind in (FaceSpace, Gallery, Judge)
    )
    return Model(space=space, gallery=gallery, judge=judge)


def damaged(path: str, cause: object) -> ModelError:
    return ModelError(
        f"{path} is damaged ({cause}). Restore a copy, or train again with `force=True`."
    )


@dataclass(frozen=True, eq=False)
class Stored:
    """A block in the file. Calling it reads it."""

    table: "BlockTable"
    key: int
    checksum: int
    dtype: str
    shape: Sequence[int]

    def __call__(self) -> Array:
        try:
            with self.table.connection.blobopen("blocks", "data", self.key, readonly=True) as blob:
                data, checksum = np.empty(len(blob), np.uint8), 0
                for start in range(0, len(data), _CACHED_BYTES):
                    piece = blob.read(_CACHED_BYTES)
                    checksum = zlib.crc32(piece, checksum)
                    data.data[start : start + len(piece)] = piece
        except sqlite3.Error as error:
            raise damaged(self.table.path, f"{error}; or it changed while in use") from error
        if checksum != self.checksum:
            raise damaged(self.table.path, "an array does not match its checksum")
        return np.frombuffer(data.data.toreadonly(), self.dtype).reshape(self.shape)


class BlockTable:
    """Encodes to and decodes from one connection. What it decoded, it does not write again."""

    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self.connection, self.path = connection, path
        self.in_use: set[int] = set()  # the blocks that the encoded manifest points at
        self._arrays: dict[int, tuple[Array, Blocks]] = {}

    def decode(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if node["type"] in _KINDS:
            values = {name: self.decode(value) for name, value in node.items() if name != "type"}
            return _model(values) if node["type"] == "Model" else _KINDS[node["type"]](**values)
        stored = (Stored(self, *pointer) for pointer in node["blocks"])
        blocks = Blocks(Block(each.shape[0], each) for each in stored)
        if node["type"] == "Blocks":
            return blocks
        array = blocks.whole()
        self._arrays[id(array)] = array, blocks
        return array

    def encode(self, value: Any) -> Any:
        if isinstance(value, Model):
            parts = [self.encode(each) for each in (value.space, value.gallery, value.judge)]
            return parts[0] | parts[1] | parts[2] | {"type": "Model"}
        if is_dataclass(value):
            values = {each.name: self.encode(getattr(value, each.name)) for each in fields(value)}
            return {"type": type(value).__name__, **values}
        if isinstance(value, np.ndarray):
            _, blocks = self._arrays.get(id(value), (value, Blocks.of(value)))
            return {"type": "Array", "blocks": self._pointers(blocks)}
        if isinstance(value, Blocks):
            return {"type": "Blocks", "blocks": self._pointers(value)}
        return value.item() if isinstance(value, np.generic) else value

    def _pointers(self, blocks: Blocks) -> list[Any]:
        stored = list(self._store(blocks))
        self.in_use.update(each.key for each in stored)
        return [[each.key, each.checksum, each.dtype, each.shape] for each in stored]

    def _store(self, blocks: Blocks) -> Iterator[Stored]:
        for stays, run in groupby(blocks.blocks, self._can_stay):
            if stays:
                yield from (block.read for block in run if isinstance(block.read, Stored))
            else:
                fresh = Blocks(run)
                row_bytes = next(iter(fresh))[:1].nbytes
                yield from map(self._insert, fresh.batches(max(1, _BLOCK_BYTES // row_bytes)))

    def _can_stay(self, block: Block) -> bool:
        stored = block.read
        if not (isinstance(stored, Stored) and stored.table is self):
            return False
        return math.prod(stored.shape) * np.dtype(stored.dtype).itemsize >= _SMALL_BYTES

    def _insert(self, array: Array) -> Stored:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        # Filling a blank blob spares SQLite two copies of the array.
        insert = "INSERT INTO blocks (data) VALUES (zeroblob(?))"
        key = self.connection.execute(insert, [len(data)]).lastrowid or 0
        with self.connection.blobopen("blocks", "data", key) as blob:
            blob.write(data)
        return Stored(self, key, zlib.crc32(data), array.dtype.str, array.shape)
