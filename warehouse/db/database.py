"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, Table, create_engine, event, insert
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry, NullPool

from warehouse.db import postgres, sqlite
from warehouse.db.location import describe_url, parse_url
from warehouse.errors import DatabaseFailedError, is_interruption
from warehouse.files.outputs import ProtectedFiles

_ROWS_PER_INSERT = 20_000


class SqlDatabase:
    """A SQLite file or a PostgreSQL database. `migrations.open_database` also checks its schema.

    Every transaction has its own connection, so nothing needs closing, and a long-lived process
    outlasts a restart of the server.
    """

    _POSTGRES_SETTINGS = postgres.OWN_SETTINGS

    def __init__(
        self,
        url: str,
        *,
        pooled: bool = False,
        config: Iterable[Path] = (),
        patience: int | None = None,
    ) -> None:
        """With `pooled`, connections are kept for reuse, which suits many short reads.

        No output of a job on this database may replace the database or a file in `config`. With
        `patience`, a wait for a lock or for the server fails after so many seconds.
        """
        self.url, self.patience = parse_url(url), patience
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.file = sqlite.file_of(self.url) if self.is_sqlite else None
        protected = ProtectedFiles().including("the configuration", config)
        self.protected = protected.including(
            f"the database {self}, or one of its side files",
            [self.file] if self.file else [],
            *sqlite.SIDE_FILES,
        )
        arguments: dict[str, Any] = {} if self.is_sqlite else postgres.CONNECT_ARGUMENTS
        if patience and not self.is_sqlite:
            arguments = arguments | {
                "connect_timeout": patience,
                "tcp_user_timeout": 1000 * patience,
            }
        pooling: dict[str, Any] = {"poolclass": NullPool}
        if pooled:
            pooling = {
                "max_overflow": -1,
                "pool_pre_ping": not self.is_sqlite,
                "pool_use_lifo": True,
            }
        self.engine = create_engine(
            self.url, hide_parameters=True, connect_args=arguments, **pooling
        )
        self._process = os.getpid()
        self.is_read_only = False  # If it is set, no transaction that writes can be opened.
        if file := self.file:
            event.listen(self.engine, "connect", lambda raw, _: sqlite.prepare(raw, file, patience))
            if pooled:
                event.listen(self.engine, "checkout", partial(_require_same_file, file))
        else:
            waits = f"; SET LOCAL lock_timeout = '{patience}s'" if patience else ""
            on_begin = partial(_apply_postgres_settings, self._POSTGRES_SETTINGS + waits)
            event.listen(self.engine, "begin", on_begin)

    def __str__(self) -> str:
        return describe_url(self.url)

    def pooled(self) -> "SqlDatabase":
        """Return the same database with pooled connections. They close when it is let go."""
        url = (
            self.url.set(database=str(self.file)) if self.file and not self.url.query else self.url
        )
        same = SqlDatabase(
            url.render_as_string(hide_password=False), pooled=True, patience=self.patience
        )
        same.is_read_only = self.is_read_only
        weakref.finalize(same, _close_pool, same.engine, os.getpid())
        return same

    @contextmanager
    def for_many_transactions(self) -> Iterator["SqlDatabase"]:
        """Yield this database, but keep SQLite's connections, as a new one reads the schema."""
        if not self.is_sqlite:
            yield self
            return
        same = self.pooled()
        try:
            yield same
        finally:
            same.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection whose failures, the bare driver's included, are `DatabaseFailedError`."""
        if self._process != os.getpid():  # After a fork, pooled connections are the parent's.
            self.engine.dispose(close=False)
            self._process = os.getpid()
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            if is_interruption(error):
                raise KeyboardInterrupt from None
            cause = " ".join(self.describe_failure(getattr(error, "orig", error)).split())
            raise DatabaseFailedError(f"The database {self} failed: {cause}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees every table as it was at one moment."""
        with self.connect() as connection:
            self.execute_on_sqlite(connection, "BEGIN", "PRAGMA schema_version")
            if not self.is_sqlite:
                connection.execution_options(transaction_mode=postgres.ONE_MOMENT).begin()
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits unless its block raises."""
        with self._transaction(
            "PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON"
        ) as connection:
            yield connection

    @contextmanager
    def write_unseen(self) -> Iterator[Connection]:
        """`write`, for many rows that no view shows.

        SQLite neither waits for the disk, as the commit that publishes them will, nor overwrites
        the pages that it frees.
        """
        settings = "PRAGMA synchronous = NORMAL", "PRAGMA secure_delete = FAST"
        with self._transaction(*settings) as connection:
            yield connection

    @contextmanager
    def erase(self) -> Iterator[Connection]:
        """`write`, for deleting personal data. SQLite's files keep no trace of it afterwards."""
        with self.write() as connection:
            yield connection
        if self.file:
            try:
                with self.connect() as connection:
                    sqlite.remove_traces(driver(connection), self.file)
            except DatabaseFailedError as error:
                raise DatabaseFailedError(
                    f"The rows are deleted, but the database's files may still hold traces of "
                    f"them. {error} To finish, run: VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"
                ) from None

    def execute_on_sqlite(self, connection: Connection, *statements: str) -> None:
        """Execute statements that may have to wait for a lock. On PostgreSQL, do nothing."""
        if self.file:
            for statement in statements:
                sqlite.execute_patiently(driver(connection), self.file, statement, self.patience)

    def describe_failure(self, error: BaseException) -> str:
        """The driver's message, with whatever else is known of the cause."""
        if self.file:
            return sqlite.describe_failure(error, self.file)
        return postgres.describe_failure(error)

    @contextmanager
    def _transaction(self, *sqlite_settings: str) -> Iterator[Connection]:
        if self.is_read_only:
            raise DatabaseFailedError(f"The database {self} is open for reading only.")
        with self.connect() as connection:
            self.execute_on_sqlite(connection, *sqlite_settings, "BEGIN IMMEDIATE")
            yield connection
            if self.is_sqlite and driver(connection).in_transaction:
                # Outside WAL mode, as in a file restored from a dump, a commit waits for readers.
                self.execute_on_sqlite(connection, "COMMIT")
            connection.commit()


def _apply_postgres_settings(settings: str, connection: Connection) -> None:
    raw: Any = connection.connection.driver_connection
    mode = connection.get_execution_options().get("transaction_mode", postgres.LATEST_COMMITS)
    raw.execute(f"SET TRANSACTION {mode}; {settings}")


def _require_same_file(file: Path, _raw: object, entry: ConnectionPoolEntry, _: object) -> None:
    """Make the pool connect again if another file, such as a backup, has taken this one's place."""
    inode = file.stat().st_ino if file.exists() else None
    if entry.info.setdefault("inode", inode) != inode:
        raise DisconnectionError


def _close_pool(engine: Engine, owner: int) -> None:
    engine.dispose(close=owner == os.getpid())


def add_row(connection: Connection, table: Table, **values: object) -> int:
    """Returns its id."""
    return int(connection.execute(insert(table).values(values).returning(table.c.id)).scalar_one())


def add_rows(
    connection: Connection, table: Table, rows: Iterable[Mapping[str, object]], **shared: object
) -> None:
    remaining = iter(rows)
    while batch := [{**shared, **row} for row in islice(remaining, _ROWS_PER_INSERT)]:
        connection.execute(insert(table), batch)


def fetch_all(connection: Connection, query: str) -> list[tuple[Any, ...]]:
    """Run a query on the bare driver, which saves a request much of SQLAlchemy's overhead."""
    rows: list[tuple[Any, ...]] = driver(connection).execute(query).fetchall()
    return rows


def id_list(ids: Iterable[int]) -> str:
    """Return the ids as the inside of `IN (...)`. Unlike parameters, their number has no limit."""
    return ", ".join(str(int(each)) for each in ids) or "NULL"


def id_query(connection: Connection, ids: Iterable[int]) -> str:
    """Return a query that gives these ids. It suits `IN (...)` where there may be millions."""
    listed = ",".join(map(str, ids))
    if is_sqlite(connection):
        return f"SELECT value FROM json_each('[{listed}]')"
    return f"SELECT unnest(CAST(string_to_array('{listed}', ',') AS integer[]))"


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def driver(connection: Connection) -> Any:
    """The `sqlite3` or `psycopg` connection underneath, for bulk work in the same transaction."""
    if not connection.in_transaction():
        connection.begin()
    return connection.connection.driver_connection
