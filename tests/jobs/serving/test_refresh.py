"""Lists between nights. Every change here is made by plain SQL."""

import re
from pathlib import Path

import pandas as pd
import pytest

import segue
from jobs.models import MODELS
from tests.catalogs import camp_plays
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.db.locks import try_lock
from warehouse.results import change_log, model_cache, stored_models
from warehouse.results.runs import start_run

SETTINGS = {"run.evaluate": False, "run.similar": False, "blend.learn": False, "taste.learn": False}
PLAYLIST = "(SELECT id FROM playlists WHERE key = '{}')".format
PLAY = """
    INSERT INTO plays (listener_id, song_id, plays, skipped, played_at)
    SELECT l.id, s.id, :plays, :skipped, :at FROM listeners l, songs s
    WHERE l.key = :listener AND s.key = :song
"""


@pytest.fixture
def db(database, url):
    stock(database, playlists=120, songs=200)
    return segue.connect(url, settings=SETTINGS)


def add_playlist(database, key, like="7", name=None):
    execute(
        database,
        "INSERT INTO playlists (key, name) VALUES (:key, :name)",
        f"INSERT INTO playlist_songs (playlist_id, position, song_id) "
        f"SELECT {PLAYLIST(key)}, position, song_id FROM playlist_songs "
        f"WHERE playlist_id = {PLAYLIST(like)} AND position < 6",
        key=key,
        name=name,
    )


def add_plays(database, listener, songs, skipped=False):
    execute(database, "INSERT INTO listeners (key) VALUES (:k) ON CONFLICT DO NOTHING", k=listener)
    for day, (song, plays) in enumerate(songs.items(), 1):
        values = {"song": song, "plays": plays, "at": f"2025-{day % 12 + 1:02}-01 00:00:00+00:00"}
        execute(database, PLAY, listener=listener, skipped=skipped, **values)


def keys(table):
    return [row.song_key for row in table]


def counts(db):
    return {(row.model, row.unit): row.lists for row in db.refresh()}


def assert_fresh(db, **who):
    served, asked = db.lists(**who), db.recommend(**who)
    assert keys(served) == keys(asked)
    assert served["score"] == pytest.approx(asked["score"], rel=1e-6)
    assert "model" in served["origin"]


def test_every_kind_of_change_to_a_playlist_is_noticed(db, database):
    db.run(["blend", "popularity"])
    assert counts(db) == {}
    add_playlist(database, "new", name="late rain")
    execute(
        database,
        f"DELETE FROM playlist_songs WHERE playlist_id = {PLAYLIST(1)} AND position > 3",
        f"UPDATE playlist_songs SET position = 99 - position WHERE playlist_id = {PLAYLIST(2)}",
        f"UPDATE playlist_songs SET playlist_id = {PLAYLIST(4)}, position = 98 "
        f"WHERE playlist_id = {PLAYLIST(3)} AND position = 1",
        "UPDATE playlists SET name = 'renamed' WHERE key = '6'",
        "DELETE FROM playlists WHERE key = '8'",
    )
    assert counts(db) == {("blend", "playlist"): 6}
    for key in ("new", "1", "2", "3", "4", "6", "9"):
        assert_fresh(db, playlist=key)
    assert counts(db) == {}
    assert column(database, "SELECT count(*) FROM runs") == [1]


def test_a_refresh_keeps_the_nights_rules_and_todays_blocks(db, database, url):
    execute(database, "UPDATE songs SET flags = 'explicit' WHERE id % 2 = 0")
    segue.connect(url, settings=SETTINGS | {"rules.per_artist": 1}).run(["noisy_bayes"], top=8)
    for key in ("plain", "careful"):
        add_playlist(database, key)
    db.refresh()
    best = db.lists("plain")[0]
    db.block(best.song_key, playlist="careful")
    execute(database, "UPDATE playlists SET avoid = 'Explicit' WHERE key = 'careful'")
    db.refresh()
    plain, careful = db.lists("plain"), db.lists("careful")
    assert len(set(plain["artist"])) == len(set(careful["artist"])) == 8
    assert "explicit" in plain["flags"]
    assert set(careful["flags"]) == {None}
    assert best.song_key not in keys(careful)


