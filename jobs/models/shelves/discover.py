"""The served model's best songs. With filters, that makes a shelf such as "New to you in jazz".

The shelf `discover` itself is not made here, as it shows the served list.
"""

import numpy as np

from jobs.models.base import Queries, Scorer
from jobs.models.parts.products import as_matrix
from jobs.models.shelves.base import Kind, Offer, ShelfBatch
from warehouse.data.arrays import NONE, Matrix

_DEPTH = 1000


class Discover(Kind):
    title = "Discover"

    def offer(self, batch: ShelfBatch) -> Offer:
        return Offer({"Suits your taste": batch.once(_best)})


def _best(batch: ShelfBatch) -> Matrix:
    assert batch.model is not None
    return by_rank(batch.model, batch.queries, _DEPTH)


def by_rank(model: Scorer, queries: Queries, depth: int) -> Matrix:
    """Return 1 / (10 + rank) for the songs that the model has evidence for."""
    songs, _, from_model = model.top(queries, depth)
    values = np.broadcast_to(1 / (11 + np.arange(songs.shape[1])), songs.shape)
    return as_matrix(np.where(from_model, songs, NONE), values, queries.cues.shape[1])
