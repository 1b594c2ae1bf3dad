"""Store the artists most like each artist."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import orjson
from sqlalchemy import delete, select

from warehouse.db.database import SqlDatabase, add_rows
from warehouse.db.query import Rows, rows_where
from warehouse.errors import NotFoundError
from warehouse.lookup import find_artists, find_song
from warehouse.schema.results import similar_artist_lists, similar_song_lists
from warehouse.songs.folding import fold_artist


class ArtistList(NamedTuple):
    """An artist, and the numbers of those most like them. The numbers hold within one fit."""

    number: int
    name: str
    folded_name: str
    others: list[int]
    scores: list[float]


def write_similar_artists(database: SqlDatabase, fit_id: int, lists: Iterable[ArtistList]) -> None:
    rows = [each._asdict() for each in lists]
    for row in rows if database.is_sqlite else ():
        row["others"] = orjson.dumps(row["others"]).decode()
        row["scores"] = orjson.dumps(np.round(row["scores"], 6).tolist()).decode()
    with database.write_unseen() as connection:
        add_rows(connection, similar_artist_lists, rows, fit_id=fit_id)


def delete_similar(database: SqlDatabase, fit_id: int) -> None:
    """Delete a fit's similar songs and artists, so that the views show an earlier night's."""
    with database.write_unseen() as connection:
        for table in (similar_song_lists, similar_artist_lists):
            connection.execute(delete(table).filter_by(fit_id=fit_id))


def read_similar_songs(database: SqlDatabase, typed: str, source: str | None) -> Rows:
    """Return the published songs most like this one, best first."""
    with database.read() as connection:
        if (song_id := find_song(connection, typed, source)) is None:
            raise NotFoundError(f"No song has the key or name {typed!r}.")
        return rows_where(connection, "similar_songs", song_id=song_id).ordered("rank")


def read_similar_artists(database: SqlDatabase, typed: str) -> Rows:
    """Return the published artists most like this one, whose name may be in any spelling."""
    folded = fold_artist(typed)
    stored = select(similar_artist_lists.c.name).filter_by(folded_name=folded)
    newest = stored.order_by(similar_artist_lists.c.fit_id.desc()).limit(1)
    with database.read() as connection:
        if not ((name := connection.scalar(newest)) or find_artists(connection, typed)):
            raise NotFoundError(f"No artist is named {typed!r}.")
        return rows_where(connection, "similar_artists", artist=name or typed).ordered("rank")
