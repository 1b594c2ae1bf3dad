"""Find the playlist or song that someone typed, and the names of songs to show them."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, exists, select

from warehouse.db.database import fetch_all, id_list
from warehouse.errors import AmbiguousError, NotFoundError
from warehouse.schema.inputs import (
    SHARED_SOURCE,
    artists,
    playlists,
    song_aliases,
    songs,
)
from warehouse.songs.folding import fold_artist
from warehouse.songs.names import normalise, song_key
from warehouse.text import listed
from warehouse.units import Unit
from warehouse.wording import option

log = logging.getLogger(__name__)

_SHOWN = 5
_MAX_COMPARED = 100  # The search for near matches is quadratic in the length of a name.
_SPOTIFY_ID = re.compile(r"(?:\S*track[:/])?([0-9A-Za-z]{22})(?:\?\S*)?")  # Bare, URI or link.
_KEYS_PER_QUERY = 10_000
_SONGS_BY_KEY = (
    select(*songs.c["id", "source", "key"])
    .where(songs.c.key.in_(bindparam("keys", expanding=True)))
    .order_by(songs.c.source)
)
_NAMES = """
    SELECT s.id, s.source, s.key, a.name, s.title FROM songs s
    LEFT JOIN artists a ON a.id = s.artist_id
"""
# A statement that every request runs is built once, which takes longer than running it.
_PLAYLISTS = select(*playlists.c["id", "source", "key", "name"]).order_by("source", "key")
_PLAYLISTS_BY_KEY = _PLAYLISTS.where(playlists.c.key == bindparam("key"))


class SongName(NamedTuple):
    song_source: str
    song_key: str
    artist: str | None
    title: str | None


def find_playlist(connection: Connection, typed: str, source: str | None) -> int:
    """Return the id of the playlist with this key, or else with this name.

    Failing both, the name may be as an exporter saved it: "Road Trip" finds "Road_Trip".
    """
    found = _of_source(connection.execute(_PLAYLISTS_BY_KEY, {"key": typed}).all(), source)
    found = found or _where(connection, playlists, playlists.c.name == typed, source)
    return _only("playlist", typed, found or _playlists_spelt_otherwise(connection, typed, source))


def find_own_playlist(connection: Connection, typed: str, source: str, owner: str) -> str:
    """Return the key of one person's playlist, by its key or name. The error tells of no other."""
    theirs = _PLAYLISTS.filter_by(source=source, owner=owner)
    for column in (playlists.c.key, playlists.c.name):
        if found := connection.execute(theirs.where(column == typed)).all():
            _only("playlist", typed, found)
            return str(found[0].key)
    raise NotFoundError(f"You have no playlist with the key or name {typed!r}.")


def _playlists_spelt_otherwise(
    connection: Connection, typed: str, source: str | None
) -> Sequence[Row[Any]]:
    """Return the playlists whose names have the same words, or raise with the nearest names."""
    by_words = defaultdict(list)
    for row in _of_source(connection.execute(_PLAYLISTS).all(), source):
        by_words[normalise((row.name or row.key).replace("_", " "))].append(row)
    if found := by_words.get(words := normalise(typed.replace("_", " "))):
        return found
    near = [by_words[each][0] for each in get_close_matches(words[:_MAX_COMPARED], by_words)]
    advice = f" Did you mean {listed([row.name or row.key for row in near])}?" if near else ""
    raise NotFoundError(f"No playlist has the key or name {typed!r}.{advice}")


def find_unit(connection: Connection, unit: Unit, typed: str, source: str | None) -> int:
    """Return the id of a playlist, as `find_playlist` does, or of the listener with this key."""
    if unit is Unit.PLAYLIST:
        return find_playlist(connection, typed, source)
    if not (found := _where(connection, unit.table, unit.table.c.key == typed, source)):
        raise NotFoundError(f"No {unit} has the key {typed!r}.")
    return _only(unit, typed, found)


def has_source(connection: Connection, source: str) -> bool:
    """Return whether any playlist or listener is from this source."""
    tables = (unit.table for unit in Unit)
    return any(connection.scalar(select(exists().where(t.c.source == source))) for t in tables)


def find_asker(connection: Connection, unit: Unit, typed: str, source: str | None) -> int | None:
    """Do `find_unit`, but return None for a listener who is not stored yet: they are a newcomer."""
    if unit is Unit.LISTENER and not _where(
        connection, unit.table, unit.table.c.key == typed, source
    ):
        log.warning("No listener has the key %r yet, so nothing is known of their taste.", typed)
        return None
    return find_unit(connection, unit, typed, source)


