"""Each named report's values, against rows written by hand or the same sums in Python."""

import csv
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from jobs.evaluation.evaluate import evaluate
from jobs.evaluation.options import EvaluationOptions
from jobs.settings import Settings
from tests.nights import night
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.errors import BadInputError
from warehouse.files.resources import SQL, report_names
from warehouse.results.lists import ListRows, insert_lists
from warehouse.results.publishing import publish, roll_back
from warehouse.results.reports import run_report
from warehouse.results.runs import start_run
from warehouse.schema.results import comparisons, fits, lists, metrics


def report(database, name, columns):
    """Numbers are rounded, since the two databases divide in different types."""
    return [
        tuple(v if v is None or isinstance(v, str) else round(float(v), 4) for v in row)
        for row in run_report(database, name).only(columns.split()).values
    ]


def publish_lists(database, by_model, measured=(), compared=()):
    """From {model: {playlist: songs}}, where a capital letter is a fallback."""
    songs, playlists = (
        dict(rows(database, f"SELECT key, id FROM {t}")) for t in ("songs", "playlists")
    )
    with start_run(database, "nightly", {}, seed=0) as run:
        ids = {model: run.add_fit(model, {}) for model in by_model}
        for model, own in by_model.items():
            for key, listed in own.items():
                numbers = np.array([[songs[song.lower()] for song in listed]])
                origins = np.array([[song.islower() for song in listed]])
                made = ListRows(np.array([playlists[key]]), numbers, numbers * 1.0, origins, 20)
                with database.write() as connection:
                    insert_lists(connection, lists, ids[model], made)
            run.update(fits, ids[model], has_lists=True)
        for model, metric, segment, value in measured:
            rated = metric == "rmse"
            row = {"metric": metric, "segment": segment, "value": value, "k": None if rated else 20}
            row |= {"average": "prediction" if rated else "playlist", "n": 9}
            row |= {"ci_low": value - 0.01, "ci_high": value + 0.01}
            run.add_rows(metrics, [row], fit_id=ids[model], protocol="completion")
        for model, other, metric, verdict, p_holm in compared:
            row = {"fit_id": ids[model], "other_fit_id": ids[other], "metric": metric, "n": 9}
            row |= {"unit": "playlist", "segment": "all", "kind": "exploratory"}
            run.add_rows(comparisons, [row], protocol="completion", verdict=verdict, p_holm=p_holm)
        publish(database, run.id)
    return run


@pytest.fixture
def stocked(database):
    insert_playlists(database, {"p": "aab", "q": "ac", "empty": "", "all": "abcde"})
    execute(
        database,
        "UPDATE playlists SET is_library = true WHERE key = 'all'",
        "INSERT INTO songs (key) VALUES ('z')",
        "INSERT INTO artists (name) VALUES ('Kite'), ('Comet')",
        "UPDATE songs SET artist_id = 1, title = key WHERE key IN ('a', 'b')",
        "UPDATE songs SET artist_id = 2 WHERE key = 'c'",
        "INSERT INTO genres (name) VALUES ('Folk')",
        "INSERT INTO song_genres (song_id, genre_id) "
        "SELECT id, 1 FROM songs WHERE key IN ('a', 'c')",
    )
    return database


def test_on_an_empty_database_only_the_health_has_rows_and_they_are_zero(database):
    filled = [name for name in report_names() if run_report(database, name).values]
    assert filled == ["catalogue_health"]
    assert set(report(database, "catalogue_health", "count share")) == {(0, None)}


def test_a_mistyped_name_gets_a_suggestion_and_a_path_is_no_name(sqlite):
    with pytest.raises(BadInputError, match="Did you mean leaderboard"):
        run_report(sqlite, "leaderbord")
    with pytest.raises(BadInputError, match="no report"):
        run_report(sqlite, "../views/all_metrics")


