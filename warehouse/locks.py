"""Locks that die with the process that holds them, so that none ever needs clearing by hand."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from warehouse.database import Database
from warehouse.errors import SegueError


@contextmanager
def try_lock(database: Database, name: str) -> Iterator[bool]:
    """Whether the lock was free, in which case it is held until the block ends.

    A restart of PostgreSQL frees the lock early. Whatever must not happen twice is therefore also
    guarded by the status of a row.
    """
    # While this connection is open, SQLite need not rebuild its log for each short transaction.
    with database.connect() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("PRAGMA schema_version").close()
            with _lock_file(f"{Path(str(database.url.database)).resolve()}.{name}.lock") as taken:
                yield taken
            return
        connection.execution_options(isolation_level="AUTOCOMMIT")
        # Idle is this session's job. The keepalive frees the lock of a machine that has vanished.
        connection.exec_driver_sql("SET idle_session_timeout = 0; SET tcp_keepalives_idle = 60")
        key = {"key": zlib.crc32(f"segue {name}".encode())}
        try:
            yield bool(connection.scalar(text("SELECT pg_try_advisory_lock(:key)"), key))
        finally:
            # Closing would free it too, but only a moment after we return.
            with suppress(DBAPIError):
                connection.exec_driver_sql("SELECT pg_advisory_unlock_all()")


@contextmanager
def _lock_file(path: str) -> Iterator[bool]:
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        pass
    except OSError as error:
        raise SegueError(f"Cannot lock {path}: {error.strerror}.") from None
    try:
        yield lock.is_locked
    finally:
        lock.release()
