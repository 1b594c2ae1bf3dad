"""Work out all songs' artists and versions in a workspace, from a copy of their names.

The results are stored for the views, with a digest of the names. An application may change names
by SQL at any time, so whoever needs the results compares the digest first.
"""

import json
from collections.abc import Iterator

from sqlalchemy import Connection

from warehouse.db.workspace import Workspace
from warehouse.songs.folding import fold_artist
from warehouse.songs.names import MAX_KEY_LENGTH, real_name
from warehouse.songs.versions import SongNames, read_songs

# Raise this with every change to how `warehouse.text` reads names, so that they are read again.
_RULES_VERSION = 1

_ID, _TEXT = "BIGINT", "VARCHAR"
_TABLES = {
    "songs": {"id": _ID, "artist_id": _ID, "version_group": _ID}
    | dict.fromkeys(["source", "key", "title", "credit", "whole_credit", "album", "flags"], _TEXT)
    | {"year": "DOUBLE", "duration": "DOUBLE"},
    "artists": {"id": _ID, "name": _TEXT, "folded_name": _TEXT},
    "song_credits": {"song_id": _ID, "credit": _TEXT},
    "credit_splits": dict.fromkeys(["credit", "artists", "origin"], _TEXT),
    "names_digest": {"digest": _TEXT},
}
_SONG_ARTISTS = {"song_id": _ID, "position": "INTEGER"} | dict.fromkeys(
    ["name", "folded_name", "role"], _TEXT
)


def pull_songs(workspace: Workspace, connection: Connection) -> bool:
    """Copy the songs and their names. Return whether their stored artists and versions hold."""
    workspace.pull_tables(connection, _TABLES)
    workspace.run("extract/names")
    return any(stored == digest(workspace) for (stored,) in workspace.stream("FROM names_digest"))


def pull_song_artists(workspace: Workspace, connection: Connection) -> None:
    workspace.pull_tables(connection, {"song_artists": _SONG_ARTISTS})


def use_stored_names(workspace: Workspace) -> None:
    """Create what `read_names` does, from the stored results."""
    workspace.duck.execute("CREATE VIEW credited AS FROM song_artists")
    workspace.duck.execute("CREATE VIEW readings AS FROM songs")


def digest(workspace: Workspace) -> str:
    [(names,)] = workspace.stream("FROM current_digest")
    return f"{_RULES_VERSION}:{names}"


def read_names(workspace: Workspace) -> None:
    """Create `credited`, with each song's artists, and `readings`, with a row per song."""
    rows = workspace.stream(
        "SELECT id, artist, credit, others, title, album, duration FROM song_names ORDER BY id"
    )
    ids, songs = [], []
    for song_id, artist, credit, others, *details in rows:
        ids.append(song_id)
        songs.append(SongNames(_credits(artist, credit, others or []), *details))
    readings = read_songs(songs, dict(_stated_splits(workspace)))
    grouped = {each.first for index, each in enumerate(readings) if each.first != index}
    workspace.load(
        "readings",
        {"id": _ID, "version_group": _ID, "whole_credit": _TEXT},
        (
            (song_id, ids[first] if first in grouped else None, credit)
            for song_id, song, (_, credit, first) in zip(ids, songs, readings, strict=True)
            if first in grouped or (credit and credit != song.credits[0])
        ),
    )
    workspace.load(
        "credited",
        _SONG_ARTISTS,
        (
            (song_id, position, name[:MAX_KEY_LENGTH], fold_artist(name), role)
            for song_id, reading in zip(ids, readings, strict=True)
            for position, (name, role) in enumerate(reading.artists, 1)
        ),
    )


def _credits(artist: str | None, credit: str | None, others: list[str]) -> list[str]:
    """A credit that lacks the song's artist is left over from before an UPDATE of the artist."""
    if credit and (not artist or fold_artist(artist) in fold_artist(credit)):
        return [credit, *others]
    name = real_name(artist)
    return [name] if name and fold_artist(name) != "various artists" else []


def _stated_splits(workspace: Workspace) -> Iterator[tuple[str, list[str]]]:
    """A user's splits come last, so that they replace those of files."""
    query = """
        SELECT credit, to_json(try_cast(try_cast(artists AS JSON) AS VARCHAR[]))
        FROM credit_splits ORDER BY origin = 'user', credit
    """
    for credit, artists in workspace.stream(query):
        if names := [*filter(None, map(real_name, json.loads(artists or "[]") or []))]:
            yield credit, names
