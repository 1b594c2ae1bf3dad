"""Read a table that is in memory: pandas, Polars, Arrow, or plain rows."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from warehouse.db.workspace import open_workspace
from warehouse.errors import BadInputError
from warehouse.importers.formats import listenbrainz
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.typed_tables import select_for_python, stream_records
from warehouse.importers.stream import RowKind, Stream
from warehouse.wording import option

_NAME = Path("the table")  # What messages call it, in place of a file's path.
_ROWS_AT_ONCE = 50_000


def read_frame(kind: RowKind, frame: Any, options: ImportOptions) -> Iterator[Stream]:
    """Yield the table's one stream. Its rows are numbered from 0, as the table numbers them."""
    if kind == "plays" and options.format == "listenbrainz" and isinstance(frame, Sequence):
        listens = listenbrainz.stream_of(Path("the list"), enumerate(frame), "listen")
        yield replace(listens, is_in_memory=True)
        return
    if options.format or options.encoding or options.sheet:
        raise BadInputError(
            f"{option('format')}, {option('encoding')} and {option('sheet')} apply to files, not "
            "to a table in memory."
        )
    rows = _header_and_rows(frame)
    header = [*map(str, next(rows))]
    stream = stream_records(kind, _NAME, header, enumerate(map(_plain_row, rows)), options)
    if kind == "playlists" and {"playlist_id", "playlist_name"}.isdisjoint(stream.columns):
        # A file without either is one playlist, named after the file. A table has no name.
        raise BadInputError(
            "A table of playlists needs a column playlist_id or playlist_name. "
            f"Say which it is, as in {option('columns', {'playlist_id': 'HEADER'})}."
        )
    yield replace(stream, is_in_memory=True)


def _header_and_rows(frame: Any) -> Iterator[Sequence[Any]]:
    pandas = sys.modules.get("pandas")  # Whoever has one of its tables has imported it.
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame)
    is_one_column = len(getattr(frame, "shape", ())) == 1
    if hasattr(frame, "__arrow_c_stream__") and not is_one_column:
        return _from_arrow(frame)
    if isinstance(frame, Sequence) and all(isinstance(row, Mapping) for row in frame):
        header = list(dict.fromkeys(column for row in frame for column in row))
        return iter([header, *([*map(row.get, header)] for row in frame)])
    advice = " Call its collect() first." if hasattr(frame, "collect") else ""
    raise BadInputError(
        f"Cannot import a {type(frame).__name__}. Give a pandas, Polars or Arrow table, a list of "
        f"dicts, or paths.{advice}"
    )


def _from_pandas(frame: Any) -> Iterator[Sequence[Any]]:
    """A named index counts as a column. pandas' own Arrow export would need PyArrow."""
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    yield frame.columns
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        yield from zip(*(_values(column) for _, column in part.items()), strict=True)


def _values(column: Any) -> Iterable[object]:
    is_missing = column.isna().to_numpy()
    if column.dtype.name == "category" and column.cat.categories.dtype.kind == "f":
        column = column.astype(column.cat.categories.dtype)
    if column.dtype.kind == "f" and column.dtype.itemsize < 8:
        # By way of text, a 32-bit 3.7 stays 3.7 and does not become 3.700000047.
        column = column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan)
        column = column.astype(str).astype(float)
    values = np.array(column.astype(object))
    values[is_missing] = None
    return values


def _from_arrow(frame: Any) -> Iterator[Sequence[Any]]:
    """DuckDB is given the bare stream, because for a Polars table it would ask for PyArrow."""
    with open_workspace() as workspace:
        try:
            table = workspace.duck.from_arrow(frame.__arrow_c_stream__())
            yield table.columns
            yield from workspace.stream(select_for_python(table))
        except duckdb.Error as error:
            raise BadInputError(f"Cannot read the table. {error}") from None


def _plain_row(row: Sequence[Any]) -> list[object]:
    return [value if type(value) in (str, int) else _plain(value) for value in row]


def _plain(value: object) -> object:
    """Turn NumPy's values into Python's. In a table, NaN means that a value is missing."""
    if isinstance(value, np.ndarray | tuple | set):
        return [*map(_plain, value)]
    if isinstance(value, np.timedelta64):  # In nanoseconds, its `item()` would be a bare number.
        return value.astype("timedelta64[us]").item()
    if isinstance(value, np.floating):
        value = float(str(value))
    elif isinstance(value, np.number | np.bool_):
        value = value.item()
    return None if isinstance(value, float) and math.isnan(value) else value
