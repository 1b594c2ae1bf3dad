"""Favourites that a listener has not played for 60 days, by how likely they are to return to each.

    score(y) = plays^0.5 · (1 + days from its first play to its last)^0.25 / days since^0.1
               · (1 + Σ exp(−age / 14) over the plays of its main artist)^0.35 / their plays^0.15

The powers are rounded from a fit on what real listeners returned to, at the benchmark's earlier
cuts.
"""

import numpy as np

from jobs.models.parts.products import cells_at, only_cells, with_values
from jobs.models.shelves.base import Kind, Offer, ShelfBatch
from warehouse.data.arrays import empty_matrix, row_of_each_cell

IDLE_DAYS = 60
_LEAST_PLAYS, _LIKED = 2, 1.5  # A favourite was played so often, or has this liking.
_SINCE = {"two months": IDLE_DAYS, "six months": 183, "a year": 365}


class Rediscover(Kind):
    title, repeats = "Rediscover", True

    def offer(self, batch: ShelfBatch) -> Offer:
        history, stock, plays = batch.history, batch.stock, batch.history.counts
        if batch.queries.idle is None:
            return Offer({"": empty_matrix(plays.shape)})
        rows, songs = row_of_each_cell(plays), plays.indices
        idle, liking = (
            cells_at(each, rows, songs) for each in (batch.queries.idle, batch.queries.liked)
        )
        lately, ever = (
            cells_at(each @ stock.artists, rows, stock.leads[songs])
            for each in (history.total(14), plays)
        )
        span = (history.first_ages.data - idle).clip(0)
        values = plays.data**0.5 * (1 + span) ** 0.25 / idle.clip(1) ** 0.1
        scores = with_values(plays, values * (1 + lately) ** 0.35 / ever.clip(1) ** 0.15)
        is_favourite = (plays.data >= _LEAST_PLAYS) | (liking >= _LIKED)
        passed = np.digitize(idle, [*_SINCE.values()]) * is_favourite
        return Offer(
            {
                f"A favourite, last played over {time} ago": only_cells(scores, passed == count)
                for count, time in enumerate(_SINCE, 1)
            }
        )
