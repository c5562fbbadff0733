"""Arrays that may be too large for memory, held as a run of blocks."""

import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple, Self

import numpy as np

from eigenfaces.core.arrays import Array, Integers

_MEMORY_BUDGET = 96 << 20


class Block(NamedTuple):
    """Consecutive rows, and the way to fetch them."""

    rows: int
    read: Callable[[], Array]


class Spool:
    """Keeps arrays in memory up to a budget, and the rest in a private, nameless file."""

    def __init__(self) -> None:
        self._held = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def keep(self, array: Array) -> Block:
        self._held += array.nbytes
        if self._held <= _MEMORY_BUDGET:
            return Block(len(array), lambda: array)
        if self._file is None:
            import tempfile  # Slow to import, and only large sets need it.

            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the blocks
            weakref.finalize(self, self._file.close)
        file, shape, dtype, length = self._file, array.shape, array.dtype, array.nbytes
        with self._lock:
            offset = file.seek(0, 2)
            file.write(np.ascontiguousarray(array).data)

        def read() -> Array:
            with self._lock:
                file.seek(offset)
                return np.frombuffer(file.read(length), dtype).reshape(shape)

        return Block(shape[0], read)


class Blocks:
    """An immutable array, split along its first axis."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = tuple(block for block in blocks if block.rows)

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls([Block(len(array), lambda: array)])

    @classmethod
    def collect(cls, arrays: Iterable[Array]) -> Self:
        return cls(map(Spool().keep, arrays))

    def __len__(self) -> int:
        return sum(block.rows for block in self.blocks)

    def __iter__(self) -> Iterator[Array]:
        return (block.read() for block in self.blocks)

    def __add__(self, other: "Blocks") -> "Blocks":
        return Blocks(self.blocks + other.blocks)

    def __reduce__(self) -> tuple[Any, ...]:
        # A cluster's workers cannot reach this process's spool.
        return Blocks.collect, (list(self),)

    def whole(self) -> Array:
        """All rows as one array."""
        if len(self.blocks) == 1:
            return self.blocks[0].read()
        array, start = np.empty(0), 0
        for rows in self:
            if not start:
                array = np.empty((len(self), *rows.shape[1:]), rows.dtype)
            array[start : start + len(rows)] = rows
            start += len(rows)
        return array

    def batches(self, size: int) -> Iterator[Array]:
        """The rows again, `size` at a time."""
        waiting: list[Array] = []
        room = size
        for rows in self:
            rest = rows
            while len(rest) >= room:
                yield np.concatenate([*waiting, rest[:room]]) if waiting else rest[:room]
                waiting, rest, room = [], rest[room:], size
            if len(rest):
                waiting.append(rest)
                room -= len(rest)
        if waiting:
            yield np.concatenate(waiting) if len(waiting) > 1 else waiting[0]

    def select(self, indices: Integers) -> "Blocks":
        """The rows at ascending `indices`. Blocks that stay whole are shared, not copied."""
        spool, kept, start = Spool(), [], 0
        for block in self.blocks:
            first, last = np.searchsorted(indices, [start, start + block.rows])
            if last - first == block.rows:
                kept.append(block)
            elif last > first:
                kept.append(spool.keep(block.read()[indices[first:last] - start]))
            start += block.rows
        return Blocks(kept)

    def take(self, indices: Iterable[int] | Integers) -> Array:
        """The rows at `indices`, in that order."""
        ascending, order = np.unique(np.fromiter(indices, np.intp), return_inverse=True)
        return self.select(ascending).whole()[order]
