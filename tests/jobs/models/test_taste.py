"""The default model for listeners, and its own signals beside their formulas written densely."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from jobs.compute import threads
from jobs.evaluation.splits.listening import split_listening
from jobs.evaluation.splits.protocols import Protocol
from jobs.models.base import Queries
from jobs.models.blend.signals import Interest, Momentum, Neighbours
from jobs.models.blend.signals.base import Batch
from jobs.models.contract import broken_rules
from jobs.models.kernels.least_squares import solve_rows
from jobs.models.parts.products import favourites
from jobs.models.popularity import ListenerPopularity
from jobs.models.ranker import rank
from jobs.models.taste import ease
from jobs.models.taste.crowd import Crowd
from jobs.models.taste.factors import Factors
from jobs.models.taste.model import Taste
from jobs.models.taste.reception import Reception
from jobs.models.taste.sessions import Sessions
from jobs.models.taste.shortlist import TasteShortlister
from jobs.models.taste.similar_songs import SimilarSongs, Skips
from tests.catalogs import NOW, camp_plays, days_ago, keys_of, listening_of
from warehouse.data.arrays import empty_matrix
from warehouse.data.timeline import Timeline


def listed(listening, n=20, row=0):
    query = Queries.of_listeners(listening)[row : row + 1]
    lists = rank(Taste().fit_listening(listening), query, n)
    return keys_of(listening.catalog, lists.songs[lists.from_model])


def relative(scores):
    leaders = np.sort(scores[scores > 0])[-20:]
    ratios = (scores / leaders.mean()).clip(-1)
    return [ratios, np.log1p(ratios.clip(0) / 0.15)]


def values_of(signal, crowd, skipping=None):
    """Return the first listener's terms for all songs."""
    query = replace(Queries.of_playlists(crowd.catalog)[:1], liking=crowd.liking[:1])
    batch = Batch(replace(query, skipping=skipping), empty_matrix((1, 0)))
    songs = np.arange(len(crowd.catalog.songs), dtype=np.int32)[np.newaxis]
    return np.array(signal.values(batch, songs))[:, 0]


@st.composite
def crowds(draw):
    plays = camp_plays(draw(st.integers(0, 99)), listeners=12, songs=24, each=5)
    artists = {n: [f"s{song}" for song in range(n, 24, 5)] for n in range(4)}
    return Crowd.of(listening_of(plays, {"p": ["s0", "s1", "x"]}, artists))


@given(crowd=crowds())
@settings(max_examples=10)
def test_the_dual_form_of_ease_gives_the_scores_of_the_primal(crowd):
    x = crowd.liking[: crowd.listeners].toarray().astype(float)
    inverse = np.linalg.inv(x.T @ x + ease.RIDGE * np.eye(x.shape[1]))
    expected = (x[0] @ (np.eye(len(inverse)) - inverse / np.diag(inverse)))[x[0] == 0]
    found = values_of(ease.Ease(crowd), crowd)[0, x[0] == 0]
    np.testing.assert_allclose(found / found.max(), expected / expected.max(), atol=1e-4)


@given(crowd=crowds())
@settings(max_examples=10)
def test_similar_songs_skips_and_reception_follow_their_formulas(crowd):
    x, artists = crowd.liking.toarray().astype(float), crowd.catalog.artists.toarray()
    norms = (x**2).sum(axis=0) + 2
    similar = (x / (x > 0).sum(axis=1, keepdims=True) ** 0.7).T @ x
    similar *= np.outer(norms**-0.7, norms**-0.4) * (1 - np.eye(len(norms)))
    songs = SimilarSongs(crowd)
    np.testing.assert_allclose(values_of(songs, crowd), relative(x[0] @ similar), atol=1e-4)

    skips = (np.arange(len(norms)) % 4 == 0) * 0.5
    skipped, by_artist = skips @ similar, artists.T @ artists
    expected = [
        skipped / (skipped + x[0] @ similar + 1e-30),
        skips @ by_artist / ((skips + x[0]) @ by_artist + 1),
    ]
    found = values_of(Skips(crowd, songs), crowd, csr_array(skips[np.newaxis]))
    np.testing.assert_allclose(found, expected, atol=1e-4)

    own = np.ma.masked_equal(x[: crowd.listeners], 0)
    above = (own - own.mean(axis=1, keepdims=True)).filled(0).sum(axis=0)
    fame = np.log((x > 0).sum(axis=0) + 0.5)
    expected = [3 * above / (own.count(axis=0) + 5), abs(fame - np.average(fame, weights=x[0]))]
    np.testing.assert_allclose(values_of(Reception(crowd), crowd), expected, atol=1e-4)


