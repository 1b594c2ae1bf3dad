"""Libraries, near-duplicates, and the details that files carry."""

import pytest

from tests.sql import column, execute, rows

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


def table(**playlists):
    entries = (f"{name},{song}\n" for name, songs in playlists.items() for song in songs)
    return "playlist,song_id\n" + "".join(entries)


def libraries(database):
    return column(database, "SELECT key FROM playlists WHERE is_library ORDER BY key")


def near_duplicates(summary):
    return [note for note in summary.notes if "near-duplicate" in note]


def test_a_library_is_known_by_its_name_or_its_distinct_songs(database, load):
    big, looped = range(1000), [*range(2000, 2999), 2000]
    summary = load("playlists", table(Liked_Songs="a", big=big, looped=looped, Unliked="a"))
    assert libraries(database) == ["Liked_Songs", "big"]
    assert [note[:18] for note in summary.notes] == ["Marked 2 playlists"]


@on_sqlite
def test_a_mark_taken_off_stays_off_until_the_user_asks(database, load):
    load("playlists", table(Starred="ab"))
    execute(database, "UPDATE playlists SET is_library = false")
    load("playlists", table(Starred="ab"))
    load("playlists", table(Starred="abc"))
    assert libraries(database) == []
    load("playlists", table(Starred="abc", mix="c"), library=True)
    assert libraries(database) == ["Starred", "mix"]


def test_one_playlist_from_two_exporters_is_reported_once(load):
    exportify = "Track Name,Artist Name(s)\n" + "".join(f'{song},"A,B"\n' for song in "abcde")
    tunemymusic = "Track name,Artist name,Playlist name,Type\n" + "".join(
        f"{song},a,Trip,Playlist\n" for song in "EDCBA"
    )
    assert near_duplicates(load("playlists", {"trip.csv": exportify})) == []
    assert near_duplicates(load("playlists", tunemymusic)) == [
        "Found and kept 1 near-duplicate: 'Trip' of 'trip'."
    ]
    assert near_duplicates(load("playlists", tunemymusic)) == []


@on_sqlite
def test_near_duplicates_share_most_of_their_songs_and_more_than_two(load):
    playlists = table(a="abcdefghi", b="abcdefghij", half="abcdewxyz", short="ab", same="ab")
    assert near_duplicates(load("playlists", playlists)) == [
        "Found and kept 1 near-duplicate: 'b' of 'a'."
    ]


@on_sqlite
def test_many_copies_are_compared_with_the_first_and_not_with_each_other(load):
    [note] = near_duplicates(load("playlists", table(**{f"p{n}": "abc" for n in range(5000)})))
    assert note.startswith("Found and kept 4,999 near-duplicates")


def test_details_stay_until_a_file_gives_others(database, load):
    header = "playlist,playlist_genre,modified_at,song_id,location\n"
    load("playlists", f"{header}P,jazz,2024-03-05,a,old.mp3\nP,jazz,2024-03-06,a,new.mp3\n")
    assert not any(count.replaced for count in load("playlists", table(P="aa")).counts)
    query = "SELECT genre, CAST(date(modified_at) AS TEXT), location FROM playlists"
    query += ", song_locations"
    assert rows(database, query) == [("jazz", "2024-03-06", "new.mp3")]
    assert rows(database, "SELECT * FROM song_genres") == []
    load("songs", "song_id,location\na,moved.mp3\n")
    assert column(database, "SELECT location FROM songs") == ["moved.mp3"]
    assert rows(database, "SELECT * FROM song_locations") == []


@pytest.mark.parametrize(("kind", "kept"), [("playlists", [("old", "import")]), ("songs", [])])
@on_sqlite
def test_a_given_genre_ends_inferred_ones_and_leaves_those_of_discogs(database, load, kind, kept):
    load("songs", "song_id,genres\na,old|inferred|discogs_dump|discogs_api\n")
    execute(
        database,
        "UPDATE song_genres SET source = name FROM genres WHERE id = genre_id AND name <> 'old'",
    )
    load(kind, "song_id,genres\na,discogs_api\n")
    query = "SELECT name, source FROM song_genres JOIN genres ON id = genre_id ORDER BY name"
    assert rows(database, query) == [
        ("discogs_api", "import"),
        ("discogs_dump", "discogs_dump"),
        *kept,
    ]
