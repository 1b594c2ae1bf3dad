"""What an evaluation exports and stores for each case, against sums in plain Python."""

import csv
from collections import defaultdict
from math import log2, sqrt
from pathlib import Path
from statistics import mean

import pytest

import segue
from tests.sql import execute
from tests.stock import rate_played_songs, stock

K = 5


def read(table, *by):
    groups = defaultdict(list)
    with Path(f"out/{table}.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            groups[tuple(row[column] for column in by)].append(row)
    return groups


def songs(rows):
    return {row["song_key"] for row in rows}


def ndcg_by_key(model):
    """Average each case's NDCG over its segments and folds."""
    lists, found = read("lists", "model", "fold", "segment", "key"), defaultdict(list)
    for case, answers in read("answers", "fold", "segment", "key").items():
        hits = [int(r["rank"]) for r in lists[model, *case] if r["song_key"] in songs(answers)]
        best = sum(1 / log2(rank + 2) for rank in range(min(K, len(answers))))
        found[case[-1]].append(sum(1 / log2(rank + 1) for rank in hits) / best)
    return {key: mean(values) for key, values in found.items()}


def stored(db, run_id, model, metric):
    scores = db.sql("SELECT * FROM test_scores").where(run_id=run_id, model=model)
    return {row.key: row[metric] for row in scores if row[metric] is not None}


def overall(result, model, metric, average):
    [row] = result.metrics.where(
        model=model, metric=metric, average=average, segment="all", fold=None
    )
    return row.value


@pytest.fixture
def db(database, url):
    rate_played_songs(stock(database, 120, 100, listeners=40))
    return segue.connect(url)


@pytest.mark.parametrize(
    ("kind", "model", "options"),
    [
        ("playlists", "item_knn", {"protocol": "completion", "growth": [0.5]}),
        ("playlists", "item_knn", {"protocol": "kfold", "folds": 2}),
        ("listeners", "listener_popularity", {}),
        ("listeners", "biases", {"protocol": "holdout"}),
        ("ratings", "biases", {"protocol": "kfold", "folds": 2}),
    ],
)
def test_the_exported_tables_give_the_stored_figures(db, kind, model, options):
    result = db.evaluate(kind, model, k=K, export="out", **options)
    ndcg, unit = ndcg_by_key(model), "playlist" if kind == "playlists" else "listener"
    assert mean(ndcg.values()) == pytest.approx(overall(result, model, "ndcg", unit))
    assert stored(db, result.id, model, "ndcg") == pytest.approx(ndcg)
    assert any(ndcg.values())

    training, cues = read("training", "fold", "key"), read("cues", "fold", "segment", "key")
    for (fold, segment, key), answers in read("answers", "fold", "segment", "key").items():
        assert not songs(answers) & songs(training[fold, key] + cues[fold, segment, key])
    size = overall(result, model, "training_size", "fit")
    assert mean(map(len, read("training", "fold").values())) == size

    errors = {
        key: [(float(row["estimate"]) - float(row["rating"])) ** 2 for row in rows]
        for (key,), rows in read("estimates", "key").items()
    }
    rmse = {key: sqrt(mean(own)) for key, own in errors.items()}
    assert stored(db, result.id, model, "rmse") == pytest.approx(rmse, abs=1e-6)
    assert bool(rmse) == (model == "biases")
    if rmse:
        pooled = sqrt(mean(each for own in errors.values() for each in own))
        assert pooled == pytest.approx(overall(result, model, "rmse", "prediction"))


def test_positions_follow_the_playlist_and_keys_stay_text(sqlite):
    execute(stock(sqlite, 120, 100), "UPDATE songs SET key = '=' || key")
    db = segue.connect(str(sqlite))
    db.evaluate("playlists", "popularity", protocol="tail", export="out")
    query = """SELECT s.key FROM playlist_songs e JOIN songs s ON s.id = e.song_id
               JOIN playlists p ON p.id = e.playlist_id WHERE p.key = :key ORDER BY position"""
    for table in ("training", "cues"):
        (key,), rows = next(iter(read(table, "key").items()))
        in_order = [*dict.fromkeys(f"'{song}" for song in db.sql(query, {"key": key})["key"])]
        rows.sort(key=lambda row: int(row["position"]))
        assert [row["song_key"] for row in rows] == in_order[: len(rows)]


def test_an_export_that_cannot_be_written_is_refused_before_the_run(sqlite):
    db = segue.connect(str(stock(sqlite, 120, 100)))
    with pytest.raises(segue.BadInputError, match="makes no lists"):
        db.evaluate("playlists", "bayes", protocol="paper", export="out")
    Path("out").mkdir()
    Path("out/lists.csv").symlink_to(sqlite.file)
    with pytest.raises(segue.BadInputError, match="it is the database"):
        db.evaluate("playlists", "popularity", export="out")
    assert [path.name for path in Path("out").iterdir()] == ["lists.csv"]
    assert not db.sql("SELECT * FROM runs")


def test_scores_are_erased_even_if_the_person_is_forgotten_during_the_run(db):
    first = db.evaluate("ratings", "biases", protocol="holdout")
    gone, *others = stored(db, first.id, "biases", "rmse")
    second = db.evaluate(
        "ratings", "biases", protocol="holdout", progress=lambda *_: db.forget(listener=gone)
    )
    assert not db.sql("SELECT * FROM test_scores").where(key=gone)
    for run in (first, second):
        assert {*stored(db, run.id, "biases", "rmse")} == {*others}
