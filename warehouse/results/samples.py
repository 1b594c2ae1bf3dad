"""Read a few example playlists or listeners, with each model's published list for them."""

from collections import defaultdict
from typing import Literal, NamedTuple

from sqlalchemy import Connection, text

from warehouse.db.database import Database

Unit = Literal["playlist", "listener"]

SAMPLES, SONGS = 3, 8
_LISTS = {"playlist": "lists", "listener": "listener_lists"}
_VIEWS = {"playlist": "current_recommendations", "listener": "current_listener_recommendations"}
_HOLDINGS = {
    "playlist": ("playlist_songs", "min(position)"),
    "listener": ("ratings", "max(rating) DESC"),
}


class Song(NamedTuple):
    key: str
    artist: str | None
    title: str | None
    origin: str = "model"


class Sample(NamedTuple):
    unit: Unit
    name: str
    size: int
    songs: list[Song]  # These are a playlist's first songs, or a listener's best rated.
    lists: dict[str, list[Song]]  # The keys are model names.


def read_samples(database: Database, unit: Unit) -> list[Sample]:
    """Return a few playlists or listeners that have both songs and a list.

    They are evenly spaced in id order, so the examples cannot be cherry-picked.
    """
    with database.read() as connection:
        ids = connection.scalars(
            text(f"""
                SELECT {unit}_id FROM {_LISTS[unit]} l
                WHERE fit_id = (SELECT max(p.fit_id) FROM published p JOIN fits f ON f.id = p.fit_id
                                WHERE f.for_{unit}s)
                  AND EXISTS (SELECT 1 FROM {_HOLDINGS[unit][0]} h WHERE h.{unit}_id = l.{unit}_id)
                  AND EXISTS (SELECT 1 FROM {unit}s WHERE id = l.{unit}_id)
                ORDER BY 1
            """)
        ).all()
        step = max(len(ids) // SAMPLES, 1)
        return [_sample(connection, unit, each) for each in ids[step // 2 :: step][:SAMPLES]]


def _sample(connection: Connection, unit: Unit, holder: int) -> Sample:
    (table, order), who = _HOLDINGS[unit], {"id": holder, "songs": SONGS}
    row = connection.execute(text(f"SELECT * FROM {unit}s WHERE id = :id"), who).one()
    held = connection.execute(
        text(f"""
            SELECT s.key, a.name, s.title, count(*) OVER () AS size
            FROM {table} h JOIN songs s ON s.id = h.song_id
            LEFT JOIN artists a ON a.id = s.artist_id
            WHERE h.{unit}_id = :id GROUP BY s.id, a.name ORDER BY {order}, s.id LIMIT :songs
        """),
        who,
    ).all()
    lists = defaultdict(list)
    for model, *song in connection.execute(
        text(f"""
            SELECT model, song_key, artist, title, origin FROM {_VIEWS[unit]}
            WHERE {unit}_id = :id AND rank <= :songs ORDER BY model, rank
        """),
        who,
    ):
        lists[model].append(Song(*song))
    name = getattr(row, "name", None) or f"{unit.title()} {row.key}"
    return Sample(
        unit, name, held[0].size if held else 0, [Song(*each[:3]) for each in held], lists
    )
