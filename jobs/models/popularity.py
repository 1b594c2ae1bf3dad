"""The popularity baselines, which ignore the cues: score(y) = pop(y).

That is the number of playlists that hold y, or of listeners who know it.
"""

import numpy as np

from jobs.models.base import ListenerModel, Lists, Model, Queries, Scorer
from jobs.models.parts.products import leading_songs, top_cells
from warehouse.data.arrays import NONE, Floats, Integers
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening


class Popularity(Model):
    def fit(self, catalog: Catalog) -> Scorer:
        return PopularityScorer(catalog)


class PopularityScorer(Scorer):
    def __init__(self, catalog: Catalog) -> None:
        self.popularity = catalog.popularity.astype(np.float64)

    def top(self, queries: Queries, n: int) -> Lists:
        leaders = leading_songs(queries, n)
        leaders.data = self.popularity[leaders.indices]
        leaders.eliminate_zeros()
        songs, scores = top_cells(leaders, n, queries.cues)
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return self.popularity[candidates]


class ListenerPopularity(ListenerModel):
    def fit_listening(self, listening: Listening) -> Scorer:
        return PopularityScorer(listening.catalog)
