"""Speed up large inserts several times over by creating indexes and foreign keys afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from sqlalchemy import Connection, Table, text

from warehouse.db.database import driver, is_sqlite
from warehouse.db.postgres import try_lock_tables
from warehouse.db.sqlite import sorting_quickly
from warehouse.schema.inputs import playlist_songs, plays, ratings

BULK_ROWS = 20_000


def is_first_load(connection: Connection) -> bool:
    """Check that there are no playlist entries, ratings or plays yet for a reader to depend on."""
    return all(_is_empty(connection, table) for table in (playlist_songs, ratings, plays))


@contextmanager
def bulk_insert(connection: Connection, table: Table, *, first_load: bool) -> Iterator[None]:
    """Drop the table's indexes and foreign keys during a large insert, and then restore them.

    This blocks readers, so it is done only on the first load, or on SQLite, whose readers never
    wait, if the table is empty. On PostgreSQL, the table's statistics are refreshed in any case.
    """
    execute = connection.exec_driver_sql
    if is_sqlite(connection):
        may_drop = first_load or _is_empty(connection, table)
    else:
        may_drop = first_load and _try_exclusive_lock(connection, table)
    if may_drop:
        foreign_keys = {} if is_sqlite(connection) else _foreign_keys(connection, table)
        for name in foreign_keys:
            execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        for index in table.indexes:
            index.drop(connection, checkfirst=True)
        yield
        with sorting_quickly(driver(connection)) if is_sqlite(connection) else nullcontext():
            for index in table.indexes:
                index.create(connection)
        for name, definition in foreign_keys.items():
            execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
    else:
        yield
    if not is_sqlite(connection):
        execute(f"ANALYZE {table}")


def _is_empty(connection: Connection, table: Table) -> bool:
    return connection.exec_driver_sql(f"SELECT 1 FROM {table} LIMIT 1").first() is None


def _try_exclusive_lock(connection: Connection, table: Table) -> bool:
    """Try to lock the table and the tables it references, and return whether that succeeded.

    It fails if someone is reading them or if the database role does not own them.
    """
    tables = [table.name, *(key.column.table.name for key in table.foreign_keys)]
    owns = text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass(:t)")
    is_owner = all(connection.scalar(owns, {"t": name}) for name in tables)
    return is_owner and try_lock_tables(connection, tables, "ACCESS EXCLUSIVE")


def _foreign_keys(connection: Connection, table: Table) -> dict[str, str]:
    query = text("""
        SELECT quote_ident(conname), pg_get_constraintdef(oid)
        FROM pg_constraint WHERE conrelid = to_regclass(:table) AND contype = 'f'
    """)
    return {row[0]: row[1] for row in connection.execute(query, {"table": table.name})}
