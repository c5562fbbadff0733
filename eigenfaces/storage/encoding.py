"""A manifest as JSON whose arrays are checksummed blocks of numbers. No code is stored."""

import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from eigenfaces.core.arrays import Array
from eigenfaces.core.blocks import Block, Blocks, Spool
from eigenfaces.errors import ModelError
from eigenfaces.storage import database
from eigenfaces.storage.manifest import Node

_BLOCK_BYTES = 32 << 20
# Smaller blocks are merged on saving, or each enrolment would leave one more to load.
_SMALL_BYTES = 1 << 20
# A piece this small is still in the processor's cache when it is checked and copied.
_CACHED_BYTES = 1 << 16


@dataclass(eq=False)
class Stored:
    """A block in the file. Calling it reads it."""

    tables: "Tables"
    key: int
    checksum: int
    dtype: str
    shape: Sequence[int]
    copy: Block | None = None  # taken before a write that may erase the block

    def __call__(self) -> Array:
        if self.copy:
            return self.copy.read()
        data = self.tables.fetch(self.key, self.checksum)
        return np.frombuffer(data.data.toreadonly(), self.dtype).reshape(self.shape)


class Tables:
    """Reads and writes within one transaction. Blocks that it read, it does not write again."""

    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self.connection, self.path = connection, path
        self._location = os.path.realpath(path)
        self._ended = False
        self._checksum = 0  # of the manifest, as last read or written
        self._in_use: set[int] = set()  # the blocks that the written manifest points at
        self._arrays: dict[int, tuple[Array, Blocks]] = {}

    @classmethod
    @contextmanager
    def of(cls, path: str, *, write: bool) -> Iterator["Tables"]:
        with database.transaction(path, write=write) as connection:
            tables = cls(connection, path)
            try:
                yield tables
            finally:
                tables._ended = True

    def read(self) -> Node:
        """The manifest. An `Array` is read at once, and `Blocks` when they are used."""
        text, self._checksum = self._manifest()
        manifest: Node = json.loads(text, object_hook=self._decode)
        return manifest

    def write(self, manifest: Node) -> None:
        copy_blocks(manifest, self)
        text = json.dumps(manifest, separators=(",", ":"), default=self._encode).encode()
        connection, self._checksum = self.connection, zlib.crc32(text)
        connection.execute("DELETE FROM manifest")
        connection.execute("INSERT INTO manifest VALUES (?, ?)", [text, self._checksum])
        connection.execute(f"PRAGMA user_version = {database.FORMAT_VERSION}")
        keys = connection.execute("SELECT id FROM blocks").fetchall()
        unused = [key for key in keys if key[0] not in self._in_use]
        connection.executemany("DELETE FROM blocks WHERE id = ?", unused)

    def fetch(self, key: int, checksum: int) -> Array:
        """A block's bytes. Once the transaction has ended, the file may have lost them."""
        if not self._ended:
            return self._bytes(key, checksum)
        with Tables.of(self._location, write=False) as later:
            try:
                return later._bytes(key, checksum)
            except database.UnreadableError:
                if later._manifest()[1] == self._checksum:
                    raise
        raise ModelError(
            f"{self.path} has changed since it was loaded, and this needs faces that were left "
            "in the file. Load it again."
        )

    def keeps(self, stored: Stored) -> bool:
        """Whether a write leaves the block where it is."""
        size = math.prod(stored.shape) * np.dtype(stored.dtype).itemsize
        return stored.tables is self and size >= _SMALL_BYTES

    def _manifest(self) -> tuple[bytes, int]:
        with database.explained(self.path):
            rows = self.connection.execute("SELECT CAST(json AS BLOB), checksum FROM manifest")
            text, checksum = rows.fetchone() or (None, None)
        if not text or zlib.crc32(text) != checksum:
            raise database.damaged(self.path, "its manifest does not match its checksum")
        return text, checksum

    def _bytes(self, key: int, expected: int) -> Array:
        with (
            database.explained(self.path),
            self.connection.blobopen("blocks", "data", key, readonly=True) as blob,
        ):
            data, checksum = np.empty(len(blob), np.uint8), 0
            for start in range(0, len(data), _CACHED_BYTES):
                piece = blob.read(_CACHED_BYTES)
                checksum = zlib.crc32(piece, checksum)
                data.data[start : start + len(piece)] = piece
        if checksum != expected:
            raise database.damaged(self.path, "an array does not match its checksum")
        return data

    def _decode(self, node: Node) -> Node | Blocks | Array:
        if "blocks" not in node:
            return node
        stored = (Stored(self, *pointer) for pointer in node["blocks"])
        blocks = Blocks(Block(each.shape[0], each) for each in stored)
        if node["type"] == "Blocks":
            return blocks
        array = blocks.whole()
        self._arrays[id(array)] = array, blocks
        return array

    def _encode(self, value: Array | Blocks | np.generic) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Blocks):
            return {"type": "Blocks", "blocks": self._pointers(value)}
        _, blocks = self._arrays.get(id(value), (value, Blocks.of(value)))
        return {"type": "Array", "blocks": self._pointers(blocks)}

    def _pointers(self, blocks: Blocks) -> list[Any]:
        stored = list(self._store(blocks))
        self._in_use.update(each.key for each in stored)
        return [[each.key, each.checksum, each.dtype, each.shape] for each in stored]

    def _store(self, blocks: Blocks) -> Iterator[Stored]:
        runs = groupby(blocks.blocks, lambda b: isinstance(b.read, Stored) and self.keeps(b.read))
        for kept, run in runs:
            if kept:
                yield from (block.read for block in run if isinstance(block.read, Stored))
            else:
                fresh = Blocks(run)
                row_bytes = next(iter(fresh))[:1].nbytes
                yield from map(self._insert, fresh.batches(max(1, _BLOCK_BYTES // row_bytes)))

    def _insert(self, array: Array) -> Stored:
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        # Filling a blank blob spares SQLite two copies of the array.
        insert = "INSERT INTO blocks (data) VALUES (zeroblob(?))"
        key = self.connection.execute(insert, [len(data)]).lastrowid or 0
        with self.connection.blobopen("blocks", "data", key) as blob:
            blob.write(data)
        return Stored(self, key, zlib.crc32(data), array.dtype.str, array.shape)


def copy_blocks(manifest: Node, target: Tables | None = None) -> None:
    """Copy out of their file the blocks that a write to `target` does not leave in place.

    The write then reads from no file, which might be the locked one, and its model outlives it.
    """
    spool = Spool()
    for stored in _stored_in(manifest):
        if not (stored.copy or (target and target.keeps(stored))):
            stored.copy = spool.keep(stored())


def _stored_in(node: Node) -> Iterator[Stored]:
    for value in node.values():
        if isinstance(value, dict):
            yield from _stored_in(value)
        elif isinstance(value, Blocks):
            yield from (block.read for block in value.blocks if isinstance(block.read, Stored))