@given(seed=st.integers(0, 99))
@settings(max_examples=10)
def test_conjugate_gradients_solve_the_equations_of_als(seed):
    random = np.random.default_rng(seed)
    x = random.random((4, 30)) * (random.random((4, 30)) < [[0], [0.1], [0.5], [1]])
    factors = np.linalg.qr(random.normal(size=(30, 16)))[0].astype(np.float32)
    for row, found in zip(x, solve_rows(csr_array(x), factors, 4), strict=True):
        system = np.eye(16) + (factors.T * 4 * row) @ factors
        exact = np.linalg.solve(system, ((row > 0) + 4 * row) @ factors)
        assert np.linalg.norm(found - exact) <= 0.02 * np.linalg.norm(exact)


def test_the_factors_find_the_camps():
    crowd = Crowd.of(listening_of(camp_plays(0)))
    is_ours = np.array([int(key[1:]) % 3 == 0 for key in crowd.catalog.songs.keys])
    scores = values_of(Factors(crowd), crowd)[0]
    assert scores[is_ours].min() > 10 * abs(scores[~is_ours]).max()


def test_a_long_history_keeps_its_favourites():
    liking = csr_array([[3.0, 1, 1, 2], [0, 1, 0, 0]])
    assert favourites(liking, 3).toarray().tolist() == [[3, 0, 1, 2], [0, 1, 0, 0]]


@pytest.mark.parametrize("model", [Taste(learn=False), ListenerPopularity()], ids=repr)
def test_the_contract_is_kept(model):
    assert broken_rules(model) == []


def test_weights_are_learned_and_owe_nothing_to_threads(monkeypatch):
    listening = listening_of(camp_plays(1))
    queries, scorer = Queries.of_listeners(listening), Taste().fit_listening(listening)
    assert None not in {each.importance for each in scorer.learned}
    monkeypatch.setattr(threads, "THREADS", 1)
    again = Taste().fit_listening(listening)
    np.testing.assert_equal(tuple(rank(again, queries, 10)), tuple(rank(scorer, queries, 10)))
    for key, songs in zip(listening.listeners.keys, rank(scorer, queries, 10).songs, strict=True):
        assert {int(s[1:]) % 3 for s in keys_of(listening.catalog, songs)} == {int(key[1:]) % 3}


def test_the_shipped_weights_name_real_terms():
    listening = listening_of(camp_plays(0, listeners=99), artists={1: ["s0"]})
    terms = TasteShortlister(Crowd.of(listening), 5).terms
    lacking = {"same_album", "same_era", "their_era", "same_genre"}  # This data has none.
    assert set(Taste.shipped["cues"]) - set(terms) == lacking
    dated = {term for signal in (Interest, Neighbours, Momentum, Sessions) for term in signal.terms}
    assert set(Taste.shipped["dated"]) - set(terms) - dated == lacking


def test_one_listener_gets_a_list_from_the_playlists_and_artists_of_the_catalogue():
    playlists = {"1": "abx", "2": "ay", "3": "mno", "4": "mn"}
    listening = listening_of({"me": {"a": 9, "b": 2}}, playlists, {1: "az"}, unused="zq")
    assert sorted(listed(listening)) == ["x", "y", "z"]


def test_the_more_played_song_leads():
    playlists = {"1": "ax", "2": "by"}
    assert listed(listening_of({"me": {"a": 50, "b": 1}}, playlists)) == ["x", "y"]
    assert listed(listening_of({"me": {"a": 1, "b": 50}}, playlists)) == ["y", "x"]


