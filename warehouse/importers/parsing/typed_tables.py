"""Tables whose values have types, from a query or a file, as streams of text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing import headers
from warehouse.importers.parsing.cells import UnreadableValueError, as_cell
from warehouse.importers.parsing.files import unpacked
from warehouse.importers.stream import Kind, Row, Stream

# Its number, and a value for each header or else why it could not be read.
Record = tuple[int, Sequence[Any] | UnreadableValueError]


def stream_records(
    kind: Kind,
    path: Path,
    header: Sequence[str],
    records: Iterable[Record],
    options: ImportOptions,
    unit: str = "row",
) -> Stream:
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
