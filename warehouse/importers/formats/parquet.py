"""Read Parquet files with DuckDB."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from warehouse.db.workspace import Workspace, open_workspace
from warehouse.errors import BadInputError
from warehouse.files.inputs import open_binary
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.typed_tables import Record, select_for_python, stream_records
from warehouse.importers.stream import RowKind, Stream

SUFFIXES = (".parquet",)
SIGNATURE = r"\APAR1"


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    with open_workspace() as workspace:
        # Read a copy, because DuckDB would treat "[2024]" in a file's name as a glob pattern.
        copy = workspace.folder / "table.parquet"
        with open_binary(path, is_limited=True) as binary, copy.open("wb") as target:
            shutil.copyfileobj(binary, target)
        with _explained(path):
            table = workspace.duck.read_parquet(str(copy))
            query = select_for_python(table)
        yield stream_records(kind, path, table.columns, _records(workspace, path, query), options)


def _records(workspace: Workspace, path: Path, query: str) -> Iterator[Record]:
    with _explained(path):
        yield from enumerate(workspace.stream(query), start=1)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise BadInputError(f"Cannot read {path} as Parquet. {error}") from None