def find_artists(connection: Connection, typed: str) -> list[int]:
    """Return the ids of the artists with this name, whatever its case and spacing."""
    # An artist who was inserted or renamed by SQL has no folded name yet, or still the old one.
    folded = artists.c.folded_name
    near = (folded == fold_artist(typed)) | folded.is_(None) | (artists.c.name == typed)
    rows = connection.execute(select(artists).where(near).order_by(artists.c.id))
    return [row.id for row in rows if normalise(row.name) == normalise(typed)]


def find_song(connection: Connection, typed: str, source: str | None) -> int | None:
    """Return the id of the song with this key, alias or "Artist - Title", or None."""
    return find_songs(connection, [typed], source)[typed]


def find_songs(
    connection: Connection, typed: Sequence[str], source: str | None
) -> dict[str, int | None]:
    """Do `find_song` for many songs, with one query for all that are given by key."""
    by_key = defaultdict(list)
    for start in range(0, len(typed), _KEYS_PER_QUERY):
        keys = {"keys": typed[start : start + _KEYS_PER_QUERY]}
        for row in connection.execute(_SONGS_BY_KEY, keys):
            by_key[row.key].append(row)
    ids = {}
    for song in typed:
        rows = list(dict.fromkeys(by_key[song]))
        found = _of_source(rows, source) or _by_name(connection, song, source)
        ids[song] = _only("song", song, found) if found else None
    return ids


def name_songs(connection: Connection, ids: Sequence[int]) -> dict[int, SongName]:
    rows = fetch_all(connection, f"{_NAMES} WHERE s.id IN ({id_list(ids)})")
    return {song_id: SongName(*names) for song_id, *names in rows}


def name_all_songs(connection: Connection) -> dict[int, SongName]:
    return {song_id: SongName(*names) for song_id, *names in fetch_all(connection, _NAMES)}


def _by_name(connection: Connection, typed: str, source: str | None) -> Sequence[Row[Any]]:
    """Find songs by an alias, a service's id or their names.

    Either name may hold a dash, so each " - " is tried as the one between them.
    """
    parts = typed.split(" - ")
    readings = [(" - ".join(parts[:at]), " - ".join(parts[at:])) for at in range(1, len(parts))]
    keys = [typed, *filter(None, (song_key(*reading) for reading in readings))]
    keys += [*_as_service_ids(typed), *(f"former:{key}" for key in keys)]
    ids = list(
        connection.scalars(select(song_aliases.c.song_id).where(song_aliases.c.alias.in_(keys)))
    )
    for artist, title in readings:
        theirs = select(songs).where(songs.c.artist_id.in_(find_artists(connection, artist)))
        ids += [
            row.id
            for row in connection.execute(theirs)
            if normalise(row.title or "") == normalise(title)
        ]
    shared = (songs.c.source == SHARED_SOURCE) & songs.c.key.in_(keys)
    return _where(connection, songs, shared | songs.c.id.in_(ids), source)


def _as_service_ids(typed: str) -> list[str]:
    """Return the aliases that the text would have as a Spotify id, an ISRC or a MusicBrainz id."""
    aliases = [f"isrc:{typed.replace('-', '').upper()}", f"mbid:{typed.lower()}"]
    spotify = _SPOTIFY_ID.fullmatch(typed)
    return [*aliases, f"spotify:{spotify[1]}"] if spotify else aliases


def _where(
    connection: Connection, table: Table, condition: ColumnElement[bool], source: str | None
) -> Sequence[Row[Any]]:
    query = select(table).where(condition).order_by(table.c.source, table.c.key)
    return _of_source(connection.execute(query).all(), source)


def _of_source(found: Sequence[Row[Any]], source: str | None) -> Sequence[Row[Any]]:
    if source is None:
        return found
    # Shared songs belong to every source, but a source's own come first.
    return [row for row in found if row.source == source] or [
        row for row in found if row.source == SHARED_SOURCE
    ]


def _only(what: str, typed: str, found: Sequence[Row[Any]]) -> int:
    if len(found) > 1:
        shown = "; ".join(f"key {row.key!r} in source {row.source!r}" for row in found[:_SHOWN])
        more = "; ..." if len(found) > _SHOWN else ""
        raise AmbiguousError(
            f"{typed!r} could be any of {len(found)} {what}s: {shown}{more}. "
            f"Give the key, and the source with {option('source')}."
        )
    return int(found[0].id)
