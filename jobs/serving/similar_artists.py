"""Find the artists most like each artist, for a night or for a single request."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jobs.models.parts.similar_artists import SimilarArtists
from warehouse.data.arrays import NONE, Integers
from warehouse.data.catalog import Catalog
from warehouse.data.restrictions import EVERYONE, Restrictions, read_restrictions
from warehouse.data.snapshot import take_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import NotFoundError
from warehouse.results.similar import ArtistList
from warehouse.songs.folding import fold_artist

NEAREST = 20


def similar_artists(
    catalog: Catalog, restrictions: Restrictions, only: Integers | None = None, n: int = NEAREST
) -> Iterator[ArtistList]:
    """Yield the list of each artist who is in a playlist. No list has a blocked artist."""
    if (credits := catalog.credits) is None or not len(credits.names):
        return
    blocked = {name for who, name in restrictions.artists if who == EVERYONE}
    is_blocked = np.array([name in blocked for name in credits.folded_names])
    model = SimilarArtists(catalog.artists @ catalog.postings, is_blocked)
    artists = np.flatnonzero(model.playlists) if only is None else only
    for artist, found, scores in zip(artists.tolist(), *model.top(artists, n), strict=True):
        name, folded, listed = credits.names[artist], credits.folded_names[artist], found != NONE
        yield ArtistList(artist, name, folded, found[listed].tolist(), scores[listed].tolist())


class SimilarArtist(NamedTuple):
    artist: str
    rank: int
    similar_artist: str
    score: float


def artists_like(database: SqlDatabase, typed: str, n: int, sample: int) -> list[SimilarArtist]:
    catalog = take_snapshot(database, sample=sample)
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
