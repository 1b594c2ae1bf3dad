"""The songs of a list, with the details that a player needs to find them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection

from warehouse.data.playable import is_file
from warehouse.db.database import id_list
from warehouse.db.workspace import Workspace
from warehouse.files.resources import read_sql
from warehouse.text import song_label

_ID, _TEXT = "INTEGER", "VARCHAR"
SONG_COLUMNS = {
    "song_id": _ID,
    **dict.fromkeys(["song_source", "song_key", "artist", "title"], _TEXT),
    **dict.fromkeys(["spotify_id", "isrc", "mbid", "location", "album"], _TEXT),
    "year": "INTEGER",
    "duration": "DOUBLE",
    "flags": _TEXT,
    "version_group": _ID,
}
_LOCATION_COLUMNS = {"song_id": _ID, "source": _TEXT, "own_location": _TEXT}
# A source's own location comes first. It gives way to everybody's file if it is a link, or if a
# scan of that source has found the song, as the path in a playlist may be of another machine.
OWN_LOCATIONS = f"""
    SELECT s.id, l.source, l.location FROM song_locations l JOIN songs s ON s.id = l.song_id
    WHERE (NOT coalesce({is_file("s.location")}, false) OR {is_file("l.location")} AND NOT EXISTS (
        SELECT 1 FROM song_files f WHERE f.song_id = s.id AND f.source = l.source
    ))
"""


class Song(NamedTuple):
    song_key: str
    artist: str | None
    title: str | None
    album: str | None
    duration: float | None
    spotify_id: str | None
    isrc: str | None
    mbid: str | None
    location: str | None

    @property
    def name(self) -> str:
        return song_label(self.artist, self.title, self.song_key)


class SongList(NamedTuple):
    """One list for a player. `mark` is a text that the file keeps where no player shows it."""

    title: str
    songs: list[Song]
    mark: str | None = None


def pull_songs(workspace: Workspace, connection: Connection, ids: Collection[int] | None) -> None:
    """Create `songs` and `locations`, for these songs or else for all."""
    which = "true" if ids is None else f"s.id IN ({id_list(ids)})"
    workspace.pull(connection, "songs", SONG_COLUMNS, f"{read_sql('export/songs')} WHERE {which}")
    workspace.pull(connection, "locations", _LOCATION_COLUMNS, f"{OWN_LOCATIONS} AND {which}")


def title_for(name: str) -> str:
    """Return the title of the list for a playlist or a listener.

    It differs from a playlist's own name, so that a player or an import does not overwrite that.
    """
    return f"Songs for {name}"


def shelf_title_for(shelf_title: str, name: str) -> str:
    """Return a shelf's title with whose it is, as one server may show those of several people."""
    return f"{shelf_title} ({name})"
