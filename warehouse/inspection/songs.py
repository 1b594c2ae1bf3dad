"""A song as the page and the dashboard show it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, text

from warehouse.lookup import name_songs

MOST_SONGS = 200  # A longer playlist, history or discography is cut to this.


class Song(NamedTuple):
    """A song in a list, with its place there and any remark on it."""

    song_id: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    rank: int | None = None
    score: float | None = None
    origin: str = "model"
    note: str = ""
    reasons: Sequence[Any] = ()


def named(
    connection: Connection, ids: Sequence[int], notes: Mapping[int, str] | None = None
) -> list[Song]:
    """Return the first `MOST_SONGS` of these songs, in their order, less those that are gone."""
    names, notes = name_songs(connection, ids[:MOST_SONGS]), notes or {}
    return [
        Song(each, *names[each], note=notes.get(each, ""))
        for each in ids[:MOST_SONGS]
        if each in names
    ]


def select(connection: Connection, query: str, **values: object) -> Sequence[Any]:
    return connection.execute(text(query), values).all()
