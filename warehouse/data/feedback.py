"""Read what the events say about songs: which were taken, dismissed, or shown and ignored."""

from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import Connection

from warehouse.data import DAY
from warehouse.data.arrays import NONE, Booleans, Integers, Matrix, binary_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.plays import as_seconds, as_whole
from warehouse.db.database import fetch_all
from warehouse.schema.experiments import IS_FEEDBACK
from warehouse.units import Unit

_TIME = "coalesce(occurred_at, recorded_at)"
_IS_TAKEN = f"{IS_FEEDBACK} AND kind <> 'dismiss'"


class Marks(NamedTuple):
    """Songs of playlists or listeners, by their ids, as parallel arrays. Days count from 1970."""

    unit_ids: Integers
    song_ids: Integers
    days: Integers

    @classmethod
    def none(cls) -> Self:
        return cls._make(np.empty((3, 0), np.int32))

    @classmethod
    def of_query(cls, connection: Connection, query: str) -> Self:
        return cls._make(np.array(fetch_all(connection, query), np.int32).reshape(-1, 3).T)

    @classmethod
    def joined(cls, *parts: "Marks") -> Self:
        return cls._make(map(np.concatenate, zip(cls.none(), *parts, strict=True)))

    @property
    def pairs(self) -> Integers:
        """One number for each pair of a unit and a song."""
        return self.unit_ids.astype(np.int64) << 32 | self.song_ids

    def take(self, which: Booleans | Integers) -> "Marks":
        return Marks._make(array[which] for array in self)

    def matrix(self, ids: Integers, catalog: Catalog) -> Matrix | None:
        """Return these units × the catalogue's songs, with a one for each mark, or None if none."""
        if not (own := self.take(np.isin(self.unit_ids, ids))).unit_ids.size:
            return None
        order, songs = np.argsort(ids), catalog.song_numbers(own.song_ids)
        rows = order[np.searchsorted(ids, own.unit_ids, sorter=order)]
        is_known = songs != NONE
        return binary_matrix(rows[is_known], songs[is_known], (len(ids), len(catalog.songs)))


def summed_feedback(connection: Connection, condition: str = "true") -> str:
    """Return a query of a listener's id, the id of a song that they took, and how they took it.

    A click counts as one listen, at the time of the first. A save or a purchase makes it saved.
    No event counts as later than it was stored, or one mistyped year would age all other plays.
    """
    given, stored = (as_seconds(connection, column) for column in ("occurred_at", "recorded_at"))
    return f"""
        SELECT listener_id, song_id, max(CASE kind WHEN 'click' THEN 1 ELSE 0 END),
               max(CASE kind WHEN 'click' THEN 0 ELSE 1 END),
               min(CASE WHEN {given} < {stored} THEN {given} ELSE {stored} END)
        FROM events
        WHERE {_IS_TAKEN} AND listener_id IS NOT NULL AND song_id IS NOT NULL AND {condition}
        GROUP BY listener_id, song_id
    """


def read_dismissed(connection: Connection, unit: Unit, ids: str | None = None) -> Marks:
    """Read the songs that these units, or all, have dismissed, and the versions of those songs."""
    whose = f"{unit}_id IS NOT NULL" if ids is None else f"{unit}_id IN ({ids})"
    query = f"""
        SELECT DISTINCT {unit}_id, coalesce(other.id, s.id), 0
        FROM events JOIN songs s ON s.id = song_id
        LEFT JOIN songs other ON other.version_group = s.version_group
        WHERE {IS_FEEDBACK} AND kind = 'dismiss' AND {whose}
    """
    return Marks.of_query(connection, query)


def are_exposures_logged(connection: Connection, unit: Unit, since: int) -> bool:
    """Return whether any unit of this kind is known to have been shown a song since this day."""
    return bool(fetch_all(connection, f"SELECT 1 FROM {_exposures(unit, since)} LIMIT 1"))


def read_ignored(
    connection: Connection, unit: Unit, today: int, days: int, span: int, whose: str
) -> Marks:
    """Read the songs that were shown on so many days since they were last taken or played.

    Each mark has the last such day, which lies within `span` days of today. A break of `span` days,
    such as a rest, starts the count again. Exposures from over three spans ago are not read.
    `whose` is an SQL condition on the events.
    """

    def day_of(time: str) -> str:
        return as_whole(connection, f"{as_seconds(connection, time)} / {DAY}")

    def last_day(table: str, time: str, condition: str = "true") -> str:
        theirs = f"{unit}_id = often.unit_id AND song_id = often.song_id AND {condition}"
        return f"coalesce((SELECT max({day_of(time)}) FROM {table} WHERE {theirs}), 0)"

    played = last_day("plays", "played_at") if unit is Unit.LISTENER else "0"
    query = f"""
        WITH shown AS MATERIALIZED (
            SELECT DISTINCT {unit}_id AS unit_id, song_id, {day_of(_TIME)} AS day
            FROM {_exposures(unit, today - 3 * span)} AND {whose}
        ), often AS (
            SELECT unit_id, song_id, max(day) AS last FROM shown
            GROUP BY 1, 2 HAVING count(*) >= {days} AND max(day) > {today - span}
        ), taken AS MATERIALIZED (
            SELECT *, {last_day("events", _TIME, _IS_TAKEN)} AS taken, {played} AS played FROM often
        ), gaps AS (
            SELECT *, day - lag(day) OVER (PARTITION BY unit_id, song_id ORDER BY day) AS gap
            FROM shown JOIN taken USING (unit_id, song_id) WHERE day > taken AND day > played
        ), starts AS (
            SELECT *, max(CASE WHEN gap >= {span} THEN day ELSE 0 END)
                OVER (PARTITION BY unit_id, song_id) AS since
            FROM gaps
        )
        SELECT unit_id, song_id, last FROM starts WHERE day >= since
        GROUP BY 1, 2, 3 HAVING count(*) >= {days}
    """
    return Marks.of_query(connection, query)


def _exposures(unit: Unit, since: int) -> str:
    """The index on time can answer this. Adding 0 keeps a planner from preferring another one."""
    start = f"'{np.datetime64(since, 'D')}'"
    return f"""
        events WHERE (occurred_at >= {start} OR occurred_at IS NULL AND recorded_at >= {start})
        AND kind = 'exposure' AND {unit}_id + 0 IS NOT NULL AND song_id + 0 IS NOT NULL
    """
