"""Locks that are released when their process dies, so that none ever needs clearing by hand."""

import logging
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from warehouse.db.database import SqlDatabase, is_sqlite
from warehouse.db.postgres import lock_tables
from warehouse.errors import SegueError
from warehouse.schema.results import published

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_TRIES = 0.2
# The keepalive frees the lock if the client's machine vanishes. `transaction_timeout` exists only
# from PostgreSQL 17, so the settings are looked up in `pg_settings`.
_STAY_IDLE = """
    SELECT set_config(name, CASE name WHEN 'tcp_keepalives_idle' THEN '60' ELSE '0' END, true)
    FROM pg_settings WHERE name IN ('tcp_keepalives_idle', 'transaction_timeout')
"""


@contextmanager
def try_lock(database: SqlDatabase, name: str) -> Iterator[bool]:
    """Try to take the lock for the duration of the block, and yield whether that succeeded.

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
        # Use a transaction-level lock, because a pool keeps a client on one server connection only
        # within a transaction. READ COMMITTED holds no snapshot while idle, so it does not hold up
        # VACUUM.
        connection.execution_options(isolation_level="READ COMMITTED")
        connection.exec_driver_sql(_STAY_IDLE)
        taking = f"SELECT pg_try_advisory_xact_lock({_key_for(name)})"
        taken = connection.exec_driver_sql(taking).scalar_one()
        try:
            yield taken
        finally:
            with suppress(DBAPIError):
                connection.rollback()


@contextmanager
def wait_for_lock(database: SqlDatabase, name: str) -> Iterator[None]:
    """Hold the lock for the duration of the block, waiting for as long as another holds it."""
    for tries in count():
        with try_lock(database, name) as taken:
            if taken:
                yield
                return
        if not tries:
            log.warning("Waiting for the %s that is under way to finish.", name)
        time.sleep(_SECONDS_BETWEEN_TRIES)


def lock_until_commit(connection: Connection, name: str) -> None:
    """Wait for the lock, and hold it for the rest of this transaction, which must be a write."""
    if not is_sqlite(connection):  # On SQLite, every writer makes the others wait.
        connection.exec_driver_sql(_STAY_IDLE)
        # A pair of keys never meets the single key of a lock that a whole job holds.
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock(0, {_key_for(name) >> 1})")


@contextmanager
def publish_lock(database: SqlDatabase) -> Iterator[Connection]:
    """Open a transaction that makes others wait to publish, roll back or prune, but not to read."""
    with database.write() as connection:
        if not database.is_sqlite:  # On SQLite, every writer makes the others wait.
            lock_tables(connection, [published], "EXCLUSIVE")
        yield connection


def is_held(database: SqlDatabase, name: str) -> bool:
    """Return whether any process holds the lock. If it is free, this takes it for a moment."""
    if database.is_sqlite and not _file_for(database, name).exists():
        return False
    with try_lock(database, name) as taken:
        return not taken


def discard(database: SqlDatabase, name: str) -> None:
    """Remove the file of a lock that will never be taken again."""
    if database.is_sqlite:
        _file_for(database, name).unlink(missing_ok=True)


def _key_for(name: str) -> int:
    return zlib.crc32(f"segue {name}".encode())


def _file_for(database: SqlDatabase, name: str) -> Path:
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
