import json
import re

import pytest

import segue
from jobs.demo import import_synthetic
from jobs.models import MODELS
from jobs.night.run import run_night
from jobs.settings import Settings
from tests.nights import asked_for, night, shown_runs
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.db.migrations import open_database
from warehouse.errors import BadInputError, ModelsFailedError

LISTS = """
    SELECT model, playlist_key, rank, song_key, score, origin FROM current_recommendations
    ORDER BY model, playlist_id, rank
"""


def test_a_night_publishes_the_same_lists_and_metrics_on_both_databases(sqlite_url, postgres_url):
    results = []
    for database in map(open_database, (sqlite_url, postgres_url)):
        import_synthetic(database, playlists=300, songs=400)
        night(database, list(MODELS))
        metrics = rows(database, "SELECT * FROM current_metrics")
        results.append((rows(database, LISTS), set(metrics)))
    assert len(results[0][0]) == len(MODELS) * 300 * 20
    assert results[0] == results[1]


def test_a_night_records_what_it_did(database):
    stock(database)
    run_id = run_night(
        database, Settings(run={"models": "noisy_bayes,popularity"}, evaluation={"seed": 7})
    )

    assert rows(database, "SELECT id, kind, status, seed, playlists, songs FROM runs") == [
        (run_id, "nightly", "published", 7, 300, 400)
    ]
    stages = column(database, "SELECT stage FROM run_timings WHERE model = 'popularity'")
    assert sorted(stages) == ["evaluate", "fit", "rank", "store", "write"]
    best, baseline = rows(
        database,
        """SELECT params, ci_low, ci_high FROM current_metrics
           WHERE metric = 'ndcg' AND segment = 'all' AND k = 20 ORDER BY model""",
    )
    assert json.loads(best[0])["noise"] == 0.9
    assert best[1] > baseline[2]


def test_a_catalogue_too_small_to_evaluate_still_gets_its_lists(database, caplog):
    insert_playlists(database, {"1": "ab", "2": "bc", "all": "abcd", "empty": ""})
    night(database, models="item_knn", top=2)
    assert "too small to evaluate" in caplog.text
    assert [row[1:] for row in rows(database, LISTS)] == [
        ("1", 1, "c", pytest.approx((1 / 2 + 2 / 6**0.5) / 2), "model"),
        ("1", 2, "d", pytest.approx((1 / 2**0.5 + 1 / 3**0.5) / 2), "model"),
        ("2", 1, "a", pytest.approx((1 / 2 + 2 / 6**0.5) / 2), "model"),
        ("2", 2, "d", pytest.approx((1 / 2**0.5 + 1 / 3**0.5) / 2), "model"),
        ("empty", 1, "b", None, "fallback"),
        ("empty", 2, "a", None, "fallback"),
    ]


def test_a_run_of_some_models_leaves_the_others_lists_standing(database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    first = night(database, models="bayes,popularity")
    second = night(database, models="bayes")
    published = rows(database, "SELECT DISTINCT model, run_id FROM current_recommendations")
    assert sorted(published) == [("bayes", second), ("popularity", first)]


def test_an_interrupted_night_is_failed_and_shows_readers_nothing(database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    night(database, models="bayes")
    before = rows(database, LISTS)
    insert_playlists(database, {"3": "cd"})

    def interrupt(doing, done):
        assert rows(database, LISTS) == before
        if doing == "popularity: ranking":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_night(database, Settings(), interrupt)
    assert rows(database, LISTS) == before
    assert rows(database, "SELECT status, error FROM runs WHERE id = 2") == [
        ("failed", "Interrupted.")
    ]


def test_an_empty_catalogue_says_what_to_do(database):
    with pytest.raises(BadInputError, match=r"db\.import_playlists"):
        night(database)


def test_a_list_asked_for_now_is_the_nights_list(database):
    stock(database, playlists=60, songs=100)
    night(database, models="noisy_bayes", evaluate=False)
    stored = [row[3] for row in rows(database, LISTS) if row[1] == "7"]
    assert asked_for(database, "7") == stored


@pytest.mark.parametrize("view", ["current_recommendations", "served_recommendations"])
def test_one_playlists_list_is_found_through_indexes(database, view):
    import_synthetic(database, playlists=3000, songs=3000)
    night(database, models="popularity", evaluate=False)
    execute(database, "ANALYZE")
    explain = "EXPLAIN QUERY PLAN" if database.is_sqlite else "EXPLAIN"

    def scanned(condition):
        """The large tables that are read whole. SQLite's plan calls them by their aliases."""
        steps = rows(database, f"{explain} SELECT * FROM {view} WHERE {condition}")
        plan = "\n".join(step[-1] for step in steps)
        names = "u|l|s|other|lists|playlists|playlist_songs|songs"
        return re.findall(rf"(?:SCAN|Seq Scan on) ({names})\b", plan)

    assert scanned("playlist_key = '7'") == []
    assert scanned("playlist_name = 'has no index'") != []


def test_an_error_among_the_similar_songs_keeps_the_old_ones_and_loses_no_list(
    database, url, monkeypatch
):
    first = night(stock(database, playlists=60, songs=100), evaluate=False)
    monkeypatch.setattr("jobs.night.similar.similar_artists", lambda *_: 1 / 0)
    with pytest.raises(ModelsFailedError, match=r"similar songs failed \(ZeroDivisionError"):
        night(database, evaluate=False)
    assert shown_runs(database, "served_recommendations") == [first + 1]
    assert (
        shown_runs(database, "similar_songs") == shown_runs(database, "similar_artists") == [first]
    )
    [problem] = segue.connect(url).status().problems
    assert (problem.name, "similar songs" in problem.detail) == ("model_failed", True)
