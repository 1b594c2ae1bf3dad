"""Files that can be read in more than one way. The samples are made up."""

import unicodedata
from pathlib import Path

import pytest

from tests.sql import rows
from tests.warehouse.importers.catalogue import aliases, genres, playlists, songs
from warehouse.importers import ImportOptions, import_files

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def notes_of(database):
    def load(name, kind="playlists"):
        return " ".join(import_files(database, kind, [SAMPLES / name], ImportOptions()).notes)

    return load


def test_an_isrc_does_not_merge_rows_whose_names_and_spotify_ids_differ(notes_of, database):
    for _ in range(2):
        assert "Did not merge songs by 2 ISRCs" in notes_of("shared-isrc.csv")
        assert len(songs(database)) == 4


def test_nor_does_it_merge_a_row_with_a_stored_song(load, database):
    for number, title in enumerate(["Allegro", "Adagio"]):
        row = f"Milo,{title},ZZAAA2000001,{number:022}"
        summary = load("songs", f"artist,title,isrc,spotify_id\n{row}\n")
    assert "ZZAAA2000001 is on 'milo - allegro', 'milo - adagio'" in summary.notes[0]
    assert aliases(database)["isrc:ZZAAA2000001"] == "milo - allegro"


def test_recordings_that_were_taken_for_one_song_are_named(notes_of):
    notes = notes_of("same-title.csv")
    assert "1 song, such as 'amber kite - intro' on the albums 'Dunes', 'Tides'" in notes


def test_genres_are_split_at_commas_unless_they_are_known(notes_of, load, database):
    notes_of("genres-commas.csv", "songs")
    assert {genre for _, genre in genres(database)} == {"folk", "pop"}
    load("songs", 'song_id,genre\n1,"Rock, Folk, World, & Country"\n2,"Stage, Screen|pop"\n')
    load("songs", 'song_id,genre\n3,"Stage, Screen"\n')
    assert {pair for pair in genres(database) if pair[0] in "13"} == {
        ("1", "Rock"),
        ("1", "Folk, World, & Country"),
        ("3", "Stage, Screen"),
    }


def test_the_later_of_two_exports_of_a_playlist_stands(notes_of, database):
    assert "For 'Current', that is the one in 2024-02.xml" in notes_of("snapshots")
    assert [*playlists(database).values()] == [["amber kite - low tide", "amber kite - pier"]]


@pytest.mark.parametrize(
    ("position", "stored", "note"), [(2, ["a", "b"], "Joined"), (1, ["b"], "kept the latest")]
)
def test_a_tables_parts_are_joined_unless_their_positions_collide(
    load, database, position, stored, note
):
    header = "playlist_id,song_id,position\n"
    summary = load("playlists", {"1.csv": f"{header}p,a,1", "2.csv": f"{header}p,b,{position}"})
    assert playlists(database) == {"p": stored}
    assert note in summary.notes[0]


def test_a_library_is_named_in_the_notice(notes_of):
    assert "as a library: 'My Library'" in notes_of("apple-library-name.xml")


def test_names_that_differ_in_unicode_form_are_one_playlist(notes_of, database):
    notes_of("unicode-forms.csv")
    assert [*map(len, playlists(database).values())] == [2, 2]


@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_playlist_keeps_the_form_that_its_key_was_stored_in(load, database, forms):
    names = [unicodedata.normalize(form, "Été") for form in forms]
    for name in names:
        load("playlists", f"playlist,song_id\n{name},1\n", sync=True)
    assert playlists(database) == {names[0]: ["1"]}


def test_rows_without_a_position_go_last_with_a_notice(notes_of, database):
    assert "Put 1 row without a position" in (notes := notes_of("missing-position.csv"))
    assert "missing-position.csv, line 2" in notes
    assert playlists(database)["Morning"][-1] == "amber kite - slow ferry"


def test_songs_without_artists_are_counted(load):
    [note] = load("playlists", "artist,title\n,Pier\n,Mast\nMilo,Tide\n").notes
    assert note.startswith("Found no artist for 2 songs, such as 'Pier'.")


def test_a_nameless_copy_of_another_sources_songs_is_pointed_out(load):
    load("songs", "song_id,artist,title\n1,Milo,Pier\n2,Milo,Mast\n", source="app")
    assert load("playlists", "song_id\n1\n2\n", source="app").notes == []
    [note] = load("playlists", "song_id\n1\n2\n3\n").notes
    assert "Added 2 songs without names" in note
    assert "`source='app'`" in note


def test_a_time_may_have_full_stops(load, database):
    load("playlists", 'song_id,added_at\n1,"2024-03-05, 3:05 p.m."\n2,2024-03-05 3:05 a. m.\n')
    stored = rows(database, "SELECT added_at FROM playlist_songs ORDER BY position")
    assert [str(moment)[11:16] for (moment,) in stored] == ["15:05", "03:05"]
