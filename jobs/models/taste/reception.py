"""How the song was received by those who know it.

well_liked = 3 · Σ over y's listeners of (their liking − their mean liking) / (their number + 5)
as_known   = |ln(pop(y) + 0.5) − the mean of that over the listener's songs|
"""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Words
from jobs.models.blend.signals.base import Batch, Signal, shares
from jobs.models.parts.products import favourites, top_products
from jobs.models.taste.crowd import Crowd
from warehouse.data.arrays import Floats, Integers, one_per_row, row_of_each_cell

_BEST_LIKED = 300


class Reception(Signal):
    title = "How others received it"
    terms: ClassVar = {
        "well_liked": "Those who know it like it",
        "as_known": "It is more or less famous than the listener's usual songs",
    }
    words: ClassVar = {"popular": Words("a popular song or artist")}

    def __init__(self, crowd: Crowd) -> None:
        liking, songs = crowd.liking[: crowd.listeners], crowd.liking.shape[1]
        means = liking.sum(axis=1, dtype=np.float64) / np.diff(liking.indptr).clip(1)
        above = np.bincount(liking.indices, liking.data - means[row_of_each_cell(liking)], songs)
        self.well_liked = 3 * above / (np.bincount(liking.indices, minlength=songs) + 5)
        self.best_liked = favourites(csr_array(self.well_liked.clip(0)[np.newaxis]), _BEST_LIKED)
        self.fame = np.log(crowd.catalog.popularity + 0.5)

    def values(self, batch: Batch, songs: Integers) -> Sequence[Floats]:
        usual = shares(batch.queries.liked) @ self.fame
        return [self.well_liked[songs], np.abs(self.fame[songs] - usual[:, np.newaxis])]

    def suggest(self, batch: Batch, n: int) -> Integers:
        everyone = one_per_row(np.zeros(len(batch.queries), np.int32), 1)
        return top_products(everyone, self.best_liked, n, batch.excluded)[0]
