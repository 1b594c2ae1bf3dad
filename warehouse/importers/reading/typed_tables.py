"""Convert tables of typed values, from a query or a file, into streams of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from warehouse.files.inputs import unpacked
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading import headers
from warehouse.importers.reading.cells import (
    ARTIST_COLUMNS,
    UnreadableValueError,
    artist_cells,
    as_cell,
)
from warehouse.importers.reading.columns import lay_out
from warehouse.importers.stream import Row, RowKind, Stream

# A record is a row number with either one value per header or the error from reading the row.
Record = tuple[int, Sequence[Any] | UnreadableValueError]
# Without these casts, Python would need another package for timestamps with a time zone, and would
# read a 32-bit 3.7 as 3.700000047.
_CASTS = {"timestamp with time zone": "::VARCHAR", "float": "::VARCHAR::DOUBLE"}
_SAMPLE_RECORDS = 100
_SCALARS = (str, int, float, Decimal, date, time)


def select_for_python(table: DuckDBPyRelation) -> str:
    """Return a query for the table's rows, in types that reach Python with their values intact."""
    table.create_view("typed_table")
    casts = [_CASTS.get(type_.id, "") for type_ in table.types]
    values = ", ".join(f"#{place}{cast}" for place, cast in enumerate(casts, start=1))
    return f"SELECT {values} FROM typed_table"


def stream_records(
    kind: RowKind,
    path: Path,
    header: Sequence[str],
    records: Iterable[Record],
    options: ImportOptions,
    unit: str = "row",
) -> Stream:
    """Match the header to the canonical columns, and return the records as a stream of text."""
    known = headers.vocabulary(kind, options.columns)
    records = iter(records)
    first = list(islice(records, _SAMPLE_RECORDS))
    sample = [values for _, values in first if not isinstance(values, UnreadableValueError)]
    list_place = _find_artist_lists(known, header, sample)
    if list_place is not None:
        known = headers.vocabulary(kind, {**options.columns, "artist": header[list_place]})
    texts = [[str(v) if isinstance(v, _SCALARS) else "" for v in values] for values in sample]
    places, unread, notes = lay_out(known, header, texts, where=str(path))
    if list_place is not None:
        del places["artist"]
    return Stream(
        kind,
        path,
        name=unpacked(path).stem,
        columns=[*places, *(() if list_place is None else ARTIST_COLUMNS)],
        rows=_rows(places, list_place, chain(first, records)),
        unread_columns=unread,
        notes=notes,
        unit=unit,
    )


def _find_artist_lists(
    known: headers.KnownHeaders, header: Sequence[str], sample: Sequence[Sequence[Any]]
) -> int | None:
    """Return the position of a column `artists` that holds lists, in a table with no `artist`."""
    names = [*map(headers.plain, header)]
    if "artist" not in known.headers or names.count("artists") != 1:
        return None
    place = names.index("artists")
    if headers.recognise(known, header).get("artist", [place]) != [place]:
        return None
    if known.chosen.get("artist", header[place]) != header[place]:
        return None
    return place if any(isinstance(values[place], list) for values in sample) else None


def _rows(
    places: Mapping[str, int], list_place: int | None, records: Iterable[Record]
) -> Iterator[Row]:
    width = len(places) + (0 if list_place is None else len(ARTIST_COLUMNS))
    for number, values in records:
        try:
            if isinstance(values, UnreadableValueError):
                raise values
            cells = [as_cell(column, values[place]) for column, place in places.items()]
            if list_place is not None:
                cells += _artists(values[list_place])
        except UnreadableValueError as fault:
            yield (number, str(fault), *[None] * width)
        else:
            yield (number, None, *cells)


def _artists(value: object) -> list[str]:
    """Convert a list of names, or of objects with a `name`, to the cells of `ARTIST_COLUMNS`."""
    if not isinstance(value, list):
        return [as_cell("artist", value), "", ""]
    names = (item.get("name", item) if isinstance(item, dict) else item for item in value)
    cells = artist_cells(as_cell("artist", name) for name in names)
    return [cells[column] for column in ARTIST_COLUMNS]
