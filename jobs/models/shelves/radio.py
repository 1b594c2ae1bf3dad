"""A radio from some songs that suits one listener. It may play songs that they know.

With x(y) the listener's total liking for y's artists, and c(y) that for artists close to those,
weighted by their similarity:

    score(y) = (1 + 2 · x / (x + 2) + c / (c + 2)) / (10 + y's rank for the songs alone)
"""

from dataclasses import dataclass

import numpy as np

from jobs.models.base import Queries
from jobs.models.kernels.shortlists import sums_over_traits
from jobs.models.parts.products import with_values
from jobs.models.shelves.base import Kind, Offer, ShelfBatch
from jobs.models.shelves.discover import by_rank

_LEAST_DEPTH = 300


@dataclass(frozen=True)
class Radio(Kind):
    seeds: Queries

    title, least, repeats, fills = "Radio", 0, True, True

    def offer(self, batch: ShelfBatch) -> Offer:
        assert batch.model is not None
        stock, fit = batch.stock, by_rank(batch.model, self.seeds, max(_LEAST_DEPTH, 3 * self.size))
        liked, songs = batch.queries.liked @ stock.artists, fit.indices[np.newaxis]
        own, close = (
            sums_over_traits(m, stock.artists, songs)[0] for m in (liked, liked @ stock.related)
        )
        parts = {
            "Goes with your choice": with_values(
                fit, fit.data * (1 + close / (close + 2)) * (own == 0)
            ),
            "Goes with your choice, and is by an artist you listen to": with_values(
                fit, fit.data * (1 + 2 * own / (own + 2) + close / (close + 2)) * (own > 0)
            ),
        }
        return Offer(parts, cues=self.seeds.cues)
