"""Playlists or listeners whose recent songs are like the query's have taken up the song.

Each is a vector of √(Σ exp(−age / 60) over its uses of a song), or of the same by artist times the
artist's idf. c(h) and a(h) are the cosines to the query of the 50 closest, by songs and by artists.
With N(h, d) = exp(−age / d) for h's first use of y:

    neighbours_added   = L(Σ c(h) · N(h, 14), 0.005)
    closest_added      = L(Σ c(h)² · N(h, 30) / Σ c(h)², 0.02)
    kindred_have       = L(Σ a(h)² · h's value for y / Σ a(h)², 0.02)
    kindred_artists    = L(Σ a(h)² · h's value for y's artists / Σ a(h)², 0.002)
    trails_neighbours  = L(Σ t(h) · N(h, 14), 0.02)

t(h) is the share of h's recent songs that the query has too, for the 50 closest by songs.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, DatedSignal, lift, shares, strongest, unit_rows
from jobs.models.kernels.shortlists import products_at, sums_over_traits
from jobs.models.parts.products import as_matrix, terms, top_products, with_values
from jobs.models.parts.reach import within_reach
from jobs.models.parts.strength import fading_of, uses_of
from warehouse.data.arrays import Floats, Integers, Matrix
from warehouse.data.catalog import Catalog

_NEIGHBOURS, _REACH = 50, 300


class Neighbours(DatedSignal):
    title = "Lately taken up by others with this taste"
    terms: ClassVar = {
        "neighbours_added": "Others with the same recent songs have just added it",
        "closest_added": "The closest of them have added it lately",
        "kindred_have": "Others with the same recent artists have it",
        "kindred_artists": "Others with the same recent artists have its artist",
        "trails_neighbours": "It was just added by others whose recent songs are here too",
    }
    words: ClassVar = {
        "neighbours_lately": Words(
            "lately added to playlists like this one", "lately added to “{}”", "playlist"
        )
    }
    links: ClassVar = {"neighbours_added": 0.05, "kindred_have": 0.05}

    def __init__(self, catalog: Catalog) -> None:
        fading, self.artists = fading_of(catalog), catalog.song_artists
        self.credit = shares(self.artists)
        having = (uses_of(catalog) @ self.artists).sign().sum(axis=0)
        self.idf = np.log((len(catalog.units) + 1) / having.clip(1))
        self.lately = fading.total(60).sqrt()
        self.their_artists = self._by_artist(self.lately)
        self.added = [fading.first(days) for days in (14, 30)]
        self.by_song, self.by_artist, self.by_share = (
            within_reach(vectors.T.tocsr(), catalog, _REACH)
            for vectors in (unit_rows(self.lately), self.their_artists, shares(fading.first(45)))
        )

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        cosines, kindred = batch.once(self._cosines), batch.once(self._kindred)
        shared = self._closest(batch, batch.history.counts.sign(), self.by_share)
        soon, later = self.added
        return [
            lift(products_at(cosines, soon, songs)[0], 0.005),
            lift(products_at(shares(cosines, cosines.data**2), later, songs)[0], 0.02),
            lift(products_at(kindred, self.lately, songs)[0], 0.02),
            lift(sums_over_traits(kindred @ self.their_artists, self.credit, songs), 0.002),
            lift(products_at(shared, soon, songs)[0], 0.02),
        ]

    def suggest(self, batch: Batch, n: int) -> Integers:
        cosines, kindred = batch.once(self._cosines), batch.once(self._kindred)
        lists = [(cosines, self.added[0]), (kindred, self.added[1])]
        return np.hstack([top_products(*each, 3 * n, batch.excluded)[0] for each in lists])

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        return self.kind(), strongest(*terms(batch.once(self._cosines), self.added[1], song))

    def _cosines(self, batch: Batch) -> Matrix:
        return self._closest(batch, unit_rows(batch.history.total(60).sqrt()), self.by_song)

    def _kindred(self, batch: Batch) -> Matrix:
        vectors = self._by_artist(batch.history.total(60).sqrt())
        cosines = self._closest(batch, vectors, self.by_artist)
        return shares(cosines, cosines.data**2)

    def _closest(self, batch: Batch, vectors: Matrix, postings: Matrix) -> Matrix:
        own = batch.queries.own_matrix(postings.shape[1])
        return as_matrix(*top_products(vectors, postings, _NEIGHBOURS, own), postings.shape[1])

    def _by_artist(self, by_song: Matrix) -> Matrix:
        sums = by_song @ self.artists
        return unit_rows(with_values(sums, np.sqrt(sums.data) * self.idf[sums.indices]))
