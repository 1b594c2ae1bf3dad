"""Read listeners' lists and anyone's shelves, as the views show them."""

from sqlalchemy import Connection

from warehouse.db.workspace import Workspace
from warehouse.exporters.selection import Selection
from warehouse.exporters.songs import pull_songs
from warehouse.units import Unit

_ID, _TEXT = "INTEGER", "VARCHAR"
_SHARED = {"run_id": _ID, "rank": _ID, "song_id": _ID, "score": "DOUBLE", "origin": _TEXT}
_WHOSE = {"unit_id": _ID, "source": _TEXT, "key": _TEXT}
_OF_SHELVES = {"shelf": _TEXT, "shelf_title": _TEXT, "reason": _TEXT, "shelf_rank": _ID}
_FEW_SONGS = 10_000  # For more than these, it is quicker to copy all songs.


def pull_listeners_lists(
    workspace: Workspace,
    connection: Connection,
    selection: Selection,
    listener_id: int | None,
    fit_id: int | None,
) -> None:
    """Create the view `entries`, from the lists of this fit or else from the served ones."""
    query = f"""
        SELECT {", ".join(_SHARED)}, listener_id, listener_source, listener_key, model
        FROM {Unit.LISTENER.view(served=fit_id is None)} WHERE true
    """
    if listener_id is not None:
        query += f" AND listener_id = {listener_id}"
    if fit_id is not None:
        query += f" AND model = (SELECT model FROM fits WHERE id = {fit_id})"
    workspace.pull(connection, "shown", _SHARED | _WHOSE | {"model": _TEXT}, query)
    columns = "model, unit_id AS listener_id, source AS listener_source, key AS listener_key"
    _describe(workspace, connection, selection, columns, "unit_id, rank")


def pull_shelves(
    workspace: Workspace,
    connection: Connection,
    selection: Selection,
    unit: Unit,
    unit_id: int | None,
) -> None:
    """Create the view `entries`, from the shelves of this unit or else from those of all."""
    wanted = _SHARED | _WHOSE | _OF_SHELVES
    name = "(SELECT name FROM playlists WHERE id = unit_id)" if unit is Unit.PLAYLIST else "key"
    query = f"SELECT {', '.join(wanted)}, {name} FROM served_shelves WHERE unit = '{unit}'"
    if unit_id is not None:
        query += f" AND unit_id = {unit_id}"
    workspace.pull(connection, "shown", wanted | {"playlist_name": _TEXT}, query)
    workspace.duck.execute("DELETE FROM shown WHERE shelf <> ?", [selection.shelf])
    columns = f"unit_id AS {unit}_id, source AS {unit}_source, key AS {unit}_key"
    columns += ", playlist_name" * (unit is Unit.PLAYLIST) + ", shelf, shelf_title, reason"
    _describe(workspace, connection, selection, columns, "unit_id, shelf_rank, shelf, rank")


def _describe(
    workspace: Workspace, connection: Connection, selection: Selection, columns: str, order: str
) -> None:
    workspace.duck.execute("DELETE FROM shown WHERE source <> ?", [selection.source])
    ids = [song_id for (song_id,) in workspace.stream("SELECT DISTINCT song_id FROM shown")]
    pull_songs(workspace, connection, ids if len(ids) <= _FEW_SONGS else None)
    workspace.duck.execute(f"""
        CREATE VIEW entries AS
        SELECT run_id, {columns}, rank, song_source, song_key, artist, title, score, origin,
               spotify_id, isrc, mbid, coalesce(own_location, location) AS location,
               album, year, duration, flags
        FROM shown JOIN songs USING (song_id) LEFT JOIN locations USING (song_id, source)
        ORDER BY {order}
    """)
