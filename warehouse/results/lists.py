"""Store recommendation lists, one row per playlist or listener, with songs and scores as arrays."""

import json
from collections.abc import Iterable
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, Table, exists, func, select

from warehouse.data.arrays import NONE, Booleans, Floats, Integers, count_by_row
from warehouse.db.database import SqlDatabase, driver, fetch_all, is_sqlite
from warehouse.results.shards import Shard
from warehouse.schema.results import listed_songs
from warehouse.units import Unit

_ROWS_PER_INSERT = 1000


class ListRows(NamedTuple):
    """Lists as they are stored. Each array has a row for each of the units in `ids`.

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


def insert_lists(connection: Connection, table: Table, fit_id: int, rows: ListRows) -> None:
    """Insert a fit's lists, which stay hidden until it is published."""
    if not len(rows.ids):
        return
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


def count_lists(database: SqlDatabase, table: Table, fit_id: int) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).where(table.c.fit_id == fit_id)).scalar_one()


def read_listed(
    connection: Connection, unit: Unit, fit_id: int, shard: Shard
) -> tuple[int, Integers]:
    """Return the number of a shard's stored lists, and the ids of the songs in all of them."""
    theirs = f"fit_id = {fit_id} AND {shard.holds(f'{unit}_id')}"
    rows = fetch_all(connection, f"SELECT song_ids FROM {unit.lists} WHERE {theirs}")
    return len(rows), np.array([each for (ids,) in rows for each in stored_ids(ids)], np.int64)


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
    arrays = _json(numbers)[1:-1].replace("],", "] ").split(" ")
    for row in np.flatnonzero(lengths < numbers.shape[1]):
        arrays[row] = _json(numbers[row, : lengths[row]])
    return arrays


def _json(numbers: Integers | Floats) -> str:
    """Serialise an array as JSON, writing NaN as null."""
    return orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY).decode()


def add_counts(
    connection: Connection, fit_id: int, unit: Unit, song_ids: Integers, times: Integers
) -> None:
    """Add to the number of a fit's lists that hold each song, so that reports need not read them.

    A song may be given more than once. Only the lists of playlists are counted.
    """
    if unit is not Unit.PLAYLIST:
        return
    song_ids, places = np.unique(song_ids, return_inverse=True)
    changed = np.flatnonzero(times := np.bincount(places, times).astype(int))
    counts = json.dumps(dict(zip(song_ids[changed].tolist(), times[changed].tolist(), strict=True)))
    pairs = "json_each(?)" if is_sqlite(connection) else "json_each_text(%s)"
    statement = f"""
        INSERT INTO listed_songs
        SELECT {fit_id}, CAST(key AS INTEGER), CAST(value AS INTEGER) FROM {pairs} WHERE true
        ON CONFLICT (fit_id, song_id) DO UPDATE SET times = listed_songs.times + excluded.times
    """
    driver(connection).execute(statement, [counts])


def recount(
    connection: Connection,
    fit_id: int,
    unit: Unit,
    removed: Iterable[str | list[int]],
    added: Integers,
) -> None:
    """Account for replaced lists. `removed` holds the old ones' arrays, as they were stored."""
    if not connection.scalar(select(exists().where(listed_songs.c.fit_id == fit_id))):
        return
    gone = np.array([song_id for song_ids in removed for song_id in stored_ids(song_ids)], int)
    times = np.repeat([1, -1], [len(added), len(gone)])
    add_counts(connection, fit_id, unit, np.append(added, gone), times)
