"""Past `run.sample`, models learn from a sample, but everyone is counted and gets a list."""

import logging
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from jobs.models.blend.model import Blend
from jobs.night import sharding
from jobs.night.run import run_night
from jobs.serving.recommend import Request, RequestHandler
from jobs.serving.refresh import refresh
from jobs.settings import Settings
from tests.nights import asked_for, night, songs_for
from tests.sql import column, execute, rows
from tests.stock import rate_played_songs, stock
from warehouse.data.snapshot import take_full_snapshot, take_snapshot
from warehouse.errors import ModelsFailedError
from warehouse.units import Unit

COUNTS = "SELECT playlists, songs, entries, listeners, ratings, plays FROM runs WHERE id = :run"
POPULAR = "SELECT unit, rank, song_id FROM popular_songs WHERE run_id = :run ORDER BY 1, 2"
LISTS = """
    SELECT playlist_id, song_ids, scores FROM lists JOIN fits ON id = fit_id WHERE run_id = :run
    UNION ALL
    SELECT listener_id, song_ids, scores FROM listener_lists JOIN fits ON id = fit_id
    WHERE run_id = :run ORDER BY 1, 2
"""


@pytest.fixture
def stocked(database, once):
    def fill():
        rate_played_songs(stock(database, 300, 200, listeners=40))
        execute(
            database,
            "UPDATE playlists SET name = 'Liked Songs' WHERE id <= 12",
            "UPDATE playlists SET owner = (SELECT min(key) FROM listeners) WHERE id > 280",
            """INSERT INTO events (listener_id, song_id, kind)
               SELECT id, 200 - id, 'save' FROM listeners UNION ALL
               SELECT id, id, 'dismiss' FROM listeners""",
        )

    return once(database, fill)


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(sharding, "SONGS_PER_SHARD", 2000)


def test_a_sample_goes_by_keys_and_a_smaller_one_is_part_of_a_larger(stocked):
    keys = [{*take_snapshot(stocked, sample=n).playlists.keys} for n in (30, 100, 300, 0)]
    assert [*map(len, keys)] == [30, 100, 300, 300]
    assert keys[0] < keys[1]
    others = "SELECT key FROM playlists ORDER BY id"
    gone = [key for key in column(stocked, others) if key not in keys[0]][:50]
    for key in gone:
        execute(stocked, "DELETE FROM playlists WHERE key = :key", key=key)
    assert {*take_snapshot(stocked, sample=30).playlists.keys} == keys[0]


def test_popularity_and_the_order_of_songs_are_those_of_all_the_data(stocked):
    if stocked.is_sqlite:  # A client with foreign keys off leaves the entries behind.
        with stocked.connect() as connection:
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("DELETE FROM playlists WHERE id BETWEEN 100 AND 110")
    whole, part = take_full_snapshot(stocked), take_full_snapshot(stocked, sample=15)
    assert part.counts == whole.counts
    assert part.libraries.tolist() == whole.libraries.tolist() == [*range(1, 13)]
    for of_all, of_some in (
        (whole.catalog, part.catalog),
        (whole.listening.catalog, part.listening.catalog),
    ):
        assert len(of_some.units) == 15
        assert of_some.songs.ids.tolist() == of_all.songs.ids.tolist()
        assert of_some.popularity.tolist() == of_all.popularity.tolist() == of_all.support.tolist()
        assert of_some.support.sum() == of_some.entries.nnz < of_all.entries.nnz


def test_the_past_of_a_sample_knows_no_later_popularity(stocked):
    listening = take_full_snapshot(stocked, sample=15).listening
    past = listening.before(np.median(listening.catalog.timeline.times)).catalog
    assert (past.popularity > 0).tolist() == (past.support > 0).tolist()
    assert past.unsampled_ratio == pytest.approx(listening.catalog.unsampled_ratio, rel=0.2)


def test_a_sampled_night_says_so_and_has_the_same_counts_and_popular_lists(stocked, caplog):
    caplog.set_level(logging.INFO)
    models = "popularity,listener_popularity"
    part = night(stocked, models, sample=25, evaluate=False)
    assert "a sample of 25 of the 300 playlists" in caplog.text
    assert "a sample of 25 of the 40 listeners" in caplog.text
    assert column(stocked, "SELECT count(*) FROM playlists WHERE is_library") == [12]
    caplog.clear()
    whole = night(stocked, models, sample=300, evaluate=False)
    assert "sample" not in caplog.text
    assert len(rows(stocked, LISTS, run=whole)) == 340
    for query in (COUNTS, POPULAR, LISTS):
        assert rows(stocked, query, run=part) == rows(stocked, query, run=whole)


