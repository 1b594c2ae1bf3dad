"""Read the plays, summed by the database for each listener and song."""

from sqlalchemy import Connection

from warehouse.db.database import is_sqlite
from warehouse.schema.inputs import SHORTEST_LISTEN_MS

SUMS = ("plays", "listens", "skips", "liked", "seconds")
_IS_SHORT = f"ms_played < {SHORTEST_LISTEN_MS}"


def summed_plays(connection: Connection, where: str = "", cut: float | None = None) -> str:
    """Return a query of each listener's id, each song's id and the `SUMS`.

    With `cut`, the plays before that time, those since and the undated ones are summed apart.
    """
    seconds = _seconds(connection)
    return f"""
        SELECT listener_id, song_id, sum(plays),
               sum(CASE WHEN skipped OR {_IS_SHORT} THEN 0 ELSE plays END),
               sum(CASE WHEN coalesce(skipped, {_IS_SHORT}) THEN plays ELSE 0 END),
               max(CASE WHEN liked THEN 1 ELSE 0 END), avg({seconds})
        FROM plays {where}
        GROUP BY listener_id, song_id {"" if cut is None else f", {seconds} >= {cut}"}
    """


def start_of_latest(connection: Connection, share: float) -> float | None:
    """Return the time at which this latest share of the dated plays begins, if any is dated."""
    seconds, execute = _seconds(connection), connection.exec_driver_sql
    dated = f"FROM plays WHERE {seconds} IS NOT NULL"
    earlier = int(execute(f"SELECT count(*) {dated}").scalar_one() * (1 - share))
    query = f"SELECT {seconds} {dated} ORDER BY 1 LIMIT 1 OFFSET {earlier}"
    start: float | None = execute(query).scalar()
    return start


def _seconds(connection: Connection) -> str:
    """Whole seconds add up exactly, so that both databases give the same mean."""
    if is_sqlite(connection):
        return "round((julianday(played_at) - 2440587.5) * 86400)"
    return "CASE WHEN isfinite(played_at) THEN round(date_part('epoch', played_at)) END"
