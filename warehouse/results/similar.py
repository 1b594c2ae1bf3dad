"""Store the artists most like each artist."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import delete

from warehouse.db.database import SqlDatabase, add_rows
from warehouse.schema.results import similar_artist_lists, similar_song_lists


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
        row["others"] = json.dumps(row["others"])
        row["scores"] = json.dumps([round(score, 6) for score in row["scores"]])
    with database.write_unseen() as connection:
        add_rows(connection, similar_artist_lists, rows, fit_id=fit_id)


def delete_similar(database: SqlDatabase, fit_id: int) -> None:
    """Delete a fit's similar songs and artists, so that the views show an earlier night's."""
    with database.write_unseen() as connection:
        for table in (similar_song_lists, similar_artist_lists):
            connection.execute(delete(table).filter_by(fit_id=fit_id))
