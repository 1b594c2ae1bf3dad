"""Where the data has dates, nights, evaluations and tunings test on what came next."""

import logging
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

import segue
from tests.sql import column, execute, rows
from tests.stock import rate_played_songs, stock

TASTE = ["taste"]


@pytest.fixture
def db(database, url, caplog):
    caplog.set_level(logging.INFO)
    stock(database, 60, 400, listeners=30)
    return segue.connect(url, settings={"run.similar": False})


@pytest.fixture
def scratch(sqlite, caplog):
    caplog.set_level(logging.INFO)
    return segue.connect(str(stock(sqlite, 60, 400, listeners=30)), settings={"taste.learn": False})


def growing_playlists():
    """Synthetic playlists, which gain the same songs in the same order, some of them later."""
    start = datetime(2025, 1, 6, tzinfo=UTC)
    entries = [
        (f"p{n}", f"{n % 4}/{week - n % 3}", start + timedelta(weeks=week, days=6))
        for n in range(24)
        for week in range(n % 3, 20)
    ]
    return pd.DataFrame(entries, columns=["playlist_id", "song_id", "added_at"])


def test_a_night_tests_by_time_beside_the_simple_rule_and_agrees_with_a_request(db, caplog):
    board = db.run().listener_leaderboard
    assert {row.model for row in board} == {"taste", "recent_artists", "listener_popularity"}
    assert {row.protocol for row in board} == {"time"}
    assert board[0].model == "taste"
    assert "listeners took up in the 28 days from 2025-06-02" in caplog.text
    assert {row.protocol for row in db.report("leaderboard")} == {"completion"}
    assert not db.report("leaderboard").where(model="recent_neighbours")
    served = db.lists(listener="synthetic-7")["song_key"]
    assert served == db.recommend(listener="synthetic-7")["song_key"]


def test_playlists_are_tested_on_the_entries_added_after_the_cut(database, url):
    (db := segue.connect(url)).import_playlists(growing_playlists())
    board = db.run().leaderboard
    assert {row.protocol for row in board} == {"time"}
    [rule] = board.where(model="recent_neighbours")
    assert rule.ndcg > board.where(model="popularity")[0].ndcg
    assert db.lists(playlist="p2")["song_key"] == db.recommend(playlist="p2")["song_key"]


def test_a_model_of_ratings_makes_lists_though_all_ratings_came_after_the_cut(scratch, sqlite):
    execute(rate_played_songs(sqlite), "UPDATE ratings SET rated_at = '2025-06-20 12:00:00'")
    scratch.run(["taste", "biased_mf"])
    of_the_model = "JOIN fits ON fits.id = fit_id WHERE model = 'biased_mf'"
    assert column(sqlite, f"SELECT count(*) FROM listener_lists {of_the_model}") == [30]
    assert rows(sqlite, f"SELECT metric, value, reason FROM metrics {of_the_model}") == [
        ("ndcg", None, "all ratings are withheld")
    ]


def test_the_gate_repeats_the_last_test_when_the_cut_has_moved(scratch, sqlite):
    plays = rows(sqlite, "SELECT * FROM plays WHERE played_at >= '2025-06-23'")
    execute(sqlite, "DELETE FROM plays WHERE played_at >= '2025-06-23'")
    scratch.run(TASTE)
    with sqlite.write() as connection:
        marks = ", ".join("?" * len(plays[0]))
        connection.exec_driver_sql(f"INSERT INTO plays VALUES ({marks})", plays)
    scratch.run(TASTE)
    assert len(column(sqlite, "SELECT DISTINCT cut FROM listener_scores")) == 2

    scratch.rollback()
    execute(sqlite, "UPDATE plays SET song_id = 13 * listener_id WHERE played_at >= '2025-05-26'")
    with pytest.raises(segue.RunRejectedError, match="NDCG of taste fell"):
        scratch.run(TASTE)


def test_the_night_on_which_the_protocol_changes_is_not_compared(scratch, sqlite, caplog):
    execute(sqlite, "CREATE TABLE dates AS SELECT id, played_at FROM plays")
    execute(sqlite, "UPDATE plays SET played_at = NULL")
    before = scratch.run(["listener_popularity"]).listener_leaderboard[0]
    execute(
        sqlite, "UPDATE plays SET played_at = dates.played_at FROM dates WHERE dates.id = plays.id"
    )
    after = scratch.run(["listener_popularity"]).listener_leaderboard[0]
    assert (before.protocol, after.protocol) == ("holdout", "time")
    assert "The listeners' test has changed" in caplog.text


def test_tuning_validates_at_the_cut_before_the_test(scratch, caplog):
    scratch.tune("listeners", ["taste"], vary={"taste.shortlist": [3, 6]})
    assert "in the 28 days from 2025-05-05" in caplog.text
    assert {row.protocol for row in scratch.evaluate("listeners", TASTE).metrics} == {"time"}
    assert "in the 28 days from 2025-06-02" in caplog.text


def test_a_new_release_has_similar_songs_and_reaches_its_artists_listeners(scratch, sqlite):
    [(artist, listener)] = rows(
        sqlite,
        """
        SELECT a.name, l.key FROM plays JOIN songs s ON s.id = song_id
        JOIN artists a ON a.id = artist_id JOIN listeners l ON l.id = listener_id
        WHERE played_at > '2025-05' GROUP BY 1, 2 ORDER BY count(*) DESC, 1, 2 LIMIT 1
    """,
    )
    single = {"song_id": ["new"], "artist": artist, "title": "Single", "released": "2025-06-27"}
    scratch.import_songs(pd.DataFrame(single), source="synthetic")
    scratch.run(["blend", "taste"], evaluate=False)
    assert "new" in scratch.lists(listener=listener)["song_key"]
    assert (
        artist
        in scratch.sql("SELECT * FROM similar_songs WHERE song_key = 'new'")["similar_artist"]
    )
