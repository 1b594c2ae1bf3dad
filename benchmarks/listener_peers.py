"""The peers of the listeners' benchmark. Each returns a list for every listener.

A peer's setting `given` says what it learns from: all that listeners know, or only what they
enjoyed. For plays these are the same. A strength is ln(1 + plays), or the rating over the mean.
"""

from functools import partial
from typing import Any

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from lenskit.als import ImplicitMFScorer
from lenskit.data import DatasetBuilder, ItemList, RecQuery
from lenskit.knn import EASEScorer, ItemKNNScorer, SLIMScorer, UserKNNScorer
from lenskit.training import TrainingOptions
from pandas import DataFrame
from scipy.sparse import csr_matrix

from benchmarks.accuracy_peers import filled
from benchmarks.contestants import K, tuned
from jobs.models.base import Queries
from warehouse.data.arrays import Integers
from warehouse.data.listening import Listening

GIVEN = ["known", "enjoyed"]


def _strengths(listening: Listening, given: str) -> csr_matrix:
    heard = listening.heard
    values = np.log1p(heard.listens)
    if not np.isnan(heard.ratings).any():
        values = heard.ratings / heard.ratings.mean()
    kept = heard.enjoyed(listening.scales) | (given == "known")
    cells = values[kept].astype(np.float32), (heard.listeners[kept], heard.songs[kept])
    return csr_matrix(cells, shape=listening.catalog.entries.shape)


def _implicit(
    kind: type, listening: Listening, given: str = "known", length: int = K, **setting: Any
) -> Integers:
    strengths, queries = _strengths(listening, given), Queries.of_listeners(listening)
    model = kind(**setting)
    model.fit(strengths, show_progress=False)
    depth = length + int((queries.counts - np.diff(strengths.indptr)).max())
    songs, _ = model.recommend(np.arange(len(queries)), strengths, depth)
    return filled(queries, (row[row >= 0] for row in songs), length)


def _lenskit(
    kind: type, listening: Listening, given: str = "known", length: int = K, **setting: Any
) -> Integers:
    strengths, queries = _strengths(listening, given).tocoo(), Queries.of_listeners(listening)
    builder = DatasetBuilder()
    builder.add_entities("user", np.arange(len(queries)))
    columns = {"user_id": strengths.row, "item_id": strengths.col, "rating": strengths.data}
    rows = DataFrame(columns).astype({"user_id": np.int64, "item_id": np.int64})
    builder.add_interactions("rating", rows, entities=["user", "item"], missing="insert")
    data, model = builder.build(), kind(**setting)
    model.train(data, TrainingOptions())
    songs = ItemList.from_vocabulary(data.items)

    def best(listener: int) -> Integers:
        if not (history := data.user_row(listener)):
            return np.empty(0, int)
        scores = model(RecQuery(user_id=listener, history_items=history), songs).scores()
        order = np.argsort(-np.nan_to_num(scores, nan=-np.inf), kind="stable")
        return songs.ids()[order[: length + queries.counts[listener]]]

    return filled(queries, map(best, range(len(queries))), length)


def _als(strength: tuple[float, float], **setting: Any) -> AlternatingLeastSquares:
    alpha, regularization = strength
    return AlternatingLeastSquares(
        alpha=alpha, regularization=regularization, random_state=0, **setting
    )


def _lenskit_als(strength: tuple[float, float], **setting: Any) -> ImplicitMFScorer:
    weight, regularization = strength
    return ImplicitMFScorer(
        weight=weight, regularization=regularization, use_ratings=True, **setting
    )


# Each pair is a confidence and a regularisation, which are only any good together.
STRENGTHS = [(2, 15), (4, 30), (8, 50), (5, 100)]
PEERS = [
    tuned("implicit ALS", partial(_implicit, _als), strength=STRENGTHS, factors=[64, 128]),
    tuned(
        "implicit BPR",
        partial(_implicit, partial(BayesianPersonalizedRanking, random_state=0, iterations=200)),
        given=GIVEN,
        learning_rate=[0.01, 0.04],
        regularization=[0.005, 0.03],
    ),
    tuned(
        "implicit BM25",
        partial(_implicit, partial(BM25Recommender, K=200)),
        given=GIVEN,
        K1=[1.2, 20],
        B=[0.3, 0.8],
    ),
    tuned(
        "implicit cosine", partial(_implicit, CosineRecommender), given=GIVEN, K=[20, 50, 200, 800]
    ),
    tuned(
        "LensKit ALS", partial(_lenskit, _lenskit_als), strength=STRENGTHS, embedding_size=[32, 64]
    ),
    tuned(
        "LensKit EASE",
        partial(_lenskit, EASEScorer),
        given=GIVEN,
        regularization=[50, 150, 400, 1000],
    ),
    tuned(
        "LensKit SLIM",
        partial(_lenskit, partial(SLIMScorer, max_nbrs=300)),
        given=GIVEN,
        l1_reg=[0.5, 3],
        l2_reg=[50, 300],
    ),
    tuned(
        "LensKit item kNN",
        partial(_lenskit, partial(ItemKNNScorer, feedback="implicit", save_nbrs=500)),
        given=GIVEN,
        max_nbrs=[5, 20, 50, 200],
    ),
    tuned(
        "LensKit user kNN",
        partial(_lenskit, partial(UserKNNScorer, feedback="implicit")),
        given=GIVEN,
        max_nbrs=[15, 30, 60, 150],
    ),
]
