"""The song, or its artist, is in many playlists. This is no evidence about the query.

popular        = ln(pop(y))
very_popular   = L(pop(y), 40)
popular_artist = ln(1 + the entries of y's artists, on average)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Queries, Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares
from jobs.models.popularity import PopularityScorer
from warehouse.data.arrays import Floats, Integers
from warehouse.data.catalog import Catalog


class Popular(Signal):
    title = "A popular song or artist"
    terms: ClassVar = {
        "popular": "It is in many playlists",
        "very_popular": "It is one of the biggest hits",
        "popular_artist": "Its artist is in many playlists",
    }
    words: ClassVar = {"popular": Words("a popular song or artist")}

    def __init__(self, catalog: Catalog) -> None:
        self.scorer = PopularityScorer(catalog)
        popularity = self.scorer.popularity
        of_artists = shares(catalog.artists.T.tocsr()) @ (catalog.artists @ popularity)
        by_song = [np.log(popularity.clip(1)), lift(popularity, 40), np.log1p(of_artists)]
        self.by_song = np.array(by_song, np.float32)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        return [term[songs] for term in self.by_song]

    def suggest(self, batch: Batch, n: int) -> Integers:
        return self.scorer.top(Queries.of_cues(batch.excluded), n).songs
