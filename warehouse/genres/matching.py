"""When a name at Discogs and a name in the catalogue are the same.

This is looser than a song's identity: a wrong match costs a genre, a wrong merge a song.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Select, select

from warehouse.schema.inputs import artists, songs
from warehouse.text.names import base_title, first_artist, normalise

# Discogs numbers namesakes, as in "Nirvana (2)", and its API stars a variation of a name.
_DISCOGS_MARKS = re.compile(r" \(\d+\)|\*(?=[ ,]|$)")
_NOBODY = {"various", "various artists", "no artist"}

NAMED_SONGS = select(songs.c.id, artists.c.name, songs.c.title).join_from(songs, artists)


class SongName(NamedTuple):
    """An `artist_key` and a `title_key`."""

    artist: str
    title: str


class Namesakes(NamedTuple):
    """The songs that have one `SongName`, and how the first of them spells it."""

    artist: str
    title: str
    ids: list[int]


def artist_key(credit: str | None) -> str:
    """One form for an artist's spellings. It is empty where the credit names nobody."""
    name = normalise(first_artist(_DISCOGS_MARKS.sub("", credit or "")) or "")
    return "" if name in _NOBODY else name.removeprefix("the ").replace(" and ", " & ")


def title_key(title: str | None) -> str:
    """One form for a title's spellings. Titles credit guests with "feat.", just as artists do."""
    return base_title(first_artist(title) or "").replace(" and ", " & ")


def songs_by_name(
    connection: Connection, query: Select[int, str, str | None] = NAMED_SONGS
) -> dict[SongName, Namesakes]:
    """The query's songs, in its order, less those that lack an artist or a title."""
    found: dict[SongName, Namesakes] = {}
    for song_id, artist, title in connection.execute(query):
        name = SongName(artist_key(artist), title_key(title))
        if title and all(name):
            found.setdefault(name, Namesakes(artist, title, [])).ids.append(song_id)
    return found


def count_songs(groups: Iterable[Namesakes]) -> int:
    return sum(len(group.ids) for group in groups)
