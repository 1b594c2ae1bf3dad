import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.sql import column, execute, rows
from tests.warehouse.importers.catalogue import aliases, genres, playlists, ratings, songs
from warehouse.importers.saving.merging import MOVES
from warehouse.schema import metadata

ONE, TWO = "0" * 21 + "1", "0" * 21 + "2"
ISRC = "XX0001900001"


def test_the_same_id_from_two_sources_is_two_songs(database, load):
    load("songs", "song_id,title\n1,Ferry\n", source="radio")
    load("songs", "song_id,title\n1,Harbour\n")
    assert rows(database, "SELECT source, key, title FROM songs ORDER BY id") == [
        ("radio", "1", "Ferry"),
        ("default", "1", "Harbour"),
    ]


def test_an_id_decides_and_only_given_names_override(database, load):
    load("songs", "song_id,artist,title\n1,Mara feat. Bo,Ferry\n2,Mara,Ferry\n3,-,-\n")
    summary = load("songs", "song_id,artist,title\n1,,Old\n1,,ferry\n2,Noël,-\n3,,\n")
    assert songs(database) == {
        "1": ("Mara", "ferry", "Mara feat. Bo"),
        "2": ("Noël", "Ferry", None),
        "3": (None, None, None),
    }
    assert summary.counts == [("songs", 0, 2, 1, 0), ("artists", 1, 0, 0, 0)]


def test_spellings_of_one_song_are_shared_by_sources_and_shown_at_their_best(database, load):
    load("songs", 'artist,title\n"Lanterns, The",don’t go\n', source="ann")
    load("songs", "artist,title\nThe Lanterns ft. Bo,Don't Go\n", source="bo")
    load("songs", "artist,title\nthe lanterns,DON'T GO\n")
    assert songs(database) == {
        "the lanterns - don't go": ("The Lanterns", "Don't Go", "The Lanterns ft. Bo")
    }


def test_names_are_stored_with_plain_spaces(database, load):
    load("songs", "song_id,artist,title\n1,Mara\u00a0Oduya,Night  Ferry\n")
    assert songs(database) == {"1": ("Mara Oduya", "Night Ferry", None)}


def test_a_spotify_id_is_recognised_in_any_form(database, load):
    forms = [ONE, f"spotify:track:{ONE}", f"https://open.spotify.com/intl-de/track/{ONE}?si=x"]
    load("playlists", "\n".join(["track_id", *forms, "TR42"]))
    assert playlists(database) == {"mix": [f"spotify:{ONE}"] * 3 + ["TR42"]}


def test_a_malformed_service_id_merges_nothing(database, load):
    summary = load("songs", "artist,title,isrc\nA,a,N/A\nB,b,N/A\n")
    assert set(songs(database)) == {"a - a", "b - b"}
    assert summary.notes == ["Ignored a malformed spotify_id, isrc or mbid in 2 rows."]


def test_one_name_alone_never_merges_songs(database, load):
    text = "playlist_id,artist,title\np,-,Intro\np,-,Intro\nq,,Intro\nq,Mara,\n"
    assert load("playlists", text).counts[1] == ("songs", 4, 0, 0, 0)
    assert load("playlists", text).counts[:2] == [("playlists", 0, 0, 2, 0), ("songs", 0, 0, 4, 0)]
    assert column(database, "SELECT name FROM artists") == ["Mara"]


def test_a_row_that_links_stored_songs_merges_all_that_they_have(database, load):
    load("playlists", f"spotify_id,isrc,genres\n{ONE},,folk\n,{ISRC},folk|pop\n")
    load(
        "ratings",
        "listener_id,spotify_id,isrc,rating,rated_at\n"
        f"u,{ONE},,1,2024-01-01\nu,,{ISRC},2,2024-02-01\n"
        f"v,{ONE},,3,2024-02-01\nv,,{ISRC},4,2024-01-01\n",
    )
    summary = load("songs", f"artist,title,spotify_id,isrc\nMara,Ferry,{ONE},xx-000-19-00001\n")
    key = "mara - ferry"
    assert songs(database) == {key: ("Mara", "Ferry", None)}
    assert aliases(database) == {f"spotify:{ONE}": key, f"isrc:{ISRC}": key}
    assert playlists(database) == {"mix": [key, key]}
    assert ratings(database) == {("u", key): 2, ("v", key): 3}
    assert genres(database) == {(key, "folk"), (key, "pop")}
    assert summary.notes == [f"Merged 1 song into others: 'spotify:{ONE}'."]


def test_a_merge_moves_every_table_that_refers_to_songs():
    referring = {
        table
        for table in metadata.tables.values()
        for key in table.foreign_keys
        if key.column.table.name == "songs"
    }
    worked_out_again = {metadata.tables["song_artists"]}
    assert {move.table for move in MOVES} == referring - worked_out_again


def test_a_file_of_songs_replaces_genres_and_others_only_add(database, load):
    load("songs", "song_id,genres\na,Folk | pop\nb,FOLK\n")
    load("playlists", "song_id,genres\nb,jazz\n")
    summary = load("songs", "song_id,genres\na,pop|\nb,\n")
    assert genres(database) == {("a", "pop"), ("b", "Folk"), ("b", "jazz")}
    assert summary.counts[0] == ("songs", 0, 1, 1, 0)


def test_artists_from_plain_inserts_are_matched_by_normalised_name(database, load):
    execute(database, "INSERT INTO artists (name) VALUES ('mara'), ('Mara')")
    load("songs", "song_id,artist\na,MARA\n")
    assert column(database, "SELECT artist_id FROM songs") == [2]
    assert column(database, "SELECT name FROM artists ORDER BY id") == ["mara", "Mara"]


def test_the_longest_keys_fit_the_indexes(database, load):
    wide = "".join(chr(0x20000 + 83 * n) for n in range(500))
    load("songs", f"song_id,artist,title\n{wide},,\n,{wide},{wide}\n", source=wide[::-5])
    assert len(songs(database)) == 2


song_rows = st.tuples(
    st.sampled_from(["Mara", "mara feat. Bo", "The Kites", '"Kites, The"', ""]),
    st.sampled_from(["Ferry", "FERRY", "harbour", "-"]),
    st.sampled_from([ONE, TWO, ""]),
    st.sampled_from([ISRC, ""]),
).filter(lambda row: row[2] or row[3] or (row[0] and row[1] != "-"))


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)  # The outcome is settled in DuckDB.
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(song_rows.map(",".join), min_size=3, max_size=4, unique=True))
def test_the_order_of_imports_does_not_matter(database, load, lines):
    def outcome(imports):
        execute(database, "DELETE FROM songs", "DELETE FROM artists")
        for batch in imports:
            load("songs", "\n".join(["artist,title,spotify_id,isrc", *batch]))
        return songs(database), aliases(database)

    assert outcome([lines]) == outcome([line] for line in reversed(lines))


def test_a_block_follows_a_merged_song(database, load):
    load("songs", "artist,title,isrc\nBo,Go,\n,,XX0001900001\n")
    execute(database, "INSERT INTO blocks (song_id) SELECT id FROM songs")
    load("songs", "artist,title,isrc\nBo,Go,XX0001900001\n")
    blocked = column(database, "SELECT key FROM blocks JOIN songs s ON s.id = song_id")
    assert blocked == ["bo - go", "bo - go"]
