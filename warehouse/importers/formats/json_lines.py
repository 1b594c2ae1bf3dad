"""Read JSON Lines as a table. Each object is a row, and the objects' keys are the headers."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from warehouse.errors import BadInputError
from warehouse.files.text import read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading import headers
from warehouse.importers.reading.cells import UnreadableValueError
from warehouse.importers.reading.documents import MAX_DEPTH, is_too_deep
from warehouse.importers.reading.typed_tables import Record, stream_records
from warehouse.importers.stream import RowKind, Stream

SUFFIXES = (".jsonl", ".ndjson")
MAX_KEYS = 1_000
_SAMPLE_OBJECTS = 100

# Each object comes with its number. A value that is no object comes as an error.
Objects = Iterator[tuple[int, dict[str, Any] | UnreadableValueError]]


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    yield object_stream(
        path, kind, options, lambda: read_objects(path, options.encoding), unit="line"
    )


def has_columns(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether the first objects have the columns that a row of this kind needs."""
    first = islice(read_objects(path, options.encoding), _SAMPLE_OBJECTS)
    keys = [*{key for _, row in first if isinstance(row, dict) for key in row}]
    return headers.suffice(kind, headers.recognise(headers.vocabulary(kind, options.columns), keys))


def object_stream(
    path: Path, kind: RowKind, options: ImportOptions, objects: Callable[[], Objects], unit: str
) -> Stream:
    """Return the stream of a file's objects. `objects` is called twice, and starts afresh."""
    header = _all_keys(path, objects(), unit)
    records: Iterator[Record] = (
        (number, [*map(row.get, header)] if isinstance(row, dict) else row)
        for number, row in objects()
    )
    return stream_records(kind, path, header, records, options, unit=unit)


def as_object(value: object) -> dict[str, Any] | UnreadableValueError:
    """Return the value if it is a JSON object, and otherwise the fault of its row."""
    return value if isinstance(value, dict) else UnreadableValueError("is not a JSON object")


def _all_keys(path: Path, objects: Objects, unit: str) -> list[str]:
    """Collect the keys of all rows. This takes a separate pass, because a row may omit keys."""
    keys: dict[str, Any] = {}
    first_fault = ""
    for number, row in objects:
        if isinstance(row, dict):
            keys |= row
        else:
            first_fault = first_fault or f" The first, {unit} {number}, {row}."
        if len(keys) > MAX_KEYS:
            raise BadInputError(f"{path} has more than {MAX_KEYS:,} different keys.")
    if not keys:
        raise BadInputError(f"{path} has no {unit} that is a JSON object with keys.{first_fault}")
    return list(keys)


def read_objects(path: Path, encoding: str | None) -> Objects:
    """Yield the object on each line that is not empty."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if is_too_deep(line):
            yield number, UnreadableValueError(f"is nested more than {MAX_DEPTH} levels deep")
        elif line.strip():
            try:
                row = json.loads(line)
            except ValueError:
                row = None
            yield number, as_object(row)
