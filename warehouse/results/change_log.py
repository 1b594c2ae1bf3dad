"""The log of changed playlists and listeners, which tells a refresh whose lists to make."""

from collections.abc import Iterator
from itertools import product

from sqlalchemy import Connection, delete, exists, func, insert, literal, select, update

from warehouse.db.database import SqlDatabase, is_sqlite
from warehouse.db.locks import publish_lock
from warehouse.schema.experiments import IS_FEEDBACK
from warehouse.schema.inputs import listeners, playlists
from warehouse.schema.operations import changes, stored_models
from warehouse.units import Unit

_COUNTER = "stamp"  # A row of this unit keeps a stamp from being given twice.
_IS_NEW = changes.c.stamp.is_(None)
_DETAILS = {Unit.PLAYLIST: "name, avoid, owner, source", Unit.LISTENER: "avoid, key, source"}
_WRITES = [("INSERT", "NEW"), ("UPDATE", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")]
_DROP_REPEATS = """
    DELETE FROM changes WHERE (stamp, unit, unit_id) IN (
        SELECT stamp, unit, unit_id
        FROM (SELECT *, max(stamp) OVER (PARTITION BY unit, unit_id) AS latest FROM changes) c
        WHERE stamp < latest
    )
"""


def stamp_changes(database: SqlDatabase) -> int:
    """Stamp the new changes, and return the stamp. Data that is read afterwards includes them."""
    with publish_lock(database) as connection:
        for statement in _sqlite_triggers() if database.is_sqlite else ():
            connection.exec_driver_sql(statement)
        stamp: int = (connection.scalar(select(func.max(changes.c.stamp))) or 0) + 1
        connection.execute(insert(changes).values(unit=_COUNTER, unit_id=0, stamp=stamp))
        connection.execute(update(changes).where(_IS_NEW).values(stamp=stamp))
        owners = (
            select(literal("listener"), listeners.c.id, literal(stamp))
            .join_from(changes, playlists, playlists.c.id == changes.c.unit_id)
            .where(changes.c.stamp == stamp, changes.c.unit == Unit.PLAYLIST)
            .where(listeners.c.source == playlists.c.source, listeners.c.key == playlists.c.owner)
        )
        connection.execute(
            insert(changes).from_select(["unit", "unit_id", "stamp"], owners.distinct())
        )
    return stamp


def has_new_changes(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(_IS_NEW))))


def changed_since(connection: Connection, unit: Unit, stamp: int) -> list[int]:
    """Return the ids of the playlists or listeners that have a change with a later stamp."""
    later = select(changes.c.unit_id).where(changes.c.stamp > stamp, changes.c.unit == unit)
    return sorted(set(connection.scalars(later)))


def prune_changes(connection: Connection) -> None:
    """Delete the changes that every stored model has seen, and all but each unit's last.

    The caller must hold the lock on nightly runs.
    """
    needless = delete(changes).where(changes.c.unit != _COUNTER)
    if (seen := connection.scalar(select(func.min(stored_models.c.stamp)))) is not None:
        needless = needless.where(changes.c.stamp <= seen)
    connection.execute(needless)
    if not is_sqlite(connection):
        # The log swings between one row and millions, so its statistics are usually wrong. A plan
        # for one row would look for repeats anew for every row.
        connection.exec_driver_sql("SET LOCAL enable_nestloop = off")
    connection.exec_driver_sql(_DROP_REPEATS)


def _sqlite_triggers() -> Iterator[str]:
    """Yield the statements that create the triggers, which a migration has made on PostgreSQL."""

    def trigger(name: str, event: str, table: str, unit: Unit, unit_id: str, only: str = "") -> str:
        return f"""
            CREATE TRIGGER IF NOT EXISTS segue_log_{table}_{name} AFTER {event} ON {table}
            WHEN {only}{unit_id} IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM changes
                WHERE stamp IS NULL AND unit = '{unit}' AND unit_id = {unit_id}
            )
            BEGIN INSERT INTO changes (unit, unit_id) VALUES ('{unit}', {unit_id}); END
        """

    for unit, (event, row) in product(Unit, _WRITES):
        name, unit_id = f"{event}_{row}".lower(), f"{row}.{unit}_id"
        for table in unit.song_tables:
            yield trigger(name, event, table.name, unit, unit_id)
        yield trigger(f"{unit}_{name}", event, "events", unit, unit_id, f"{row}.{IS_FEEDBACK} AND ")
    for unit, columns in _DETAILS.items():
        yield trigger("insert", "INSERT", f"{unit}s", unit, "NEW.id")
        yield trigger("update", f"UPDATE OF {columns}", f"{unit}s", unit, "NEW.id")
    owner = "(SELECT id FROM listeners WHERE source = OLD.source AND key = OLD.owner)"
    yield trigger("owner", "UPDATE OF owner, source", "playlists", Unit.LISTENER, owner)
    yield trigger("delete", "DELETE", "playlists", Unit.LISTENER, owner)
