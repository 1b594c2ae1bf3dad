import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from jobs.compute import threads
from jobs.evaluation.splits.playlists import split_for_completion
from jobs.models.base import Queries
from jobs.models.blend import base as blended
from jobs.models.blend import learner, training
from jobs.models.blend.model import Blend
from jobs.models.blend.next_song import NextSong
from jobs.models.blend.shortlist import Shortlister
from jobs.models.blend.signals import SIGNALS
from jobs.models.blend.signals.base import Batch, DatedSignal
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.parts.low_rank import song_vectors
from jobs.models.ranker import rank
from jobs.models.registry import Registry
from jobs.models.rules import Rules
from tests.catalogs import (
    NOW,
    catalog_of,
    keys_of,
    order_of,
    queries_of,
    rich_catalog,
    with_artists,
    with_dates,
    with_names,
    with_order,
)
from tests.jobs.models import dense_signals
from warehouse.data import DAY
from warehouse.data.arrays import NONE
from warehouse.data.timeline import Timeline

TERMS = [term for signal in SIGNALS for term in signal.terms]


def ask(catalog, cues, name=""):
    query = queries_of(catalog, cues)
    return Queries.of_cues(query.cues, np.array([name], object), order_of(catalog, cues))


def listed(model, catalog, cues, name="", n=20):
    lists = rank(model.fit(catalog), ask(catalog, cues, name), n)
    return keys_of(catalog, lists.songs[lists.from_model])


def weights_of(scorer):
    return {(each.term, each.context): each.weight for each in scorer.learned}


@pytest.fixture(scope="module")
def large():
    return rich_catalog(0, playlists=200, songs=150, length=16)


@pytest.mark.parametrize("kind", SIGNALS, ids=lambda kind: kind.__name__)
@given(
    seed=st.integers(0, 99),
    cues=st.lists(st.integers(0, 42).map("s{}".format), max_size=15),
    name=st.sampled_from(["", "rain", "ada live", "the jazz", "unheard"]),
)
@settings(max_examples=15)
def test_each_signal_follows_its_formulas(kind, seed, cues, name):
    catalog = rich_catalog(seed)
    dismissed = queries_of(catalog, dense_signals.DISMISSED).cues
    query = replace(ask(catalog, cues, name), dismissed=dismissed)
    batch = Batch(query, Shortlister(catalog, 5, 2).shortlists(query).batch.similar)
    if issubclass(kind, DatedSignal):
        catalog, order = with_dates(catalog, seed), query.order
        timeline = Timeline.of(1, order.rows, order.songs, NOW - 9.0 * DAY * order.ages)
        batch = replace(batch, queries=replace(query, timeline=timeline))
    songs = np.append(np.arange(len(catalog.songs))[::-1], NONE).astype(np.int32)[np.newaxis]
    reference = getattr(dense_signals, re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower())
    expected = reference(catalog, query.order.songs.tolist(), name, batch.similar.toarray()[0])
    found = np.array(kind(catalog).values(batch, songs))[:, 0, -2::-1]
    assert len(found) == len(kind.terms)
    np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-4)


def test_the_approximate_vectors_span_the_leading_singular_ones():
    blocks = {f"p{n}": [f"{n % 3}-{(n + k) % 7}" for k in range(5)] for n in range(63)}
    catalog = catalog_of(blocks)
    x = catalog.entries.toarray()
    scaled = x / np.sqrt(x.sum(axis=1, keepdims=True) * (x.sum(axis=0) + 20))
    overlap = np.linalg.svd(scaled)[2][:3] @ song_vectors(catalog, 8)[:, :3]
    np.testing.assert_allclose(np.linalg.svd(overlap)[1], 1, atol=1e-3)


def test_the_learner_finds_the_minimum_of_its_loss():
    random = np.random.default_rng(0)
    values, contexts = random.normal(size=(40, 3, 6)).astype("f4"), random.random((40, 2))
    is_listed, prior = np.tile(np.arange(6) < 5, (40, 1)), random.normal(size=(3, 2))
    gains = ((values[:, 0] + random.normal(size=(40, 6)) > 1) & is_listed).astype("f4")

    def loss(flat):
        scores = np.einsum("qtp,qc,tc->qp", values, contexts, flat.reshape(3, 2))[:, :5]
        penalty = ((flat - prior.ravel()) ** 2).sum()
        return penalty - (gains[:, :5] * log_softmax(scores, axis=1)).sum()

    found = learner.learn(learner.Examples(values, contexts, is_listed, gains), prior, ridge=2)
    np.testing.assert_allclose(found.ravel(), minimize(loss, prior.ravel()).x, atol=0.03)


