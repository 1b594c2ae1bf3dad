"""The song is in playlists like the query.

With w(h) the share of `noisy_bayes`' weight that playlist h has, and share(y, p) the part of
Σ w(h)^p that falls on the playlists that hold y:

    playlists        = L(share(y, 1), 0.01)
    many_playlists   = L(share(y, 0.5), 0.01)
    best_playlists   = L(share(y, 2.5), 0.01)
    distinctive_song = L(share(y, 1) / (pop(y) + 3), 0.001)
    sure_song        = share(y, 1)
    relatives_song   = share(y, 1) / the shortlist's highest · min(closeness / 0.2, 2)²

The closeness is the number of cues in the playlist with the highest share, divided by n + 5. The
last two terms are linear, because logarithms alone would let many weak signals outvote strong
evidence.
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, lift, shares, strongest
from jobs.models.kernels.shortlists import sums_over_traits
from jobs.models.parts.products import terms
from warehouse.data.arrays import NONE, Floats, Integers
from warehouse.data.catalog import Catalog

_NEGLIGIBLE = 1e-9


class SimilarPlaylists(Signal):
    title = "In similar playlists"
    terms: ClassVar = {
        "playlists": "It is in similar playlists",
        "many_playlists": "It is in many loosely similar playlists",
        "best_playlists": "It is in the most similar playlists",
        "distinctive_song": "It is in similar playlists and in few others",
        "sure_song": "Most of the similar playlists agree on it",
        "relatives_song": "It is in a playlist that is nearly the same",
    }
    words: ClassVar = {
        "similar_playlists": Words(
            "in playlists like this one", "in playlists like “{}”", "playlist"
        )
    }
    links: ClassVar = {"many_playlists": 0}

    def __init__(self, catalog: Catalog) -> None:
        self.entries, self.rarity = catalog.entries, (1 / (catalog.support + 3)).astype("f4")

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        similar, roots = batch.similar, np.sqrt(batch.similar.data)
        weights = similar, shares(similar, roots), shares(similar, similar.data**2 * roots)
        held = [batch.held_by_similar(self.entries, songs, each.data) for each in weights]
        highest = held[0].max(axis=1, keepdims=True).clip(_NEGLIGIBLE)
        trust = (self._closeness(batch) / 0.2).clip(max=2)[:, np.newaxis] ** 2
        return [
            *(lift(each, 0.01) for each in held),
            lift(held[0] * self.rarity[songs], 0.001),
            held[0],
            held[0] * (trust / highest).astype(np.float32),
        ]

    def _closeness(self, batch: Batch) -> Floats:
        similar, queries = batch.similar, batch.queries
        heaviest = np.append(similar.indices, NONE)[similar.indptr[:-1], np.newaxis]
        heaviest[np.diff(similar.indptr) == 0] = NONE
        shared = sums_over_traits(queries.cues, self.entries, heaviest.astype(np.int32))
        closeness: Floats = shared[:, 0] / (queries.counts + 5)
        return closeness

    def explain(self, batch: Batch, song: int) -> tuple[str, int]:
        return self.kind(), strongest(*terms(batch.similar, self.entries, song))
