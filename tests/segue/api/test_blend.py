"""The default model, from the night to its views."""

import pytest

import segue
from jobs.evaluation.synthetic import write_catalogue

QUICK = {"evaluate": False}


@pytest.fixture
def connect(database, tmp_path, once):
    """Connect, with these settings, to a synthetic catalogue."""

    def connect(**settings):
        return segue.connect(database.url.render_as_string(hide_password=False), settings=settings)

    def fill():
        songs, playlists = write_catalogue(tmp_path, 150, 300)
        connect().import_songs(songs)
        connect().import_playlists(playlists)

    once(database, fill)
    return connect


def test_the_default_changes_once_blend_has_lists_and_old_set_ups_keep_theirs(connect):
    db = connect()
    assert db.run(["popularity", "noisy_bayes"]).served == "noisy_bayes"
    assert db.recommend(name="x")[0].model == "noisy_bayes"
    assert db.run(["noisy_bayes", "blend"]).served == "blend"
    assert db.run(["popularity"], **QUICK).served == "blend"
    assert db.recommend(name="x")[0].model == "blend"
    old = connect(run={"models": ["popularity", "noisy_bayes"]})
    assert old.run(**QUICK).served == "noisy_bayes"
    assert old.run(["blend"], **QUICK).served == "noisy_bayes"


def test_the_nights_weights_are_stored_and_recommend_gives_its_list(connect, monkeypatch):
    db = connect()
    run = db.run(["blend"], **QUICK)
    signals = db.sql("SELECT DISTINCT run_id, signal, importance FROM model_weights")
    assert {row.run_id for row in signals} == {run.id}
    assert sum(row.importance for row in signals) == pytest.approx(1)
    monkeypatch.setattr("jobs.models.blend.training.examples_of", None)
    recommender = db.recommender()
    for row in db.sql("SELECT key FROM playlists ORDER BY key LIMIT 5"):
        explained = recommender.recommend(playlist=row.key, explain=True)
        assert [each.song_key for each in explained] == [e.song_key for e in db.lists(row.key)]
        assert sum(reason.share for reason in explained[0].reasons) == pytest.approx(1)
    words = " ".join(reason.name for each in explained for reason in each.reasons)
    assert "in playlists like “" in words


def test_similar_songs_and_artists_are_published_blocked_and_rolled_back(connect):
    db = connect(run={"keep": 2})
    first = db.run(["noisy_bayes"], **QUICK)
    used = db.sql("SELECT count(DISTINCT song_id) AS n FROM playlist_songs")[0].n
    songs, artists = (db.sql(f"SELECT * FROM similar_{what}") for what in ("songs", "artists"))
    assert len({row.song_key for row in songs}) == used
    assert {row.rank for row in songs} == {row.rank for row in artists} == set(range(1, 21))
    assert not any(row.song_id == row.similar_id for row in songs)
    one = artists.where(artist=artists[0].artist)
    fresh = db.similar_artists(one[0].artist.upper())
    assert [row.similar_artist for row in fresh] == [row.similar_artist for row in one]
    assert [row.score for row in fresh] == pytest.approx([row.score for row in one], abs=1e-5)

    db.block(artists=(blocked := one[0].similar_artist))
    both = """
        SELECT run_id, similar_artist FROM similar_songs
        UNION SELECT run_id, similar_artist FROM similar_artists
    """
    assert not db.sql(both).where(similar_artist=blocked)
    later = [db.run(["noisy_bayes"], **QUICK).id for _ in range(2)]
    assert {row.run_id for row in db.sql(both)} == {later[1]}
    db.rollback()
    assert {row.run_id for row in db.sql(both)} == {later[0]} != {first.id}
    stored = "SELECT fit_id FROM similar_song_lists UNION SELECT fit_id FROM similar_artist_lists"
    assert len(db.sql(stored)) == 2
    connect(run={"similar": False}).run(["noisy_bayes"], **QUICK)
    assert {row.run_id for row in db.sql(both)} == {later[0]}


@pytest.mark.parametrize("protocol", ["tail", "next_song"])
def test_the_protocols_of_order_are_evaluated(connect, protocol):
    result = connect().evaluate("playlists", models=["next_song", "popularity"], protocol=protocol)
    found = result.metrics.where(metric="ndcg", segment="all", protocol=protocol)
    ndcg = {row.model: row.value for row in found}
    assert ndcg["next_song"] > ndcg["popularity"]


def test_a_thin_library_is_pointed_out_and_nameless_songs_and_versions_stay_out(url, caplog):
    db = segue.connect(url)
    names = [("Milo", "Pier"), ("Milo", "Pier - Live"), ("Ada", "Mast"), ("-", "-")]
    rows = [
        {"song_id": n, "artist": artist, "title": title} for n, (artist, title) in enumerate(names)
    ]
    db.import_playlists([{"playlist": "A", **rows[0]}, *({"playlist": "B", **row} for row in rows)])
    db.run(["blend"], **QUICK)
    assert "little to learn from: 2 playlists" in caplog.text
    assert [row.title for row in db.lists("A")] == ["Mast"]
    similar = db.sql("SELECT similar_title FROM similar_songs WHERE song_key = '0'")
    assert [row.similar_title for row in similar] == ["Mast"]
