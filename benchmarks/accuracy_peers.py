"""The peers of the accuracy benchmark, each with the same number of settings to try."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from lenskit.als import ImplicitMFScorer
from lenskit.data import DatasetBuilder, ItemList, RecQuery
from lenskit.knn import ItemKNNScorer, UserKNNScorer
from pandas import DataFrame
from scipy.linalg import inv
from scipy.sparse import csr_matrix

from benchmarks.contestants import K, Recommender, tuned
from jobs.models.base import Queries
from warehouse.data.arrays import Integers
from warehouse.data.catalog import Catalog

EASE_MAX_PLAYLISTS = 20_000
_SONGS_AT_ONCE = 5000


def _implicit(kind: type, catalog: Catalog, **setting: Any) -> Recommender:
    model = kind(**setting)
    model.fit(csr_matrix(catalog.entries), show_progress=False)

    def recommend(queries: Queries) -> Integers:
        cues = csr_matrix(queries.cues)
        songs, scores = model.recommend(np.arange(len(queries)), cues, K, recalculate_user=True)
        return filled(queries, (row[s > 0] for row, s in zip(songs, scores, strict=True)))

    return recommend


def _lenskit(kind: type, catalog: Catalog, **setting: Any) -> Recommender:
    playlists, songs = catalog.entries.nonzero()
    builder = DatasetBuilder()
    builder.add_entities("item", np.arange(len(catalog.songs)))
    entries = DataFrame({"user_id": playlists, "item_id": songs.astype(np.int64)})
    builder.add_interactions("entry", entries, entities=["user", "item"], missing="insert")
    data, model = builder.build(), kind(**setting)
    model.train(data)
    used = ItemList(item_nums=np.flatnonzero(catalog.popularity), vocabulary=data.items)

    def best(cues: Integers) -> Integers:
        query = RecQuery(history_items=ItemList(item_nums=cues, vocabulary=data.items))
        scores = np.nan_to_num(model(query, used).scores())
        scored = np.flatnonzero(scores > 0)
        return scored[np.argsort(-scores[scored], kind="stable")[: K + len(cues)]]

    return lambda queries: filled(queries, map(best, _cue_sets(queries)))


def _ease(catalog: Catalog, regularisation: float) -> Recommender:
    """Fit Steck's EASE exactly, in its dual form, which is dense in playlists and not in songs.

    With C = Xᵀ · (X·Xᵀ + λI)⁻¹ · X, the score of a song y that is no cue is (cues · C)[y] /
    (1 − C[y, y]).
    """
    entries, postings = catalog.entries.astype(np.float32), catalog.postings.astype(np.float32)
    gram = (entries @ postings).toarray()
    gram[np.diag_indices_from(gram)] += regularisation
    inverse = np.ascontiguousarray(inv(gram, overwrite_a=True, assume_a="pos"))
    parts = (
        postings[at : at + _SONGS_AT_ONCE] for at in range(0, len(catalog.songs), _SONGS_AT_ONCE)
    )
    own = np.concatenate([part.multiply(part @ inverse).sum(axis=1) for part in parts])

    def recommend(queries: Queries) -> Integers:
        weights = (queries.cues.astype(np.float32) @ postings) @ inverse
        scores = (postings @ weights.T).T / (1 - own)
        scores[queries.cues.nonzero()] = 0
        best = (np.argsort(-row, kind="stable")[: min(K, (row > 0).sum())] for row in scores)
        return filled(queries, best)

    return recommend


def filled(queries: Queries, lists: Iterable[Integers], length: int = K) -> Integers:
    """Peers get what our ranker gives our models: no cues, and popular songs to fill a list."""
    full = []
    for cues, songs in zip(_cue_sets(queries), lists, strict=True):
        offered = np.array(list(dict.fromkeys([*songs.tolist(), *range(length + len(cues))])))
        full.append(offered[~np.isin(offered, cues)][:length])
    return np.array(full)


def _cue_sets(queries: Queries) -> list[Integers]:
    return np.split(queries.cues.indices, queries.cues.indptr[1:-1])


PEERS = [
    tuned(
        "implicit ALS",
        partial(_implicit, partial(AlternatingLeastSquares, random_state=0)),
        factors=[64, 192],
        alpha=[5, 40],
        regularization=[1, 50],
    ),
    tuned(
        "implicit BM25",
        partial(_implicit, BM25Recommender),
        K=[100, 500],
        K1=[1.2, 20],
        B=[0.3, 0.8],
    ),
    tuned(
        "implicit cosine",
        partial(_implicit, CosineRecommender),
        K=[10, 20, 50, 100, 200, 400, 800, 1600],
    ),
    tuned(
        "LensKit item kNN",
        partial(_lenskit, partial(ItemKNNScorer, feedback="implicit")),
        max_nbrs=[2, 5, 20, 100],
        save_nbrs=[100, 1000],
    ),
    tuned(
        "LensKit user kNN",
        partial(_lenskit, partial(UserKNNScorer, feedback="implicit")),
        max_nbrs=[2, 5, 15, 50],
        min_sim=[1e-6, 0.1],
    ),
    tuned(
        "LensKit ALS",
        partial(_lenskit, ImplicitMFScorer),
        embedding_size=[64, 128],
        weight=[5, 40],
        regularization=[1, 50],
    ),
    tuned("EASE", _ease, regularisation=[3, 10, 30, 100, 300, 1000, 3000, 10_000])._replace(
        max_playlists=EASE_MAX_PLAYLISTS
    ),
]
