"""The views, a request and a warm recommender give the same answer, and it is the current one."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

import segue
from jobs.models import ALL_MODELS, MODELS
from tests.jobs.serving.conftest import song
from tests.sql import column, execute
from warehouse.results import model_cache

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
ASKERS = [{"playlist": "p1"}, {"listener": "u1"}]
ADD = """
    INSERT INTO playlist_songs (playlist_id, position, song_id)
    SELECT p.id, 100 + s.id, s.id FROM playlists p, songs s
    WHERE p.key = :playlist AND s.key = :song
"""


def keys(table):
    return [row.song_key for row in table]


def answers(db, warm, **who):
    return [keys(ask(**who)) for ask in (db.lists, db.recommend, warm.recommend)]


def assert_same(db, warm, **who):
    served, *asked = answers(db, warm, **who)
    assert asked == [served, served]
    assert len(served) == 8


@pytest.mark.parametrize("who", ASKERS)
@pytest.mark.parametrize("avoided_by", ["them", "everyone"])
def test_a_flag_applies_at_once_and_until_it_is_taken_off(connect, database, who, avoided_by):
    db = connect(**{"rules.avoid": ["explicit"]} if avoided_by == "everyone" else {})
    if avoided_by == "them":
        execute(
            database, *(f"UPDATE {t} SET avoid = 'Explicit'" for t in ("playlists", "listeners"))
        )
    db.run(["noisy_bayes", "taste"])
    warm, before = db.recommender(), keys(db.lists(**who))
    assert_same(db, warm, **who)
    execute(database, "UPDATE songs SET flags = 'live|explicit' WHERE key = :k", k=before[0])
    for found in answers(db, warm, **who):
        assert (len(found), before[0] in found) == (8, False)
    db.refresh()
    assert_same(db, warm, **who)
    execute(database, "UPDATE songs SET flags = 'live' WHERE key = :k", k=before[0])
    db.refresh()
    assert answers(db, warm, **who) == [before] * 3


def test_a_refresh_fills_a_list_that_lost_more_than_its_spare_songs(db, database):
    db.run(["noisy_bayes"])
    warm, before = db.recommender(), keys(db.lists("p1"))
    db.block(before, until="1d")
    assert len(db.lists("p1")) == 5
    db.refresh()
    assert_same(db, warm, playlist="p1")
    execute(database, "UPDATE blocks SET expires_at = '2020-01-01'")
    db.refresh()
    assert answers(db, warm, playlist="p1") == [before] * 3
    assert not db.refresh()


def test_a_block_that_is_widened_by_sql_reaches_a_warm_recommender(db, database):
    db.run(["noisy_bayes"])
    warm = db.recommender()
    db.block("s110")
    assert "s10" in keys(warm.recommend("s11", top=100))
    execute(database, "UPDATE blocks SET with_versions = true")
    assert "s10" not in keys(warm.recommend("s11", top=100))


@pytest.mark.parametrize("who", ASKERS)
def test_a_song_that_joins_a_playlist_leaves_its_list_and_its_owners_at_once(db, database, who):
    db.run(["noisy_bayes", "taste"])
    before = keys(db.lists(**who))
    execute(database, ADD, playlist="p1", song=before[0])
    after = keys(db.lists(**who))
    assert (after[:7], len(after)) == (before[1:], 8)
    model = "noisy_bayes" if "playlist" in who else "taste"
    assert keys(db.lists(**who, model=model)) == before[1:]


@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_new_version_of_a_listed_song_takes_it_off_the_list(connect, database, is_allowed):
    db = connect(**{"rules.other_releases": is_allowed})
    db.run(["noisy_bayes"])
    first = db.lists("p1")[0]
    title = f"{first.title} - 2011 Remaster"
    db.import_songs([{"song_id": "new", "artist": first.artist, "title": title}])
    execute(database, ADD, playlist="p1", song="new")
    assert (first.song_key in keys(db.lists("p1"))) == is_allowed


@on_sqlite
@pytest.mark.parametrize("model", ALL_MODELS)
def test_every_model_learns_on_a_refit_and_lets_go_of_someone_who_is_forgotten(db, model):
    who = {"playlist": "p1"} if model in MODELS else {"listener": "u1"}

    def add_people(names):
        rows = [
            {"who": name, "rating": 3 + (s + len(name)) % 3, **song(s)}
            for name in names
            for s in range(len(name), 80, 2 + len(name) % 2)
        ]
        db.import_ratings(rows, columns={"listener_id": "who"}, scale=(1, 5))
        db.import_playlists([{**r, "playlist_id": r["who"], "owner": r["who"]} for r in rows])

    as_object = db._settings.registry.get(model)  # An object is always fitted anew.
    add_people(["u1", "ann", "cleo"])
    db.run([model])
    warm = db.recommender(model)
    published = warm.recommend(**who, top=80)
    add_people(["z", "zo", "zoe", "zoey"])
    assert warm.recommend(**who, top=80) == published
    warm.refit()
    assert (refitted := warm.recommend(**who, top=80)) != published
    db.forget(owner="zoe")
    unpublished = db.recommend(**who, top=80, model=as_object)
    assert refitted != warm.recommend(**who, top=80) == unpublished


def test_a_warm_recommender_follows_nights_and_rollbacks(connect, db):
    warm, inspector = db.recommender(), db.inspector()

    def check():
        assert_same(db, warm, playlist="p1")
        cues = db.recommend(["s1"])
        assert keys(inspector.recommend(["s1"]).songs) == keys(cues)
        return warm.recommend(playlist="p1")

    db.run(["item_knn"])
    first = check()
    connect(**{"item_knn.keep": 2}).run(["item_knn"])
    assert check() != first
    db.run(["noisy_bayes"])
    assert check()[0].model == "noisy_bayes"
    db.rollback()
    db.rollback()
    assert check() == first


def test_a_warm_recommender_and_the_search_follow_a_restored_backup(db, database, request):
    def add_songs(artist, flags):
        rows = [{"artist": artist, "title": f"Tune {n}", "flags": flags} for n in range(3)]
        db.import_playlists([{"playlist_id": artist, **row} for row in [song(1), *rows]])
        db.run(["noisy_bayes"])

    execute(database, "UPDATE playlists SET avoid = 'explicit'", ADD, playlist="p1", song="s1")
    db.run(["noisy_bayes"])
    restore = _back_up(database, request)
    add_songs("Milo", None)
    warm, inspector = db.recommender(), db.inspector()
    assert "Milo" in warm.recommend(playlist="p1", top=99)["artist"]
    assert inspector.search("tune")["artist"] == ["Milo"] * 3

    restore()
    add_songs("Odo", "explicit")  # These songs, and this night, get the same ids as Milo's had.
    assert_same(db, warm, playlist="p1")
    assert "Odo" not in warm.recommend(playlist="p1", top=99)["artist"]
    assert warm.recommend("s1") == db.recommend("s1")
    assert (len(inspector.search("milo")), len(inspector.search("odo tune"))) == (0, 3)


def _back_up(database, request):
    if database.is_sqlite:

        def copy(source, target):
            with closing(sqlite3.connect(source)) as a, closing(sqlite3.connect(target)) as b:
                a.backup(b)

        copy(database.file, "backup.db")
        return lambda: copy("backup.db", database.file)
    programs, url = request.getfixturevalue("postgres_programs"), request.getfixturevalue("url")
    subprocess.run([programs / "pg_dump", "-Fc", "-f", "backup", url], check=True)

    def restore():
        with psycopg.connect(url) as connection:
            connection.execute("DROP SCHEMA segue CASCADE")
        subprocess.run([programs / "pg_restore", "-d", url, "backup"], check=True)

    return restore


@on_sqlite
def test_a_file_that_takes_the_databases_place_is_followed_even_without_a_night(db, database):
    with closing(sqlite3.connect(database.file)) as connection:
        connection.execute("VACUUM INTO 'backup.db'")
    before = db.recommend("s1", model="item_knn")
    db.import_playlists([{"playlist_id": "new", "song_id": key} for key in ("s1", "s2", "new")])
    warm = db.recommender("item_knn")
    assert warm.recommend("s1") != before
    for side_file in Path().glob(f"{database.file.name}-*"):
        side_file.unlink()
    Path("backup.db").replace(database.file)
    assert warm.recommend("s1") == before


@on_sqlite
@pytest.mark.parametrize("model", ["blend", "noisy_bayes", "content"])
def test_a_new_song_counts_through_its_artist_and_changes_nobody_elses_list(db, model):
    db.run([model])
    warm = db.recommender()
    before = warm.recommend(playlist="p1")
    single = {"song_id": "new", "artist": "Band 7", "title": "Single"}
    db.import_playlists([{"playlist_id": f"new {n}", **single} for n in "ab"])
    radio = warm.recommend("new", explain=True)
    assert radio[0].artist == "Band 7"
    assert len(radio.where(artist="Band 7", origin="model")) > 1
    assert radio[0].reasons[0].name == "by the same artist as Band 7 - Single"
    assert {r.key for row in radio for r in row.reasons if r.kind == "cue"} <= {"new"}
    assert warm.recommend(playlist="p1") == before
    db.refresh()
    assert_same(db, warm, playlist="new a")
    assert keys(db.lists("new a")) == keys(warm.recommend("new"))


@on_sqlite
def test_a_listeners_new_song_counts_through_its_artist(db):
    db.run(["taste"])
    db.import_plays([{"listener_id": "new", "artist": "Band 7", "title": "Single"}])
    db.refresh()
    assert_same(db, db.recommender(), listener="new")
    assert db.lists(listener="new")["artist"][:3:2] == ["Band 7"] * 2


def copies():
    return [path for path in Path().rglob("*") if path.is_file() and len(path.name) == 32]


@pytest.mark.parametrize("damage", [lambda data: bytes(len(data)), lambda data: data[:-1]])
def test_a_damaged_copy_of_a_model_is_noticed_and_made_again(db, database, monkeypatch, damage):
    monkeypatch.setattr(model_cache, "SMALLEST", 100)
    db.run(["noisy_bayes"])
    expected, sound = db.recommend(playlist="p1"), {path: path.read_bytes() for path in copies()}
    assert len(sound) > 5
    for use in (lambda: db.recommend(playlist="p1"), lambda: db.refresh() and db.lists("p1")):
        execute(database, "UPDATE playlists SET name = name")
        for path, data in sound.items():
            path.write_bytes(damage(data))
        assert keys(use()) == keys(expected)
        assert {path: path.read_bytes() for path in copies()} == sound


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_forgetting_deletes_the_copies_made_under_another_spelling_of_the_url(db, url, monkeypatch):
    monkeypatch.setattr(model_cache, "SMALLEST", 100)
    db.run(["noisy_bayes"])
    segue.connect(url.replace("127.0.0.1", "localhost")).recommend(playlist="p1")
    assert copies()
    db.forget(owner="u11")
    assert copies() == []


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_refresh_needs_no_home_folder(db, database, monkeypatch):
    monkeypatch.setattr(model_cache, "SMALLEST", 100)
    db.run(["noisy_bayes"])
    execute(database, "UPDATE playlists SET name = name")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert db.refresh()["lists"] == [24]


def test_after_an_erasure_a_refresh_fits_the_served_models_again(db, database):
    db.run(["noisy_bayes", "popularity", "taste"])
    warm = db.recommender()
    db.forget(owner="u11")
    assert [(row.model, row.lists) for row in db.refresh()] == [("noisy_bayes", 22), ("taste", 8)]
    for who in ASKERS:
        assert_same(db, warm, **who)
    assert not db.refresh()
    assert column(database, "SELECT count(*) FROM stored_models") == [2]
