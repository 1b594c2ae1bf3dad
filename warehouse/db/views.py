"""The views of `sql/views/`. They are made from their files after each migration."""

from pathlib import Path

from sqlalchemy import Connection

from warehouse.db.database import driver, is_sqlite
from warehouse.files.resources import SQL


def create_views(connection: Connection) -> None:
    """On PostgreSQL a view is replaced in place, which keeps its grants and the views built on it.

    For the same reason, a view's file may gain columns only at the end.
    """
    create = "CREATE VIEW" if is_sqlite(connection) else "CREATE OR REPLACE VIEW"
    for path in _files(connection):
        driver(connection).execute(f"{create} {path.stem} AS\n{path.read_text(encoding='utf-8')}")


def drop_views(connection: Connection) -> None:
    for path in _files(connection):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {path.stem}")


def _files(connection: Connection) -> list[Path]:
    """No view of ours reads another, so their order is free."""
    folder = SQL / "views"
    return sorted([*folder.glob("*.sql"), *(folder / connection.dialect.name).glob("*.sql")])
