"""SQLite-specific code: its files, waiting for its locks, and error messages."""

import logging
import sqlite3
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from time import monotonic, sleep

from sqlalchemy import URL

from warehouse.errors import DatabaseFailedError, is_interruption
from warehouse.files.scratch import describe_free_space

log = logging.getLogger(__name__)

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


def file_of(url: URL) -> Path:
    """Return the path of the database's file, with symlinks resolved."""
    name = url.database or ""
    return Path(name.removeprefix("file:") if "uri" in url.query else name).resolve()


def prepare(connection: sqlite3.Connection, file: Path) -> None:
    """Give a new connection Segue's settings."""
    if sqlite3.sqlite_version_info < OLDEST_VERSION:
        raise DatabaseFailedError(
            f"Segue needs SQLite {'.'.join(map(str, OLDEST_VERSION))} or newer, "
            f"and this Python has {sqlite3.sqlite_version}."
        )
    # Manage transactions explicitly, because sqlite3 begins none before a SELECT or a CREATE.
    connection.isolation_level = None
    connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
    connection.execute(f"PRAGMA busy_timeout = {_MILLISECONDS_PER_WAIT}")
    for setting in ("foreign_keys = ON", "cache_size = -65536", "journal_size_limit = 67108864"):
        execute_patiently(connection, file, f"PRAGMA {setting}")


def execute_patiently(connection: sqlite3.Connection, file: Path, statement: str) -> None:
    """Execute a statement that takes a lock, waiting while another process holds that lock."""

    def attempt() -> bool:
        try:
            connection.execute(statement).close()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    _wait_until(attempt, f"another process to release its lock on {file}")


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


def _empty_log(connection: sqlite3.Connection) -> bool:
    is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not is_blocked


def _wait_until(succeeds: Callable[[], bool], awaited: str) -> None:
    """Retry until `succeeds` returns True or time runs out. Give up early after an interrupt."""
    limit = _SECONDS_WHILE_STOPPING if is_interruption(sys.exception()) else WAIT_SECONDS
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