@pytest.mark.parametrize("name", ["blend", "next_song"])
def test_the_shipped_weights_name_real_terms(name):
    model = Registry().get(name)
    assert {term for weights in model.shipped.values() for term in weights} <= set(TERMS)


def test_a_small_catalogue_uses_the_shipped_weights_and_a_larger_one_learns(large):
    small = Blend(discovery=0).fit(rich_catalog(0))
    assert weights_of(small)["their_era", "cues"] == Blend.shipped["cues"]["their_era"]
    assert {each.importance for each in small.learned} == {None}
    learned = Blend().fit(large)
    # The years are random, so the data speaks against the shipped weight.
    assert abs(weights_of(learned)["their_era", "cues"]) < Blend.shipped["cues"]["their_era"] / 2
    assert sum(
        {each.signal: each.importance for each in learned.learned}.values()
    ) == pytest.approx(1)


def test_weights_and_lists_do_not_depend_on_threads_or_batches(large, monkeypatch):
    queries, scorer = Queries.of_playlists(large), Blend().fit(large)
    expected = rank(scorer, queries, 20)
    monkeypatch.setattr(threads, "THREADS", 1)
    with threadpool_limits(1):
        again = Blend().fit(large)
    assert again.learned == scorer.learned
    np.testing.assert_equal(tuple(rank(again, queries, 20)), tuple(expected))
    np.testing.assert_equal([*rank(scorer, queries[7:8], 20)], [each[7:8] for each in expected])


def test_learned_weights_are_kept_only_for_the_same_signals(large):
    own = Blend().fit(large).learned
    others = [each._replace(weight=0.5) for each in own]
    assert Blend().fit_with_weights(large, others).learned == others
    shipped = [each._replace(importance=None) for each in others]
    of_fewer_signals = [each for each in others if each.term != "style"]
    for unusable in (shipped, of_fewer_signals):
        assert Blend().fit_with_weights(large, unusable).learned == own


def test_a_single_song_gets_the_short_shortlist(large):
    long, short = (Blend(learn=False, shortlist=each).fit(large) for each in (0, 20))
    queries = Queries.of_playlists(large)[:20]
    assert long.stage.others == 60
    shortened = blended.for_single_songs(long)
    np.testing.assert_equal(tuple(rank(shortened, queries, 20)), tuple(rank(short, queries, 20)))
    assert long.stage.others == 60


def test_a_long_list_starts_with_the_short_one_and_agrees_with_the_scores(large):
    scorer, query = Blend(learn=False, shortlist=2).fit(large), Queries.of_playlists(large)[5:6]
    songs, scores, _ = scorer.top(query, 60)
    assert songs[0, :5].tolist() == scorer.top(query, 5).songs[0].tolist()
    assert len(set(songs[0]) - {NONE, *query.cues.indices}) == 60
    np.testing.assert_allclose(scorer.score(query, songs), scores)


def test_weights_owe_nothing_to_the_test_playlists():
    drawn = rich_catalog(1, playlists=250, songs=150, length=20)
    split = split_for_completion(drawn, 20, seed=0)
    tested = drawn.playlists.numbers_of(split.playlists.ids)
    names = drawn.playlists.names.copy()
    names[tested] = "renamed"
    songs, in_test = drawn.order.songs.copy(), np.isin(drawn.order.rows, tested)
    for row in tested:
        songs[drawn.order.rows == row] = songs[drawn.order.rows == row][::-1]
    assert (songs != drawn.order.songs)[in_test].any()
    changed = replace(
        drawn,
        units=replace(drawn.playlists, names=names),
        order=replace(drawn.order, songs=songs),
    )
    assert split.fit(Blend()).learned == split_for_completion(changed, 20, 0).fit(Blend()).learned
    assert Blend().fit(drawn).learned != Blend().fit(changed).learned


def test_no_example_holds_a_song_that_only_held_out_playlists_have():
    catalog = rich_catalog(2, playlists=100, songs=900, length=12)

    def shortlister(part):
        assert (part.popularity == 0).sum() > (catalog.popularity == 0).sum()
        return Shortlister(part, 50, 20)

    examples = training.joined(
        training.held_out_examples(catalog, shortlister, Blend().tasks, TERMS)
    )
    # An unused song's `very_popular` is 0, which no used song's is.
    assert examples.gains.any()
    assert examples.values[:, TERMS.index("very_popular")][examples.listed].all()


def test_unused_songs_change_no_score(large):
    used = np.isin(large.credits.song_ids, large.songs.ids[large.popularity > 0])
    credits = large.credits._replace(
        song_ids=large.credits.song_ids[used], artists=large.credits.artists[used]
    )
    assert not used.all()
    years = np.where(large.popularity > 0, large.songs.years, 2030)
    other = replace(large, credits=credits, songs=replace(large.songs, years=years))
    queries = Queries.of_playlists(large)
    rules = Rules.only(large.is_used)
    one, two = (rank(Blend(learn=False).fit(each), queries, 10, rules) for each in (large, other))
    np.testing.assert_equal(one.songs, two.songs)


