"""The playlists of a Spotify download, and those imported with `listener`, are that listener's."""

import json
from pathlib import Path

import pytest

import segue
from tests.sql import column, execute, rows
from tests.warehouse.importers.catalogue import playlists, plays
from tests.warehouse.importers.formats.reading import zipped

OWNERS = "SELECT key, owner FROM playlists ORDER BY id"


def download(liked, late="x"):
    """A download with one play, liked songs, and a playlist that also has a file with no artist."""
    items = [{"track": {"artistName": "Ada", "trackName": title}} for title in late]
    items.append({"localTrack": {"uri": "spotify:local:::Demo:60"}})
    play = {"endTime": "2025-01-01 10:00", "artistName": "Ada", "trackName": "p", "msPlayed": 90000}
    return {
        "Playlist1.json": json.dumps({"playlists": [{"name": "Late", "items": items}]}),
        "YourLibrary.json": json.dumps({"tracks": [{"artist": "Ada", "track": t} for t in liked]}),
        "StreamingHistory_music_0.json": json.dumps([play]),
    }


def as_zip(liked, late="x"):
    return {"data.zip": zipped(download(liked, late))}


@pytest.mark.parametrize("kind", ["playlists", "plays"])
@pytest.mark.parametrize("listener", [None, "ann"])
def test_a_downloads_playlists_belong_to_its_listener(load, database, kind, listener):
    load(kind, {"YourLibrary.json": download("ab")["YourLibrary.json"]}, listener=listener)
    load(kind, as_zip("ab"), listener=listener)
    who = listener or "me"
    assert rows(database, OWNERS) == [(f"{who}|Liked Songs", who), (f"{who}|Late", who)]
    assert plays(database) == [(who, "ada - p", 1)] * (kind == "plays")
    assert column(database, "SELECT key FROM listeners") == [who]
    again = load(kind, as_zip("ab"), listener=listener)
    assert not any(count.added or count.replaced for count in again.counts)


def test_two_peoples_downloads_in_one_source_stay_apart_even_with_sync(load, database):
    load("playlists", "playlist,song_id\nEditors,1\n")
    load("playlists", as_zip("abc"), listener="ann")
    load("playlists", as_zip("abd"), listener="bob", sync=True)
    library = {"YourLibrary.json": download("ab")["YourLibrary.json"]}
    load("playlists", library, sync=True, listener="bob")
    stored = playlists(database)
    assert sorted(stored) == ["Editors", "ann|Late", "ann|Liked Songs", "bob|Liked Songs"]
    assert [len(stored[f"{who}|Liked Songs"]) for who in ("ann", "bob")] == [3, 2]


def test_playlists_that_were_stored_without_an_owner_keep_their_keys(load, database):
    load("playlists", as_zip("ab"))
    execute(database, "UPDATE playlists SET owner = NULL, key = name")
    songs = playlists(database)
    load("playlists", as_zip("yz", late="uv"), listener="bob")
    assert playlists(database)["Liked Songs"] == songs["Liked Songs"]
    for _ in range(2):
        load("plays", as_zip("abc"), listener="ann")
    owners = dict(rows(database, OWNERS))
    assert owners["Liked Songs"] == "ann"
    assert owners["bob|Liked Songs"] == "bob"
    assert "ann|Liked Songs" not in owners
    assert len(playlists(database)["Liked Songs"]) == 3


def test_the_option_names_the_owner_of_any_playlist_without_one(load, database):
    table = "playlist_id,playlist,owner,song_id\n7,A,,1\n,B,,1\n,C,cy,1\n"
    summary = load("playlists", table, listener="ann")
    assert sorted(rows(database, OWNERS)) == [("7", "ann"), ("ann|B", "ann"), ("cy|C", "cy")]
    assert "Kept the owner that the input names in 1 row" in summary.notes[0]


def test_the_listeners_list_has_no_liked_song_and_forget_finds_the_playlists(database, url):
    Path("data.zip").write_bytes(zipped(download("ab")))
    db = segue.connect(url)
    db.import_plays([{"user": u, "artist": "Ada", "title": t} for u in "12" for t in "abcpx"])
    db.import_plays("data.zip")
    db.import_playlists("data.zip")
    db.run(["listener_popularity"], evaluate=False)
    assert [row.title for row in db.lists(listener="me")] == ["c"]
    db.forget(listener="me")
    assert playlists(database) == {}


def test_a_listener_who_has_only_playlists_gets_a_list(database, url):
    db = segue.connect(url)
    db.import_plays([{"user": u, "song_id": song} for u in "12" for song in "abc"])
    result = db.import_playlists([{"playlist": "A", "song_id": s} for s in "ab"], listener="ann")
    assert [count.added for count in result if count.what == "listeners"] == [1]
    db.run(["listener_popularity"], evaluate=False)
    assert [row.song_key for row in db.recommend(listener="ann")] == ["c"]


def test_a_sync_keeps_a_listener_who_has_playlists_and_their_details(load, database):
    load("playlists", "playlist,song_id\nA,1\n", listener="ann")
    execute(database, "UPDATE listeners SET age = 30")
    load("playlists", "playlist,song_id\nA,1\n", listener="ann", sync=True)
    load("ratings", "user,song_id,rating\nbob,1,5\n", sync=True)
    assert rows(database, "SELECT key, age FROM listeners ORDER BY id") == [
        ("ann", 30),
        ("bob", None),
    ]
