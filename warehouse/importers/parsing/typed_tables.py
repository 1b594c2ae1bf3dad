"""Convert tables of typed values, from a query or a file, into streams of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing import headers
from warehouse.importers.parsing.cells import UnreadableValueError, as_cell
from warehouse.importers.parsing.files import unpacked
from warehouse.importers.stream import Kind, Row, Stream

# A record is a row number with either one value per header or the error from reading the row.
Record = tuple[int, Sequence[Any] | UnreadableValueError]
# Without these casts, Python would need another package for timestamps with a time zone, and would
# read a 32-bit 3.7 as 3.700000047.
_CASTS = {"timestamp with time zone": "::VARCHAR", "float": "::VARCHAR::DOUBLE"}


def select_for_python(table: DuckDBPyRelation) -> str:
    """Return a query for the table's rows, in types that reach Python with their values intact."""
    table.create_view("typed_table")
    casts = [_CASTS.get(type_.id, "") for type_ in table.types]
    values = ", ".join(f"#{place}{cast}" for place, cast in enumerate(casts, start=1))
    return f"SELECT {values} FROM typed_table"


def stream_records(
    kind: Kind,
    path: Path,
    header: Sequence[str],
    records: Iterable[Record],
    options: ImportOptions,
    unit: str = "row",
) -> Stream:
    """Match the header to the canonical columns, and return the records as a stream of text."""
    places = headers.locate(headers.vocabulary(kind, options.columns), header, where=str(path))
    return Stream(
        kind,
        path,
        name=unpacked(path).stem,
        columns=list(places),
        rows=_rows(places, records),
        unread_columns=headers.unread(header, places),
        unit=unit,
    )


def _rows(places: Mapping[str, int], records: Iterable[Record]) -> Iterator[Row]:
    for number, values in records:
        try:
            if isinstance(values, UnreadableValueError):
                raise values
            cells = [as_cell(column, values[place]) for column, place in places.items()]
        except UnreadableValueError as fault:
            yield (number, str(fault), *[None] * len(places))
        else:
            yield (number, None, *cells)
