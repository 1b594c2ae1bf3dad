"""The song is by an artist of the cues. Each sum is over y's artists a.

same_artist    = ln(1 + Σ the number of cues by a)
artists_hit    = L(Σ the share of cues by a · pop(y) / pop(a), 0.01)
recent_artist  = Σ over the last cues s by a of 0.7^age(s)
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares, strongest
from jobs.models.kernels.shortlists import sums_over_traits
from warehouse.data.arrays import Floats, Integers, Matrix
from warehouse.data.catalog import Catalog


class Artist(Signal):
    title = "By the same artists"
    terms: ClassVar = {
        "same_artist": "The cues have songs by its artist",
        "artists_hit": "It is a hit of one of the cues' artists",
        "recent_artist": "Its artist is among the last cues",
    }
    words: ClassVar = {
        "same_artist": Words("same artist", "by {}, who is in this playlist", "artist")
    }
    links: ClassVar = {"same_artist": 0}

    def __init__(self, catalog: Catalog) -> None:
        self.artists = catalog.artists.T.tocsr()
        self.hits = hits_of_artists(catalog).T.tocsr()

    @staticmethod
    def has_material(catalog: Catalog) -> bool:
        return bool(catalog.artists.nnz)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        counts, cues = batch.queries.cues @ self.artists, batch.queries.counts.clip(1)
        hits = sums_over_traits(counts, self.hits, songs) / cues[:, np.newaxis].astype("f4")
        return [
            np.log1p(sums_over_traits(counts, self.artists, songs)),
            lift(hits, 0.01),
            sums_over_traits(batch.recent(0.7) @ self.artists, self.artists, songs),
        ]

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        own = self.artists[[song]].indices
        return self.kind(), strongest(own, (batch.queries.cues @ self.artists)[:, own].toarray()[0])


def hits_of_artists(catalog: Catalog) -> Matrix:
    """Return artists × songs, with each song's share of its artist's entries in playlists."""
    hits = shares(catalog.artists, catalog.popularity[catalog.artists.indices] * 1.0).copy()
    hits.eliminate_zeros()
    return hits
