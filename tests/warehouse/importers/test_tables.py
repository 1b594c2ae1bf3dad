"""Exporters' tables, Parquet and JSON Lines."""

from pathlib import Path

import duckdb
import pytest

from tests.sql import rows
from tests.warehouse.importers import catalogue
from tests.warehouse.importers.formats.reading import pick, read
from warehouse.db.migrations import open_database
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_files

on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)

TABLES = sorted((Path(__file__).parent / "tables").iterdir())
HARBOUR, FERRY = "noël varga - glass harbour", "the paper kites society - night ferry"
SUMMER, HEROES = (
    '40,000 lanterns - seven "inch" summer',
    '40,000 lanterns - "heroes" of the 12" mix',
)
SPRING = "青井ミナ - 春の港"


def load_all(database, paths):
    return import_files(database, "playlists", paths, ImportOptions())


@on_sqlite
def test_the_samples_give_their_playlists_genres_and_ratings(database):
    summary = load_all(database, TABLES)
    assert catalogue.playlists(database) == {
        "Road Trip (exportify)": [HARBOUR, SUMMER, FERRY],
        "Favorite Songs": [HARBOUR, "na - 1979"],
        "Late": [FERRY],
        "apple-music": [HARBOUR, HEROES, SPRING],
        "u1|Starred": [HARBOUR],
        "u2|Starred": [SUMMER],
        "Café": [HARBOUR, "40,000 lanterns - seven summers"],
    }
    assert catalogue.genres(database) == {
        *((HARBOUR, genre) for genre in ["indie pop", "dream pop", "Pop"]),
        (FERRY, "folk"),
        (HEROES, "Rock"),
        (SPRING, "J-Pop"),
    }
    assert catalogue.ratings(database) == {("apple-music", HARBOUR): 4, ("apple-music", SPRING): 5}
    assert catalogue.songs(database)[FERRY][2] == "The Paper Kites Society, Mara Oduya"
    assert "Skipped 1 artist row." in summary.notes
    assert not any(count.added or count.replaced for count in load_all(database, TABLES).counts)


def test_the_order_of_imports_makes_no_difference():
    def result(name, paths):
        database = open_database(f"sqlite:///{name}")
        for path in paths:
            load_all(database, [path])
        views = [catalogue.playlists, catalogue.songs, catalogue.aliases, catalogue.genres]
        return [view(database) for view in views]

    assert result("forwards", TABLES) == result("backwards", TABLES[::-1])


@pytest.mark.parametrize(
    ("credit", "ids", "first"),
    [
        ("Earth, Wind & Fire", "", "Earth, Wind & Fire"),
        ("Earth, Wind & Fire,The Emotions", "a,b", "Earth, Wind & Fire"),
        ("40,000 Lanterns,Mara", "", "40,000 Lanterns"),
        ("Blink-182,Mara", "", "Blink-182"),
        ("Mara,2Pac", "", "Mara"),
        ("Earth\\, Wind & Fire, Mara", "a, b", "Earth, Wind & Fire"),
    ],
)
def test_exportify_gives_the_first_of_several_artists(credit, ids, first):
    table = f'Track Name,Artist Name(s),Artist URI(s)\nSong,"{credit}","{ids}"\n'
    assert pick(read("a.csv", table), "artist") == [(first,)]


def test_exportify_has_had_other_headers():
    table = 'Track ID,\tTrack Name,Artist Name,Added By,Artist Genres\t\n7,Song,"A,B",me,"x,y"\n'
    assert read("a.csv", table) == [
        {"track_id": "7", "artist": "A", "credit": "A, B", "title": "Song", "genres": "x|y"}
    ]


def test_a_favourite_album_is_neither_a_song_nor_a_playlist():
    table = "Track name,Artist name,Playlist name,Type,ISRC\nTides,A,Favorite Albums,Album,0123\n"
    assert read("a.csv", table) == [{"skip": "album row"}]


def test_pichl_keeps_a_backslash_that_escapes_nothing():
    table = '"user_id", "artistname", "trackname", "playlistname"\n' + r'"u","AC\DC","12\"","a\\"'
    assert pick(read("a.csv", table), "artist", "title", "playlist_name") == [
        ("AC\\DC", '12"', "a\\")
    ]


def test_apple_text_gives_stars_only_for_rated_songs():
    table = "Name\tArtist\tMy Rating\ra\tA\t70\rb\tA\t0\rc\tA\rd\tA\tgood\r"
    assert pick(read("a.txt", table, "ratings"), "title", "rating") == [("a", "3.5"), ("d", "good")]


def test_json_lines_may_leave_keys_out_and_names_its_bad_lines():
    lines = [
        '{"song_id": 7, "extra": {"a": 1}}',
        "",
        '{"song_id": "007", "genres": ["pop", "folk"]}',
        '{"song_id": ',
        "[" * 50_000,
        '{"song_id": "\\ud83c"}',
    ]
    assert read("a.jsonl", "\n".join(lines)) == [
        {"song_id": "7"},
        {"song_id": "007", "genres": "pop|folk"},
        {"fault": "is not a JSON object"},
        {"fault": "is nested more than 64 levels deep"},
        {"fault": "song_id holds half a Unicode character"},
    ]


@on_sqlite
def test_parquet_keeps_its_types_meaning(database):
    duckdb.sql("""
        SELECT 1 AS user_id, 7.0::FLOAT AS song_id, 3.7::FLOAT AS rating, ['pop'] AS genres,
            TIMESTAMPTZ '2024-03-05 12:00+02' AS rated_at
    """).write_parquet("a.parquet")
    import_files(database, "ratings", [Path("a.parquet").rename("[1].parquet")], ImportOptions())
    assert catalogue.ratings(database) == {("1", "7"): 3.7}
    assert catalogue.genres(database) == {("7", "pop")}
    assert rows(database, "SELECT rated_at FROM ratings") == [("2024-03-05 10:00:00",)]


def test_a_parquet_file_cut_short_is_refused():
    with pytest.raises(BadInputError, match=r"a\.parquet as Parquet"):
        read("a.parquet", b"PAR1 and no more than this")