def test_next_song_learns_what_follows_the_last_cue():
    starts = np.random.default_rng(0).integers(0, 30, (120, 3))
    drawn = {  # Three runs of consecutive songs each.
        f"p{n}": [f"s{(start + step) % 30}" for start in runs for step in range(4)]
        for n, runs in enumerate(starts)
    }
    catalog = with_order(catalog_of(drawn), drawn)
    assert listed(NextSong(), catalog, ["s20", "s3", "s4"], n=1) == ["s5"]
    assert listed(NextSong(), catalog, ["s3", "s4", "s20"], n=1) == ["s21"]


def test_ties_in_a_thin_library_go_to_the_songs_that_stand_near_the_cue():
    drawn = {"p": "abcdefgh"}
    assert listed(Blend(), with_order(catalog_of(drawn), drawn), "h", n=3) == ["g", "f", "e"]


def test_one_weak_word_in_a_name_is_no_evidence():
    catalog = catalog_of({"1": "ab", "2": "cd", "3": "ef"})
    catalog = with_names(
        catalog, {"1": "La Reina", "2": "Rainy days", "3": "Gym mix for long runs"}
    )
    assert listed(NoisyBayes(), catalog, "", "Faro La Historia") == ["a", "b"]
    assert listed(Blend(), catalog, "", "Faro La Historia") == []
    assert listed(Blend(), catalog, "", "Sunday wedding mix") == []
    assert listed(Blend(), catalog, "", "rainy day") == ["c", "d"]


def test_reasons_are_the_signals_true_shares(large):
    scorer, query = Blend(learn=False).fit(large), Queries.of_playlists(large)[9:10]
    lists = scorer.stage.shortlists(query)
    songs, scores, _ = scorer.top(query, 5)
    for song, score in zip(songs[0], scores[0], strict=True):
        terms = (
            scorer.weights @ lists.contexts[0] * lists.values[:, 0, lists.songs[0] == song][:, 0]
        )
        added = np.array([terms[group].sum() for group in scorer.stage.groups])
        parts = scorer.explain(query, song)
        assert {part.kind for part in parts} <= set(scorer.words)
        shares = [part.amounts[0] / score for part in parts]
        np.testing.assert_allclose(shares, added[added > 0] / added[added > 0].sum(), rtol=1e-4)


def test_a_name_is_no_evidence_against_a_playlists_own_songs():
    catalog = with_names(catalog_of({"1": "ab"}, unused="rstuv"), {"1": "Tropical house"})
    assert listed(Blend(), catalog, "r", "Tropical") == ["a", "b"]
    assert listed(Blend(), catalog, "rstuv", "Tropical") == []


def test_a_song_that_nearly_always_stands_beside_the_cue_comes_first():
    drawn = rich_catalog(3, playlists=400, songs=300, length=16)
    songs = drawn.songs.keys[drawn.order.songs]
    playlists = dict(enumerate(map(list, np.split(songs, drawn.order.starts[1:-1]))))
    for number in range(84):
        playlists[number] = ["cue", *playlists[number], *["twin"] * (number < 80)]
    playlists = {f"p{number}": songs for number, songs in playlists.items()}
    artists = {n: [f"s{song}" for song in range(n, 300, 30)] for n in range(30)}
    catalog = with_artists(catalog_of(playlists), artists | {0: ["cue", *artists[0]]})
    assert listed(Blend(), with_order(catalog, playlists), ["cue"], n=1) == ["twin"]


def test_a_song_that_is_only_of_the_same_era_comes_after_any_with_evidence():
    catalog = catalog_of({"long": "cx"} | {f"p{n}": "h" for n in range(50)})
    years = np.where(catalog.songs.keys == "x", 1960.0, 2015.0)
    catalog = replace(catalog, songs=replace(catalog.songs, years=years))
    lists = rank(Blend().fit(catalog), ask(catalog, "c"), 2)
    assert keys_of(catalog, lists.songs[0]) == ["x", "h"]
    assert lists.from_model[0].tolist() == [True, False]


def test_a_radio_has_the_artists_songs_that_no_playlist_holds_before_any_hit():
    catalog = with_artists(catalog_of({"1": "hi", "2": "h"}, unused="cxyz"), {1: "cxyz"})
    lists = rank(Blend().fit(catalog), ask(catalog, "c"), 4)
    assert keys_of(catalog, lists.songs[0]) == ["x", "y", "z", "h"]
    assert lists.from_model[0].tolist() == [True, True, True, False]
