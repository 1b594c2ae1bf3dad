"""Nearest playlists by cosine, the strongest simple baseline in published comparisons.

similarity(h) = the number of cues that h holds / √(n · |h|)
score(y)      = the sum of the similarities of the `neighbours` nearest playlists that hold y
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid, Model, Parts, Queries, Scorer
from jobs.models.parts.products import ProductScorer, as_matrix, terms, top_products
from jobs.models.parts.reach import REACH, Reach, within_reach
from warehouse.data.arrays import Matrix
from warehouse.data.catalog import Catalog


class PlaylistKnn(Model):
    neighbours: Annotated[int, Grid(10, 20, 50, 200, 500, 1000)] = Field(
        default=100, ge=1, description="How many playlists are kept"
    )
    reach: Reach = REACH

    def fit(self, catalog: Catalog) -> Scorer:
        return PlaylistKnnScorer(self, catalog)


class PlaylistKnnScorer(ProductScorer):
    binary = True

    def __init__(self, model: PlaylistKnn, catalog: Catalog) -> None:
        self.neighbours = model.neighbours
        self.matrix = catalog.entries
        self.postings = within_reach(catalog.postings, catalog, model.reach)
        self.sizes = catalog.sizes.astype(np.float64)

    def weights(self, queries: Queries) -> Matrix:
        own = queries.own_matrix(len(self.sizes))
        nearest, squares = top_products(
            queries.cues, self.postings, self.neighbours, own, binary=True, norms=self.sizes
        )
        cosines = np.sqrt(squares / queries.counts.clip(1)[:, np.newaxis])
        return as_matrix(nearest, cosines, len(self.sizes))

    def explain(self, query: Queries, song: int) -> list[Parts]:
        playlists, amounts = terms(self.weights(query), self.matrix, song)
        shared = self.postings[query.cues.indices][:, playlists]
        by_cue = shared @ (amounts / shared.sum(axis=0))
        return [Parts("cue", query.cues.indices, by_cue), Parts("playlist", playlists, amounts)]
