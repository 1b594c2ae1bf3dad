"""A scratch DuckDB, and the bulk routes between it and the database.

DuckDB's own SQLite and PostgreSQL scanners are downloaded at run time and would read outside our
transaction, so rows travel through temporary CSV files instead. On the way in, empty text is NULL.
"""

import csv
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb
from sqlalchemy import Connection

from warehouse.db import sqlite
from warehouse.db.database import driver, is_sqlite
from warehouse.db.interrupts import cancellable_by
from warehouse.errors import SegueError, is_interruption
from warehouse.files.resources import read_sql
from warehouse.files.scratch import scratch_folder

MEMORY_LIMIT = "1GB"  # Past this, DuckDB spills to the temporary folder.
_BATCH_ROWS = 50_000
_ROWS_PER_INSERT = 500
_USUAL_LINE_BYTES, _BUFFER_BYTES = 2_000_000, 32_000_000  # DuckDB's own defaults.


class Workspace:
    """`columns` always maps each column's name to its DuckDB type, in order."""

    def __init__(self, duck: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.duck = duck
        self.folder = folder
        self._transit = folder / "transit.csv"

    def run(self, script: str) -> duckdb.DuckDBPyConnection:
        """Execute `sql/<script>.sql`; the result is that of its last statement."""
        return self.duck.execute(read_sql(script))

    def count(self, query: str) -> int:
        """How many rows a DuckDB query has."""
        [(rows,)] = self.duck.execute(f"SELECT count(*) FROM ({query})").fetchall()
        return int(rows)

    def arrays(self, query: str) -> dict[str, Any]:
        """A DuckDB query's columns, by name."""
        return self.duck.execute(query).fetchnumpy()

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        """A DuckDB query's rows, in constant memory."""
        with self.duck.cursor() as cursor:
            cursor.execute(query)
            while batch := cursor.fetchmany(_BATCH_ROWS):
                yield from batch

    def load(self, table: str, columns: Mapping[str, str], rows: Iterable[Sequence[Any]]) -> None:
        """Make `table` from Python rows, in constant memory."""
        with self._transit.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        self._read_transit(table, columns, newline=r"\r\n")

    def pull(
        self, connection: Connection, table: str, columns: Mapping[str, str], query: str
    ) -> None:
        """Make `table` from a query on the database."""
        if is_sqlite(connection):
            self._pull_from_sqlite(connection, table, columns, query)
            return
        with (
            driver(connection).cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as copy,
            self._transit.open("wb") as file,
        ):
            file.writelines(copy)
        self._read_transit(table, columns, newline=r"\n")

    def pull_by_id(
        self,
        connection: Connection,
        table: str,
        columns: Mapping[str, str],
        query: str,
        condition: str = "true",
    ) -> None:
        """`pull`, for a query whose first column is a unique integer, and that has a gap `{where}`.

        SQLite then writes the text itself, in parts: twice as fast as a row at a time, and without
        holding up other threads. Only the rows that meet the SQL `condition` are read.
        """
        if not is_sqlite(connection):
            self.pull(connection, table, columns, query.format(where=f"WHERE {condition}"))
            return
        key, names, quoted = (
            next(iter(columns)),
            ", ".join(columns),
            ",".join(["%Q"] * len(columns)),
        )
        part = f"""
            WITH part ({names}) AS (
                {query.format(where=f"WHERE {key} >= ? AND {condition}")}
                ORDER BY 1 LIMIT {_BATCH_ROWS}
            )
            SELECT max({key}) + 1, group_concat(printf('{quoted}\n', {names}), '') FROM part
        """
        with self._transit.open("w", encoding="utf-8", newline="") as file:
            start = -(2**63)
            while start is not None:
                start, text = driver(connection).execute(part, [start]).fetchone()
                file.write(text or "")
        self._read_transit(table, columns, newline=r"\n", quote="'", null="NULL")

    def pull_tables(
        self,
        connection: Connection,
        tables: Mapping[str, Mapping[str, str]],
        condition: str = "true",
    ) -> None:
        """Copy these columns of the rows that meet `condition`. A column `id` must come first.

        On SQLite, a warning names the rows whose text is a BLOB or is not UTF-8.
        """
        for table, columns in tables.items():
            if not is_sqlite(connection):
                self._pull_table(connection, table, columns, columns, condition)
                continue
            checked = [
                sqlite.refusing_blobs(name) if kind == "VARCHAR" else name
                for name, kind in columns.items()
            ]
            sqlite.read_in_bulk(
                driver(connection),
                partial(self._pull_table, connection, table, columns, checked, condition),
                partial(self._pull_faulty_table, connection, table, columns, condition),
            )

    def push(self, connection: Connection, table: str, query: str) -> None:
        """Insert a DuckDB query's rows into the database's `table`, by column name."""
        rows = self.duck.sql(query)
        target = f"{table} ({', '.join(rows.columns)})"
        if is_sqlite(connection):
            self._push_to_sqlite(connection, target, query)
            return
        rows.write_csv(str(self._transit), header=False)
        with (
            driver(connection).cursor().copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy,
            self._transit.open("rb") as file,
        ):
            while chunk := file.read(1 << 20):
                copy.write(chunk)

    def _pull_table(
        self,
        connection: Connection,
        table: str,
        columns: Mapping[str, str],
        values: Iterable[str],
        condition: str,
    ) -> None:
        """Copy a table. `values` has the SQL for each of the columns."""
        query = f"SELECT {', '.join(values)} FROM {table}"
        if "id" in columns:
            self.pull_by_id(connection, table, columns, query + " {where}", condition)
        else:
            self.pull(connection, table, columns, f"{query} WHERE {condition}")

    def _pull_faulty_table(
        self, connection: Connection, table: str, columns: Mapping[str, str], condition: str
    ) -> None:
        for name, kind in columns.items():
            if kind == "VARCHAR":
                sqlite.warn_of_faulty_text(driver(connection), table, name)
        self._pull_table(connection, table, columns, columns, condition)

    def _pull_from_sqlite(
        self, connection: Connection, table: str, columns: Mapping[str, str], query: str
    ) -> None:
        """Let SQLite turn any BLOB into text, which is faster than looking for one in each row."""
        names = [f'"{name}"' for name in columns]
        values = [
            f"CAST({name} AS TEXT)" if kind == "VARCHAR" else name
            for name, kind in zip(names, columns.values(), strict=True)
        ]
        cursor = driver(connection).cursor()
        cursor.row_factory = None
        cast = f"""
            WITH pulled ({", ".join(names)}) AS (
                {query}
            )
            SELECT {", ".join(values)} FROM pulled
        """
        with closing(cursor):
            sqlite.read_in_bulk(
                driver(connection), lambda: self.load(table, columns, cursor.execute(cast))
            )

    def _push_to_sqlite(self, connection: Connection, target: str, query: str) -> None:
        """Insert many rows in each statement, which is several times as fast as `executemany`.

        sqlite3 binds None and booleans slowly. So a column without values is written as NULL into
        the statement, and booleans go as numbers.
        """
        self.duck.execute(f"CREATE OR REPLACE TABLE outgoing AS {query}")
        table = self.duck.table("outgoing")
        [counts] = table.aggregate("count(COLUMNS(*))").fetchall()
        is_bound = [True, *counts[1:]]  # Without any column, there would be no rows to read.
        row = f"({', '.join('?' if each else 'NULL' for each in is_bound)})"
        filled = [
            f'"{name}"::INTEGER' if kind == "BOOLEAN" else f'"{name}"'
            for name, kind, each in zip(table.columns, table.types, is_bound, strict=True)
            if each
        ]
        remaining = self.stream(f"SELECT {', '.join(filled)} FROM outgoing")
        while some := list(islice(remaining, _ROWS_PER_INSERT)):
            insert = f"INSERT INTO {target} VALUES {', '.join([row] * len(some))}"
            driver(connection).execute(insert, list(chain.from_iterable(some)))

    def _read_transit(
        self, table: str, columns: Mapping[str, str], newline: str, quote: str = '"', null: str = ""
    ) -> None:
        """DuckDB needs a bound on a line's length, and sets memory aside for it.

        One playlist's songs, or any text that an application stored, can pass the usual bound.
        Measuring every line would slow every snapshot, so the bound grows until the file fits.
        """
        statement = f"""
            CREATE OR REPLACE TABLE {table} AS
            FROM read_csv($path, columns = $columns, new_line = $newline, auto_detect = false,
                          header = false, delim = ',', quote = $quote, escape = $quote,
                          nullstr = $null, allow_quoted_nulls = ($null = ''),
                          max_line_size = $longest, buffer_size = $buffer)
        """
        layout = {"columns": dict(columns), "newline": newline, "quote": quote, "null": null}
        longest = _USUAL_LINE_BYTES
        while True:
            bounds = {"longest": longest, "buffer": max(longest, _BUFFER_BYTES)}
            try:
                self.duck.execute(statement, {"path": str(self._transit), **layout, **bounds})
            except duckdb.InvalidInputException:
                if longest > self._transit.stat().st_size:
                    raise
                longest *= 4
            else:
                return


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with scratch_folder() as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(folder),
        }
        if threads := os.environ.get("NUMBA_NUM_THREADS"):  # It limits all of Segue's threads.
            config["threads"] = threads
        try:
            # After a signal, DuckDB waits for the part of a query that another thread has begun.
            with duckdb.connect(config=config) as duck, cancellable_by(duck.interrupt):
                duck.execute("SET enable_progress_bar = false; SET GLOBAL TimeZone = 'UTC'")
                yield Workspace(duck, folder)
        except duckdb.IOException as error:
            raise SegueError(f"Cannot read or write a working file. {error}") from None
        except (RuntimeError, duckdb.InterruptException) as error:
            if is_interruption(error) or isinstance(error, duckdb.InterruptException):
                raise KeyboardInterrupt from None
            raise
