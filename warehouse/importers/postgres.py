"""What a bulk import needs on PostgreSQL alone: locks, sequences and a fast first load."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.errors import InsufficientPrivilege, LockNotAvailable
from sqlalchemy import Connection, Table, text
from sqlalchemy.exc import DBAPIError

from warehouse.schema import catalogue

BULK_ROWS = 20_000


def lock_catalogue(connection: Connection) -> None:
    """Make other writers wait until the transaction ends. Readers carry on."""
    tables = [table.name for table in vars(catalogue).values() if isinstance(table, Table)]
    connection.exec_driver_sql(f"LOCK {', '.join(tables)} IN SHARE ROW EXCLUSIVE MODE")


def last_id(connection: Connection, table: Table) -> int:
    query = f"SELECT last_value - (NOT is_called)::int FROM {_sequence(connection, table)}"
    return int(connection.exec_driver_sql(query).scalar_one())


def set_last_id(connection: Connection, table: Table, value: int) -> None:
    connection.execute(
        text("SELECT setval(:sequence, :value)"),
        {"sequence": _sequence(connection, table), "value": value},
    )


@contextmanager
def bulk_load(connection: Connection, table: Table) -> Iterator[None]:
    """Around a large COPY. Checking foreign keys once, after it, is many times faster than by row."""
    foreign_keys = _drop_foreign_keys(connection, table) if _is_new(connection, table) else {}
    yield
    for name, definition in foreign_keys.items():
        connection.exec_driver_sql(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
    connection.exec_driver_sql(f"ANALYZE {table}")


def _is_new(connection: Connection, table: Table) -> bool:
    """Whether this is a first load. A table that the import has just emptied still has its size."""
    return bool(connection.scalar(text("SELECT pg_relation_size(:t) = 0"), {"t": table.name}))


def _drop_foreign_keys(connection: Connection, table: Table) -> dict[str, str]:
    """Their definitions by name. They stay if the role is not the owner, or someone is reading."""
    keys = connection.execute(
        text("""
            SELECT quote_ident(conname), pg_get_constraintdef(oid), confrelid::regclass::text
            FROM pg_constraint WHERE conrelid = CAST(:table AS regclass) AND contype = 'f'
        """),
        {"table": table.name},
    ).all()
    try:
        with connection.begin_nested():
            for name, _, parent in keys:
                connection.exec_driver_sql(f"LOCK {table}, {parent} NOWAIT")
                connection.exec_driver_sql(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
    except DBAPIError as error:
        if isinstance(error.orig, InsufficientPrivilege | LockNotAvailable):
            return {}
        raise
    return {name: definition for name, definition, _ in keys}


def _sequence(connection: Connection, table: Table) -> str:
    query = text("SELECT pg_get_serial_sequence(:table, 'id')")
    return str(connection.scalar(query, {"table": table.name}))
