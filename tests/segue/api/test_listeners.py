"""Lists for listeners, from the night to its views."""

from pathlib import Path

import pandas as pd
import pytest

import segue
from tests.catalogs import camp_plays
from tests.sql import execute

HITS = Path(__file__).with_name("ratings-with-hits.csv")
QUICK = {"evaluate": False}


def plays(seed=0):
    """Synthetic plays, each at a time of its own."""
    rows = [(who, song, n) for who, songs in camp_plays(seed).items() for song, n in songs.items()]
    frame = pd.DataFrame(rows, columns=["listener_id", "song_id", "plays"])
    hours = frame.sample(frac=1, random_state=seed).index
    return frame.assign(played_at=pd.Timestamp("2025-01-01") + pd.to_timedelta(hours, "h"))


@pytest.fixture
def listening(database, url, once):
    db = segue.connect(url)
    once(database, lambda: db.import_plays(plays()))
    return db


def test_a_night_on_plays_serves_new_songs_and_ranks_its_models(listening, database):
    before = listening.recommend(listener="l4", explain=True)
    run = listening.run()
    board = run.listener_leaderboard
    assert [(row.model, row.standing) for row in board] == [
        ("taste", "first"),
        ("recent_artists", "behind"),
        ("listener_popularity", "behind"),
    ]
    assert board[0].coverage > board[2].coverage
    assert (run.served_to_listeners, len(run.rating_leaderboard)) == ("taste", 0)
    served = [row.song_key for row in listening.lists(listener="l4")]
    assert served == [row.song_key for row in before]
    assert not set(served) & set(camp_plays(0)["l4"])
    assert "liked by listeners with your taste" in [each.name for each in before[0].reasons]

    execute(
        database,
        "INSERT INTO plays (listener_id, song_id) SELECT l.id, s.id FROM listeners l, songs s "
        "WHERE l.key = 'l4' AND s.key = :song",
        song=served[0],
    )
    after = listening.lists(listener="l4")["song_key"]
    assert (after[:-1], len(after)) == (served[1:], 20)


def test_the_gate_guards_plays_and_the_listeners_model(listening, database):
    listening.run(["taste"])
    execute(database, "UPDATE plays SET listener_id = 1 + id % 90")
    with pytest.raises(segue.RunRejectedError, match=r"NDCG of taste fell.*test listeners"):
        listening.run(["taste"])
    execute(database, "UPDATE plays SET plays = 1")
    with pytest.raises(segue.RunRejectedError, match="to 1,080 plays"):
        listening.run(["listener_popularity"], **QUICK)

    listening.forget(listener="l4")
    assert {row.listener_key for row in listening.sql("SELECT * FROM listener_scores")} > {"l5"}
    assert not listening.sql("SELECT 1 FROM listener_scores WHERE listener_key = 'l4'")


def test_no_model_offers_a_played_song_or_a_version_of_one(sqlite):
    db = segue.connect(str(sqlite))
    songs = pd.DataFrame({"artist": ["Milo", "Ada", "Bea"], "title": ["Pier", "Quay", "Tide"]})
    db.import_ratings(songs.assign(listener_id="other", rating=[5, 4, 1]))
    played = songs[:2].assign(
        listener_id="me", title=["Pier (Live)", "Quay"], skipped=[False, True]
    )
    db.import_plays(played)
    db.run(**QUICK)
    mine = db.sql("SELECT * FROM current_listener_recommendations WHERE listener_key = 'me'")
    assert {row.title for row in mine} == {"Tide"}
    assert {"taste", "biased_mf"} < {row.model for row in mine}


@pytest.mark.parametrize("protocol", ["time", "kfold"])
def test_plays_are_evaluated_with_segments_and_tests(sqlite, protocol):
    (db := segue.connect(str(sqlite), settings={"taste.learn": False})).import_plays(plays())
    claim = "taste beats listener_popularity on ndcg"
    more = {"attack": 0.1, "targets": "s3", "growth": [0.5]} if protocol == "time" else {"folds": 2}
    found = db.evaluate(protocol=protocol, hypotheses=claim, **more)
    assert found.comparisons.where(kind="hypothesis")[0].verdict == "supported"
    segments = {row.segment for row in found.metrics}
    assert {"listeners=cold_start", "songs=long_tail"} < segments
    assert ({"attack=bandwagon", "training=50%"} < segments) == (protocol == "time")
    with pytest.raises(segue.BadInputError, match="biases predicts ratings"):
        db.evaluate("listeners", ["biases"])


def test_the_default_is_near_the_best_and_an_old_choice_is_kept_with_a_warning(sqlite, caplog):
    (db := segue.connect(str(sqlite))).import_ratings(HITS)
    assert db.run(["biases", "biased_mf"], **QUICK).served_to_listeners == "biased_mf"
    assert db.recommend(listener="u0")[0].model == "biased_mf"
    run = db.run()
    board = run.listener_leaderboard
    assert board.where(model=run.served_to_listeners)[0].ndcg >= 0.9 * board[0].ndcg
    assert run.served_to_listeners == "taste"
    assert "taste" not in {row.model for row in run.rating_leaderboard}
    assert "significantly behind" not in caplog.text

    for old in ({"models": ["residual_knn", "biased_mf"]}, {"listener_model": "biased_mf"}):
        caplog.clear()
        run = segue.connect(str(sqlite), settings={"run": old}).run()
        assert run.served_to_listeners == "biased_mf"
        assert "listeners are served biased_mf, whose NDCG" in caplog.text


def test_a_night_warns_when_the_playlists_model_is_behind(sqlite, caplog):
    db = segue.connect(str(sqlite), settings={"run.default_model": "popularity"})
    db.import_playlists(plays().rename(columns={"listener_id": "playlist_id"}).iloc[:, :2])
    db.run(["popularity", "item_knn"])
    assert (
        "served popularity, whose NDCG in this run is significantly behind that of item_knn"
        in caplog.text
    )
