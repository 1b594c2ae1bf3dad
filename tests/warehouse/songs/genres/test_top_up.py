import pytest

from tests.discogs import add_song, stored_genres
from tests.sql import column, execute, insert_playlists
from warehouse.errors import SegueError
from warehouse.songs.genres.routes import add_genres


def answered(database):
    return sorted(column(database, "SELECT key FROM genre_lookups JOIN songs ON id = song_id"))


def test_a_429_that_is_not_json_then_a_200_stores_the_genre(database, discogs, client):
    add_song(database, "Mara", "tide", inferred="Pop")
    discogs.lists("tide", "Mara", "Jazz")
    discogs.fails_first((429, "Too many requests", {}))
    assert add_genres(database, api=client).outcomes == [("discogs_api", 1, 1, 1, 1)]
    assert stored_genres(database) == [("tide", "Jazz", "discogs_api")]


def test_popular_songs_go_first_and_none_is_asked_about_twice(database, discogs, client):
    for title in "abc":
        add_song(database, "Mara", title)
    add_song(database, "Mara", "C", key="namesake")
    add_song(database, "Mara", "known", import_="Jazz")
    insert_playlists(database, {"1": ["b", "b", "b", "c", "known"], "2": ["c"]})
    add_genres(database, api=client, limit=2)
    assert answered(database) == ["b", "c", "namesake"]
    add_genres(database, api=client)
    add_genres(database, api=client)
    assert discogs.tracks_asked == ["c", "b", "a"]


def test_no_genre_is_an_answer_that_leaves_an_inferred_one(database, client):
    add_song(database, "Mara", "tide", inferred="Pop")
    add_genres(database, api=client)
    assert answered(database) == ["tide"]
    assert stored_genres(database) == [("tide", "Pop", "inferred")]


def test_a_search_that_always_fails_is_passed_over_and_stays_pending(database, discogs, client):
    for title in "ab":
        add_song(database, "Mara", title)
    discogs.fault = lambda request: request.query["track"] == "a" and (500, "{}", {})
    assert add_genres(database, api=client).failed == 1
    assert answered(database) == ["b"]


def test_an_outage_ends_the_run_and_keeps_its_answers(database, discogs, client):
    for title in "abc":
        add_song(database, "Mara", title)
    discogs.fault = lambda request: len(discogs.requests) > 1 and (503, "", {})
    with pytest.raises(SegueError, match="not answering"):
        add_genres(database, api=client)
    assert answered(database) == ["a"]
    assert "c" not in discogs.tracks_asked


def test_a_song_can_be_deleted_during_its_search(database, discogs, client):
    add_song(database, "Mara", "tide")
    discogs.lists("tide", "Mara", "Jazz")
    discogs.fault = lambda request: execute(database, "DELETE FROM songs")
    add_genres(database, api=client)
    assert stored_genres(database) == answered(database) == []


def test_a_dry_run_sends_nothing(database, discogs, client):
    add_song(database, "Mara", "tide")
    assert add_genres(database, api=client, dry_run=True).outcomes == [("discogs_api", 1, 0, 0, 0)]
    assert discogs.requests == []
