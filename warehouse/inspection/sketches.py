"""Say enough of a playlist, a listener or an artist to tell it from others of the same name."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from warehouse.inspection.songs import fame_of, select
from warehouse.lookup import name_songs
from warehouse.songs.folding import fold_artist
from warehouse.text import song_label
from warehouse.units import Unit

_FIRST_SONGS = 3
_SONGS_OF = {
    Unit.PLAYLIST: """
        SELECT song_id FROM playlist_songs WHERE playlist_id = :id
        GROUP BY song_id ORDER BY min(position)
    """,
    Unit.LISTENER: """
        SELECT song_id FROM (
            SELECT song_id, plays FROM plays WHERE listener_id = :id
            UNION ALL SELECT song_id, 0 FROM ratings WHERE listener_id = :id
        ) theirs GROUP BY song_id ORDER BY sum(plays) DESC, song_id
    """,
}


class Sketch(NamedTuple):
    """A playlist, a listener or an artist, with its number of songs and the first of them."""

    kind: str
    source: str | None
    key: str | None
    name: str | None
    size: int
    first_songs: str
    note: str = ""


def sketch_unit(connection: Connection, unit: Unit, unit_id: int, note: str = "") -> Sketch:
    """A playlist's first songs are those that it begins with, and a listener's the most played."""
    [own] = select(connection, f"SELECT * FROM {unit}s WHERE id = :id", id=unit_id)
    ids = [song_id for (song_id,) in select(connection, _SONGS_OF[unit], id=unit_id)]
    names = name_songs(connection, ids[:_FIRST_SONGS])
    first = (names[each] for each in ids[:_FIRST_SONGS])
    labels = "; ".join(song_label(song.artist, song.title, song.song_key) for song in first)
    return Sketch(unit, own.source, own.key, own._asdict().get("name"), len(ids), labels, note)


def sketch_artist(connection: Connection, name: str, song_ids: Sequence[int]) -> Sketch:
    names = name_songs(connection, song_ids[:_FIRST_SONGS])
    titles = (names[each].title or names[each].song_key for each in song_ids[:_FIRST_SONGS])
    return Sketch("artist", None, None, name, len(song_ids), "; ".join(titles))


def songs_by_spelling(connection: Connection, name: str) -> dict[str, dict[int, int]]:
    """Return the songs of each spelling that counts as this artist, each with its fame.

    The best known songs come first, and so does the spelling that has the best known song.
    """
    # A song that was inserted by SQL has no rows in `song_artists` yet.
    query = f"""
        SELECT name, id, {fame_of("theirs.id")} FROM (
            SELECT name, song_id AS id FROM song_artists WHERE folded_name = :folded
            UNION
            SELECT a.name, s.id FROM artists a JOIN songs s ON s.artist_id = a.id
            WHERE (a.folded_name = :folded OR a.name = :name) AND NOT EXISTS (
                SELECT 1 FROM song_artists WHERE song_id = s.id AND folded_name = :folded
            )
        ) theirs ORDER BY 3 DESC, 2
    """
    spellings: dict[str, dict[int, int]] = {}
    for spelling, song_id, fame in select(connection, query, name=name, folded=fold_artist(name)):
        spellings.setdefault(spelling, {})[song_id] = fame
    return spellings
