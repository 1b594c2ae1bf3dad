"""Locks that die with the process that holds them, so that none ever needs clearing by hand."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy.exc import DBAPIError

from warehouse.db.database import Database
from warehouse.errors import SegueError

# The keepalive frees the lock of a machine that has vanished. The other setting is in version 17.
_STAY_IDLE = """
    SELECT set_config(name, CASE name WHEN 'tcp_keepalives_idle' THEN '60' ELSE '0' END, true)
    FROM pg_settings WHERE name IN ('tcp_keepalives_idle', 'transaction_timeout')
"""


@contextmanager
def try_lock(database: Database, name: str) -> Iterator[bool]:
    """Whether the lock was free, in which case it is held until the block ends.

    A restart of PostgreSQL frees the lock early. Whatever must not happen twice is therefore also
    guarded by the status of a row.
    """
    with database.connect() as connection:
        if database.is_sqlite:
            # While this connection is open, SQLite need not rebuild its log for each transaction.
            database.execute_on_sqlite(connection, "PRAGMA schema_version")
            with _lock_file(_file_for(database, name)) as taken:
                yield taken
            return
        # The lock belongs to a transaction, because a pool keeps only that on one connection.
        # This one holds no snapshot while it waits, so it does not keep VACUUM from its work.
        connection.execution_options(isolation_level="READ COMMITTED")
        connection.exec_driver_sql(_STAY_IDLE)
        key = zlib.crc32(f"segue {name}".encode())
        taken = connection.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({key})").scalar_one()
        try:
            yield taken
        finally:
            with suppress(DBAPIError):
                connection.rollback()


def is_held(database: Database, name: str) -> bool:
    """Whether some process holds the lock. Finding out takes a free lock for a moment."""
    if database.is_sqlite and not _file_for(database, name).exists():
        return False
    with try_lock(database, name) as taken:
        return not taken


def discard(database: Database, name: str) -> None:
    """Remove the file of a lock that will never be taken again."""
    if database.is_sqlite:
        _file_for(database, name).unlink(missing_ok=True)


def _file_for(database: Database, name: str) -> Path:
    return Path(f"{database.file}.{name}.lock")


@contextmanager
def _lock_file(path: Path) -> Iterator[bool]:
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
