"""How deep and how recent the query's interest in the song's artist is.

F(d) is the sum of exp(−age / d) over the plays or entries of the artist's songs, and N(d) the same
over only the first one of each song. Ages are in days. A song with several artists has their mean.

    artist_depth     = ln(1 + the artist's different songs in the query)
    artist_lately    = L(F(60), 0.5)
    artist_this_week = L(F(7), 0.5)
    artist_explored  = L(N(21), 0.2)
    artist_known     = 1 if the query has any song of the artist
    artist_favourite = L(Σ over y's artists that the query has of y's share of their strength, 0.02)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, DatedSignal, lift, shares, strongest
from jobs.models.kernels.shortlists import sums_over_traits
from jobs.models.parts.products import top_products, with_values
from jobs.models.parts.strength import strength_of, uses_of
from warehouse.data.arrays import Floats, Integers, Matrix
from warehouse.data.catalog import Catalog


class Interest(DatedSignal):
    title = "Interest in the artist over time"
    terms: ClassVar = {
        "artist_depth": "Many songs of its artist are known",
        "artist_lately": "Its artist was played or added in the last months",
        "artist_this_week": "Its artist was played or added in the last week",
        "artist_explored": "New songs of its artist were tried lately",
        "artist_known": "Its artist is known at all",
        "artist_favourite": "It is a favourite among a known artist's songs",
    }
    words: ClassVar = {
        "artist_lately": Words("by a recent favourite", "by {}, a recent favourite", "artist")
    }
    links: ClassVar = {"artist_known": 0}

    def __init__(self, catalog: Catalog) -> None:
        strength, artists = strength_of(uses_of(catalog)), catalog.artists
        self.artists, self.credit = catalog.song_artists, shares(catalog.song_artists)
        self.favourites = shares(artists, strength[artists.indices]).T.tocsr()
        self.songs = with_values(artists, strength[artists.indices]).copy()
        self.songs.eliminate_zeros()

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        def of_artists(by_song: Matrix) -> Floats:
            return sums_over_traits(by_song @ self.artists, self.credit, songs)

        history = batch.history
        depth = history.counts.sign() @ self.artists
        return [
            np.log1p(sums_over_traits(depth, self.credit, songs)),
            lift(of_artists(history.total(60)), 0.5),
            lift(of_artists(history.total(7)), 0.5),
            lift(of_artists(history.first(21)), 0.2),
            np.sign(sums_over_traits(depth, self.credit, songs)),
            lift(sums_over_traits(depth.sign(), self.favourites, songs), 0.02),
        ]

    def suggest(self, batch: Batch, n: int) -> Integers:
        """Suggest the strongest songs of the artists that the query has lately had or explored."""
        history = batch.history
        interest = (history.total(45).sqrt() + 3 * history.first(21)) @ self.artists
        interest.data **= 0.7
        return top_products(interest, self.songs, 10 * n, batch.excluded)[0]

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        own, lately = self.artists[[song]].indices, batch.history.total(60) @ self.artists
        return self.kind(), strongest(own, lately[:, own].toarray()[0])
