"""Read the songs of published lists, with the details that a player needs to find them.

A view takes several times as long to unpack all playlists' lists as DuckDB does. So only the few
that the view's rules would change are read through it, and the rest are copied as they are stored.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import numpy as np
from sqlalchemy import Connection, select

from warehouse.data.feedback import read_dismissed
from warehouse.data.playable import EVERY_SOURCE
from warehouse.data.restrictions import read_restrictions
from warehouse.db.database import SqlDatabase, driver, fetch_all, is_sqlite
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.errors import BadInputError
from warehouse.exporters.selection import Entries, Selection
from warehouse.exporters.songs import pull_songs
from warehouse.exporters.views import pull_listeners_lists, pull_shelves
from warehouse.lookup import find_unit
from warehouse.results.publishing import require_lists
from warehouse.results.stored_models import needs_files, published_fits
from warehouse.schema.results import fits, published
from warehouse.units import Unit, unit_and_key

_ID, _TEXT = "INTEGER", "VARCHAR"
_LISTS = {"playlist_id": _ID, "run_id": _ID} | dict.fromkeys(
    [
        "model",
        "playlist_source",
        "playlist_key",
        "playlist_name",
        "avoid",
        "song_ids",
        "scores",
        "origins",
        "held",
    ],
    _TEXT,
)
_SHOWN = {
    "playlist_id": _ID,
    "rank": _ID,
    "song_id": _ID,
    "score": "DOUBLE",
    "from_model": "BOOLEAN",
}
_PLAYLISTS_AT_ONCE = 10_000


@contextmanager
def read_entries(
    database: SqlDatabase, selection: Selection
) -> Iterator[tuple[Entries, tuple[str | None, str | None]]]:
    """Read the entries from a single snapshot of the database.

    With them come the source and the key that they are limited to, as far as they are.
    """
    with open_workspace() as workspace:
        with database.read() as connection:
            require_lists(connection, selection.model)
            fit_id = connection.scalar(select(published.c.fit_id).filter_by(model=selection.model))
            unit, unit_id = _unit(connection, selection), None
            source, key = selection.source, selection.key
            if key is not None:
                unit_id = find_unit(connection, unit, key, source)
                whose = select(*unit.table.c["source", "key"]).filter_by(id=unit_id)
                source, key = connection.execute(whose).one()
            if selection.of_shelves:
                pull_shelves(workspace, connection, selection, unit, unit_id)
            elif unit is Unit.LISTENER:
                pull_listeners_lists(workspace, connection, selection, unit_id, fit_id)
            else:
                _pull_playlists_lists(workspace, connection, source, unit_id, fit_id)
        yield Entries(workspace, unit, selection.of_shelves), (source, key)


def _unit(connection: Connection, selection: Selection) -> Unit:
    """Return whose lists are meant. Unless that is said, it is playlists', if they have any."""
    fitted = select(fits.c.id).join(published, published.c.fit_id == fits.c.id)
    if selection.model is not None:
        fitted = fitted.where(published.c.model == selection.model)
    have_lists = [unit for unit in Unit if connection.scalar(fitted.where(unit.is_fitted).limit(1))]
    if selection.key is None:
        return Unit.LISTENER if selection.shelves else have_lists[0]
    unit, _ = unit_and_key(selection.playlist, selection.listener)
    if selection.model is not None and unit not in have_lists:
        raise BadInputError(
            f"{selection.model!r} has lists for {have_lists[0].plural}, and none for {unit.plural}."
        )
    return unit


def _pull_playlists_lists(
    workspace: Workspace,
    connection: Connection,
    source: str | None,
    playlist_id: int | None,
    fit_id: int | None,
) -> None:
    lists, song_ids = _stored_lists(connection, fit_id), None
    if playlist_id is not None:
        lists += f"WHERE u.id = {playlist_id}"
        its_songs = f"SELECT song_id FROM ({_shown(fit_id, [playlist_id])}) v"
        song_ids = [song_id for (song_id,) in fetch_all(connection, its_songs)]
    pull_songs(workspace, connection, song_ids)
    workspace.pull(connection, "lists", _LISTS, lists)
    workspace.duck.execute("DELETE FROM lists WHERE playlist_source <> ?", [source])
    _unpack(workspace, connection, fit_id)
    workspace.run("export/entries")


def _unpack(workspace: Workspace, connection: Connection, fit_id: int | None) -> None:
    """Create `stored` from the stored lists, and `shown` from the view, where that may differ."""
    restrictions = read_restrictions(connection, playable=needs_files(published_fits(connection)))
    blocked = {song_id for _, song_id in restrictions.blocks}
    if playable := restrictions.playable:
        blocked.update(np.setdiff1d(restrictions.song_ids, playable.songs[EVERY_SOURCE]).tolist())
    blocked.update(read_dismissed(connection, Unit.PLAYLIST).song_ids.tolist())
    workspace.load("blocked", {"song_id": _ID}, zip(blocked, strict=True))
    workspace.load("flagged", {"song_id": _ID, "flags": _TEXT}, restrictions.flags.items())
    altered = [playlist_id for (playlist_id,) in workspace.run("export/stored").fetchall()]
    batches = (
        driver(connection).execute(_shown(fit_id, altered[start : start + _PLAYLISTS_AT_ONCE]))
        for start in range(0, len(altered), _PLAYLISTS_AT_ONCE)
    )
    workspace.load("shown", _SHOWN, chain.from_iterable(batches))


def _stored_lists(connection: Connection, fit_id: int | None) -> str:
    """Return the query for each playlist's list of this fit, or else of the one it is served."""
    served = (
        "(SELECT fit_id FROM playlist_models JOIN published USING (model) WHERE playlist_id = u.id)"
    )
    held = "json_group_array" if is_sqlite(connection) else "array_agg"
    return f"""
        SELECT u.id, f.run_id, f.model, u.source, u.key, u.name,
               coalesce(u.avoid, '') || '|' || coalesce(r.avoid, '') AS avoid,
               l.song_ids, l.scores, l.origins,
               (SELECT {held}(song_id) FROM playlist_songs WHERE playlist_id = u.id) AS held
        FROM playlists u
        JOIN fits f ON f.id = {fit_id or served}
        JOIN runs r ON r.id = f.run_id
        LEFT JOIN lists l ON l.fit_id = f.id AND l.playlist_id = u.id
    """


def _shown(fit_id: int | None, playlist_ids: Sequence[int]) -> str:
    """Return the query for the songs that a view shows of these playlists' lists."""
    view, condition = (
        "served_recommendations",
        f"playlist_id IN ({', '.join(map(str, playlist_ids))})",
    )
    if fit_id:
        view = "current_recommendations"
        condition += f" AND model = (SELECT model FROM fits WHERE id = {fit_id})"
    columns = "playlist_id, rank, song_id, score, origin = 'model' AS from_model"
    return f"SELECT {columns} FROM {view} WHERE {condition}"
