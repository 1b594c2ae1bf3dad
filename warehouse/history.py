"""Read the plays, summed by the database for each listener and song."""

from sqlalchemy import Connection

from warehouse.db.database import is_sqlite
from warehouse.db.workspace import Workspace
from warehouse.schema.inputs import SHORTEST_LISTEN_MS

_COLUMNS = {"listener_id": "BIGINT", "song_id": "BIGINT"} | dict.fromkeys(
    ["plays", "listens", "skips", "liked", "seconds"], "DOUBLE"
)
_IS_SHORT = f"ms_played < {SHORTEST_LISTEN_MS}"


def pull_plays(
    workspace: Workspace, connection: Connection, latest_share: float | None = None
) -> float | None:
    """Make the workspace's table `played`.

    With `latest_share`, that share of the dated plays is summed apart from the others. The result
    is then the time at which they begin, if any play is dated.
    """
    seconds = "round(date_part('epoch', played_at))"
    if is_sqlite(connection):
        seconds = "round((julianday(played_at) - 2440587.5) * 86400)"
    cut = None if latest_share is None else _cut(connection, seconds, latest_share)
    query = f"""
        SELECT listener_id, song_id, sum(plays),
               sum(CASE WHEN skipped OR {_IS_SHORT} THEN 0 ELSE plays END),
               sum(CASE WHEN coalesce(skipped, {_IS_SHORT}) THEN plays ELSE 0 END),
               max(CASE WHEN liked THEN 1 ELSE 0 END), avg({seconds})
        FROM plays
        GROUP BY listener_id, song_id {"" if cut is None else f", {seconds} >= {cut}"}
    """
    workspace.pull(connection, "played", _COLUMNS, query)
    return cut


def _cut(connection: Connection, seconds: str, latest_share: float) -> float | None:
    dated = f"FROM plays WHERE {seconds} IS NOT NULL"
    earlier = int(
        connection.exec_driver_sql(f"SELECT count(*) {dated}").scalar_one() * (1 - latest_share)
    )
    cut: float | None = connection.exec_driver_sql(
        f"SELECT {seconds} {dated} ORDER BY 1 LIMIT 1 OFFSET {earlier}"
    ).scalar()
    return cut
