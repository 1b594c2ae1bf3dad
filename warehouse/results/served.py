"""Read published lists as the views show them."""

from itertools import islice

from sqlalchemy import Connection, func, select

from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_where
from warehouse.errors import BadInputError
from warehouse.lookup import find_asker
from warehouse.results.publishing import require_lists
from warehouse.schema.results import fits, published, runs
from warehouse.units import Unit, unit_and_key
from warehouse.wording import option

_NEWCOMERS_SHELF = {
    "shelf": "discover",
    "shelf_rank": 1,
    "reason": "Popular with other listeners",
}
_DISCOVER = (
    select(func.coalesce(runs.c.discover_title, "Discover"), runs.c.discover_size)
    .join_from(published, fits, fits.c.id == published.c.fit_id)
    .join(runs, runs.c.id == fits.c.run_id)
    .where(Unit.LISTENER.is_served)
)


def read_lists(
    database: SqlDatabase,
    *,
    playlist: str | None = None,
    listener: str | None = None,
    model: str | None = None,
    source: str | None = None,
) -> Rows:
    """Return the lists of one playlist, one listener, or by default all playlists.

    They are the served lists, unless `model` names a published model.
    """
    unit, key = unit_and_key(playlist, listener)
    with database.read() as connection:
        wanted: dict[str, object] = {"model": model, f"{unit}_source": source}
        if key is not None:
            wanted[f"{unit}_id"] = find_asker(connection, unit, key, source)
        require_lists(connection, model)
        if key is not None and wanted[f"{unit}_id"] is None:
            return _newcomers_list(connection, key, source)
        given = {column: value for column, value in wanted.items() if value is not None}
        rows = rows_where(connection, unit.view(served=model is None), **given)
    return rows.ordered(f"{unit}_source", f"{unit}_key", "rank")


def read_shelves(
    database: SqlDatabase,
    *,
    playlist: str | None = None,
    listener: str | None = None,
    shelf: str | None = None,
    source: str | None = None,
) -> Rows:
    """Return one listener's or playlist's shelves, or one of them, in the order of a home page."""
    unit, key = unit_and_key(playlist, listener)
    if key is None:
        raise BadInputError(f"Give {option('listener')} or {option('playlist')}.")
    with database.read() as connection:
        unit_id = find_asker(connection, unit, key, source)
        require_lists(connection, None)
        wanted = {"unit": unit, "unit_id": unit_id or 0} | ({"shelf": shelf} if shelf else {})
        rows = rows_where(connection, "served_shelves", **wanted).ordered("shelf_rank", "rank")
        if unit_id is not None or shelf not in (None, "discover"):
            return rows
        columns, popular = _newcomers_list(connection, key, source)
        title, size = connection.execute(_DISCOVER).first() or (None, 0)
    on_shelf = {"unit": unit, "source": source, "key": key, "shelf_title": title} | _NEWCOMERS_SHELF
    songs = (dict(zip(columns, row, strict=True)) | on_shelf for row in islice(popular, size))
    return Rows(rows.columns, [tuple(map(song.get, rows.columns)) for song in songs])


def _newcomers_list(connection: Connection, key: str, source: str | None) -> Rows:
    columns, values = rows_where(connection, "newcomer_recommendations").ordered("rank")
    own = {"listener_source": source, "listener_key": key, "listener_id": None}
    return Rows(columns, [tuple(map(own.get, columns, row)) for row in values])


def served_model(database: SqlDatabase, unit: Unit = Unit.PLAYLIST) -> str | None:
    """Return the name of the model that playlists or listeners get, outside any experiment."""
    with database.read() as connection:
        name: str | None = connection.scalar(select(published.c.model).where(unit.is_served))
    return name
