"""`rules.playable`."""

import csv
from pathlib import Path

import pytest

import segue
from tests import music
from tests.audio import audio_file
from tests.sql import execute


@pytest.fixture
def db(database, url):
    db = segue.connect(url, settings=music.SETTINGS)
    music.fill(db)
    return db


def keys(rows):
    return [row.song_key for row in rows]


def exported(db, **which):
    db.export("lists.csv", **which)
    with Path("lists.csv").open(encoding="utf-8") as file:
        return [row["song_key"].lstrip("'") for row in csv.DictReader(file)]


def test_lists_and_shelves_are_full_of_files_in_a_night_and_on_request(db, url):
    with_files = {*db.sql("SELECT key FROM songs WHERE location IS NOT NULL")["key"]}
    shelves = db.shelves(listener="me")
    assert {*keys(shelves)} <= with_files
    for shelf, length in [("discover", 5), ("on_repeat", 5), ("mix_1", 16)]:
        served = keys(shelves.where(shelf=shelf))
        assert len(served) >= length
        assert served == keys(db.recommend(listener="me", shelf=shelf))
    assert keys(db.lists("few")) == keys(db.recommend(playlist="few"))
    radio = db.recommend(["Renée - Tune1"], listener="me")
    for rows in (db.lists("few"), db.lists(listener="new"), db.recommend(name="new"), radio):
        assert len(with_files.intersection(keys(rows))) == 5

    everything = segue.connect(url, settings=music.SETTINGS | {"rules.playable": False})
    assert with_files.isdisjoint(keys(everything.recommend(playlist="few")))


def test_a_file_that_goes_leaves_at_once_and_one_that_comes_is_served_by_a_refresh(db):
    before, recommender = keys(db.lists("few")), db.recommender()
    [(path,)] = db.sql("SELECT location FROM songs WHERE key = :key", {"key": before[0]}).tuples
    Path(path).unlink()
    db.import_songs("music", sync=True)
    after = keys(db.lists("few"))
    assert (after[:4], len(after)) == (before[1:], 5)
    assert exported(db, playlist="few") == keys(recommender.recommend(playlist="few")) == after
    assert before[0] not in exported(db) + keys(db.shelves(listener="me"))
    assert sum(db.refresh()["lists"]) > 0
    assert not db.refresh()

    audio_file("music/new.flac", **music.song("Renée", 2))
    db.import_songs("music")
    assert keys(recommender.recommend(playlist="few"))[0] == "renée - tune2"
    db.refresh()
    assert keys(db.lists("few")) == keys(recommender.recommend(playlist="few"))


def test_a_sources_own_paths_count_for_it_alone_and_links_for_nobody(database, url, caplog):
    db = segue.connect(url, settings=music.SETTINGS | {"run.models": "popularity"})

    def add(source, **locations):
        rows = [
            {"playlist": "all", "artist": "Ada", "title": title, "location": location}
            for title, location in locations.items()
        ]
        db.import_playlists(
            [*rows, {"playlist": source, "artist": "Bo", "title": "x"}], source=source
        )

    add("ann", c="https://example.org/watch?v=1")
    db.run()
    assert not db.recommend(playlist="ann")
    assert caplog.text.count("No song has a file") == 2

    add("ann", a="/home/ann/a.mp3", c="https://example.org/watch?v=1", d="/home/ann/d.mp3")
    db.run()
    assert keys(db.recommend(name="new")) == keys(db.lists("ann")) == ["ada - a", "ada - d"]

    add("bob", b="/home/bob/b.mp3")
    execute(
        database,
        "UPDATE songs SET flags = 'loud' WHERE title = 'd'",
        "UPDATE playlists SET avoid = 'loud' WHERE key = 'ann'",
    )
    db.run(top=1)
    for source, own in [("ann", ["ada - a"]), ("bob", ["ada - b"])]:
        assert keys(db.lists(source)) == keys(db.recommend(playlist=source)) == own
        assert exported(db, playlist=source) == own
    assert not db.recommend(name="new")


def test_each_sources_mix_has_its_own_files_among_known_and_new_songs(sqlite):
    db = segue.connect(str(sqlite), settings=music.SETTINGS)
    own = {"ann": [0, 1, 2, 3, 8], "bob": [4, 5, 6, 7, 9]}
    for source, numbers in own.items():
        db.import_plays(music.plays(source, range(8)), source=source)
        files = [
            {"playlist": "p", "location": f"/{source}/{n}.mp3", **music.song(artist, n)}
            for artist in music.ARTISTS
            for n in numbers
        ]
        db.import_playlists(files, source=source)
    db.run()
    for source, numbers in own.items():
        mix = db.shelves(listener=source, shelf="mix_1")
        assert {*mix["title"]} == {f"Tune{n}" for n in numbers}
        assert keys(mix) == keys(db.recommend(listener=source, shelf="mix_1"))
