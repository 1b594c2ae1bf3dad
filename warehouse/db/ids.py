"""Assign ids to new rows while other writers are locked out. No id is ever used twice."""

from collections.abc import Iterable

from sqlalchemy import Connection, Table, text

from warehouse.db import postgres
from warehouse.db.database import is_sqlite
from warehouse.schema import inputs


def lock_catalogue(connection: Connection, *others: Table) -> None:
    """Block other writers from all the input tables, and `others`, until the transaction ends."""
    tables = [item for item in vars(inputs).values() if isinstance(item, Table)]
    lock_tables(connection, [*tables, *others])


def lock_tables(connection: Connection, tables: Iterable[Table]) -> None:
    """Block other writers, but not readers, until the transaction ends. SQLite always does so.

    Name all the tables that the transaction needs in one call. Once it holds these, it fails rather
    than wait more than a few seconds for another lock.
    """
    if not is_sqlite(connection):
        postgres.lock_tables(connection, tables, "SHARE ROW EXCLUSIVE")
        postgres.limit_later_waits(connection)


def reserve_ids(connection: Connection, table: Table, count: int) -> int:
    """Reserve `count` consecutive ids above any that the table has held, and return the first."""
    ask = connection.exec_driver_sql
    highest = ask(f"SELECT max(id) FROM {table}").scalar() or 0
    if is_sqlite(connection):  # SQLite advances its sequence when the rows are inserted.
        issued = ask("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)).scalar()
        return max(highest, issued or 0) + 1
    sequence = ask(f"SELECT pg_get_serial_sequence('{table}', 'id')").scalar()
    issued = ask(f"SELECT last_value - (NOT is_called)::int FROM {sequence}").scalar()
    last = max(highest, issued or 0)
    if count:
        connection.execute(
            text("SELECT setval(:name, :id)"), {"name": sequence, "id": last + count}
        )
    return last + 1