def test_a_song_that_is_newer_than_the_night_keeps_its_versions_out_and_is_not_listed(sqlite):
    def playlists(**titles):
        return [
            {"playlist_name": name, "artist": "Milo", "title": title}
            for name in titles
            for title in titles[name]
        ]

    db = segue.connect(str(sqlite), settings=SETTINGS)
    db.import_playlists(pd.DataFrame(playlists(old=["Pier", "Quay", "Tide"])))
    db.run(["noisy_bayes"])
    db.import_playlists(pd.DataFrame(playlists(new=["Pier", "Quay (Live)"], late=["Ropes"])))
    db.refresh()
    assert db.lists("new")["title"] == db.recommend(playlist="new")["title"] == ["Tide"]


def test_listeners_are_refreshed_from_plays_ratings_and_their_own_playlists(database, url):
    insert_playlists(database, {"all": [f"s{n}" for n in range(90)], "mine": ["s1", "s4"]})
    execute(database, "UPDATE playlists SET owner = 'l3' WHERE key = 'mine'")
    execute(database, "UPDATE playlists SET is_library = true WHERE key = 'all'")
    for listener, songs in camp_plays(0, listeners=24, each=6).items():
        add_plays(database, listener, songs)
    db = segue.connect(url, settings=SETTINGS)
    db.run(["taste"])
    assert_fresh(db, listener="l3")

    add_plays(database, "new", {"s0": 9, "s3": 1})
    add_plays(database, "l1", {"s7": 5, "s10": 5}, skipped=True)
    execute(
        database,
        "INSERT INTO ratings (listener_id, song_id, rating) VALUES (3, 1, 5), (3, 2, 1)",
        "UPDATE playlists SET owner = 'l4' WHERE key = 'mine'",
    )
    assert counts(db) == {("taste", "listener"): 5}
    for listener in ("new", "l1", "l2", "l3", "l4"):
        assert_fresh(db, listener=listener)
    assert {int(key[1:]) % 3 for key in keys(db.lists(listener="new"))[:5]} == {0}
    execute(database, "DELETE FROM playlists WHERE key = 'mine'")
    assert counts(db) == {("taste", "listener"): 1}


def test_every_model_gives_the_same_lists_from_storage_and_arms_are_covered(db, database):
    models = [name for name in MODELS if name not in ("als", "next_song")]
    db.run(models)
    nightly = rows(database, "SELECT * FROM lists ORDER BY 1, 2")
    db.experiments.create("all", models)
    execute(database, "UPDATE playlists SET name = name")
    add_playlist(database, "new")
    assert counts(db) == {(name, "playlist"): 121 for name in models}
    old = f"SELECT * FROM lists WHERE playlist_id <> {PLAYLIST('new')} ORDER BY 1, 2"
    assert rows(database, old) == nightly
    [arm] = column(
        database,
        f"SELECT model FROM assignments JOIN arms USING (arm) WHERE unit_id = {PLAYLIST('new')}",
    )
    assert keys(db.lists("new")) == keys(db.recommend(playlist="new", model=arm))


def test_a_rollback_and_the_next_night_supersede_a_refresh_and_space_stays_level(db, database):
    first = db.run(["noisy_bayes"]).id
    add_playlist(database, "between")
    db.run(["noisy_bayes"])
    add_playlist(database, "after", like="9")
    assert counts(db) == {("noisy_bayes", "playlist"): 1}
    assert db.rollback() == first
    assert set(db.lists("after")["origin"]) == {"fallback"}
    assert counts(db) == {("noisy_bayes", "playlist"): 2}
    assert_fresh(db, playlist="between")

    sizes = []
    for _ in range(5):
        execute(database, "UPDATE playlists SET name = name")
        db.run(["noisy_bayes"])
        assert counts(db) == {}
        tables = ("changes", "stored_models", "stored_arrays", "lists")
        sizes.append([column(database, f"SELECT count(*) FROM {table}") for table in tables])
    assert sizes[2] == sizes[3] == sizes[4]


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_pruning_looks_for_repeats_once_though_the_statistics_call_the_log_empty(db, database):
    log = "INSERT INTO changes (unit, unit_id) SELECT 'playlist', generate_series(1, 1000)"
    execute(database, "ALTER TABLE changes SET (autovacuum_enabled = false)", log)
    db.run(["popularity"])  # It empties the log, and gathers its statistics.
    execute(database, log)
    with database.write() as connection:
        change_log.prune_changes(connection)
        plan = connection.exec_driver_sql(f"EXPLAIN ANALYZE {change_log._DROP_REPEATS}").scalars()
        assert set(re.findall(r"loops=(\d+)", " ".join(plan))) == {"1"}


