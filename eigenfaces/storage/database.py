"""The model's SQLite file: opening it, locking it, and saying what is wrong with it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenfaces.errors import ModelError
from eigenfaces.storage.encoding import damaged

APPLICATION_ID = 0x45494746  # "EIGF"
FORMAT_VERSION = 1

_WAIT_MILLISECONDS = 600_000
_CANNOT_WRITE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Check the permissions",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened. Check the permissions",
    sqlite3.SQLITE_BUSY: "another program keeps it locked. Try again later",
}


class _Connection(sqlite3.Connection):
    """Closes without complaint once the last block that reads from it is gone."""

    def __del__(self) -> None:
        self.close()


def connect(path: str) -> sqlite3.Connection:
    if os.path.isdir(path):
        raise ModelError(f"{path} is a folder. Give the model's file with -m.")
    if not os.path.isfile(path):
        raise no_model(path)
    with explained(path):
        # Even a reader opens for writing where it may: it has to undo a killed writer's work.
        address = Path(path).resolve().as_uri() + "?mode=rw"
        return sqlite3.connect(
            address, uri=True, isolation_level=None, check_same_thread=False, factory=_Connection
        )


@contextmanager
def transaction(connection: sqlite3.Connection, path: str, *, write: bool) -> Iterator[None]:
    """All of the block, or none of it, on one unchanging state of the file."""
    with explained(path):
        try:
            _begin(connection, write)
            yield
            connection.commit()
        finally:
            connection.rollback()


def _begin(connection: sqlite3.Connection, write: bool) -> None:
    # Short waits in a loop, because Ctrl-C cannot interrupt a wait inside SQLite.
    connection.execute("PRAGMA busy_timeout = 200")
    while True:
        try:
            if write:
                connection.execute("PRAGMA secure_delete = ON")
                if not _pragma(connection, "page_count"):
                    connection.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
                if is_ours(connection):  # A write-ahead log would keep erased faces.
                    connection.execute("PRAGMA journal_mode = DELETE")
            else:  # A reader needs each page once.
                connection.execute("PRAGMA cache_size = 8")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _pragma(connection, "schema_version")  # A reader's lock comes with its first read.
            break
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            connection.rollback()
    connection.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")


def is_empty(connection: sqlite3.Connection) -> bool:
    """As a new file is, or one whose first write was killed."""
    return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def is_ours(connection: sqlite3.Connection) -> bool:
    return _pragma(connection, "application_id") == APPLICATION_ID


def check_format(connection: sqlite3.Connection, path: str) -> None:
    if is_empty(connection):
        raise no_model(path)
    if not is_ours(connection):
        raise not_a_model(path)
    version = _pragma(connection, "user_version")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"{path} has the newer format {version}; this release reads up to {FORMAT_VERSION}. "
            "Upgrade eigenfaces."
        )
    if version != FORMAT_VERSION:
        raise damaged(path, f"there is no format {version}")


def reset(connection: sqlite3.Connection) -> None:
    """Erase all that the file holds, and lay out an empty model."""
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (name,) in connection.execute(tables).fetchall():
        quoted = name.replace('"', '""')
        connection.execute(f'DROP TABLE "{quoted}"')
    connection.execute("CREATE TABLE manifest (json BLOB NOT NULL, checksum INTEGER NOT NULL)")
    connection.execute("CREATE TABLE blocks (id INTEGER PRIMARY KEY, data BLOB NOT NULL)")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


class UnreadableError(ModelError):
    """The file is not a model's database, so no transaction can replace it."""


@contextmanager
def explained(path: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if cause := _CANNOT_WRITE.get(_code(error)):
            raise ModelError(f"{path} was not changed, and cannot be used: {cause}.") from error
        foreign = _code(error) == sqlite3.SQLITE_NOTADB
        raise UnreadableError(
            *(not_a_model(path) if foreign else damaged(path, error)).args
        ) from error


def no_model(path: str) -> ModelError:
    return ModelError(f"There is no model at {path}. Run `eigenfaces train FOLDER`, or give -m.")


def not_a_model(path: str) -> ModelError:
    return UnreadableError(f"{path} is not an eigenfaces model. Give the model's file with -m.")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
