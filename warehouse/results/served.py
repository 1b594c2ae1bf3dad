"""Read published lists as the views show them."""

from sqlalchemy import select

from warehouse.db.database import Database
from warehouse.db.query import Rows, rows_where
from warehouse.errors import BadInputError
from warehouse.lookup import find_listener, find_playlist
from warehouse.results.publishing import require_lists
from warehouse.schema.results import published


def read_lists(
    database: Database,
    *,
    playlist: str | None = None,
    listener: str | None = None,
    model: str | None = None,
    source: str | None = None,
) -> Rows:
    """Return the lists of one playlist, one listener, or by default all playlists.

    They are the served lists, unless `model` names a published model.
    """
    if playlist is not None and listener is not None:
        raise BadInputError("Give `playlist=` or `listener=`, not both.")
    unit, infix = ("playlist", "") if listener is None else ("listener", "listener_")
    view = f"{'served' if model is None else 'current'}_{infix}recommendations"
    with database.read() as connection:
        wanted: dict[str, object] = {"model": model, f"{unit}_source": source}
        if playlist is not None:
            wanted["playlist_id"] = find_playlist(connection, playlist, source)
        if listener is not None:
            wanted["listener_id"] = find_listener(connection, listener, source)
        require_lists(connection, model)
        given = {column: value for column, value in wanted.items() if value is not None}
        columns, values = rows_where(connection, view, **given)
    order = [columns.index(name) for name in (f"{unit}_source", f"{unit}_key", "rank")]
    return Rows(columns, sorted(values, key=lambda row: [row[place] for place in order]))


def served_model(database: Database, unit: str = "playlist") -> str | None:
    """Return the name of the model that playlists or listeners get, outside any experiment."""
    is_served = published.c.served if unit == "playlist" else published.c.serves_listeners
    with database.read() as connection:
        name: str | None = connection.scalar(select(published.c.model).where(is_served))
    return name
