"""The paper's prototype model (equation 9).

    share(y) = of the playlists that hold a cue, the fraction that also hold y
    score(y) = exp(−2 · decay · (1 − share(y)))

With `majority`, the share is first rounded: to 1 above a half, else to 0.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid, Lists, Model, Queries, Scorer
from jobs.models.parts.products import (
    leading_songs,
    top_cells,
    top_products,
    values_at,
    with_values,
)
from jobs.models.parts.reach import REACH, Reach, within_reach
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, row_of_each_cell
from warehouse.data.catalog import Catalog


class Prototype(Model):
    decay: float = Field(default=5, ge=1, le=25, description="How fast scores fall with distance")
    majority: Annotated[bool, Grid(True)] = Field(
        default=False, description="Use the paper's two-level prototype"
    )
    reach: Reach = REACH

    def fit(self, catalog: Catalog) -> Scorer:
        return PrototypeScorer(self, catalog)


class PrototypeScorer(Scorer):
    def __init__(self, model: Prototype, catalog: Catalog) -> None:
        self.model = model
        self.entries = catalog.entries
        self.postings = within_reach(catalog.postings, catalog, model.reach)

    def top(self, queries: Queries, n: int) -> Lists:
        holders = self._holders(queries)
        if self.model.majority:
            return self._top_by_majority(queries, holders, n)
        songs, counts = top_products(holders, self.entries, n, queries.cues, binary=True)
        return Lists(songs, self._score(counts / _how_many(holders)[:, np.newaxis]), songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        holders = self._holders(queries)
        share = values_at(holders @ self.entries, candidates) / _how_many(holders)[:, np.newaxis]
        return self._score((share > 0.5) * 1.0 if self.model.majority else share)

    def _holders(self, queries: Queries) -> Matrix:
        """Return queries × playlists, marking those that hold a cue, except the query's own."""
        holders = queries.cues @ self.postings
        holders.data = (holders.indices != queries.own[row_of_each_cell(holders)]) * 1.0
        holders.eliminate_zeros()
        return holders

    def _top_by_majority(self, queries: Queries, holders: Matrix, n: int) -> Lists:
        """List the prototype's songs, and then popular songs, which all have the lower score."""
        counts = holders @ self.entries
        in_majority = 2 * counts.data > _how_many(holders)[row_of_each_cell(counts)]
        levels = with_values(counts, in_majority * 2.0).maximum(leading_songs(queries, n))
        songs, level = top_cells(levels, n, queries.cues)
        return Lists(songs, self._score(level - 1), level == 2)

    def _score(self, share: Floats) -> Floats:
        scores: Floats = np.exp(-2 * self.model.decay * (1 - share))
        return scores


def _how_many(holders: Matrix) -> Integers:
    return np.diff(holders.indptr).clip(1)
