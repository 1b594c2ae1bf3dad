"""Run a user's SQL, which may only read."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Result, Row, text

from warehouse.db.database import SqlDatabase, driver, is_sqlite
from warehouse.db.sqlite import read_in_bulk
from warehouse.errors import BadInputError, is_interruption


class Rows(NamedTuple):
    columns: Sequence[str]
    values: Iterable[Sequence[Any]]

    @classmethod
    def of(cls, result: Result[*tuple[Any, ...]]) -> "Rows":
        return cls([*map(str, result.keys())], result.all())

    def only(self, columns: Sequence[str]) -> "Rows":
        """Return the same rows with only these columns, in this order."""
        places = [self.columns.index(name) for name in columns]
        return Rows(columns, [[row[place] for place in places] for row in self.values])

    def ordered(self, *by: str) -> "Rows":
        """Return the same rows, sorted by these columns."""
        places = map(self.columns.index, by)
        return Rows(self.columns, sorted(self.values, key=itemgetter(*places)))


@contextmanager
def read_only_query(
    database: SqlDatabase, query: str, parameters: Mapping[str, object] | None = None
) -> Iterator[Rows]:
    """Stream the rows of one statement.

    With `parameters`, `:name` stands for a value. Without them, `%`, `?` and `:` are just text.
    """
    with database.read() as connection:
        raw = driver(connection)
        if parameters is not None and not database.is_sqlite:
            query = str(text(query).compile(connection))
        try:
            with (
                _sqlite_rows(raw, query, parameters)
                if database.is_sqlite
                else _postgres_rows(raw, query, parameters) as rows
            ):
                yield rows
        except connection.dialect.loaded_dbapi.Error as error:
            if is_interruption(error):
                raise
            cause = database.describe_failure(error)
            if any(sign in cause for sign in ("readonly", "read-only", "authoriz")):
                cause = "Segue only reads here."
            raise BadInputError(f"The query failed: {cause}") from None


def rows_where(connection: Connection, view: str, **wanted: object) -> Rows:
    """Return the rows of one of Segue's views whose columns have these values."""
    condition = " AND ".join(f"{column} = :{column}" for column in wanted) or "1 = 1"
    query = text(f"SELECT * FROM {view} WHERE {condition}")

    def read() -> Rows:
        with connection.execute(query, wanted) as result:
            return Rows.of(result)

    return read_in_bulk(driver(connection), read) if is_sqlite(connection) else read()


def read_view(database: SqlDatabase, view: str, **wanted: object) -> Rows:
    """Call `rows_where` in a transaction of its own."""
    with database.read() as connection:
        return rows_where(connection, view, **wanted)


def rows_of_run(database: SqlDatabase, view: str, run_id: int) -> Sequence[Row[Any]]:
    """Return the rows of one of Segue's views that belong to this run."""
    with database.read() as connection:
        query = text(f"SELECT * FROM {view} WHERE run_id = :run_id")
        return connection.execute(query, {"run_id": run_id}).all()


@contextmanager
def _sqlite_rows(
    connection: sqlite3.Connection, query: str, parameters: Mapping[str, object] | None
) -> Iterator[Rows]:
    def authorise(action: int, *_: object) -> int:
        """Deny ATTACH and VACUUM INTO, which create files even on a `query_only` connection."""
        return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK

    # A user's query may well ask for a BLOB, and an import must not take in text that is garbled.
    connection.text_factory, connection.row_factory = str, None
    connection.execute("PRAGMA query_only = ON")
    connection.set_authorizer(authorise)
    with closing(connection.execute(query, parameters or ())) as cursor:
        yield Rows([column[0] for column in cursor.description or ()], cursor)


@contextmanager
def _postgres_rows(
    connection: Any, query: str, parameters: Mapping[str, object] | None
) -> Iterator[Rows]:
    """Stream a query's rows from PostgreSQL.

    Streaming accepts only one statement, so a query cannot end the read-only transaction and then
    write.
    """
    cursor = connection.cursor()
    # Restore the role's timeout, which is meant for queries like this one.
    cursor.execute("SET LOCAL statement_timeout TO DEFAULT")
    with closing(cursor.stream(query, parameters)) as stream:
        first = list(islice(stream, 1))
        if not first:  # An empty stream has no column names, so run the query again to get them.
            cursor.execute(query, parameters)
        yield Rows([column.name for column in cursor.description or ()], chain(first, stream))
