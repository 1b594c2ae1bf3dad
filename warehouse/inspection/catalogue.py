"""Read a song or an artist, with similar ones, versions, blocks, and who has and gets it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from warehouse.db.database import id_list
from warehouse.errors import NotFoundError
from warehouse.inspection.audience import Times, count_times, served_places
from warehouse.inspection.blocks import blocks_on
from warehouse.inspection.paging import SONGS_PER_PAGE, Page, Pager
from warehouse.inspection.sketches import Sketch, sketch_artist, sketch_unit, songs_by_spelling
from warehouse.inspection.songs import Song, listeners_with, named, playlists_with, ranked, select
from warehouse.songs.folding import fold_artist
from warehouse.text import counted
from warehouse.units import Unit

_HELD = f"{playlists_with('s.id')} AS playlists, {listeners_with('s.id')} AS listeners"


class SongProfile(NamedTuple):
    song: Song
    details: Any  # This row has the album, year, duration and flags, and who holds the song.
    artists: list[str]
    versions: list[Song]
    similar: list[Song]
    recommended: list[Times]
    blocks: Sequence[Any]
    held_by: list[Sketch]
    served_to: list[Sketch]
    pages: dict[str, Page]


class ArtistProfile(NamedTuple):
    name: str
    is_apart: bool  # Whether this is only about the songs that spell the name in this way.
    spellings: list[Sketch]
    size: int
    songs: list[Song]  # The best known come first.
    similar: list[str]
    recommended: list[Times]
    blocks: Sequence[Any]
    pages: dict[str, Page]


def read_song(connection: Connection, song_id: int, pager: Pager) -> SongProfile:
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
        SELECT similar_id AS song_id, rank, score FROM similar_songs s
        WHERE s.song_id = :id ORDER BY rank
    """)
    holders = rows("SELECT DISTINCT playlist_id FROM playlist_songs WHERE song_id = :id ORDER BY 1")
    places = served_places(connection, [song_id])
    return SongProfile(
        song,
        details,
        [name for (name,) in credited] or [*filter(None, [song.artist])],
        named(connection, pager.cut("versions", [other for (other,) in versions])),
        ranked(connection, similar),
        count_times(connection, [song_id], places),
        pager.cut("blocks", blocks_on(connection, [song_id])),
        [sketch_unit(connection, Unit.PLAYLIST, each) for (each,) in pager.cut("held_by", holders)],
        [
            sketch_unit(connection, unit, unit_id, f"at {rank}, from {model or 'popular songs'}")
            for rank, unit_id, unit, model in pager.cut("served_to", places)
        ],
        pager.pages,
    )


def read_artist(connection: Connection, name: str, is_apart: bool, pager: Pager) -> ArtistProfile:
    spellings = songs_by_spelling(connection, name)
    if not spellings or (is_apart and name not in spellings):
        raise NotFoundError(f"No song is by {name!r}.")
    chosen = [spellings[name]] if is_apart else spellings.values()
    fame = {song_id: fame for songs in chosen for song_id, fame in songs.items()}
    ids = sorted(fame, key=lambda song_id: (-fame[song_id], song_id))
    shown = pager.cut("songs", ids, SONGS_PER_PAGE)
    similar = select(
        connection,
        """
        SELECT similar_artist FROM similar_artists WHERE artist IN (
            SELECT name FROM song_artists WHERE folded_name = :folded
            UNION SELECT name FROM artists WHERE folded_name = :folded OR name = :name
        ) ORDER BY rank
        """,
        name=name,
        folded=fold_artist(name),
    )
    return ArtistProfile(
        name if name in spellings else next(iter(spellings)),
        is_apart and len(spellings) > 1,
        [sketch_artist(connection, spelling, [*songs]) for spelling, songs in spellings.items()],
        len(ids),
        named(connection, shown, who_holds(connection, shown)),
        [other for (other,) in similar],
        count_times(connection, ids, served_places(connection, ids)),
        pager.cut("blocks", blocks_on(connection, ids)),
        pager.pages,
    )


def who_holds(connection: Connection, song_ids: Sequence[int]) -> dict[int, str]:
    """Say for each song how many playlists and listeners have it."""
    rows = select(connection, f"SELECT id, {_HELD} FROM songs s WHERE id IN ({id_list(song_ids)})")
    return {
        song_id: ", ".join(counted(n, unit) for unit, n in zip(Unit, counts, strict=True) if n)
        for song_id, *counts in rows
    }
