"""Make the views from their files in `sql/views/`. This is done after each migration."""

import re

from jinja2 import StrictUndefined, Template
from sqlalchemy import Connection

from warehouse.db.database import driver, is_sqlite
from warehouse.files.resources import SQL

# The views that `lists.sql.jinja` defines, with the template's arguments for each.
_LIST_VIEWS = {
    "current_recommendations": {"unit": "playlist", "served": False},
    "served_recommendations": {"unit": "playlist", "served": True},
    "current_listener_recommendations": {"unit": "listener", "served": False},
    "served_listener_recommendations": {"unit": "listener", "served": True},
}


def create_views(connection: Connection) -> None:
    """Create every view, or on PostgreSQL replace it in place.

    Replacing keeps a view's grants and the views built on it, but a view may then gain columns
    only at the end.
    """
    create = "CREATE VIEW" if is_sqlite(connection) else "CREATE OR REPLACE VIEW"
    for name, query in _queries(connection).items():
        driver(connection).execute(f"{create} {name} AS\n{query}")


def drop_views(connection: Connection) -> None:
    for name in _queries(connection):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")


def _queries(connection: Connection) -> dict[str, str]:
    """Return each view's query by name. No view reads another, so any order will do."""
    folder = SQL / "views"
    files = sorted([*folder.glob("*.sql"), *(folder / connection.dialect.name).glob("*.sql")])
    queries = {path.stem: path.read_text(encoding="utf-8") for path in files}
    source = (folder / "lists.sql.jinja").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined)
    for name, arguments in _LIST_VIEWS.items():
        query = template.render(arguments, sqlite=is_sqlite(connection))
        queries[name] = re.sub(r"\n\s*\n", "\n", query).strip()
    return queries