def test_every_default_model_runs_on_a_sample_and_a_request_gets_the_nights_list(stocked):
    night(stocked, None, sample=30, settings={"feedback": {"listed_days": 0}})
    models = {*column(stocked, "SELECT model FROM published")}
    assert {"blend", "nmf", "taste"} <= models
    assert "biased_mf" not in models
    for key in column(stocked, "SELECT key FROM playlists ORDER BY id")[::20]:
        assert asked_for(stocked, key) == songs_for(stocked, key) != []
    handler = RequestHandler(stocked, Settings())
    served = "SELECT song_key FROM served_listener_recommendations WHERE listener_key = :key"
    for key in column(stocked, "SELECT key FROM listeners ORDER BY id")[::5]:
        asked = handler.recommend(Request(Unit.LISTENER, key))
        assert [each.song_key for each in asked] == column(
            stocked, f"{served} ORDER BY rank", key=key
        )
    assert column(
        stocked, "SELECT count(DISTINCT unit_id) FROM shelf_lists WHERE unit = 'listener'"
    ) == [40]


def test_a_model_of_ratings_is_left_out_of_a_sample_and_fails_if_it_is_needed(stocked, caplog):
    models, options = "listener_popularity,biases", {"sample": 30, "evaluate": False}
    night(stocked, models, listener_model="listener_popularity", **options)
    assert "Listeners get no new lists from biases." in caplog.text
    assert column(stocked, "SELECT model FROM published") == ["listener_popularity"]
    for named, served in (models, "biases"), ("popularity,biases", "listener_popularity"):
        with pytest.raises(ModelsFailedError, match=r"biases failed .*run\.sample"):
            night(stocked, named, listener_model=served, **options)


def test_a_sample_that_is_too_small_is_named_as_the_cause(stocked, caplog):
    night(stocked, "popularity", sample=10)
    assert "The sample of playlists is too small to evaluate. Raise run.sample." in caplog.text
    assert "A larger run.sample would improve them." in caplog.text


def test_a_published_model_is_fitted_again_on_the_sample_of_its_night(stocked, caplog):
    night(stocked, "item_knn", sample=50, evaluate=False)
    execute(stocked, "DELETE FROM stored_models")
    caplog.set_level(logging.INFO)
    [key] = column(stocked, "SELECT min(key) FROM playlists")
    for refit in (lambda: asked_for(stocked, key), lambda: refresh(stocked, Settings())):
        caplog.clear()
        refit()
        assert "a sample of 50 of the 300 playlists" in caplog.text


def test_what_changes_while_shards_are_read_is_right_after_the_next_refresh(stocked):
    statements = [
        "DELETE FROM playlist_songs WHERE playlist_id IN (20, 290) AND position > 2",
        "DELETE FROM playlists WHERE id BETWEEN 81 AND 240",  # That empties whole shards.
        "INSERT INTO playlists (id, key) VALUES (1000, 'new')",
        "INSERT INTO songs (id, key, title) VALUES (1000, 'new', 'New')",
        "INSERT INTO playlist_songs VALUES (1000, 1, 1000, NULL), (1000, 2, 7, NULL)",
    ]

    def change(doing, done):
        while done and statements:
            execute(stocked, statements.pop(0))

    settings = Settings().with_run(models="noisy_bayes", sample=100, evaluate=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("jobs.compute.threads.AHEAD", 0)  # No shard is read before its turn.
        run_night(stocked, settings, change)
    early, late = column(stocked, "SELECT key FROM playlists WHERE id IN (20, 290) ORDER BY id")
    assert songs_for(stocked, late) == asked_for(stocked, late)
    assert songs_for(stocked, early) != asked_for(stocked, early)
    refresh(stocked, settings)
    for key in (early, late, "new"):
        assert songs_for(stocked, key) == asked_for(stocked, key) != []


def test_rests_and_shelves_do_not_depend_on_the_shards(stocked, monkeypatch):
    shown = """INSERT INTO events (listener_id, song_id, kind, occurred_at)
               SELECT l.id, s.id, 'exposure', :day FROM listeners l, songs s
               WHERE s.id <= 40 + l.id"""
    for days in (1, 2, 3):
        execute(stocked, shown, day=f"{datetime.now(UTC) - timedelta(days):%F %T}")
    queries = [
        f"SELECT model, {columns} FROM {table} JOIN fits ON id = fit_id WHERE run_id = :run"
        " ORDER BY 1, 2, 3"
        for table, columns in [
            ("rests", "unit_id, resting_ids, resting_until"),
            ("listener_lists", "listener_id, song_ids"),
            ("shelf_lists", "unit_id, shelf, song_ids"),
        ]
    ]
    found = []
    for songs in (200, 10**6):
        monkeypatch.setattr(sharding, "SONGS_PER_SHARD", songs)
        run = night(stocked, "listener_popularity,recent_artists", evaluate=False)
        found.append([rows(stocked, query, run=run) for query in queries])
    assert found[0] == found[1]
    assert len(found[0][0]) == 2 * 40
    assert found[0][2]


def test_a_night_learns_the_weights_of_blend_once(sqlite, monkeypatch):
    stock(sqlite, 300, 200)
    execute(sqlite, "UPDATE playlist_songs SET added_at = NULL")
    sizes, learn = [], Blend._weights
    monkeypatch.setattr(
        Blend, "_weights", lambda self, seen: sizes.append(len(seen.units)) or learn(self, seen)
    )
    night(sqlite, "blend", similar=False)
    assert len(sizes) == 1
    assert sizes[0] < 300