@pytest.mark.parametrize(("skipped", "expected"), [("s", ["y", "x"]), ("t", ["x", "y"])])
@pytest.mark.parametrize(
    ("playlists", "artists"),
    [({"3": "sx", "4": "ty"}, {}), ({}, {1: "sx", 2: "ty"})],
    ids=["playlists", "artists"],
)
def test_songs_that_are_always_skipped_count_against_similar_ones(
    skipped, expected, playlists, artists
):
    history = {"me": {"a": 5, skipped: {"skips": 5}}}
    listening = listening_of(history, {"1": "ax", "2": "ay"} | playlists, artists, unused="st")
    assert listed(listening) == expected


def test_a_test_does_not_profit_from_songs_that_only_the_withheld_plays_have():
    songs = [f"s{n}" for n in range(40)]
    listening = listening_of({"me": dict.fromkeys(songs, 1)}, artists={1: songs})
    split = next(split_listening(listening, Protocol(), None, 10))
    assert len(listed(split.training)) == len(split.test.songs) == 8
    findings = split.measure(split.fit(Taste()), 20)
    assert findings["hit_rate", 20, "listener", "all"].numerators.tolist() == [0]


def test_reasons_name_the_listeners_own_songs_and_never_another_listener():
    listening = listening_of(camp_plays(2), {"p": ["s89", "s88", "s87"]})
    scorer, query = Taste(learn=False).fit_listening(listening), Queries.of_listeners(listening)[:1]
    parts = [each for song in scorer.top(query, 5).songs[0] for each in scorer.explain(query, song)]
    assert {"similar_song", "similar_listeners"} <= {each.kind for each in parts} <= {*scorer.words}
    for kind, [which], _ in parts:
        assert which in (query.cues.indices if kind == "similar_song" else [-1])


def test_a_listener_with_dates_is_followed_to_their_current_artist():
    artists, playlists = {1: "abx", 2: "cdy"}, {"1": "x", "2": "y"}
    for first, last in (("ab", "cd"), ("cd", "ab")):
        history = dict.fromkeys(first, days_ago(150, 9)) | dict.fromkeys(last, days_ago(0, 3))
        expected = ["y", "x"] if last == "cd" else ["x", "y"]
        assert listed(listening_of({"me": history}, playlists, artists)) == expected


def test_sessions_follow_their_formulas():
    random, keys = np.random.default_rng(0), [f"s{n}" for n in range(12)]
    history = {key: days_ago(age, 2) for age, key in enumerate(keys[:4])}
    listening = listening_of(dict.fromkeys("abc", history), {}, {1: keys[::3], 2: keys[1::3]}, keys)
    held = random.random((9, 12)) < 0.4
    sitting, songs = held.nonzero()
    sessions = Timeline.of(3, sitting // 3, songs, NOW - 3600.0 * (9 - sitting))
    listening = replace(listening, sessions=sessions)
    crowd, query = Crowd.of(listening), Queries.of_listeners(listening)[:1]
    assert crowd.catalog.songs.keys.tolist() == listening.catalog.songs.keys.tolist()

    by = listening.catalog.artists.toarray()
    lately = np.array([2 * np.exp(-age / 45) * (age < 4) for age in range(12)])
    expected = []
    for asked, holds in ((lately, held), (by @ lately, held @ by.T > 0)):
        sizes = np.outer(holds.sum(axis=1), holds.sum(axis=0)).clip(1)
        weights = ((holds / np.sqrt(sizes)) @ np.sqrt(asked)) ** 2 * (np.arange(9) >= 3)
        votes = (weights[:, np.newaxis] / weights.sum() * held).reshape(3, 3, 12).sum(axis=1)
        expected.append(np.log1p(np.sqrt(votes).sum(axis=0) / 0.03))
    batch, songs = Batch(query, empty_matrix((1, 0))), np.arange(12, dtype=np.int32)[np.newaxis]
    found = np.array(Sessions(crowd).values(batch, songs))[:, 0]
    np.testing.assert_allclose(found, expected, atol=1e-4)
