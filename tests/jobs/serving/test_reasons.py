"""What a reason may name, and what may never be one."""

import pytest

import segue
from jobs.models import LISTENER_MODELS
from tests.jobs.serving.conftest import SETTINGS, song
from tests.sql import execute


def named_playlists(songs):
    reasons = [reason for row in songs for reason in row.reasons]
    keys = {reason.key for reason in reasons if reason.kind.endswith(("playlist", "playlists"))}
    assert {f"p{r.name.strip('”').split()[-1]}" for r in reasons if "Mix" in r.name} <= keys
    return keys - {None}


@pytest.mark.parametrize("model", ["blend", "noisy_bayes"])
def test_a_reason_names_only_the_askers_playlists_and_those_of_nobody(db, database, model):
    db.run([model])
    warm, everything = db.recommender(), {"explain": True, "top": 80}
    assert named_playlists(warm.recommend(["s1", "s3"], **everything)) == set()
    assert named_playlists(warm.recommend(playlist="p1", **everything)) == {"p13"}
    assert named_playlists(db.inspector().playlist("p1").served) - {"p13"}
    assert named_playlists(db.inspector().recommend(["s1", "s3"]).songs)

    execute(database, "UPDATE playlists SET source = 'other' WHERE key = 'p13'")
    assert named_playlists(warm.recommend(playlist="p1", **everything)) == set()
    execute(database, "UPDATE playlists SET owner = NULL")
    assert len(named_playlists(warm.recommend(["s1", "s3"], **everything))) > 1


@pytest.mark.parametrize("model", LISTENER_MODELS)
def test_low_ratings_bring_no_song_by_their_artist(sqlite, model):
    db = segue.connect(str(sqlite), settings=SETTINGS | {"run.listener_model": model})
    db.import_playlists([{"playlist_id": n // 8, **song(n)} for n in range(40)])
    others = [(f"u{who}", n, 5 - (n + who) % 2) for who in range(6) for n in range(40 - 6 * who)]
    haters = [("only", 0, 1), ("only", 1, 2), ("also", 0, 1), ("also", 20, 5)]
    mixed = [("mixed", 0, 1), ("mixed", 1, 5)]
    rows = [{"user": who, "rating": r, **song(n)} for who, n, r in others + haters + mixed]
    db.import_ratings(rows, scale=(1, 5))
    db.run([model])
    for ask in (db.lists, db.recommend):
        for listener in ("only", "also"):
            artists = ask(listener=listener)["artist"]
            assert (len(artists), "Band 0" in artists) == (8, False)
    assert "Band 0" in db.recommend(listener="mixed", top=40)["artist"]
    if model != "listener_popularity":
        assert set(db.lists(listener="only")["origin"]) == {"fallback"}
    if model == "taste":
        reasons = [r for row in db.recommend(listener="also", explain=True) for r in row.reasons]
        assert [r for r in reasons if "Band 0" in r.name] == []
