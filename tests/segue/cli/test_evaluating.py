import json
from pathlib import Path

import pytest

from tests.catalogs import random_ratings
from tests.sql import column, execute, rows
from tests.stock import stock
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files

HEADER = "listener_id,song_id,rating\n"


def import_ratings(database):
    data = random_ratings(seed=0)
    listeners, songs, values, _ = data.rated
    cells = zip(data.listeners.keys[listeners], data.catalog.songs.keys[songs], values, strict=True)
    lines = ["{},{},{}\n".format(*cell) for cell in cells]
    Path("ratings.csv").write_text(HEADER + "".join(lines))
    Path("test.csv").write_text(HEADER + "".join(lines[::10]))
    import_files(database, "ratings", [Path("ratings.csv")], ImportOptions())
    return database


@pytest.fixture
def rated():
    return import_ratings(open_database("sqlite:///segue.db"))


def test_a_database_with_only_ratings_has_nights_blocks_and_rollback(segue, url, database):
    import_ratings(database)
    board = segue("--db", url, "run", "--top", 5, "--json").rows
    assert [row["model"] for row in board][-1] == "biases"
    listed = """SELECT song_key FROM current_listener_recommendations
                WHERE listener_key = 'l0' AND model = 'biased_mf' ORDER BY rank"""
    songs = column(database, listed)
    asked = ["recommend", "--listener", "l0", "--model", "biased_mf", "--top", 5, "--json"]
    now = segue("--db", url, *asked).rows
    assert [row["song_key"] for row in now] == songs
    assert [int(song[1:]) % 2 for song in songs] == [1] * 5
    assert segue("--db", url, "status", "--max-age", "1h").code == 0

    for _ in range(2):
        segue("--db", url, "--set", "run.keep=2", "run", "--models", "biased_mf", "--top", 2)
    assert column(database, "SELECT count(DISTINCT fit_id) FROM listener_lists") == [2 + 5]
    execute(database, f"INSERT INTO blocks (song_id) SELECT id FROM songs WHERE key = '{songs[0]}'")
    assert segue("--db", url, "rollback").code == 0
    assert column(database, listed) == songs[1:2]


def test_an_experiment_is_stored_with_its_verdicts_and_publishes_nothing(segue, url, database):
    import_ratings(database)
    claims = [
        "--hypothesis",
        "biased_mf beats biases on rmse",
        "--hypothesis",
        "biases>biased_mf:mae",
    ]
    options = ["--models", "biases,biased_mf", "--protocol", "kfold", "--folds", 2, *claims]
    settings = ["--db", url, "--set", "biased_mf.regularisation=2"]
    printed = segue(*settings, "evaluate", "ratings", *options, "--json").rows

    assert len(printed) == column(database, "SELECT count(*) FROM all_metrics")[0]
    assert {row["fold"] for row in printed} == {None, 1, 2}
    assert all(row["value"] is not None or row["reason"] for row in printed)
    stated = "SELECT model, unit, n, verdict FROM model_comparisons WHERE kind = 'hypothesis'"
    assert rows(database, stated) == [
        ("biased_mf", "listener", 60, "supported"),
        ("biases", "listener", 60, "refuted"),
    ]
    assert rows(database, "SELECT kind, status FROM runs") == [("evaluation", "completed")]
    assert rows(database, "SELECT * FROM current_metrics") == []


def test_one_command_gives_the_curve_over_neighbourhood_size(segue, rated):
    options = ["--vary", "user_knn.neighbours=1,20", "--test", "test.csv", "--json"]
    found = segue("evaluate", "ratings", *options).rows
    small, large = (
        {r["metric"]: r["value"] for r in found if r["params"] == params and r["n"] == 150}
        for params in dict.fromkeys(row["params"] for row in found)
    )
    assert small["mae"] > large["mae"]
    assert small["computations"] < large["computations"]
    assert small["bytes_per_prediction"] > 0 < small["seconds_per_prediction"]


def test_growth_and_attacks_on_playlists_are_shown(segue):
    stock(open_database("sqlite:///segue.db"))
    options = ["--models", "noisy_bayes,content", "--growth", "0.5,1", "--target", "7"]
    shown = segue("evaluate", "playlists", *options).out
    assert all(word in shown for word in ("training=50%", "attack=bandwagon", "exploratory"))


def test_tuning_never_sees_the_test_and_a_night_adopts_its_winner(segue, rated):
    def search():
        grid = ["--vary", "biased_mf.regularisation=1000,3", "--test", "test.csv", "--json"]
        return [(r["metric"], r["value"], r["params"]) for r in segue("tune", *grid).rows]

    winners = search()
    for line in Path("test.csv").read_text().splitlines()[1:]:
        execute(
            rated,
            """UPDATE ratings SET rating = 3 WHERE (listener_id, song_id) IN (
               SELECT l.id, s.id FROM listeners l, songs s WHERE l.key = :who AND s.key = :song)""",
            **dict(zip(("who", "song"), line.split(","), strict=False)),
        )
    assert search() == winners

    segue("--set", "biased_mf.sweeps=2", "run", "--models", "biased_mf", "--tuned")
    params = json.loads(column(rated, "SELECT params FROM current_metrics")[0])
    assert (params["regularisation"], params["sweeps"]) == (3, 2)


def test_the_declared_grid_leaves_out_what_the_user_fixed(segue, rated):
    assert segue("--set", "biases.song_damping=3", "tune", "--models", "biases").code == 0
    tried = map(json.loads, column(rated, "SELECT params FROM fits"))
    assert [(p["listener_damping"], p["song_damping"]) for p in tried] == [(15, 3), (2, 3), (5, 3)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["playlists"], "no playlists"),
        (["ratings", "--models", "bayes"], "model of playlists"),
        (["ratings", "--protocol", "time"], "rated_at"),
        (["ratings", "--protocol", "completion"], "kfold"),
        (["ratings", "--test", "ratings.csv"], "every rating"),
        (["ratings", "--hypothesis", "biases is good"], "A beats B"),
        (["ratings", "--hypothesis", "biases beats nmf on mae"], "this run's models"),
        (["ratings", "--vary", "user_knn.neighbors=1,2"], "closest is neighbours"),
        (["ratings", "--source", "other"], "has no ratings"),
        (["ratings", "--target", "nothing"], "no song"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_before_a_run(segue, rated, arguments, cause):
    result = segue("evaluate", *arguments)
    assert (result.code, cause in result.err) == (2, True), result.err
    assert rows(rated, "SELECT * FROM runs") == []
