"""What the models make of dates, and that nothing after a cut reaches what is fitted at it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.models.base import Queries
from jobs.models.blend.model import Blend
from jobs.models.blend.shortlist import Shortlister
from jobs.models.parts.cuts import WINDOW, cut_listening, cut_playlists, latest_cut, learning_cuts
from jobs.models.parts.renumbering import renumbered_queries
from jobs.models.ranker import rank
from jobs.models.recent import RecentArtists, RecentNeighbours
from jobs.models.rules import Rules
from jobs.models.taste.crowd import Crowd
from jobs.models.taste.model import Taste
from jobs.models.taste.shortlist import TasteShortlister
from tests.catalogs import (
    NOW,
    catalog_of,
    days_ago,
    keys_of,
    listening_of,
    rich_catalog,
    with_artists,
    with_dates,
)
from tests.jobs.models.dense_signals import faded_entries, lift, unit
from tests.sql import execute
from tests.stock import stock
from warehouse.data import DAY
from warehouse.data.arrays import NONE, binary_matrix
from warehouse.data.snapshot import take_full_snapshot
from warehouse.data.timeline import Timeline

CUT = NOW + 1 - WINDOW


def terms_by_song(stage, queries, catalog):
    """Return every term of every shortlisted song that is in use, by query and song id."""
    lists = stage.shortlists(queries)
    rows, places = np.nonzero((lists.songs != NONE) & catalog.is_used[lists.songs])
    pairs = zip(rows.tolist(), catalog.songs.ids[lists.songs[rows, places]].tolist(), strict=True)
    return dict(zip(pairs, lists.values[:, rows, places].T.tolist(), strict=True))


def test_cuts_fall_on_mondays_and_leave_a_whole_window_to_test_on():
    timeline = with_dates(rich_catalog(0), 0, days=100).timeline
    assert latest_cut(timeline) == CUT
    assert [*learning_cuts(timeline)] == [CUT, CUT - WINDOW, CUT - 2 * WINDOW]
    midweek = replace(timeline, times=timeline.times + 3 * DAY)
    assert latest_cut(midweek) == CUT


@given(seed=st.integers(0, 99))
@settings(max_examples=5)
def test_no_signal_of_playlists_sees_past_its_cut(seed):
    catalog = replace(with_dates(rich_catalog(seed, 120, 80, 14), seed), order=None)
    later = catalog.timeline.where(catalog.timeline.times >= CUT)
    earlier = catalog.timeline.where(catalog.timeline.times < CUT)
    added = binary_matrix(later.rows, later.songs, catalog.entries.shape)
    without = replace(catalog, entries=catalog.entries - added, timeline=earlier).renumbered()
    one, other = (
        terms_by_song(Shortlister(past, 20, 8), Queries.of_playlists(past), past)
        for past in (cut_playlists(catalog, CUT).past, without)
    )
    assert one == other
    assert one != terms_by_song(Shortlister(catalog, 20, 8), Queries.of_playlists(catalog), catalog)


def test_no_signal_of_listeners_sees_past_its_cut(database):
    def terms(listening):
        crowd = Crowd.of(listening)
        numbers = crowd.catalog.song_numbers(listening.catalog.songs.ids)
        queries = renumbered_queries(Queries.of_listeners(listening), numbers)
        stage = TasteShortlister(crowd, 5)
        assert {"sessions", "artist_depth", "neighbours_added", "taken_up"} < {*stage.terms}
        return terms_by_song(stage, queries, crowd.catalog)

    whole = take_full_snapshot(stock(database, 60, 400, listeners=30)).listening
    cut = latest_cut(whole.catalog.timeline)
    execute(database, "DELETE FROM plays WHERE played_at >= '2025-06-02'")
    assert cut == np.datetime64("2025-06-02", "s").astype(float)
    assert terms(cut_listening(whole, cut).past) == terms(take_full_snapshot(database).listening)


def test_what_was_gained_is_new_to_the_playlist_and_known_to_someone():
    catalog = catalog_of({"1": "abcn", "2": "c", "late": "a"})
    rows, songs = catalog.entries.nonzero()
    is_late = (rows == 2) | (rows == 0) & np.isin(catalog.songs.keys[songs], ["c", "n"])
    timeline = Timeline.of(3, rows, songs, np.where(is_late, NOW, CUT - 9 * DAY))
    past, gained = cut_playlists(replace(catalog, timeline=timeline), CUT)
    assert [keys_of(past, row.nonzero()[0]) for row in gained.toarray()] == [["c"], [], []]


def test_dated_weights_are_learned_from_many_histories_and_shipped_for_one(sqlite):
    def dated_weights(listening):
        learned = Taste().fit_listening(listening).learned
        return {each.term: each.weight for each in learned if each.context == "dated"}

    everyone = take_full_snapshot(stock(sqlite, 60, 400, listeners=30)).listening
    assert dated_weights(everyone)["artist_depth"] != Taste.shipped["dated"]["artist_depth"]
    execute(sqlite, "DELETE FROM listeners WHERE id > 1")
    alone = dated_weights(take_full_snapshot(sqlite).listening)
    assert alone["artist_depth"] == Taste.shipped["dated"]["artist_depth"]


def test_blend_learns_that_playlists_add_what_their_neighbours_just_added():
    weeks = {f"p{n}": range(n % 3, 24 - n % 2) for n in range(30)}
    drawn = {p: [f"{int(p[1:]) % 5}/{week}" for week in own] for p, own in weeks.items()}
    catalog = catalog_of(drawn | {"old": [f"hit{n}" for n in range(5)] + drawn["p1"][:15]})
    rows, songs = catalog.entries.nonzero()
    week = np.array([int(key.partition("/")[2] or 0) for key in catalog.songs.keys[songs]])
    lag = np.array([key != "old" and int(key[1:]) % 2 for key in catalog.units.keys[rows]])
    timeline = Timeline.of(31, rows, songs, NOW - (23 - week - lag) * 7.0 * DAY)
    catalog = replace(catalog, timeline=timeline)
    query = Queries.of_playlists(catalog)[np.flatnonzero(catalog.units.keys == "p1")]
    scorer = Blend().fit(catalog)
    assert keys_of(catalog, rank(scorer, query, 1).songs[0]) == ["1/23"]
    learned = {each.term: each.weight for each in scorer.learned if each.context == "dated"}
    assert learned["taken_up"] != Blend.shipped["dated"]["taken_up"]


@given(seed=st.integers(0, 99))
@settings(max_examples=10)
def test_recent_neighbours_follows_its_formula(seed):
    catalog = with_dates(rich_catalog(seed), seed)
    vectors, queries = unit(faded_entries(catalog, 60)), Queries.of_playlists(catalog)
    cosines = vectors @ vectors.T * (1 - np.eye(len(vectors)))
    everything, is_dated = np.tile(np.arange(43), (len(vectors), 1)), vectors.any(axis=1)
    found = RecentNeighbours().fit(catalog).score(queries, everything)
    expected = cosines @ faded_entries(catalog, 14)
    np.testing.assert_allclose(found[is_dated], expected[is_dated], atol=1e-6)


def test_recent_artists_follows_its_formula():
    plays = {"me": {"a": days_ago(0, 4), "b": days_ago(60, 2)}, "you": {"x": days_ago(0, 3)}}
    listening = listening_of(plays, {"1": "xy", "2": "yz"}, {1: "ax", 2: "by"})
    query = Queries.of_listeners(listening)[:1]
    songs, scores, from_model = RecentArtists().fit_listening(listening).top(query, 3)
    assert keys_of(listening.catalog, songs[0]) == ["x", "y", "z"]
    strengths = 0.1 + np.log([4 * 2, 2 * 2, 2])
    expected = lift(np.array([4, 2 / np.e, 0]), 0.5) + lift(strengths, 1)
    np.testing.assert_allclose(scores[0], expected, rtol=1e-5)
    assert from_model[0].tolist() == [True, True, False]


@pytest.mark.parametrize(("days", "is_first"), [(5, True), (400, False)])
def test_a_new_release_that_nobody_has_reaches_those_who_like_its_artist(days, is_first):
    hits = [f"h{n}" for n in range(10)]
    catalog = catalog_of({"me": "ab", "1": ["a", *hits], "2": ["b", *hits]}, unused="no")
    catalog = with_artists(with_dates(catalog, 0, days=3), {1: "abn", 2: "o"})
    released = np.where(np.isin(catalog.songs.keys, ["n", "o"]), NOW - days * DAY, np.nan)
    catalog = replace(catalog, songs=replace(catalog.songs, released=released))
    catalog = replace(catalog, units=replace(catalog.units, times=np.full(3, NOW * 1.0)))
    scorer, query = Blend().fit(catalog), Queries.of_playlists(catalog)[2:]
    lists = rank(scorer, query, 40, Rules.of(catalog))
    songs = keys_of(catalog, lists.songs[lists.from_model])
    assert (songs[0] == "n", "n" in songs, "o" in songs) == (is_first, True, False)
    [reason] = scorer.explain(query, catalog.songs.keys.tolist().index("n"))
    assert reason.kind == ("new_release" if is_first else "same_artist")
