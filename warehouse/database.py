"""Connections and transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from sqlalchemy import Connection, Table, create_engine, event, insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from warehouse.errors import DatabaseFailedError
from warehouse.location import describe_url, parse_url

POSTGRES_SCHEMA = "segue"
# SQLite has one writer at a time, and a large import holds that turn for minutes.
SQLITE_WAIT_SECONDS = 900
_ROWS_PER_INSERT = 20_000


class Database:
    """A SQLite file or a PostgreSQL database. `migrations.open_database` also checks its schema.

    Every transaction has its own connection, so nothing needs closing, and a long-lived process
    outlasts a restart of the server.
    """

    def __init__(self, url: str) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = create_engine(self.url, poolclass=NullPool, hide_parameters=True)
        event.listen(
            self.engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgres
        )

    def __str__(self) -> str:
        return describe_url(self.url)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection whose failures, the bare driver's included, are `DatabaseFailedError`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())
            raise DatabaseFailedError(f"The database {self} failed: {cause}") from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees every table as it was at one moment."""
        with self.connect() as connection:
            connection.exec_driver_sql(
                "BEGIN"
                if self.is_sqlite
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits unless its block raises."""
        with self.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    @contextmanager
    def write_unseen(self) -> Iterator[Connection]:
        """`write`, for many rows that no view shows.

        SQLite neither waits for the disk, as the commit that publishes them will, nor overwrites
        the pages that it frees.
        """
        with self.connect() as connection:
            if self.is_sqlite:
                driver(connection).executescript(
                    "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; BEGIN IMMEDIATE"
                )
            yield connection
            connection.commit()

    @contextmanager
    def erase(self) -> Iterator[Connection]:
        """`write`, for deleting personal data: SQLite overwrites what is deleted."""
        with self.write() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("PRAGMA secure_delete = ON").close()
            yield connection


def add_row(connection: Connection, table: Table, **values: object) -> int:
    """Returns its id."""
    return int(connection.execute(insert(table).values(values).returning(table.c.id)).scalar_one())


def add_rows(
    connection: Connection, table: Table, rows: Iterable[Mapping[str, object]], **shared: object
) -> None:
    remaining = iter(rows)
    while batch := [{**shared, **row} for row in islice(remaining, _ROWS_PER_INSERT)]:
        connection.execute(insert(table), batch)


def is_sqlite(connection: Connection) -> bool:
    return connection.dialect.name == "sqlite"


def driver(connection: Connection) -> Any:
    """The `sqlite3` or `psycopg` connection underneath, for bulk work in the same transaction."""
    if not connection.in_transaction():
        connection.begin()
    return connection.connection.driver_connection


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, sqlite3 begins no transaction before a SELECT or a CREATE.
    connection.isolation_level = None
    connection.executescript(f"""
        PRAGMA busy_timeout = {SQLITE_WAIT_SECONDS * 1000};
        PRAGMA foreign_keys = ON;
        PRAGMA cache_size = -65536;
        PRAGMA journal_size_limit = 67108864;
    """)


def _prepare_postgres(connection: Any, _record: object) -> None:
    connection.execute(f"""
        SET search_path = {POSTGRES_SCHEMA};
        SET TIME ZONE 'UTC';
        SET client_encoding = 'UTF8';
        SET datestyle = 'ISO';
    """)
    connection.commit()
