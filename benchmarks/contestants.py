"""The recommenders of the accuracy benchmark, each with the same number of settings to try."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from lenskit.als import ImplicitMFScorer
from lenskit.data import DatasetBuilder, ItemList, RecQuery
from lenskit.knn import ItemKNNScorer, UserKNNScorer
from pandas import DataFrame
from scipy.sparse import csr_matrix

from jobs.models import model_class
from jobs.models.base import Queries
from jobs.models.ranker import rank
from warehouse.catalog import Catalog, Integers

K = 20
TRIALS = 8

Recommender = Callable[[Queries], Integers]


class Contestant(NamedTuple):
    name: str
    fit: Callable[..., Recommender]  # From a catalogue and a setting.
    settings: list[dict[str, Any]]


def _ours(name: str, catalog: Catalog, **setting: Any) -> Recommender:
    scorer = model_class(name)(**setting).fit(catalog)
    return lambda queries: rank(scorer, queries, K).songs


def _implicit(kind: type, catalog: Catalog, **setting: Any) -> Recommender:
    model = kind(**setting)
    model.fit(csr_matrix(catalog.entries), show_progress=False)

    def recommend(queries: Queries) -> Integers:
        cues = csr_matrix(queries.cues)
        songs, scores = model.recommend(np.arange(len(queries)), cues, K, recalculate_user=True)
        return _filled(queries, (row[s > 0] for row, s in zip(songs, scores, strict=True)))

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

    return lambda queries: _filled(queries, map(best, _cue_sets(queries)))


def _filled(queries: Queries, lists: Iterable[Integers]) -> Integers:
    """Peers get what our ranker gives our models: no cues, and popular songs to fill a list."""
    filled = []
    for cues, songs in zip(_cue_sets(queries), lists, strict=True):
        offered = np.array(list(dict.fromkeys([*songs.tolist(), *range(K + len(cues))])))
        filled.append(offered[~np.isin(offered, cues)][:K])
    return np.array(filled)


def _cue_sets(queries: Queries) -> list[Integers]:
    return np.split(queries.cues.indices, queries.cues.indptr[1:-1])


def _tuned(name: str, fit: Callable[..., Recommender], **grid: Sequence[Any]) -> Contestant:
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    assert len(settings) == TRIALS
    return Contestant(name, fit, settings)


DEFAULT = Contestant("noisy_bayes, untuned", partial(_ours, "noisy_bayes"), [{}])
CONTESTANTS = [
    DEFAULT,
    _tuned(
        "noisy_bayes", DEFAULT.fit, sharpness=[0.6, 0.8], hypotheses=[200, 600], noise=[0.7, 0.9]
    ),
    Contestant(
        "noisy_bayes, untuned, no extras",
        DEFAULT.fit,
        [dict.fromkeys(["artist_evidence", "artist_songs", "name_evidence", "typical_fit"], 0)],
    ),
    _tuned(
        "playlist_knn",
        partial(_ours, "playlist_knn"),
        neighbours=[5, 10, 20, 50, 100, 200, 400, 800],
    ),
    _tuned("rp3beta", partial(_ours, "rp3beta"), alpha=[0.3, 0.7], beta=[0, 0.3], keep=[100, 500]),
    _tuned(
        "implicit ALS",
        partial(_implicit, partial(AlternatingLeastSquares, random_state=0)),
        factors=[64, 192],
        alpha=[5, 40],
        regularization=[1, 50],
    ),
    _tuned(
        "implicit BM25",
        partial(_implicit, BM25Recommender),
        K=[100, 500],
        K1=[1.2, 20],
        B=[0.3, 0.8],
    ),
    _tuned(
        "implicit cosine",
        partial(_implicit, CosineRecommender),
        K=[10, 20, 50, 100, 200, 400, 800, 1600],
    ),
    _tuned(
        "LensKit item kNN",
        partial(_lenskit, partial(ItemKNNScorer, feedback="implicit")),
        max_nbrs=[2, 5, 20, 100],
        save_nbrs=[100, 1000],
    ),
    _tuned(
        "LensKit user kNN",
        partial(_lenskit, partial(UserKNNScorer, feedback="implicit")),
        max_nbrs=[2, 5, 15, 50],
        min_sim=[1e-6, 0.1],
    ),
    _tuned(
        "LensKit ALS",
        partial(_lenskit, ImplicitMFScorer),
        embedding_size=[64, 128],
        weight=[5, 40],
        regularization=[1, 50],
    ),
]
