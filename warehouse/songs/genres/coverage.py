"""Count the songs that have a genre, by the source of that genre."""

from typing import NamedTuple

from sqlalchemy import exists, func, select

from warehouse.db.database import Database
from warehouse.schema.inputs import song_genres, songs

IS_REAL = song_genres.c.source != "inferred"
HAS_REAL_GENRE = exists().where(song_genres.c.song_id == songs.c.id, IS_REAL)

_SOURCES = ["import", "discogs_dump", "discogs_api", "inferred"]


class Coverage(NamedTuple):
    source: str
    songs: int
    share: float


def genre_coverage(database: Database) -> list[Coverage]:
    """Return a row per source, then `any` and `none`. A song can count under several sources."""
    size = func.count(song_genres.c.song_id.distinct())
    with database.read() as connection:
        total = connection.execute(select(func.count()).select_from(songs)).scalar_one()
        covered = connection.execute(select(size)).scalar_one()
        rows = connection.execute(select(song_genres.c.source, size).group_by("source"))
        counts = dict.fromkeys(_SOURCES, 0) | {row[0]: row[1] for row in rows}
    counts |= {"any": covered, "none": total - covered}
    return [Coverage(source, count, count / (total or 1)) for source, count in counts.items()]
