from pathlib import Path

import pytest

from tests.sql import execute, rows
from warehouse.db.migrations import open_database


@pytest.fixture
def database(sqlite):
    """Details are read in DuckDB. The last test stores them in both databases."""
    return sqlite


def details(database, column):
    return dict(rows(database, f"SELECT key, {column} FROM songs"))


@pytest.mark.parametrize(
    ("column", "stored_in", "values"),
    [
        (
            "year",
            "year",
            dict.fromkeys(["1981", "1981.0", "1981-03", "5.3.1981", "19810305"], 1981),
        ),
        ("year", "year", {"0000": None, "n/a": None, "Mar 1981": 1981}),
        ("duration", "duration", {"225": 225, "3:45": 225, "1:03:45": 3825, '"22,5"': 22.5}),
        ("duration_ms", "duration", {"260346": 260.346, '"200,000"': 200, "-1": None}),
        ("flags", "flags", {"not-DE | explicit|": "explicit|not-DE", '"b, a;c"': "a|b|c"}),
        ("explicit", "flags", {"TRUE": "explicit", "false": None}),
    ],
)
def test_a_detail_is_read_as_people_write_it(load, database, column, stored_in, values):
    lines = "".join(f"{key},{cell}\n" for key, cell in enumerate(values))
    assert load("songs", f"song_id,{column}\n{lines}").notes == []
    assert details(database, stored_in) == {str(n): v for n, v in enumerate(values.values())}


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("year", "'81"),
        ("year", "1980s"),
        ("duration", "215000"),
        ("duration", "3.20"),
        ("album", "x" * 4001),
    ],
    ids=lambda value: value[:8],
)
def test_an_unreadable_detail_is_left_out_with_a_notice(load, database, column, cell):
    [note] = load("songs", f"song_id,{column}\n1,{cell}\n").notes
    assert f"{column} that cannot be read in 1 row, such as {cell[:40]!r}" in note
    assert details(database, column) == {"1": None}


@pytest.mark.parametrize("step", [1, -1])
def test_a_shared_song_has_its_earliest_album_and_all_flags(load, database, step):
    for row in ["Hits,2004,not-DE,false", "Tides,1981,,true", ",,,"][::step]:
        load("playlists", f"artist,title,album,year,flags,explicit\nMilo,Pier,{row}\n")
    stored = rows(database, "SELECT album, year, flags FROM songs")
    assert stored == [("Tides", 1981, "explicit|not-DE")]
    load("songs", "artist,title,year,flags\nMilo,Pier,1983,not-FR\n")
    assert rows(database, "SELECT album, year, flags FROM songs") == [("Tides", 1983, "not-FR")]


def test_a_collections_own_song_has_the_latest_details_until_a_sync_clears_them(load, database):
    load("songs", "song_id,year,explicit,flags\n1,1981,true,not-DE\n")
    load("songs", "song_id,year,explicit,flags\n1,2004,false,\n")
    assert rows(database, "SELECT year, flags FROM songs") == [(2004, "not-DE")]
    load("songs", "song_id,year,flags\n1,,\n", sync=True)
    assert rows(database, "SELECT year, flags FROM songs") == [(None, None)]


def test_details_and_avoided_flags_are_stored_and_a_second_import_changes_nothing(url, segue):
    with Path("mix.csv").open("w") as file:
        file.write("playlist,user,rating,song_id,album,year,duration,avoid\n")
        file.write("A,ann,4,1,Tides,1981,3:45,not-DE\nA,ann,4,2,,,,explicit\n")
    for kind in ("playlists", "ratings"):
        segue("--db", url, "import", kind, "mix.csv")
        again = segue("--db", url, "import", kind, "mix.csv", "--json").rows
        assert {(row["added"], row["replaced"]) for row in again} == {(0, 0)}
    stored = open_database(url)
    query = "SELECT album, year, duration FROM songs WHERE key = '1'"
    assert rows(stored, query) == [("Tides", 1981, 225)]
    query = "SELECT avoid FROM playlists UNION ALL SELECT avoid FROM listeners"
    assert rows(stored, query) == [("explicit|not-DE",)] * 2


@pytest.mark.parametrize("header", ["released", "Release Date", "year"])
def test_a_release_keeps_its_day_where_the_cell_has_one_for_certain(load, database, header):
    days = [
        "1981-03-25",
        "1981-03-25T08:00:00Z",
        "25.3.1981",
        "19810325",
        "3/25/1981",
        "25 Mar 1981",
    ]
    cells = dict.fromkeys(days, "1981-03-25") | dict.fromkeys(["1981", "1981-03", "5/3/1981"])
    lines = "".join(f"{key},{cell}\n" for key, cell in enumerate(cells))
    assert load("songs", f"song_id,{header}\n{lines}").notes == []
    assert details(database, "released") == {str(n): v for n, v in enumerate(cells.values())}
    assert {*details(database, "year").values()} == {1981}


def test_a_year_follows_from_the_release_and_another_year_drops_the_day(url, segue):
    def imported(text):
        Path("songs.csv").write_text(text)
        segue("--db", url, "import", "songs", "songs.csv")
        return stored()

    def stored():
        return rows(open_database(url), "SELECT year, CAST(released AS TEXT) FROM songs")

    assert imported("song_id,released\n1,2024-05-17\n") == [(2024, "2024-05-17")]
    assert imported("song_id,year\n1,2024\n") == [(2024, "2024-05-17")]
    assert imported("song_id,year\n1,1999\n") == [(1999, None)]
    execute(open_database(url), "UPDATE songs SET released = '2001-02-03'")
    assert stored() == [(2001, "2001-02-03")]
