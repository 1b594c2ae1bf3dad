"""Parquet, read by DuckDB."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.db.workspace import Workspace, open_workspace
from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.files import MAX_UNPACKED_BYTES, open_binary
from warehouse.importers.parsing.typed_tables import Record, stream_records
from warehouse.importers.stream import Kind, Stream

SUFFIXES = (".parquet",)
SIGNATURE = r"\APAR1"
# Python needs another package for zoned times, and would read a 32-bit 3.7 as 3.700000047.
_CASTS = {"timestamp with time zone": "::VARCHAR", "float": "::VARCHAR::DOUBLE"}


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    with open_workspace() as workspace:
        copy = workspace.folder / "table.parquet"  # DuckDB would take "[2024]" for a pattern.
        with open_binary(path, MAX_UNPACKED_BYTES) as binary, copy.open("wb") as target:
            shutil.copyfileobj(binary, target)
        with _explained(path):
            table = workspace.duck.read_parquet(str(copy))
            table.create_view("parquet")
        casts = [_CASTS.get(type_.id, "") for type_ in table.types]
        yield stream_records(kind, path, table.columns, _records(workspace, path, casts), options)


def _records(workspace: Workspace, path: Path, casts: list[str]) -> Iterator[Record]:
    values = ", ".join(f"#{place}{cast}" for place, cast in enumerate(casts, start=1))
    with _explained(path):
        yield from enumerate(workspace.stream(f"SELECT {values} FROM parquet"), start=1)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise BadInputError(f"Cannot read {path} as Parquet. {error}") from None
