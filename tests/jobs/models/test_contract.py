"""What every model must do. A registered model is tested here without being named."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.compute import threads
from jobs.models import MODELS, ranker
from jobs.models.base import Queries
from jobs.models.ranker import rank
from jobs.models.registry import Registry
from tests.catalogs import catalog_of, catalogs, keys_of, queries_of, random_catalog, song_sets
from tests.jobs.models import dense
from warehouse.data.arrays import NONE

VARIANTS = [
    ("noisy_bayes", {"hypotheses": 2, "noise": 0.5, "sharpness": 3}),
    (
        "noisy_bayes",
        dict.fromkeys(["artist_evidence", "artist_songs", "name_evidence", "typical_fit"], 0),
    ),
    ("playlist_knn", {"neighbours": 2}),
    ("rp3beta", {"alpha": 0, "beta": 0, "keep": 2}),
    ("als", {"factors": 3, "regularisation": 0.1, "sweeps": 2}),
    ("bayes", {"exponent": "count", "epsilon": 0.1, "sigma": 2, "genres": 2}),
    ("bayes", {"epsilon": 0, "genre_weight": 1}),
    ("bayes", {"epsilon": 1, "genres": 0}),
    ("prototype", {"majority": True, "decay": 25}),
    ("item_knn", {"keep": 2}),
    ("item_knn", {"keep": 0}),
    ("item_knn", {"keep": 0, "neighbours": 2}),
    ("item_knn", {"keep": 3, "neighbours": 1}),
    ("nmf", {"factors": 3, "sweeps": 4}),
]
SINGLE_PRECISION = {"nmf": {"rtol": 1e-5, "atol": 1e-20}, "als": {"rtol": 1e-5, "atol": 1e-6}}
# These are tested against their formulas signal by signal, in test_blend.py.
BLENDED = {"blend", "next_song"}
every_default = pytest.mark.parametrize("name", MODELS)
every_setting = pytest.mark.parametrize(
    ("name", "params"),
    [*((name, {}) for name in MODELS if name not in BLENDED), *VARIANTS],
    ids=str,
)


def lists_for(name, catalog, *cue_sets, n=10):
    return rank(Registry().get(name).fit(catalog), queries_of(catalog, *cue_sets), n)


@every_setting
@given(catalog=catalogs(), cues=song_sets, stored=st.booleans(), n=st.integers(1, 11))
def test_scores_and_lists_follow_the_formulas(name, params, catalog, cues, stored, n):
    model = Registry().get(name, **params)
    query = Queries.of_playlists(catalog)[:1] if stored else queries_of(catalog, cues)
    cues = query.cues.indices.tolist()
    expected = getattr(dense, name)(model, catalog, cues, 0 if stored else None)
    others = np.setdiff1d(np.arange(len(catalog.songs)), cues)
    close = SINGLE_PRECISION.get(name, {"rtol": 1e-7, "atol": 1e-300})

    scorer = model.fit(catalog)
    np.testing.assert_allclose(
        scorer.score(query, others[np.newaxis])[0], expected[others], **close
    )

    songs, scores, _ = (row[0][: len(others)] for row in rank(scorer, query, n))
    assert len(set(songs) & set(others)) == min(n, len(others))
    np.testing.assert_allclose(expected[songs], np.sort(expected[others])[::-1][:n], **close)
    scored = ~np.isnan(scores)
    np.testing.assert_allclose(scores[scored], expected[songs[scored]], **close)
    order = [(-score, song) for score, song in zip(np.nan_to_num(scores), songs, strict=True)]
    assert order == sorted(order)

    # A lone query takes another route than a batch does.
    alone, in_batch = rank(scorer, query, n), rank(scorer, query[np.array([0, 0])], n)
    np.testing.assert_equal([array[1:] for array in in_batch], list(alone))


@every_setting
@given(catalog=catalogs())
@settings(max_examples=20)
def test_each_account_of_an_explanation_adds_up_to_the_score(name, params, catalog):
    scorer, query = (
        Registry().get(name, **params).fit(catalog),
        Queries.of_playlists(catalog)[:1],
    )
    songs, scores, _ = (row[0] for row in scorer.top(query, 3))
    for song, score in zip(songs[songs != NONE], scores, strict=False):
        accounts = Counter()
        for kind, which, amounts in scorer.explain(query, song):
            assert len(which) == len(amounts)
            accounts[kind in ("cue", "word")] += amounts.sum()
        assert bool(accounts) == (name not in ("prototype", "popularity", "als"))
        assert list(accounts.values()) == pytest.approx([score] * len(accounts), rel=1e-5)


@every_setting
@pytest.mark.parametrize("size", [1, 7])
def test_lists_do_not_depend_on_block_size_or_thread_count(name, params, size, monkeypatch):
    catalog = random_catalog(seed=1, playlists=90, songs=300)

    def night():
        return rank(Registry().get(name, **params).fit(catalog), Queries.of_playlists(catalog), 20)

    expected = night()
    monkeypatch.setattr(ranker, "QUERIES_PER_BLOCK", size)
    monkeypatch.setattr(threads, "THREADS", 5)
    np.testing.assert_equal(tuple(night()), tuple(expected))


@every_default
def test_cues_are_removed_before_the_cut(name):
    catalog = catalog_of({"p": "abc"})
    assert keys_of(catalog, lists_for(name, catalog, "ab", n=3).songs[0]) == ["c"]


@every_default
def test_a_playlist_that_holds_every_song_gets_an_empty_list(name):
    catalog = catalog_of({"p": "abc"})
    lists = rank(Registry().get(name).fit(catalog), Queries.of_playlists(catalog), 3)
    assert (lists.songs == NONE).all()


@pytest.mark.parametrize("name", sorted(MODELS.keys() - SINGLE_PRECISION.keys()))
def test_ties_go_by_popularity_and_then_by_key(name):
    catalog = catalog_of({"1": "sc", "2": "sb", "3": "sa"})
    assert keys_of(catalog, lists_for(name, catalog, "s", n=2).songs[0]) == ["a", "b"]


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"popularity"}))
@pytest.mark.parametrize("cues", ["", "z"])
def test_without_evidence_the_list_is_the_popular_songs_marked_as_fallback(name, cues):
    catalog = catalog_of({"1": "cb", "2": "ca", "3": "cb"}, unused="z")
    lists = lists_for(name, catalog, cues, n=3)
    assert keys_of(catalog, lists.songs[0]) == ["c", "b", "a"]
    assert np.isnan(lists.scores).all()
    assert not lists.from_model.any()


@pytest.mark.parametrize("name", ["blend", "noisy_bayes", "bayes", "prototype", "item_knn"])
def test_only_songs_met_with_a_cue_count_as_the_models_own(name):
    catalog = catalog_of({"1": "ab", "2": "cd", "3": "cd"})
    lists = lists_for(name, catalog, "a", n=3)
    assert keys_of(catalog, lists.songs[0]) == ["b", "c", "d"]
    assert lists.from_model.tolist() == [[True, False, False]]


@pytest.mark.parametrize("name", ["noisy_bayes", "bayes", "prototype", "item_knn", "popularity"])
def test_memory_follows_the_entries_and_not_the_square_of_the_songs(name):
    catalog = catalog_of({f"p{n}": [f"a{n}", f"b{n}"] for n in range(60_000)})
    lists_for(name, catalog_of({"p": "ab"}), "a", "b")  # Compiling is not what is measured.
    tracemalloc.start()
    rank(Registry().get(name).fit(catalog), Queries.of_playlists(catalog)[:1000], 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * catalog.entries.nnz
