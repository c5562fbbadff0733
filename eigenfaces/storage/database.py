"""The model's SQLite file: opening it, locking it, and saying what is wrong with it."""

import os
import re
import sqlite3
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import count
from urllib.parse import quote

from eigenfaces.core.progress import log
from eigenfaces.errors import ModelError

APPLICATION_ID = 0x45494746  # "EIGF"
FORMAT_VERSION = 2

# Entered for each attempt to commit, which never waits: a program can shut out Ctrl-C there.
around_commit: ContextVar[Callable[[], AbstractContextManager[object]]] = ContextVar(
    "around_commit", default=nullcontext
)

_RETRY_SECONDS = 0.02
_SILENT_RETRIES = 10  # as long as another program's commit may take
# With SQLite's usual 2 MB, erased pages reach the disk twice, and the journal is synced often.
_WRITER_CACHE_KIB = 32 << 10
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space",
    sqlite3.SQLITE_READONLY: "it or its folder is read-only. Check the permissions",
    sqlite3.SQLITE_CANTOPEN: "it or its folder cannot be opened. Check the permissions",
}
# Damage that SQLite reports with its general error code.
_DAMAGE = re.compile("no such (table|column|rowid)|unsupported file format|cannot open value")
# The thread, device and inode of each write under way. A thread must not wait for itself.
_writers: set[tuple[int, int, int]] = set()


class UnreadableError(ModelError):
    """The file is damaged, too new or no model at all. Only `force` replaces it."""


@contextmanager
def transaction(path: str, *, write: bool) -> Iterator[sqlite3.Connection]:
    """All of the block, or none of it, on one unchanging state of the file."""
    writer = threading.get_ident(), *_identity(path)
    if write and writer in _writers:
        raise ModelError(f"{path} is already being edited here. It is saved when that `edit` ends.")
    # Even a reader opens for writing where it may: it has to undo a killed writer's work.
    # With its slashes quoted, a network share is not taken for the URI's host.
    uri = f"file:{quote(os.fsencode(os.path.realpath(path)), safe='')}?mode=rw"
    with explained(path):
        connection = sqlite3.connect(
            uri, uri=True, timeout=0, isolation_level=None, check_same_thread=False
        )
    with closing(connection):  # Closing undoes whatever was not committed.
        _when_unlocked(_begin_writing if write else _begin_reading, connection, path)
        if not write:
            yield connection
            return
        _writers.add(writer)
        try:
            yield connection
            _when_unlocked(_commit, connection, path)
        finally:
            _writers.discard(writer)


def _identity(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        raise no_model(path) from None
    except OSError as error:
        raise ModelError(f"{path} cannot be opened: {error.strerror}. Check its folder.") from error
    if stat.S_ISDIR(status.st_mode):
        raise ModelError(f"{path} is a folder. Give the model's file with -m.")
    if not stat.S_ISREG(status.st_mode):
        raise no_model(path)
    return status.st_dev, status.st_ino


def _when_unlocked(
    step: Callable[[sqlite3.Connection], None], connection: sqlite3.Connection, path: str
) -> None:
    # The waiting is done here, because Ctrl-C cannot interrupt a wait inside SQLite.
    with explained(path):
        for attempt in count():
            try:
                step(connection)
                break
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY:
                    raise
            if attempt == _SILENT_RETRIES:
                log.warning("Waiting for %s, which another program or thread has locked.", path)
            time.sleep(_RETRY_SECONDS)


def _begin_reading(connection: sqlite3.Connection) -> None:
    connection.rollback()  # an earlier attempt
    connection.execute("PRAGMA cache_size = 8")  # A reader needs each page once.
    connection.execute("BEGIN")
    _pragma(connection, "schema_version")  # A reader's lock comes with its first read.


def _begin_writing(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA cache_size = -{_WRITER_CACHE_KIB}")
    if not _pragma(connection, "page_count"):
        connection.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
    if is_ours(connection):  # A write-ahead log would keep erased faces.
        connection.execute("PRAGMA journal_mode = DELETE")
    connection.execute("BEGIN IMMEDIATE")


def _commit(connection: sqlite3.Connection) -> None:
    with around_commit.get()():
        connection.commit()


def is_empty(connection: sqlite3.Connection) -> bool:
    """As a new file is, or one whose first write was killed."""
    return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def is_ours(connection: sqlite3.Connection) -> bool:
    return _pragma(connection, "application_id") == APPLICATION_ID


def format_version(connection: sqlite3.Connection, path: str) -> int:
    """The file's format, if it is one that this release reads."""
    if is_empty(connection):
        raise no_model(path)
    if not is_ours(connection):
        raise not_a_model(path)
    version = _pragma(connection, "user_version")
    if version > FORMAT_VERSION:
        raise UnreadableError(
            f"{path} has the newer format {version}; this release reads up to {FORMAT_VERSION}. "
            "Upgrade eigenfaces."
        )
    if version < 1:
        raise damaged(path, f"there is no format {version}")
    return version


def reset(connection: sqlite3.Connection) -> None:
    """Erase all that the file holds, and lay out an empty model."""
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (name,) in connection.execute(tables).fetchall():
        quoted = name.replace('"', '""')
        connection.execute(f'DROP TABLE "{quoted}"')
    connection.execute("CREATE TABLE manifest (json BLOB NOT NULL, checksum INTEGER NOT NULL)")
    connection.execute("CREATE TABLE blocks (id INTEGER PRIMARY KEY, data BLOB NOT NULL)")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turn SQLite's errors into messages."""
    try:
        yield
    except UnicodeDecodeError as error:  # SQLite's message quotes a garbled schema.
        raise damaged(path, "its schema is garbled") from error
    except sqlite3.Error as error:
        if _code(error) == sqlite3.SQLITE_NOTADB:
            raise not_a_model(path) from error
        if _code(error) == sqlite3.SQLITE_CORRUPT or _DAMAGE.match(str(error)):
            raise damaged(path, error) from error
        cause = _CAUSES.get(_code(error), f"SQLite says '{error}'. Try again, or on another disk")
        raise ModelError(f"{path} was not changed, and cannot be used: {cause}.") from error


def damaged(path: str, cause: object) -> ModelError:
    return UnreadableError(
        f"{path} is damaged ({cause}). Restore a copy, or train again with `force=True`."
    )


def no_model(path: str) -> ModelError:
    return ModelError(f"There is no model at {path}. Run `eigenfaces train FOLDER`, or give -m.")


def not_a_model(path: str) -> ModelError:
    return UnreadableError(f"{path} is not an eigenfaces model. Give the model's file with -m.")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchone()[0])


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
