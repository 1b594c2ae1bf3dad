"""Match artist names and titles on Discogs to those in the catalogue.

This matching is looser than the one that merges songs, because a wrong match only gives a wrong
genre, while a wrong merge loses a song.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Select, select

from warehouse.schema.inputs import artists, songs
from warehouse.text.names import base_title, first_artist, normalise

# Discogs numbers artists who share a name, as in "Nirvana (2)", and its API adds * to a variant of
# a name.
_DISCOGS_MARKS = re.compile(r" \(\d+\)|\*(?=[ ,]|$)")
_NOBODY = {"various", "various artists", "no artist"}

NAMED_SONGS = select(songs.c.id, artists.c.name, songs.c.title).join_from(songs, artists)


class SongName(NamedTuple):
    """An `artist_key` and a `title_key`."""

    artist: str
    title: str


class Namesakes(NamedTuple):
    """The ids of the songs that share a `SongName`, with the first one's artist and title."""

    artist: str
    title: str
    ids: list[int]


def artist_key(credit: str | None) -> str:
    """Normalise an artist's name for matching. Return "" for placeholders such as "Various"."""
    name = normalise(first_artist(_DISCOGS_MARKS.sub("", credit or "")) or "")
    return "" if name in _NOBODY else name.removeprefix("the ").replace(" and ", " & ")


def title_key(title: str | None) -> str:
    """Normalise a title for matching. Like an artist's name, it may have a "feat." to remove."""
    return base_title(first_artist(title) or "").replace(" and ", " & ")


def songs_by_name(
    connection: Connection, query: Select[int, str, str | None] = NAMED_SONGS
) -> dict[SongName, Namesakes]:
    """Group the query's songs by name, in order, skipping those without an artist or a title."""
    found: dict[SongName, Namesakes] = {}
    for song_id, artist, title in connection.execute(query):
        name = SongName(artist_key(artist), title_key(title))
        if title and all(name):
            found.setdefault(name, Namesakes(artist, title, [])).ids.append(song_id)
    return found


def count_songs(groups: Iterable[Namesakes]) -> int:
    return sum(len(group.ids) for group in groups)
