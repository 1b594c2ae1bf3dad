import pytest

from tests.sql import column, insert_playlists, rows
from tests.warehouse.importers.catalogue import playlists
from warehouse.errors import BadInputError


def test_repeats_are_stored_and_keys_come_back_unchanged(database, load):
    summary = load("playlists", "playlist_id,song_id\n01,007\n01,007\n01,7\n1,NA\n")
    assert playlists(database) == {"01": ["007", "007", "7"], "1": ["NA"]}
    assert summary.counts == [("playlists", 2, 0, 0, 0), ("songs", 3, 0, 0, 0)]
    assert summary.notes == []


def test_positions_are_renumbered_by_position_and_then_line(database, load):
    load("playlists", "song_id,position\ne,\nc,10\nd,10\nb,9\na,0\n")
    assert playlists(database) == {"mix": list("abcde")}
    assert column(database, "SELECT position FROM playlist_songs ORDER BY 1") == [1, 2, 3, 4, 5]


def test_a_playlist_without_an_id_is_known_by_owner_and_name(database, load):
    load("playlists", "owner,playlist_name,song_id\nann,Late,a\nbo,Late,b\n,ann|Late,c\nann,Late,d")
    assert playlists(database) == {"ann|Late": ["a", "d"], "bo|Late": ["b"], r"ann\|Late": ["c"]}


def test_across_files_names_stay_apart_and_ids_join(database, load):
    header = "playlist_id,playlist_name,song_id\n"
    load("playlists", {"2.csv": f"{header},Late,b\n9,,d\n", "1.csv": f"{header},Late,a\n9,Nine,c"})
    assert playlists(database) == {"Late": ["a"], "Late~2": ["b"], "9": ["c", "d"]}
    assert column(database, "SELECT name FROM playlists WHERE key = '9'") == ["Nine"]


def test_a_name_does_not_join_the_playlist_with_that_id(database, load):
    load("playlists", "playlist_id,playlist_name,song_id\n1999,,a\n,1999,b\n")
    assert playlists(database) == {"1999": ["a"], "1999~2": ["b"]}


def test_a_row_without_a_song_is_counted_and_still_makes_its_playlist(database, load):
    summary = load("playlists", "playlist_id,song_id,artist,title\np,,,\nq,,-,-\nq,a,,\n")
    assert playlists(database) == {"p": [], "q": ["a"]}
    assert summary.notes == ["Skipped 2 rows with no song id, artist or title."]


def test_only_playlists_that_differ_are_replaced(database, load):
    insert_playlists(database, {"same": "ab", "other": "ab", "emptied": "a", "absent": "a"})
    summary = load("playlists", "playlist_id,song_id\nsame,a\nsame,b\nother,c\nemptied,\nnew,a\n")
    assert playlists(database) == {
        "same": ["a", "b"],
        "other": ["c"],
        "emptied": [],
        "absent": ["a"],
        "new": ["a"],
    }
    assert summary.counts[0] == ("playlists", 1, 2, 1, 0)
    assert summary.notes[-1] == "Replaced 2 playlists: 'emptied', 'other'."


def test_a_name_or_owner_that_the_file_leaves_out_stays(database, load):
    load("playlists", "playlist_id,playlist_name,owner,song_id\np,Old,ann,a\n")
    summary = load("playlists", "playlist_id,playlist_name,song_id\np,New,a\n")
    assert rows(database, "SELECT name, owner FROM playlists") == [("New", "ann")]
    assert summary.counts[0] == ("playlists", 0, 1, 0, 0)


def test_a_namesake_needs_another_source_or_replace(database, load):
    load("playlists", "song_id\na\nb\nc\nd\n")
    load("playlists", "song_id\na\nb\nx\n")
    with pytest.raises(BadInputError, match=r"'mix'.*source=.*replace=True"):
        load("playlists", "song_id\na\ny\n")
    assert playlists(database) == {"mix": ["a", "b", "x"]}
    assert column(database, "SELECT id FROM songs WHERE key = 'y'") == []
    load("playlists", "song_id\na\ny\n", replace=True)
    assert playlists(database) == {"mix": ["a", "y"]}


def test_times_are_stored_as_utc(database, load):
    load("playlists", "song_id,added_at\na,2024-03-05T15:04:05.5+02:00\n")
    query = "SELECT position FROM playlist_songs WHERE added_at = '2024-03-05 13:04:05.500000'"
    assert column(database, query) == [1]
