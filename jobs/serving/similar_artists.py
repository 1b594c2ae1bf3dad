"""List the artists most like one artist, from the catalogue as it is now."""

from typing import NamedTuple

import numpy as np

from jobs.planning.similar import similar_artists
from warehouse.data.restrictions import read_restrictions
from warehouse.data.snapshot import take_snapshot
from warehouse.db.database import Database
from warehouse.errors import NotFoundError
from warehouse.songs.folding import fold_artist


class SimilarArtist(NamedTuple):
    artist: str
    rank: int
    similar_artist: str
    score: float


def artists_like(database: Database, typed: str, n: int) -> list[SimilarArtist]:
    catalog = take_snapshot(database)
    assert catalog.credits is not None
    names, found = catalog.credits.names, catalog.credits.folded_names == fold_artist(typed)
    if not found.any():
        raise NotFoundError(f"No artist is named {typed!r}.")
    with database.read() as connection:
        restrictions = read_restrictions(connection)
    [own] = similar_artists(catalog, restrictions, np.flatnonzero(found), n)
    return [
        SimilarArtist(own.name, rank, names[other], score)
        for rank, (other, score) in enumerate(zip(own.others, own.scores, strict=True), 1)
    ]
