"""With --sync, an empty cell clears the stored value."""

import pytest

from tests.sql import rows
from tests.warehouse.importers.catalogue import genres, songs
from warehouse.errors import BadInputError

PLAYLIST = "playlist_id,playlist_name,owner,playlist_genre,modified_at,song_id\n"
SONG = "song_id,artist,title,genres,location\n"
DETAILS = "SELECT name, owner, genre, modified_at IS NOT NULL FROM playlists"


def test_a_playlists_details_are_cleared_only_by_sync_and_only_in_given_columns(database, load):
    load("playlists", f"{PLAYLIST}1,Mix,ann,folk,2024-01-01,a\n")
    load("playlists", f"{PLAYLIST}1,,,,,a\n")
    load("playlists", "playlist_id,song_id\n1,a\n", sync=True)
    load("playlists", f"{PLAYLIST}1,Mix,ann,folk,2024-01-01,a\n1,,,,,b\n", sync=True)
    assert rows(database, DETAILS) == [("Mix", "ann", "folk", True)]
    summary = load("playlists", f"{PLAYLIST}1,,,,,a\n1,,,,,b\n", sync=True)
    assert rows(database, DETAILS) == [(None, None, None, False)]
    assert summary.counts[0] == ("playlists", 0, 1, 0, 0)
    assert "playlist names (1), owners (1), playlist genres (1)" in summary.notes[0]


def test_a_songs_details_are_cleared(database, load):
    load("songs", f"{SONG}a,Mara feat. Ada,Tide,folk,a.mp3\nb,Mara,North,pop,\n")
    load("songs", f"{SONG}a,,,,\nb,Mara,North,pop,\n", sync=True)
    assert songs(database) == {"a": (None, None, None), "b": ("Mara", "North", None)}
    assert genres(database) == {("b", "pop")}
    assert rows(database, "SELECT count(location) FROM songs") == [(0,)]


def test_a_shared_song_keeps_what_other_sources_gave_it(database, load):
    load("songs", "isrc,artist,title,genres\nZZA012400001,Mara,Tide,folk\n")
    load("songs", "isrc,artist,title,genres\nZZA012400001,,,\n", sync=True, source="app")
    assert songs(database) == {"mara - tide": ("Mara", "Tide", None)}
    assert genres(database) == {("mara - tide", "folk")}


def test_a_ratings_date_is_cleared(database, load):
    load("ratings", "listener_id,song_id,rating,rated_at\nann,a,4,2024-01-01\n")
    load("ratings", "listener_id,song_id,rating\nann,a,4\n", sync=True)
    assert rows(database, "SELECT count(rated_at) FROM ratings") == [(1,)]
    summary = load("ratings", "listener_id,song_id,rating,rated_at\nann,a,4,\n", sync=True)
    assert summary.notes == ["Cleared the values that the input leaves empty: rating dates (1)."]
    assert rows(database, "SELECT rating, rated_at FROM ratings") == [(4, None)]


def test_a_column_that_came_out_empty_needs_force(database, load):
    load("songs", "song_id,title,genre\n" + "".join(f"{n},Song {n},pop\n" for n in range(8)))
    blank = "song_id,title,genre\n" + "".join(f"{n},,\n" for n in range(8))
    with pytest.raises(BadInputError, match="clear 8 of 8 titles and 8 of 8 songs' genres"):
        load("songs", blank, sync=True)
    assert rows(database, "SELECT count(title) FROM songs") == [(8,)]
    load("songs", blank, sync=True, force=True)
    assert rows(database, "SELECT count(title) FROM songs") == [(0,)]
