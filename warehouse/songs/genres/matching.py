"""Match artist names and titles on Discogs to those in the catalogue.

This matching is looser than the one that merges songs, because a wrong match only gives a wrong
genre, while a wrong merge loses a song.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, Select, select

from warehouse.schema.inputs import artists, songs
from warehouse.songs.folding import fold_artist, fold_title
from warehouse.songs.names import first_artist, real_name
from warehouse.songs.titles import read_title

# Discogs numbers artists who share a name, as in "Nirvana (2)", and its API adds * to a variant of
# a name.
_DISCOGS_MARKS = re.compile(r" \(\d+\)|\*(?=[ ,]|$)")
_REMIX = re.compile(r"\b(?:remix|rmx|rework|bootleg)\b", re.IGNORECASE)
_NOBODY = {"various", "various artists", "no artist"}

NAMED_SONGS = select(songs.c.id, artists.c.name, songs.c.title).join_from(songs, artists)


class FoldedName(NamedTuple):
    """An `artist_key` and a `title_key`."""

    artist: str
    title: str


class Namesakes(NamedTuple):
    """The ids of the songs that share a `FoldedName`, with the first one's artist and title."""

    artist: str
    title: str
    ids: list[int]


def artist_key(credit: str | None) -> str:
    """Fold an artist's name for matching. Return "" for placeholders such as "Various"."""
    name = fold_artist(first_artist(_DISCOGS_MARKS.sub("", credit or "")) or "")
    return "" if name in _NOBODY else name


def title_key(title: str | None) -> str:
    """Fold a title for matching."""
    return fold_title(plain_title(real_name(title) or ""))


def plain_title(title: str) -> str:
    """Drop a title's guests and notes, unless it is a remix, which may be of another genre."""
    return title if _REMIX.search(title) else read_title(title).song


def translations(name: str | None) -> list[str]:
    """Return a name whole, and each side of it if Discogs gives it as "Name = Translation"."""
    return [name, *name.split(" = ")] if name and " = " in name else [name or ""]


def songs_by_name(
    connection: Connection, query: Select[int, str, str | None] = NAMED_SONGS
) -> dict[FoldedName, Namesakes]:
    """Group the query's songs by name, in order, skipping those without an artist or a title."""
    found: dict[FoldedName, Namesakes] = {}
    for song_id, artist, title in connection.execute(query):
        name = FoldedName(artist_key(artist), title_key(title))
        if title and all(name):
            found.setdefault(name, Namesakes(artist, title, [])).ids.append(song_id)
    return found


def count_songs(groups: Iterable[Namesakes]) -> int:
    return sum(len(group.ids) for group in groups)
