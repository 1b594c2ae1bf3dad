"""Describe the songs of any one list that is given as rows, such as the answer to a request."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, exists, select, text

from warehouse.data.playable import only_source
from warehouse.errors import NotFoundError
from warehouse.exporters.songs import (
    OWN_LOCATIONS,
    SONG_COLUMNS,
    Song,
    SongList,
    shelf_title_for,
    title_for,
)
from warehouse.files.resources import read_sql
from warehouse.schema.inputs import song_locations

# These are the columns of an export of playlists' lists.
COLUMNS = [
    *("run_id", "model", "playlist_source", "playlist_key", "playlist_name", "rank"),
    *("song_source", "song_key", "artist", "title", "score", "origin"),
    *("spotify_id", "isrc", "mbid", "location", "album", "year", "duration", "flags"),
]


def describe(
    connection: Connection, name: str | None, songs: Sequence[Mapping[str, Any]], source: str | None
) -> Iterator[dict[str, Any]]:
    """Yield the rows, which have a `song_source` and a `song_key`, with their songs' details.

    They get the locations of the source that the list is for. Unless `source` says which that is,
    the rows may. If they do not, it is the database's only source, if it has just one.
    """
    query = text(f"{read_sql('export/songs')} WHERE s.source = :source AND s.key = :key")
    own_query = text(f"{OWN_LOCATIONS} AND s.id = :id AND l.source = :source")
    has_own = connection.scalar(select(exists(song_locations.select())))
    otherwise = only_source(connection) if has_own and not source else None
    for place, song in enumerate(songs, 1):
        names = {"source": song["song_source"], "key": song["song_key"]}
        if not (found := connection.execute(query, names).first()):
            raise NotFoundError(f"The source {names['source']!r} has no song {names['key']!r}.")
        known = {**song, **dict(zip(SONG_COLUMNS, found, strict=True))}
        known["rank"] = song.get("rank") or place
        known["playlist_name"] = name or song.get("playlist_name")
        whose = source or _of_owner(song, "source") or otherwise
        own = connection.execute(own_query, {"id": known["song_id"], "source": whose}).first()
        yield known | {"location": own.location} if own else known


def as_song_list(rows: Sequence[Mapping[str, Any]], name: str | None) -> SongList:
    """Return the described rows under a title for `name`, or else for whomever they name."""
    first, songs = rows[0], [Song._make(map(row.get, Song._fields)) for row in rows]
    if not (owner := name or first["playlist_name"] or _of_owner(first, "key")):
        return SongList("Recommended songs", songs)
    shelf_titles = {row.get("shelf_title") for row in rows}
    if name is None and len(shelf_titles) == 1 and (shelf_title := shelf_titles.pop()):
        return SongList(shelf_title_for(shelf_title, owner), songs)
    return SongList(title_for(owner), songs)


def _of_owner(row: Mapping[str, Any], column: str) -> str | None:
    """Return the source or the key of the row's playlist or listener, as any view names it."""
    on_a_shelf = row.get(column) if "shelf" in row else None
    value: str | None = row.get(f"playlist_{column}") or row.get(f"listener_{column}") or on_a_shelf
    return value
