"""Store recommendation lists, one row per playlist or listener, with songs and scores as arrays."""

from itertools import chain

import numpy as np
import orjson
from sqlalchemy import Connection, Table, func, select

from warehouse.catalog import NONE, Booleans, Floats, Integers, count_by_row
from warehouse.db.database import Database, driver, is_sqlite

_ROWS_PER_INSERT = 1000


def write_lists(
    database: Database,
    table: Table,
    fit_id: int,
    holder_ids: Integers,
    song_ids: Integers,
    scores: Floats,
    from_model: Booleans,
) -> None:
    """Write a batch of lists in one short transaction. They stay hidden until published."""
    with database.write_unseen() as connection:
        insert_lists(connection, table, fit_id, holder_ids, song_ids, scores, from_model)


def insert_lists(
    connection: Connection,
    table: Table,
    fit_id: int,
    holder_ids: Integers,
    song_ids: Integers,
    scores: Floats,
    from_model: Booleans,
) -> None:
    lengths = count_by_row(song_ids != NONE)
    columns = (
        [fit_id] * len(holder_ids),
        holder_ids.tolist(),
        _json_arrays(song_ids, lengths),
        _json_arrays(scores.astype(np.float32), lengths),
        _origins(from_model, song_ids != NONE),
    )
    rows = list(zip(*columns, strict=True))
    target = f"{table} ({', '.join(table.c.keys())})"
    if is_sqlite(connection):
        # `executemany` would take the GIL from the ranking threads again for every row.
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            some = rows[start : start + _ROWS_PER_INSERT]
            insert = f"INSERT INTO {target} VALUES {', '.join(['(?, ?, ?, ?, ?)'] * len(some))}"
            driver(connection).execute(insert, list(chain.from_iterable(some)))
        return
    # A PostgreSQL array is written like a JSON array, but with braces.
    lines = "".join("{}\t{}\t{}\t{}\t{}\n".format(*row) for row in rows)
    with driver(connection).cursor().copy(f"COPY {target} FROM STDIN") as copy:
        copy.write(lines.replace("[", "{").replace("]", "}"))


def count_lists(database: Database, table: Table, fit_id: int) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).where(table.c.fit_id == fit_id)).scalar_one()


def stored_ids(stored: str | list[int]) -> list[int]:
    """Return a stored list's songs, which SQLite gives as JSON and PostgreSQL as a list."""
    song_ids: list[int] = orjson.loads(stored) if isinstance(stored, str) else stored
    return song_ids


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
