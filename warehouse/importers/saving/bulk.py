"""Speed up large inserts several times over by creating indexes and foreign keys afterwards."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table, text

from warehouse.db.database import is_sqlite
from warehouse.db.postgres import try_lock_tables
from warehouse.schema.inputs import playlist_songs, ratings

BULK_ROWS = 20_000


def is_first_load(connection: Connection) -> bool:
    """Check that there are no playlist entries or ratings yet, so no reader depends on the data."""
    query = f"SELECT EXISTS (SELECT 1 FROM {playlist_songs}) OR EXISTS (SELECT 1 FROM {ratings})"
    return not connection.exec_driver_sql(query).scalar()


@contextmanager
def bulk_insert(connection: Connection, table: Table, *, first_load: bool) -> Iterator[None]:
    """Drop the table's indexes and foreign keys during a large insert, and then restore them.

    This blocks readers, so it is done only on the first load. On PostgreSQL, the table's statistics
    are refreshed in either case.
    """
    execute = connection.exec_driver_sql
    if first_load and (is_sqlite(connection) or _try_exclusive_lock(connection, table)):
        foreign_keys = {} if is_sqlite(connection) else _foreign_keys(connection, table)
        for name in foreign_keys:
            execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        for index in table.indexes:
            index.drop(connection, checkfirst=True)
        yield
        for index in table.indexes:
            index.create(connection)
        for name, definition in foreign_keys.items():
            execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
    else:
        yield
    if not is_sqlite(connection):
        execute(f"ANALYZE {table}")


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