def test_catalogue_health(stocked):
    assert report(stocked, "catalogue_health", "what count share") == [
        ("playlists", 4, None),
        ("playlists that are libraries", 1, 0.25),
        ("playlists without songs", 1, 0.25),
        ("playlists of 1 to 9 entries", 3, 0.75),
        ("entries, with repeats", 10, None),
        ("entries of the longest playlist", 5, None),
        ("songs", 6, None),
        ("songs in no playlist", 1, 0.1667),
        ("songs with one entry", 2, 0.3333),
        ("songs without a title", 4, 0.6667),
        ("songs without an artist", 3, 0.5),
        ("songs without a genre", 4, 0.6667),
        ("listeners", 0, None),
        ("ratings", 0, None),
        ("plays", 0, None),
    ]


def test_the_reports_of_lists(stocked):
    publish_lists(stocked, {"x": {"p": "cd", "q": "bd"}, "y": {"p": "Z", "q": "bD"}})
    publish_lists(stocked, {"x": {"p": "cE", "q": "bd", "empty": "AC"}})

    changes = "model run_id old_run_id playlists new_songs changed_lists new_first"
    assert report(stocked, "list_changes", changes) == [("x", 2, 1, 2, 0.25, 0.5, 0)]
    assert report(stocked, "overlap", "model other_model overlap playlists") == [
        ("x", "y", 0.3333, 3),
        ("y", "x", 0.6667, 2),
    ]
    assert report(stocked, "fallback_share", "model lists songs whole_lists") == [
        ("x", 3, 0.5, 0.3333),
        ("y", 2, 0.6667, 0.5),
    ]
    # Without the library and the repeat, there are four entries: a, a, b and c.
    songs = report(
        stocked, "top_songs", "model rank song_key recommended playlists popularity_rank lift"
    )
    assert songs[:2] == [("x", 1, "c", 2, 1, 2, 1.3333), ("x", 2, "a", 1, 2, 1, 0.3333)]
    assert songs[-1] == ("y", 3, "z", 1, 0, None, None)
    assert report(
        stocked, "top_artists", "model artist recommended entries popularity_rank lift"
    ) == [
        ("x", "Kite", 2, 3, 1, 0.6667),
        ("x", "Comet", 2, 1, 2, 2),
        ("y", "Kite", 1, 3, 1, 1.3333),
    ]
    assert report(stocked, "genre_mix", "model genre recommended in_playlists") == [
        ("x", "Folk", 0.5, 0.75),
        ("x", None, 0.5, 0.25),
        ("y", None, 1, 0.25),
        ("y", "Folk", 0, 0.75),
    ]
    roll_back(stocked)
    assert report(stocked, "list_changes", changes) == []


