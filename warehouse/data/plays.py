"""Let the database sum the plays, so that what is read does not grow with every play ever made."""

from datetime import UTC, datetime
from math import ceil
from time import time

from sqlalchemy import Connection

from warehouse.data import DAY, HOUR, MONDAY, WEEK
from warehouse.db.database import is_sqlite
from warehouse.schema.inputs import SHORTEST_LISTEN_MS

SUMS = ("plays", "listens", "skips", "liked", "seconds")
RECENT_WEEKS = 26  # So many of a listener's last weeks are summed apart. All earlier ones are one.
_MOST_SESSION_PLAYS = 2_000_000
_HOURS_PER_CYCLE = (
    101  # A sample is of the first hours of each cycle. It is no whole number of days.
)
_IS_SHORT = f"ms_played < {SHORTEST_LISTEN_MS}"
# The entries of the playlists that listeners own. CROSS JOIN makes SQLite start from those.
SAVED_SONGS = """
    SELECT l.id AS listener_id, song_id FROM listeners l
    CROSS JOIN playlists p CROSS JOIN playlist_songs
    WHERE p.owner = l.key AND p.source = l.source AND playlist_id = p.id
"""


def summed_plays(connection: Connection, condition: str = "true", cut: float | None = None) -> str:
    """Return a query of a listener's id, a song's id and the `SUMS`, for each recent week.

    Undated plays have a row of their own, and a time in the future counts as none. With `cut`, no
    row has plays on both sides of that time.
    """
    seconds = as_seconds(connection, "played_at")
    week, latest = (as_whole(connection, f"({t} - {MONDAY}) / {WEEK}") for t in (seconds, "latest"))
    oldest, mean = f"{latest} - {RECENT_WEEKS}", as_whole(connection, f"avg({seconds})")
    return f"""
        SELECT listener_id, song_id, sum(plays),
               sum(CASE WHEN skipped OR {_IS_SHORT} THEN 0 ELSE plays END),
               sum(CASE WHEN coalesce(skipped, {_IS_SHORT}) THEN plays ELSE 0 END),
               max(CASE WHEN liked THEN 1 ELSE 0 END),
               CASE WHEN {mean} < {_end_of_tomorrow()} THEN {mean} END
        FROM ({_latest_plays(connection, condition)}) l JOIN plays USING (listener_id)
        WHERE {condition}
        GROUP BY listener_id, song_id, CASE WHEN {week} < {oldest} THEN {oldest} ELSE {week} END
            {"" if cut is None else f", {seconds} >= {cut}"}
    """


def summed_sessions(connection: Connection, recent_plays: int, condition: str) -> str:
    """Return a query of a listener's id, the start of an hour, and the songs heard in that hour.

    It covers each listener's recent weeks. Past a limit on `recent_plays`, it samples their hours.
    """
    seconds = as_seconds(connection, "played_at")
    hour = as_whole(connection, f"{seconds} / {HOUR}")
    sampled = ceil(_HOURS_PER_CYCLE * _MOST_SESSION_PLAYS / max(recent_plays, 1))
    songs = "group_concat(song_id)" if is_sqlite(connection) else "string_agg(song_id::text, ',')"
    return f"""
        SELECT listener_id, {hour} * {HOUR}, {songs}
        FROM ({_latest_plays(connection, condition)}) l JOIN plays USING (listener_id)
        WHERE {seconds} >= latest - {RECENT_WEEKS * WEEK}
          AND plays = 1 AND NOT coalesce(skipped OR {_IS_SHORT}, false)
          AND {hour} - {hour} / {_HOURS_PER_CYCLE} * {_HOURS_PER_CYCLE} < {sampled}
        GROUP BY 1, 2 HAVING count(*) > 1
    """


def start_of_latest(connection: Connection, share: float) -> float | None:
    """Return the time at which this latest share of the dated plays begins, if any is dated."""
    seconds, execute = as_seconds(connection, "played_at"), connection.exec_driver_sql
    dated = f"FROM plays WHERE {seconds} IS NOT NULL"
    earlier = int(execute(f"SELECT count(*) {dated}").scalar_one() * (1 - share))
    query = f"SELECT {seconds} {dated} ORDER BY 1 LIMIT 1 OFFSET {earlier}"
    start: float | None = execute(query).scalar()
    return start


def as_seconds(connection: Connection, column: str) -> str:
    """Return SQL for a time in whole seconds, which add up exactly on both databases."""
    if is_sqlite(connection):
        return f"round((julianday({column}) - 2440587.5) * 86400)"
    return f"CASE WHEN isfinite({column}) THEN round(date_part('epoch', {column})) END"


def as_whole(connection: Connection, number: str) -> str:
    """Return SQL for a number without its fraction."""
    return f"CAST({number} AS INTEGER)" if is_sqlite(connection) else f"trunc({number})::bigint"


def joined_by_position(connection: Connection, value: str) -> str:
    """Return SQL that joins a value of each of a playlist's entries with commas, in their order."""
    if is_sqlite(connection):  # It reads `playlist_songs` in the order of the primary key.
        return f"group_concat({value})"
    return f"string_agg(({value})::text, ',' ORDER BY position)"


def _latest_plays(connection: Connection, condition: str) -> str:
    seconds = as_seconds(connection, "played_at")
    soon = datetime.fromtimestamp(_end_of_tomorrow(), UTC).date()
    return f"""
        SELECT listener_id, max(CASE WHEN played_at < '{soon}' THEN {seconds} END) AS latest
        FROM plays WHERE {condition} GROUP BY listener_id
    """


def _end_of_tomorrow() -> int:
    """A later time is mistyped, and would make all of a listener's real plays look old."""
    return (int(time()) // DAY + 2) * DAY