def test_a_refresh_yields_to_a_night_and_to_another_refresh(db, database):
    db.run(["noisy_bayes"])
    add_playlist(database, "new")
    with start_run(database, "nightly", {}, seed=0):
        assert counts(db) == {}
    with try_lock(database, "refresh"), pytest.raises(segue.LockHeldError):
        db.refresh()
    assert counts(db) == {("noisy_bayes", "playlist"): 1}


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE stored_models SET format = 'other'",
        "DELETE FROM stored_arrays",
        "UPDATE stored_models SET layout = replace(layout, 'jobs.models.noisy_bayes', 'os')",
    ],
)
def test_an_unusable_model_is_fitted_again(sqlite, damage):
    db = segue.connect(str(stock(sqlite, 120, 200)), settings=SETTINGS)
    db.run(["noisy_bayes"])
    execute(sqlite, damage)
    add_playlist(sqlite, "new")
    assert db.recommend(playlist="new")[0].origin == "model"
    db.refresh()
    assert_fresh(db, playlist="new")
    execute(sqlite, damage, "DELETE FROM playlist_songs")
    with pytest.raises(segue.NightNeededError, match=r"noisy_bayes.*A night is needed"):
        db.refresh()


def test_a_request_starts_from_the_stored_model_unless_its_parameters_differ(db, url, monkeypatch):
    db.run(["noisy_bayes"])
    monkeypatch.setattr("warehouse.data.snapshot.take_snapshot", None)
    assert_fresh(db, playlist="3")
    with pytest.raises(TypeError, match="not callable"):
        segue.connect(url, settings={"noisy_bayes.noise": 0.5}).recommend(playlist="3")


def test_forgetting_erases_the_models_and_their_local_copies(db, database, monkeypatch):
    monkeypatch.setattr(model_cache, "SMALLEST", 1000)
    monkeypatch.setattr(stored_models, "_BYTES_PER_PART", 999)
    execute(database, "UPDATE playlists SET name = 'a private name' WHERE key = '3'")
    db.run(["noisy_bayes"])

    def copies():
        return [p for p in Path().rglob("*") if p.is_file() and b"private name" in p.read_bytes()]

    before = copies()
    for _ in range(2):  # The second request reads the copies.
        assert_fresh(db, playlist="4")
    assert len(copies()) > len(before)
    db.forget(playlist="3")
    assert copies() == column(database, "SELECT 1 FROM stored_arrays") == []


OWN_MODELS = """
from segue.models import CellScorer, Model

class Together(CellScorer):
    def __init__(self, entries, extra):
        self.entries, self.extra = entries, extra

    def cells(self, queries):
        return (queries.cues @ self.entries.T @ self.entries).tocsr()

class Plain(Model):
    def fit(self, catalog):
        return Together(catalog.entries, {"note": (1, 2.5)})

class Closure(Model):
    def fit(self, catalog):
        return Together(catalog.entries, lambda: 0)
"""


def test_a_users_model_is_refreshed_if_it_is_arrays_and_else_skipped(sqlite, monkeypatch, caplog):
    Path("stored_own.py").write_text(OWN_MODELS)
    monkeypatch.syspath_prepend(Path.cwd())
    stock(sqlite, 120, 200)
    for name, expected in {"stored_own:Plain": 1, "stored_own:Closure": 0}.items():
        db = segue.connect(str(sqlite), settings=SETTINGS | {"run.default_model": name})
        db.run([name])
        add_playlist(sqlite, f"new {expected}")
        assert not segue.connect(str(sqlite)).refresh()
        assert len(db.refresh()) == expected
    assert "Plain wait for the next night: the settings do not name it" in caplog.text
    assert "Closure wait for the next night: it holds a function" in caplog.text


def test_the_counts_of_recommended_songs_follow_a_refresh_and_an_erasure(db, database):
    def check():
        stored = """
            SELECT model, song_id, count(*)
            FROM published JOIN stored_recommendations USING (fit_id)
            GROUP BY 1, 2 ORDER BY 1, 2
        """
        assert rows(database, "SELECT * FROM times_recommended ORDER BY 1, 2") == rows(
            database, stored
        )

    db.run(["noisy_bayes", "popularity"])
    assert column(database, "SELECT count(DISTINCT fit_id) FROM listed_songs") == [2]
    check()
    add_playlist(database, "new")
    execute(database, f"DELETE FROM playlist_songs WHERE playlist_id = {PLAYLIST(1)}")
    db.refresh()
    check()
    db.forget(playlist="2")
    check()