def test_the_reports_of_metrics(database):
    first = publish_lists(
        database, {"old": {}, "x": {}}, [("old", "ndcg", "all", 0.1), ("x", "ndcg", "all", 0.4)]
    )
    measured = [
        *((model, "ndcg", "all", value) for model, value in (("z", 0.2), ("x", 0.5), ("y", 0.49))),
        *(
            ("x", "ndcg", "cues=70%", 0.6),
            ("x", "ndcg", "cues=1", 0.3),
            ("y", "ndcg", "cues=1", 0.35),
        ),
        *(("x", "ndcg", "songs=new", 0.05), ("x", "novelty", "all", 7), ("x", "gini", "all", 0.9)),
        *(("y", "rmse", "all", 0.9), ("z", "rmse", "all", 0.8)),
    ]
    compared = [
        ("z", "x", "ndcg", "worse", 0.001),
        ("x", "y", "ndcg", "inconclusive", 0.6),
        ("z", "y", "ndcg", "worse", 0.002),
        ("y", "z", "rmse", "worse", 0.01),
    ]
    second = publish_lists(database, {"z": {}, "x": {}, "y": {}}, measured, compared)
    first.add_timing("snapshot", None, 1)
    for stage, seconds in (("fit", 2), ("fit", 3), ("write", 4)):
        second.add_timing(stage, "x", seconds)

    assert report(database, "leaderboard", "model ndcg ci_low standing p_holm") == [
        ("x", 0.5, 0.49, "first", None),
        ("y", 0.49, 0.48, "too close to call", 0.6),
        ("z", 0.2, 0.19, "behind", 0.001),
        ("old", 0.1, 0.09, "not compared", None),
    ]
    assert report(database, "rating_leaderboard", "model rmse standing") == [
        ("z", 0.8, "first"),
        ("y", 0.9, "behind"),
    ]
    assert report(database, "differences", "model other_model metric verdict p_holm") == [
        compared[at] for at in (1, 0, 2, 3)
    ]
    assert report(database, "accuracy_by_cues", "cues model ndcg") == [
        ("1", "y", 0.35),
        ("1", "x", 0.3),
        ("70%", "x", 0.6),
    ]
    assert report(database, "accuracy_by_segment", "segment model value")[3:] == [
        ("all", "old", 0.1),
        ("songs=new", "x", 0.05),
        ("all", "z", 0.8),
        ("all", "y", 0.9),
    ]
    assert report(database, "tradeoffs", "model ndcg novelty gini")[0] == ("x", 0.5, 7, 0.9)
    assert [
        row[1:] for row in report(database, "trend", "model run_id value") if row[0] == "x"
    ] == [
        (1, 0.4),
        (2, 0.5),
    ]
    assert report(database, "timings", "run_id model snapshot fit rank write total") == [
        (2, "x", None, 5, None, 4, 9),
        (1, None, 1, None, None, None, 1),
    ]


def test_a_model_that_its_night_did_not_measure_stays_on_the_boards(database):
    measured = [("x", "ndcg", "all", 0.5), ("y", "ndcg", "all", 0.4), ("z", "ndcg", "all", 0.1)]
    measured += [("x", "rmse", "all", 0.8), ("y", "rmse", "all", 0.9)]
    publish_lists(
        database, {"x": {}, "y": {}, "z": {}}, measured, [("y", "z", "ndcg", "better", 0)]
    )
    publish_lists(database, {"x": {}})
    execute(database, "UPDATE fits SET for_listeners = true")
    assert report(database, "leaderboard", "model ndcg run_id standing") == [
        ("y", 0.4, 1, "best of those measured"),
        ("z", 0.1, 1, "behind"),
        ("x", None, 2, "not measured"),
    ]
    assert report(database, "rating_leaderboard", "model standing") == [
        ("y", "best of those measured"),
        ("x", "not measured"),
    ]
    assert run_report(database, "leaderboard", 1).values[0].model == "x"


def test_each_file_runs_as_it_is_in_the_databases_own_client(request, url, database):
    stock(database, 150, 100)
    for _ in range(2):
        night(database, "noisy_bayes,popularity")
    run_id = evaluate(database, Settings(), EvaluationOptions(models=["popularity"], growth=[0.5]))
    ndcg = (
        "SELECT value FROM all_metrics WHERE run_id = :id AND metric = 'ndcg' AND segment = 'all'"
    )
    assert ("ndcg", "all", round(column(database, ndcg, id=run_id)[0], 4)) in report(
        database, "evaluations", "metric segment value"
    )
    times = Counter(column(database, "SELECT song_key FROM served_recommendations"))
    assert report(database, "top_songs", "recommended")[0] == (max(times.values()),)

    for name in report_names():
        path = SQL / "reports" / f"{name}.sql"
        if database.is_sqlite:
            with closing(sqlite3.connect(database.url.database)) as plain:
                found = plain.execute(path.read_text()).fetchall()
        else:
            psql = request.getfixturevalue("postgres_programs") / "psql"
            flags = ["--csv", "-qtX", "-vON_ERROR_STOP=1", "-cSET search_path = segue", f"-f{path}"]
            found = [
                *csv.reader(subprocess.check_output([psql, url, *flags], text=True).splitlines())
            ]
        assert len(found) == len(run_report(database, name).values), name
        assert found or name.endswith(("_leaderboard", "studies", "experiments")) or "shel" in name
