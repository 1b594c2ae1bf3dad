"""A query on another database, read as if its rows were a CSV file."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection

from warehouse.database import POSTGRES_SCHEMA, Database
from warehouse.errors import BadInputError
from warehouse.importers.files import open_text
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Kind, Stream
from warehouse.importers.typed_tables import stream_records
from warehouse.location import parse_url
from warehouse.query import read_only_query

# For a role named like Segue's schema, "$user" puts that first, where it would hide `public.songs`.
_OWN_SEARCH_PATH = f"""
    RESET search_path;
    SELECT set_config(
        'search_path',
        string_agg(quote_ident(name), ', ' ORDER BY name = '{POSTGRES_SCHEMA}', place),
        true
    ) FROM unnest(current_schemas(false)) WITH ORDINALITY AS path(name, place)
"""


class _OtherDatabase(Database):
    """Somebody else's database: it must exist already, and its own names apply."""

    def __init__(self, url: str) -> None:
        parsed = parse_url(url)
        if parsed.get_backend_name() == "sqlite" and not Path(parsed.database or "").is_file():
            raise BadInputError(f"There is no SQLite file {parsed.database} to import from.")
        super().__init__(url)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with super().read() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(_OWN_SEARCH_PATH)
            yield connection


def read_query(kind: Kind, url: str, query_file: Path, options: ImportOptions) -> Iterator[Stream]:
    """The query's one stream. The other database is let go as soon as its rows have been taken."""
    with open_text(query_file, options.encoding) as text:
        query = text.read()
    if not query.strip():
        raise BadInputError(f"{query_file} is empty.")
    with closing(_header_and_records(_OtherDatabase(url), query, query_file)) as records:
        header = next(records)
        yield stream_records(kind, query_file, header, enumerate(records, start=1), options)


def _header_and_records(
    database: Database, query: str, query_file: Path
) -> Generator[Sequence[Any]]:
    try:
        with read_only_query(database, query) as result:
            yield result.columns
            yield from result.values
    except BadInputError as error:
        raise BadInputError(f"{query_file}: {error}") from None
