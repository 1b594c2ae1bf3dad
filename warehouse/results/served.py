"""Read published lists as the views show them."""

from sqlalchemy import select

from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_where
from warehouse.errors import BadInputError
from warehouse.lookup import find_unit
from warehouse.results.publishing import require_lists
from warehouse.schema.results import published
from warehouse.units import Unit
from warehouse.wording import option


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
    if playlist is not None and listener is not None:
        raise BadInputError(f"Give {option('playlist')} or {option('listener')}, not both.")
    unit, key = (Unit.PLAYLIST, playlist) if listener is None else (Unit.LISTENER, listener)
    with database.read() as connection:
        wanted: dict[str, object] = {"model": model, f"{unit}_source": source}
        if key is not None:
            wanted[f"{unit}_id"] = find_unit(connection, unit, key, source)
        require_lists(connection, model)
        given = {column: value for column, value in wanted.items() if value is not None}
        columns, values = rows_where(connection, unit.view(served=model is None), **given)
    order = [columns.index(name) for name in (f"{unit}_source", f"{unit}_key", "rank")]
    return Rows(columns, sorted(values, key=lambda row: [row[place] for place in order]))


def served_model(database: SqlDatabase, unit: Unit = Unit.PLAYLIST) -> str | None:
    """Return the name of the model that playlists or listeners get, outside any experiment."""
    with database.read() as connection:
        name: str | None = connection.scalar(select(published.c.model).where(unit.is_served))
    return name
