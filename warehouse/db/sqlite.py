"""SQLite-specific code: its files, waiting for its locks, faulty text, and error messages."""

import logging
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from pathlib import Path
from tempfile import gettempdir
from time import monotonic, sleep
from typing import Any, TypeVar

from sqlalchemy import URL, LargeBinary
from sqlalchemy.exc import OperationalError

from warehouse.errors import DatabaseFailedError, is_interruption
from warehouse.files.scratch import describe_free_space
from warehouse.schema import metadata
from warehouse.text import MAX_LISTED

log = logging.getLogger(__name__)

Result = TypeVar("Result")

OLDEST_VERSION = (3, 37)
# These are the suffixes of SQLite's logs and of Segue's lock files.
SIDE_FILES = ("-wal", "-shm", "-journal", ".*.lock")
# SQLite allows one writer at a time, and a large import can hold the write lock for minutes.
WAIT_SECONDS = 900
_SECONDS_BEFORE_NOTICE = 1
_SECONDS_WHILE_STOPPING = 0.4
# Python cannot handle signals while SQLite waits or computes, so SQLite does both in short bursts.
_MILLISECONDS_PER_WAIT = 100
_STEPS_BETWEEN_SIGNALS = 1_000_000
_CACHE, _SORTING_CACHE = "cache_size = -65536", "cache_size = -4000"  # These are in kB.
# SQLite lets an application store any bytes in a text column. Those that are not UTF-8 are read as
# escapes such as `\xe9`, so that different keys stay different.
_decode = methodcaller("decode", "utf-8", "backslashreplace")
_BINARY_COLUMNS = {
    column.name
    for table in metadata.tables.values()
    for column in table.columns
    if isinstance(column.type, LargeBinary)
}


def file_of(url: URL) -> Path:
    """Return the path of the database's file, with symlinks resolved."""
    name = url.database or ""
    return Path(name.removeprefix("file:") if "uri" in url.query else name).resolve()


def prepare(connection: sqlite3.Connection, file: Path, patience: float | None) -> None:
    """Give a new connection Segue's settings."""
    if sqlite3.sqlite_version_info < OLDEST_VERSION:
        raise DatabaseFailedError(
            f"Segue needs SQLite {'.'.join(map(str, OLDEST_VERSION))} or newer, "
            f"and this Python has {sqlite3.sqlite_version}."
        )
    # Manage transactions explicitly, because sqlite3 begins none before a SELECT or a CREATE.
    connection.isolation_level = None
    connection.text_factory, connection.row_factory = _decode, _with_blobs_as_text
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
    connection.execute(f"PRAGMA busy_timeout = {_MILLISECONDS_PER_WAIT}")
    for setting in ("foreign_keys = ON", _CACHE, "journal_size_limit = 67108864"):
        execute_patiently(connection, file, f"PRAGMA {setting}", patience)


@contextmanager
def sorting_quickly(connection: sqlite3.Connection) -> Iterator[None]:
    """Let SQLite sort twice as fast, in a second thread and in runs that fit a core's cache."""
    connection.execute(f"PRAGMA {_SORTING_CACHE}").execute("PRAGMA threads = 2").close()
    yield
    connection.execute(f"PRAGMA {_CACHE}").execute("PRAGMA threads = 0").close()


def execute_patiently(
    connection: sqlite3.Connection, file: Path, statement: str, patience: float | None = None
) -> None:
    """Execute a statement that takes a lock, waiting while another process holds that lock."""

    def attempt() -> bool:
        try:
            connection.execute(statement).close()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    _wait_until(attempt, f"another process to release its lock on {file}", patience)


