"""Read the songs of published lists, with the details that a player needs to find them.

A view takes several times as long to unpack all lists as DuckDB does. So only the few lists that
the view's rules would change are read through it, and the others are copied as they are stored.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, exists, select, text

from warehouse.data.feedback import read_dismissed
from warehouse.data.restrictions import read_restrictions
from warehouse.db.database import SqlDatabase, driver, is_sqlite
from warehouse.db.workspace import Workspace, open_workspace
from warehouse.errors import BadInputError, NotFoundError
from warehouse.files.resources import read_sql
from warehouse.lookup import find_playlist
from warehouse.results.publishing import require_lists
from warehouse.schema.inputs import listeners, playlists, song_locations
from warehouse.schema.results import published
from warehouse.units import Unit

_ID, _TEXT = "INTEGER", "VARCHAR"
_SONGS = {
    "song_id": _ID,
    **dict.fromkeys(["song_source", "song_key", "artist", "title"], _TEXT),
    **dict.fromkeys(["spotify_id", "isrc", "mbid", "location", "album"], _TEXT),
    "year": "INTEGER",
    "duration": "DOUBLE",
    "flags": _TEXT,
    "version_group": _ID,
}
_LOCATIONS = {"song_id": _ID, "playlist_source": _TEXT, "own_location": _TEXT}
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


class Entry(NamedTuple):
    """One song of a published list."""

    run_id: int
    model: str
    playlist_id: int
    playlist_source: str
    playlist_key: str
    playlist_name: str | None
    rank: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    score: float | None
    origin: str
    spotify_id: str | None
    isrc: str | None
    mbid: str | None
    location: str | None
    album: str | None
    year: int | None
    duration: float | None
    flags: str | None


@dataclass(frozen=True)
class Entries:
    """The entries of some lists, one list after another. DuckDB has them in the view `entries`."""

    workspace: Workspace

    def __iter__(self) -> Iterator[Entry]:
        return map(Entry._make, self.workspace.stream("FROM entries"))


@contextmanager
def read_entries(
    database: SqlDatabase, playlist: str | None, source: str | None, model: str | None
) -> Iterator[Entries]:
    """Read the entries from a single snapshot of the database."""
    with open_workspace() as workspace:
        with database.read() as connection:
            require_lists(connection, model)
            fit_id = connection.scalar(select(published.c.fit_id).filter_by(model=model))
            lists, songs = _stored_lists(connection, fit_id), read_sql("export/songs")
            locations = "SELECT song_id, source, location FROM song_locations "
            if playlist is not None:
                playlist_id = find_playlist(connection, playlist, source)
                lists += f"WHERE u.id = {playlist_id}"
                its_songs = f"SELECT song_id FROM ({_shown(fit_id, [playlist_id])}) v"
                songs += f"WHERE s.id IN ({its_songs})"
                locations += f"WHERE song_id IN ({its_songs})"
            workspace.pull(connection, "locations", _LOCATIONS, locations)
            workspace.pull(connection, "songs", _SONGS, songs)
            workspace.pull(connection, "lists", _LISTS, lists)
            workspace.duck.execute("DELETE FROM lists WHERE playlist_source <> ?", [source])
            _unpack(workspace, connection, fit_id)
        workspace.run("export/entries")
        if not workspace.count("FROM entries"):
            raise BadInputError("There is nothing to export: no such list has any songs.")
        yield Entries(workspace)


def describe(
    connection: Connection, name: str, songs: Sequence[Mapping[str, Any]], source: str | None
) -> Iterator[Entry]:
    """Yield entries for any list, whose rows have a `song_source` and a `song_key`.

    They get the locations of the source that the list is for. Unless `source` says which that is,
    the rows may. If they do not, it is the database's only source, if it has just one.
    """
    query = text(f"{read_sql('export/songs')} WHERE s.source = :source AND s.key = :key")
    only_source = None if source else _only_source(connection)
    for place, song in enumerate(songs, 1):
        names = {"source": song["song_source"], "key": song["song_key"]}
        if not (found := connection.execute(query, names).first()):
            raise NotFoundError(f"The source {names['source']!r} has no song {names['key']!r}.")
        known = {**song, **dict(zip(_SONGS, found, strict=True))}
        known |= {"rank": song.get("rank") or place, "playlist_name": name}
        whose = source or song.get("playlist_source") or song.get("listener_source") or only_source
        own = select(song_locations.c.location).filter_by(song_id=known["song_id"], source=whose)
        known["location"] = connection.scalar(own) or known["location"]
        yield Entry._make(map(known.get, Entry._fields))


def _only_source(connection: Connection) -> str | None:
    """Return the source that has all the playlists and listeners, if locations are kept for any."""
    if not connection.scalar(select(exists(song_locations.select()))):
        return None
    query = select(playlists.c.source).union(select(listeners.c.source)).limit(2)
    sources = connection.scalars(query).all()
    return str(sources[0]) if len(sources) == 1 else None


def _unpack(workspace: Workspace, connection: Connection, fit_id: int | None) -> None:
    """Create `stored` from the stored lists, and `shown` from the view, where that may differ."""
    restrictions = read_restrictions(connection)
    blocked = {song_id for _, song_id in restrictions.blocks}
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
