"""Read a song or an artist, with similar ones, versions, and how often it is recommended."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from warehouse.errors import NotFoundError
from warehouse.inspection.songs import Song, named, select
from warehouse.songs.folding import fold_artist
from warehouse.text import counted

_SONGS_OF_ARTIST = """
    SELECT song_id AS id FROM song_artists WHERE folded_name = :folded
    UNION
    SELECT s.id FROM artists a JOIN songs s ON s.artist_id = a.id
    WHERE a.folded_name = :folded OR a.name = :name
"""
_HELD = """
    (SELECT count(DISTINCT playlist_id) FROM playlist_songs WHERE song_id = s.id) AS playlists,
    (SELECT count(*) FROM (
        SELECT listener_id FROM plays WHERE song_id = s.id
        UNION SELECT listener_id FROM ratings WHERE song_id = s.id
    ) theirs) AS listeners
"""


class Times(NamedTuple):
    """How many places some songs have in a published model's lists for playlists or listeners."""

    unit: str
    model: str
    times: int
    is_served: bool


class SongProfile(NamedTuple):
    song: Song
    details: Any  # This row has the album, year, duration and flags, and who holds the song.
    artists: list[str]
    versions: list[Song]
    similar: list[Song]
    recommended: list[Times]


class ArtistProfile(NamedTuple):
    name: str
    spellings: list[str]
    size: int
    songs: list[Song]  # The best known come first.
    similar: list[str]
    recommended: list[Times]


def read_song(connection: Connection, song_id: int) -> SongProfile:
    def rows(query: str) -> Sequence[Any]:
        return select(connection, query, id=song_id)

    [song] = named(connection, [song_id])
    [details] = rows(f"SELECT album, year, duration, flags, {_HELD} FROM songs s WHERE id = :id")
    credited = rows("SELECT name FROM song_artists WHERE song_id = :id ORDER BY position")
    versions = rows("""
        SELECT other.id FROM songs s JOIN songs other USING (version_group)
        WHERE s.id = :id AND other.id <> :id ORDER BY 1
    """)
    similar = rows("""
        SELECT similar_id, similar_source, similar_key, similar_artist, similar_title, rank, score
        FROM similar_songs WHERE song_id = :id ORDER BY rank
    """)
    return SongProfile(
        song,
        details,
        [name for (name,) in credited] or [*filter(None, [song.artist])],
        named(connection, [other for (other,) in versions]),
        [Song(*row) for row in similar],
        _times(connection, [song_id]),
    )


def read_artist(connection: Connection, name: str) -> ArtistProfile:
    def rows(query: str) -> Sequence[Any]:
        return select(connection, query, name=name, folded=fold_artist(name))

    held = rows(f"SELECT s.id, {_HELD} FROM ({_SONGS_OF_ARTIST}) s")
    if not held:
        raise NotFoundError(f"No song is by {name!r}.")
    notes = {
        song_id: _who_holds(playlists, listeners)
        for song_id, playlists, listeners in sorted(held, key=lambda row: (-sum(row[1:]), row.id))
    }
    spellings = rows("""
        SELECT name FROM song_artists WHERE folded_name = :folded
        UNION SELECT name FROM artists WHERE folded_name = :folded OR name = :name ORDER BY 1
    """)
    names = [spelling for (spelling,) in spellings]
    similar = select(
        connection,
        f"SELECT similar_artist FROM similar_artists WHERE artist IN "
        f"({', '.join(f':name{at}' for at in range(len(names)))}) ORDER BY rank",
        **{f"name{at}": spelling for at, spelling in enumerate(names)},
    )
    return ArtistProfile(
        name if name in names else names[0],
        names,
        len(held),
        named(connection, [*notes], notes),
        [other for (other,) in similar],
        _times(connection, [*notes]),
    )


def _who_holds(playlists: int, listeners: int) -> str:
    counts = {"playlist": playlists, "listener": listeners}
    return ", ".join(counted(count, what) for what, count in counts.items() if count)


def _times(connection: Connection, song_ids: Sequence[int]) -> list[Times]:
    """Listeners' lists have no stored counts, so only those of their served model are read."""
    theirs = f"song_id IN ({', '.join(map(str, song_ids))})"
    query = f"""
        SELECT 'playlist', p.model, coalesce(t.times, 0), p.served
        FROM published p JOIN fits f ON f.id = p.fit_id AND f.for_playlists
        LEFT JOIN (
            SELECT model, sum(times) AS times FROM times_recommended WHERE {theirs} GROUP BY model
        ) t ON t.model = p.model
        UNION ALL
        SELECT 'listener', p.model, (
            SELECT count(*) FROM current_listener_recommendations WHERE model = p.model AND {theirs}
        ), p.serves_listeners
        FROM published p WHERE p.serves_listeners
        ORDER BY 1 DESC, 4 DESC, 3 DESC, 2
    """
    rows = select(connection, query)
    return [Times(unit, model, int(times), bool(served)) for unit, model, times, served in rows]
