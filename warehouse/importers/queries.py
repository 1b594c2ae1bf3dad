"""Read the result of a query on another database as if it were a CSV file."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from warehouse.db import postgres
from warehouse.db.database import SqlDatabase
from warehouse.db.query import read_only_query
from warehouse.errors import BadInputError
from warehouse.files.text import read_chunks
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.typed_tables import stream_records
from warehouse.importers.stream import RowKind, Stream

MAX_QUERY_LENGTH = 1_000_000

# Move Segue's schema to the end of the search path. If the role has the same name as the schema,
# "$user" puts it first, where its tables would hide the user's own, such as `public.songs`.
_OWN_SEARCH_PATH = f"""
    SELECT set_config(
        'search_path',
        string_agg(quote_ident(name), ', ' ORDER BY name = '{postgres.SCHEMA}', place),
        true
    ) FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, place)
"""


class SourceDatabase(SqlDatabase):
    """A database to import from. It must already exist, and its own names and limits apply."""

    _POSTGRES_SETTINGS = postgres.FORMAT_SETTINGS

    def __init__(self, url: str) -> None:
        super().__init__(url)
        if self.file and not self.file.is_file():
            raise BadInputError(f"There is no SQLite file {self.url.database} to import from.")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with super().read() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(_OWN_SEARCH_PATH)
            yield connection


def read_query(
    kind: RowKind, source: SourceDatabase, query_file: Path, options: ImportOptions
) -> Iterator[Stream]:
    """Yield the query's single stream, and disconnect as soon as its rows have been read."""
    query = _read_statement(query_file, options.encoding)
    with closing(_header_and_records(source, query, query_file)) as records:
        header = next(records)
        yield stream_records(kind, query_file, header, enumerate(records, start=1), options)


def _read_statement(query_file: Path, encoding: str | None) -> str:
    query = ""
    for chunk in read_chunks(query_file, encoding):
        query += chunk
        if len(query) > MAX_QUERY_LENGTH:
            raise BadInputError(f"{query_file} is over {MAX_QUERY_LENGTH:,} characters long.")
    if not query.strip():
        raise BadInputError(f"{query_file} is empty.")
    return query


def _header_and_records(
    database: SqlDatabase, query: str, query_file: Path
) -> Generator[Sequence[Any]]:
    try:
        with read_only_query(database, query) as result:
            yield result.columns
            yield from result.values
    except BadInputError as error:
        raise BadInputError(f"{query_file}: {error}") from None
