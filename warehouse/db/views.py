"""Make the views from their files in `sql/views/`. This is done after each migration."""

import re

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from sqlalchemy import Connection

from warehouse.db.database import driver, is_sqlite
from warehouse.files.resources import SQL

_NOBODY = """(
    SELECT 0 AS id, CAST(NULL AS TEXT) AS source, CAST(NULL AS TEXT) AS key,
           CAST(NULL AS TEXT) AS avoid
)"""
# The views that a template defines, with its arguments for each.
_LIST_VIEWS: dict[str, dict[str, object]] = {
    "current_recommendations": {"unit": "playlist", "served": False},
    "served_recommendations": {"unit": "playlist", "served": True},
    "current_listener_recommendations": {"unit": "listener", "served": False},
    "served_listener_recommendations": {"unit": "listener", "served": True},
    "newcomer_recommendations": {"unit": "listener", "served": True, "units": _NOBODY},
}
_TEMPLATES: dict[str, dict[str, dict[str, object]]] = {
    "lists.sql.jinja": _LIST_VIEWS,
    "shelves.sql.jinja": {"served_shelves": {}},
    "similar.sql.jinja": {"similar_songs": {"unit": "song"}, "similar_artists": {"unit": "artist"}},
    "models.sql.jinja": {f"{unit}_models": {"unit": unit} for unit in ("playlist", "listener")},
    "times_recommended.sql.jinja": {"times_recommended": {}},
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


def view_names(connection: Connection) -> list[str]:
    return [*_queries(connection)]


def _queries(connection: Connection) -> dict[str, str]:
    """Return each view's query by name. No view reads another, so any order will do."""
    folder = SQL / "views"
    files = sorted([*folder.glob("*.sql"), *(folder / connection.dialect.name).glob("*.sql")])
    queries = {path.stem: path.read_text(encoding="utf-8") for path in files}
    templates = Environment(loader=FileSystemLoader(folder), undefined=StrictUndefined)
    for file, views in _TEMPLATES.items():
        for name, arguments in views.items():
            query = templates.get_template(file).render(arguments, sqlite=is_sqlite(connection))
            queries[name] = re.sub(r"\n\s*\n", "\n", query).strip()
    return queries