def read_in_bulk(
    connection: sqlite3.Connection,
    read: Callable[[], Result],
    read_faulty: Callable[[], Result] | None = None,
) -> Result:
    """Call `read` with sqlite3's own decoder, which is faster but refuses text that is not UTF-8.

    If there is such text, call `read_faulty`, or else `read` again, with the usual decoder. When
    calls are nested, the outermost one does so.
    """
    if connection.text_factory is str:
        return read()
    connection.text_factory = str
    try:
        return read()
    except (sqlite3.OperationalError, OperationalError) as error:
        if "Could not decode to UTF-8" not in str(error):
            raise
    finally:
        connection.text_factory = _decode
    return (read_faulty or read)()


def refusing_blobs(column: str) -> str:
    """Return SQL for a text column in which `read_in_bulk` takes a BLOB for faulty text."""
    return f"CASE WHEN {column} >= x'' THEN CAST(x'ff' AS TEXT) ELSE {column} END"


def warn_of_faulty_text(connection: sqlite3.Connection, table: str, column: str) -> None:
    """Name the first few rows that have a BLOB, or text that is not UTF-8, in this column."""
    keys = metadata.tables[table].primary_key.columns.keys()
    cursor = connection.execute(f"""
        SELECT typeof({column}), CAST({column} AS BLOB), {", ".join(keys)} FROM {table}
        WHERE {column} IS NOT NULL
    """)
    cursor.row_factory = None
    faulty = [
        " and ".join(map("{} {!r}".format, keys, ids))
        for kind, value, *ids in cursor
        if kind == "blob" or _decode(value).encode() != value
    ]
    if faulty:
        more = len(faulty) - MAX_LISTED
        log.warning(
            "The column %s of the table %s holds a BLOB, or text that is not UTF-8, in the row "
            "with %s%s. Segue reads it as UTF-8, and shows any other byte as an escape such as "
            "\\xe9. Correct it with an UPDATE.",
            *(column, table, ", the row with ".join(faulty[:MAX_LISTED])),
            f", and in {more:,} more" if more > 0 else "",
        )


def remove_traces(connection: sqlite3.Connection, file: Path) -> None:
    """Rewrite the file and empty its log, so that neither holds anything that was deleted.

    Overwriting rows as they are deleted is not enough: earlier changes leave copies behind.
    """
    execute_patiently(connection, file, "VACUUM")
    _wait_until(partial(_empty_log, connection), f"the readers of {file} to end their transactions")


def describe_failure(error: BaseException, file: Path) -> str:
    """Return SQLite's message, adding the free disk space if a full disk may be the cause."""
    if _code(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return str(error)
    return (
        f"{error}. The database's folder {describe_free_space(file.parent)}, "
        f"and the temporary folder {describe_free_space(Path(gettempdir()))}."
    )


def _with_blobs_as_text(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the row with each BLOB as text, unless it is named as one of the binary columns."""
    for value in row:  # For the usual row, this loop is faster than `any` or `map`.
        if type(value) is bytes:
            return tuple(
                _decode(each) if type(each) is bytes and name not in _BINARY_COLUMNS else each
                for each, (name, *_) in zip(row, cursor.description, strict=True)
            )
    return row


def _empty_log(connection: sqlite3.Connection) -> bool:
    is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_blocked


def _wait_until(succeeds: Callable[[], bool], awaited: str, patience: float | None = None) -> None:
    """Retry until `succeeds` returns True or time runs out. Give up early after an interrupt."""
    is_stopping = is_interruption(sys.exception())
    limit = _SECONDS_WHILE_STOPPING if is_stopping else patience or WAIT_SECONDS
    start, announced = monotonic(), False
    while not succeeds():
        waited = monotonic() - start
        if waited > limit:
            raise DatabaseFailedError(f"Gave up after waiting {limit:g} seconds for {awaited}.")
        if waited > _SECONDS_BEFORE_NOTICE and not announced:
            log.warning("Waiting for %s, for up to %g seconds.", awaited, limit)
            announced = True
        sleep(0.01)  # SQLite reports some conflicts without waiting.


def _code(error: BaseException) -> int:
    """Return SQLite's primary result code, which is the low byte of the extended code."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
