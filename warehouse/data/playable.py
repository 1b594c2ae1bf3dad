"""Read which songs have a file, which is what `rules.playable` asks of them.

A song has a file for a playlist or a listener if everybody's location is one, or if that of their
own source is. The views apply the same in `has_file`, in `sql/views/rules.sql.jinja`.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from warehouse.db.database import fetch_all, id_list
from warehouse.schema.inputs import listeners, playlists
from warehouse.wording import call

log = logging.getLogger(__name__)

EVERY_SOURCE = ""


class Playable(NamedTuple):
    """The songs that have a file.

    songs    Their ids in ascending order, by the source for which they have one. `EVERY_SOURCE` is
             always there, and its songs are not repeated under another.
    sources  The source of each playlist or listener whose source is among those, by unit and id.
    """

    songs: Mapping[str, NDArray[np.int64]]
    sources: Mapping[tuple[str, int], str] = {}

    def source_of(self, unit: str, unit_id: int) -> str:
        return self.sources.get((unit, unit_id), EVERY_SOURCE)

    def songs_for(self, source: str) -> NDArray[np.int64]:
        """Return the ids of all songs that have a file for this source."""
        return np.concatenate([self.songs[each] for each in {EVERY_SOURCE, source}])

    def without(self, other: "Playable") -> set[int]:
        """Return the ids of the songs that have a file for some source here, but not there."""
        return {
            song_id
            for source, ids in self.songs.items()
            for song_id in np.setdiff1d(ids, other.songs.get(source, ids[:0])).tolist()
        }


def is_file(location: str) -> str:
    """Return the SQL condition that a location is a file, and not a link to the web or Spotify."""
    return f"lower(substr({location}, 1, 6)) NOT IN ('', 'http:/', 'https:', 'spotif')"


def read_playable(connection: Connection) -> Playable:
    """Read which of all songs have a file, for every playlist and listener."""
    shared, own = _read_files(connection)
    if own and (source := only_source(connection)) is not None:
        return _for_everyone([*shared, *own.get(source, ())])
    sources = {
        (unit, unit_id): source
        for unit in (("playlist", "listener") if own else ())
        for unit_id, source in fetch_all(connection, f"SELECT id, source FROM {unit}s")
        if source in own
    }
    by_source = {EVERY_SOURCE: shared, **own}
    return Playable({source: _ascending(ids) for source, ids in by_source.items()}, sources)


def read_playable_for(
    connection: Connection, song_ids: Iterable[int], unit: str, unit_id: int
) -> Playable:
    """Read which of these songs have a file for one playlist or listener, stored or not."""
    shared, own = _read_files(connection, f"s.id IN ({id_list([*song_ids])})")
    if not own:
        return _for_everyone(shared)
    stored = fetch_all(connection, f"SELECT source FROM {unit}s WHERE id = {unit_id}")
    source = stored[0][0] if stored else only_source(connection)
    return _for_everyone([*shared, *own.get(source or EVERY_SOURCE, ())])


def only_source(connection: Connection) -> str | None:
    """Return the source that has all the playlists and listeners, if there is such a one."""
    query = select(playlists.c.source).union(select(listeners.c.source)).limit(2)
    sources = connection.scalars(query).all()
    return str(sources[0]) if len(sources) == 1 else None


def warn_if_no_files(connection: Connection) -> None:
    tables = ("songs", "song_locations")
    queries = (f"SELECT 1 FROM {table} WHERE {is_file('location')} LIMIT 1" for table in tables)
    if not any(fetch_all(connection, query) for query in queries):
        log.warning(
            "No song has a file, so rules.playable leaves every list empty. Read your music "
            "folder with %s.",
            call("import_songs", ...),
        )


def _read_files(
    connection: Connection, which: str = "true"
) -> tuple[list[int], dict[str, list[int]]]:
    """Return the songs `s` that have a file for everybody, and by source the others with one."""
    is_shared = f"coalesce({is_file('s.location')}, false)"
    shared = fetch_all(connection, f"SELECT id FROM songs s WHERE {which} AND {is_shared}")
    query = f"""
        SELECT l.source, s.id FROM song_locations l JOIN songs s ON s.id = l.song_id
        WHERE {which} AND {is_file("l.location")} AND NOT {is_shared}
    """
    own = defaultdict(list)
    for source, song_id in fetch_all(connection, query):
        own[source].append(song_id)
    return [song_id for (song_id,) in shared], own


def _for_everyone(song_ids: list[int]) -> Playable:
    return Playable({EVERY_SOURCE: _ascending(song_ids)})


def _ascending(song_ids: list[int]) -> NDArray[np.int64]:
    return np.sort(np.array(song_ids, np.int64))
