"""The song is by an artist who shares playlists with the cues' artists.

A playlist or a query is a vector of ln(1 + its songs by a) · idf(a) over the artists a. The 50
playlists with the highest cosine to the query each get a share w(h) of the squared cosines.

    related_artists    = L(Σ over y's artists a of the w(h) of the playlists that hold a, 0.01)
    distinctive_artist = L(the same, with each a's part divided by its playlists + 3, 0.002)
    related_songs      = L(the w(h) of the playlists that hold y, 0.01)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares, strongest, unit_rows
from jobs.models.kernels.shortlists import products_at, sums_over_traits
from jobs.models.parts.products import as_matrix, top_products, with_values
from jobs.models.parts.reach import within_reach
from warehouse.data.arrays import Floats, Integers, Matrix
from warehouse.data.catalog import Catalog

_PLAYLISTS, _REACH = 50, 300


class RelatedArtists(Signal):
    title = "By related artists"
    terms: ClassVar = {
        "related_artists": "Its artist shares playlists with the cues' artists",
        "distinctive_artist": "Its artist is in those playlists and in few others",
        "related_songs": "It is in playlists with the cues' artists",
    }
    words: ClassVar = {
        "related_artist": Words(
            "in playlists with the same artists", "by an artist close to {}", "artist"
        )
    }
    links: ClassVar = {"related_artists": 0}

    def __init__(self, catalog: Catalog) -> None:
        self.entries, self.artists = catalog.entries, catalog.artists.T.tocsr()
        counts = catalog.entries @ self.artists
        playlists = np.bincount(counts.indices, minlength=counts.shape[1])
        self.idf = np.log((np.count_nonzero(catalog.sizes) + 1) / playlists.clip(1))
        self.postings = within_reach(self._vectors(counts).T.tocsr(), catalog, _REACH)
        self.holds = with_values(counts, np.ones(counts.nnz))
        self.credit = shares(self.artists)
        self.rare = with_values(
            self.credit, self.credit.data / (playlists + 3)[self.credit.indices]
        )

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool(catalog.artists.nnz)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        weights = self.weights(batch)
        by_artist = weights @ self.holds
        return [
            lift(sums_over_traits(by_artist, self.credit, songs), 0.01),
            lift(sums_over_traits(by_artist, self.rare, songs), 0.002),
            lift(products_at(weights, self.entries, songs)[0], 0.01),
        ]

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        """Name the cues' artist who most sets apart the playlists that hold the song's."""
        weights, own = self.weights(batch), self.artists[[song]].indices
        theirs = np.setdiff1d((batch.queries.cues @ self.artists).indices, own)
        held = self.holds[weights.indices]
        together = (weights.data * held[:, own].sum(axis=1)) @ held[:, theirs]
        return self.kind(), strongest(theirs, together * self.idf[theirs])

    def weights(self, batch: Batch) -> Matrix:
        queries, playlists = batch.queries, self.entries.shape[0]
        vectors, own = self._vectors(queries.cues @ self.artists), queries.own_matrix(playlists)
        closest, cosines = top_products(vectors, self.postings, _PLAYLISTS, own)
        return shares(as_matrix(closest, cosines**2, playlists))

    def _vectors(self, counts: Matrix) -> Matrix:
        return unit_rows(with_values(counts, np.log1p(counts.data) * self.idf[counts.indices]))
