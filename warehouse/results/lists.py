"""Store recommendation lists, one row per playlist or listener, with songs and scores as arrays."""

from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, Table, func, select

from warehouse.data.catalog import NONE, Booleans, Floats, Integers, count_by_row
from warehouse.db.database import Database, driver, is_sqlite

_ROWS_PER_INSERT = 1000


class ListRows(NamedTuple):
    """Lists as they are stored. Each array has a row for each of the holders in `ids`.

    A short row of `song_ids` is padded with NONE. Its songs after the first `top` are spare.
    """

    ids: Integers
    song_ids: Integers
    scores: Floats
    from_model: Booleans
    top: int

    @property
    def listed(self) -> Integers:
        """The ids of the songs in all the lists, without the spare ones."""
        song_ids = self.song_ids[:, : self.top]
        return np.extract(song_ids != NONE, song_ids)

    def take(self, rows: Booleans) -> "ListRows":
        arrays = self.ids[rows], self.song_ids[rows], self.scores[rows], self.from_model[rows]
        return ListRows(*arrays, self.top)


def write_lists(database: Database, table: Table, fit_id: int, rows: ListRows) -> None:
    """Write a batch of lists in one short transaction. They stay hidden until published."""
    with database.write_unseen() as connection:
        insert_lists(connection, table, fit_id, rows)


def insert_lists(connection: Connection, table: Table, fit_id: int, rows: ListRows) -> None:
    columns: list[list[Any]] = [rows.ids.tolist(), *_as_text(rows, slice(rows.top))]
    if rows.song_ids.shape[1] > rows.top:
        columns += _as_text(rows, slice(rows.top, None))
    values = list(zip(*columns, strict=True))
    target = f"{table} ({', '.join(table.c.keys()[: len(columns) + 1])})"
    if is_sqlite(connection):
        # `executemany` would take the GIL from the ranking threads again for every row.
        row = f"({fit_id}{', ?' * len(columns)})"
        for start in range(0, len(values), _ROWS_PER_INSERT):
            some = values[start : start + _ROWS_PER_INSERT]
            insert = f"INSERT INTO {target} VALUES {', '.join([row] * len(some))}"
            driver(connection).execute(insert, list(chain.from_iterable(some)))
        return
    # A PostgreSQL array is written like a JSON array, but with braces.
    line = str(fit_id) + "\t{}" * len(columns) + "\n"
    lines = "".join(starmap(line.format, values))
    with driver(connection).cursor().copy(f"COPY {target} FROM STDIN") as copy:
        copy.write(lines.replace("[", "{").replace("]", "}"))


def count_lists(database: Database, table: Table, fit_id: int) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).where(table.c.fit_id == fit_id)).scalar_one()


def stored_ids(stored: str | list[int]) -> list[int]:
    """Return a stored list's songs, which SQLite gives as JSON and PostgreSQL as a list."""
    song_ids: list[int] = orjson.loads(stored) if isinstance(stored, str) else stored
    return song_ids


def _as_text(rows: ListRows, places: slice) -> list[list[str]]:
    """Return the songs, the scores and the origins at these places of each list."""
    song_ids, scores = rows.song_ids[:, places], rows.scores[:, places].astype(np.float32)
    lengths = count_by_row(song_ids != NONE)
    origins = _origins(rows.from_model[:, places], song_ids != NONE)
    return [_json_arrays(song_ids, lengths), _json_arrays(scores, lengths), origins]


def _origins(from_model: Booleans, listed: Booleans) -> list[str]:
    """Return a string per list, with a letter per song: m for model, f for fallback.

    Empty slots add nothing, because NumPy drops the trailing NUL characters of a string.
    """
    letters = np.where(listed, np.where(from_model, "m", "f"), "")
    return [*letters.view(f"U{letters.shape[1]}").ravel().tolist()]


def _json_arrays(numbers: Integers | Floats, lengths: Integers) -> list[str]:
    """Return the first `lengths[i]` numbers of each row i as a JSON array.

    All rows are serialised in one call, which is several times as fast as one call per row.
    """
    arrays = _json(numbers)[1:-1].replace("],", "] ").split()
    for row in np.flatnonzero(lengths < numbers.shape[1]):
        arrays[row] = _json(numbers[row, : lengths[row]])
    return arrays


def _json(numbers: Integers | Floats) -> str:
    """Serialise an array as JSON, writing NaN as null."""
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY).decode()
