"""Give each song that has no genre the commonest genre of its artist's other songs."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, func, select

from warehouse.schema.inputs import artists, genres, song_genres, songs
from warehouse.songs.genres.matching import artist_key
from warehouse.songs.genres.store import HAS_REAL_GENRE, IS_REAL, Outcome, replace_genres


def infer_genres(connection: Connection) -> Outcome:
    """Recompute all inferred genres, using only genres that were not themselves inferred."""
    commonest = _commonest_genres(connection)
    lacking = connection.execute(select(songs.c.id, songs.c.artist_id).where(~HAS_REAL_GENRE)).all()
    found = {song: [commonest[artist]] for song, artist in lacking if artist in commonest}
    inferred_before = connection.scalars(select(song_genres.c.song_id).where(~IS_REAL))
    withdrawn: dict[int, list[str]] = {song: [] for song in inferred_before}
    changes = replace_genres(connection, "inferred", withdrawn | found)
    return Outcome("inferred", len(lacking), len(found), *changes)


def _commonest_genres(connection: Connection) -> dict[int, str]:
    """Return each artist's commonest genre, by artist id. Ties are broken alphabetically."""
    query = (
        select(artists.c.id, artists.c.name, genres.c.name, func.count())
        .select_from(song_genres.join(genres).join(songs).join(artists))
        .where(IS_REAL)
        .group_by(artists.c.id, artists.c.name, genres.c.name)
    )
    counts: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for artist_id, artist, genre, size in connection.execute(query):
        if artist_key(artist):
            counts[artist_id][genre] = size
    return {
        artist_id: min((-size, genre.casefold(), genre) for genre, size in sizes.items())[-1]
        for artist_id, sizes in counts.items()
    }
