"""What is particular to each model."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import NMF

from jobs.models.base import Queries
from jobs.models.bayes import Bayes
from jobs.models.item_knn import ItemKnn
from jobs.models.nmf import Nmf
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.parts.reach import within_reach
from jobs.models.ranker import rank
from tests.catalogs import catalog_of, keys_of, queries_of, random_catalog, with_artists, with_names
from warehouse.data.catalog import Credits


def scores_of(model, catalog, cues):
    lists = rank(model.fit(catalog), queries_of(catalog, cues), len(catalog.songs))
    return dict(zip(keys_of(catalog, lists.songs[0]), lists.scores[0], strict=False))


def test_a_song_twice_in_a_playlist_counts_once():
    catalog = catalog_of({"1": "aab", "2": "ab"})
    assert catalog.sizes.tolist() == [2, 2]
    assert scores_of(ItemKnn(), catalog, "a") == {"b": 1}


def test_a_song_in_no_playlist_has_similarity_zero():
    catalog = catalog_of({"1": "ab"}, unused="z")
    scores = ItemKnn().fit(catalog).score(queries_of(catalog, "a", "z"), np.array([[2], [0]]))
    assert scores.tolist() == [[0], [0]]


def test_bayes_prefers_the_smaller_hypothesis_by_the_size_principle():
    catalog = catalog_of({"small": "abx", "large": "abcdey"})
    scores = scores_of(Bayes(exponent="count", epsilon=0, sigma=1e12), catalog, "ab")
    # The prior is 3 : 6, and the likelihood 1/9 : 1/36.
    assert (scores["x"], scores["y"]) == pytest.approx((2 / 3, 1 / 3))


def test_bayes_generalises_to_a_genre_that_holds_every_cue():
    catalog = catalog_of({"1": "ax", "2": "bx", "3": "cx"}, genres={"folk": "abc"})
    assert scores_of(Bayes(), catalog, "ab")["c"] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("model", [Bayes(exponent="count", epsilon=0), NoisyBayes(sharpness=1e4)])
def test_thousands_of_cues_neither_overflow_nor_underflow(model):
    songs = [f"s{number}" for number in range(3000)]
    catalog = catalog_of({"1": [*songs, "next"], "2": ["s1", "other"]})
    assert scores_of(model, catalog, songs)["next"] == pytest.approx(1)


def test_noisy_bayes_without_its_extras_counts_shared_songs_alone():
    catalog = with_artists(catalog_of({"1": "ax", "2": "abyz"}), {1: "ax", 2: "by"})
    plain = NoisyBayes(artist_evidence=0, artist_songs=0, name_evidence=0, typical_fit=0)
    # There are 6 entries, so the odds are 1/9 · 6 / (|h| · pop).
    small, large = np.expm1(0.8 * np.log([1 + 1 / 6, (1 + 1 / 12) * (1 + 1 / 6)]) / np.sqrt(2))
    scores = scores_of(plain, catalog, "ab")
    assert [scores["x"], scores["y"]] == pytest.approx(np.array([small, large]) / (small + large))


def test_a_cue_in_no_playlist_leads_to_its_artists_songs_and_their_company():
    catalog = catalog_of({"1": "bx", "2": "pq", "3": "pq"}, unused="az")
    scores = scores_of(NoisyBayes(), with_artists(catalog, {1: "abz"}), "a")
    assert [song for song, score in scores.items() if score > 0] == ["b", "x"]


def test_an_empty_playlist_is_served_by_its_name_however_that_is_typed():
    catalog = catalog_of({"1": "ab", "2": "pq", "3": "pq", "new": ""})
    catalog = with_names(catalog, {"1": "Best of the 80s", "2": "Gym", "new": "ＴＨＥ_80’S!"})
    lists = rank(NoisyBayes().fit(catalog), Queries.of_playlists(catalog)[3:], 3)
    assert keys_of(catalog, lists.songs[0]) == ["a", "b", "p"]
    assert lists.from_model.tolist() == [[True, True, False]]


def test_reach_keeps_the_same_playlists_for_every_common_cue_and_all_for_a_rare_one():
    catalog = catalog_of({f"p{n}": "ab" for n in range(100)} | {"p0": "abc", "p1": "abc"})
    a, b, c = within_reach(catalog.postings, catalog, 10).toarray()
    assert (a.sum(), c.sum()) == (10, 2)
    assert a.tolist() == b.tolist()
    assert within_reach(catalog.postings, catalog, 0).nnz == 202


def test_nmf_reaches_scikit_learns_objective():
    catalog = random_catalog(seed=2, playlists=400, songs=200)
    x = catalog.entries.toarray()
    reference = NMF(10, max_iter=1000).fit(x)
    playlists, songs = Nmf(factors=10).factorise(catalog)
    assert min(playlists.min(), songs.min()) >= 0
    assert np.sum((x - playlists @ songs.T) ** 2) <= 1.005 * reference.reconstruction_err_**2


def test_nmf_skips_no_song_that_belongs_in_a_list():
    catalog = random_catalog(seed=3, playlists=300, songs=1500)
    model = Nmf(factors=12)
    songs, x = model.factorise(catalog)[1], catalog.entries.toarray()
    expected = np.sort(x @ songs @ songs.T * (1 - x))[:, :-21:-1]
    lists = rank(model.fit(catalog), Queries.of_playlists(catalog), 20)
    np.testing.assert_allclose(lists.scores, expected, rtol=1e-5)


def test_a_duet_counts_half_for_each_of_its_artists():
    catalog = catalog_of({"1": "a", "2": "b", "3": "c"}, unused="d")
    ids = dict(zip(catalog.songs.keys, catalog.songs.ids, strict=True))
    names = np.array(["ada", "bea"], object)
    credits = Credits(np.array([ids[key] for key in "abdd"]), np.array([0, 1, 0, 1]), names, names)
    scorer = NoisyBayes(artist_evidence=0).fit(replace(catalog, credits=credits))
    scores = scorer.score(queries_of(catalog, "d"), np.array([[0, 1, 2]]))
    np.testing.assert_allclose(scores, [[6 / 13, 6 / 13, 0]])
