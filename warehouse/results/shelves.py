"""Store and read the shelves of a fit, and the songs that rest from its lists."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, Table

from warehouse.data.arrays import Integers
from warehouse.data.feedback import Marks
from warehouse.db.database import driver, fetch_all, id_list, is_sqlite
from warehouse.results.lists import stored_ids
from warehouse.schema.results import rests, shelf_lists
from warehouse.units import Unit


class ShelfRow(NamedTuple):
    """One shelf of one playlist or listener. `shelf_lists` describes the fields."""

    unit_id: int
    shelf: str
    shelf_rank: int
    title: str
    size: int
    repeats: bool
    song_ids: Integers
    reasons: str
    picks: str


class Rests(NamedTuple):
    """What a fit remembers of the songs that its lists have offered.

    resting       The songs that stay out of the lists, each until its day.
    listed        The songs in the night's lists, each with the day since which it has been.
    by_exposures  Whether logged exposures led to the rests. If so, `listed` is empty.
    """

    resting: Marks = Marks.none()
    listed: Marks = Marks.none()
    by_exposures: bool = False


def insert_shelves(
    connection: Connection, fit_id: int, unit: Unit, shelves: Sequence[ShelfRow]
) -> None:
    rows = (
        (fit_id, unit_id, unit, *details, _array(is_sqlite(connection), song_ids), reasons, picks)
        for unit_id, *details, song_ids, reasons, picks in shelves
    )
    _insert(connection, shelf_lists, rows)


def delete_shelves(connection: Connection, fit_id: int, unit: Unit, ids: Sequence[int]) -> None:
    connection.exec_driver_sql(f"DELETE FROM shelf_lists WHERE {_whose(fit_id, unit, ids)}")


def read_shelf_songs(
    connection: Connection, fit_id: int, unit: Unit, shelf: str, ids: Sequence[int]
) -> Marks:
    """Read the songs on this shelf of these playlists or listeners."""
    query = f"SELECT unit_id, song_ids FROM shelf_lists WHERE {_whose(fit_id, unit, ids)}"
    mark = "?" if is_sqlite(connection) else "%s"
    return _marks(driver(connection).execute(f"{query} AND shelf = {mark}", [shelf]).fetchall(), 1)


def insert_rests(connection: Connection, fit_id: int, unit: Unit, of_night: Rests) -> None:
    """Store a row for each playlist or listener that has a resting or a listed song."""
    ids = np.union1d(of_night.resting.unit_ids, of_night.listed.unit_ids)

    def arrays(marks: Marks) -> Iterator[Iterator[str]]:
        marks = marks.take(np.argsort(marks.pairs))
        ends = np.searchsorted(marks.unit_ids, ids, "right")
        for values in (marks.song_ids, marks.days):
            yield (_array(is_sqlite(connection), each) for each in np.split(values, ends)[:-1])

    columns = zip(ids.tolist(), *arrays(of_night.resting), *arrays(of_night.listed), strict=True)
    rows = ((fit_id, id_, unit, *own, of_night.by_exposures) for id_, *own in columns)
    _insert(connection, rests, rows)


def read_rests(connection: Connection, fit_id: int, unit: Unit, ids: Sequence[int]) -> Rests:
    columns = "unit_id, resting_ids, resting_until, listed_ids, listed_since, by_exposures"
    rows = fetch_all(connection, f"SELECT {columns} FROM rests WHERE {_whose(fit_id, unit, ids)}")
    if not rows:
        return Rests()
    return Rests(_marks(rows, 1, 2), _marks(rows, 3, 4), bool(rows[0][-1]))


def _whose(fit_id: int, unit: Unit, ids: Sequence[int]) -> str:
    return f"fit_id = {fit_id} AND unit = '{unit}' AND unit_id IN ({id_list(ids)})"


def _marks(rows: Sequence[Sequence[Any]], songs: int, days: int | None = None) -> Marks:
    """Unpack rows that have a unit's id first, and arrays of songs and of days at these places."""
    held = [stored_ids(row[songs]) for row in rows]
    ids = np.repeat(np.array([row[0] for row in rows], np.int32), [*map(len, held)])
    song_ids = np.fromiter(chain.from_iterable(held), np.int32)
    if days is None:
        return Marks(ids, song_ids, np.zeros_like(ids))
    values = chain.from_iterable(stored_ids(row[days]) for row in rows)
    return Marks(ids, song_ids, np.fromiter(values, np.int32))


def _array(as_json: bool, numbers: Integers) -> str:
    text = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text if as_json else f"{{{text[1:-1]}}}"


def _insert(connection: Connection, table: Table, rows: Iterable[tuple[object, ...]]) -> None:
    if is_sqlite(connection):
        marks = ", ".join("?" * len(table.columns))
        driver(connection).executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        return
    with driver(connection).cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
