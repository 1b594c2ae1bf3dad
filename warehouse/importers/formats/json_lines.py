"""Read JSON Lines as a table. Each object is a row, and the objects' keys are the headers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warehouse.errors import BadInputError
from warehouse.importers.formats.delimited import read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.cells import UnreadableValueError
from warehouse.importers.parsing.typed_tables import Record, stream_records
from warehouse.importers.stream import Kind, Stream

SUFFIXES = (".jsonl", ".ndjson")
MAX_KEYS = 1_000


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    header = _all_keys(path, options.encoding)
    records: Iterator[Record] = (
        (line, [*map(row.get, header)] if isinstance(row, dict) else row)
        for line, row in _objects(path, options.encoding)
    )
    yield stream_records(kind, path, header, records, options, unit="line")


def _all_keys(path: Path, encoding: str | None) -> list[str]:
    """Collect the keys of all rows. This takes a separate pass, because a row may omit keys."""
    keys: dict[str, Any] = {}
    for _, row in _objects(path, encoding):
        if isinstance(row, dict):
            keys |= row
        if len(keys) > MAX_KEYS:
            raise BadInputError(f"{path} has more than {MAX_KEYS:,} different keys.")
    if not keys:
        raise BadInputError(f"{path} has no line that is a JSON object with keys.")
    return list(keys)


def _objects(
    path: Path, encoding: str | None
) -> Iterator[tuple[int, dict[str, Any] | UnreadableValueError]]:
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.strip():
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            yield (
                number,
                row if isinstance(row, dict) else UnreadableValueError("is not a JSON object"),
            )
