"""SQLite lets an application store a BLOB, or text that is not UTF-8, in any text column."""

from pathlib import Path

import pytest

import segue as api
from tests.sql import column, execute, insert_playlists
from warehouse.db.workspace import open_workspace
from warehouse.inspection.search import SearchIndex

FAULTS = {
    "Latin-1": ("CAST(x'436166e9' AS TEXT)", "Caf\\xe9"),
    "BLOB": ("CAST('Café' AS BLOB)", "Café"),
    "Latin-1 BLOB": ("x'436166e9'", "Caf\\xe9"),
}
# The row of each table that gets faulty text, and the columns that get it.
PLACES = {
    "songs": ("id 3", "source key title credit album flags"),
    "artists": ("id 1", "name"),
    "playlists": ("id 2", "source key name genre avoid owner"),
    "genres": ("id 1", "name"),
    "listeners": ("id 2", "source key avoid"),
    "song_credits": ("song_id 3", "credit"),
}


@pytest.fixture(params=FAULTS)
def shown(request, sqlite):
    """Put faulty text in all those places, and return how Segue shows it."""
    value, text = FAULTS[request.param]
    execute(sqlite, "INSERT INTO songs (key) VALUES ('a'), ('b'), ('c'), ('d')")
    insert_playlists(sqlite, {"1": "ab", "2": "bc", "3": "bcd"})
    execute(
        sqlite,
        "INSERT INTO artists (name) VALUES ('x')",
        "INSERT INTO genres (name) VALUES ('x')",
        "INSERT INTO listeners (key) VALUES ('ann'), ('bob')",
        "INSERT INTO plays (listener_id, song_id) VALUES (1, 1), (2, 1), (2, 3)",
        "INSERT INTO song_genres (song_id, genre_id) VALUES (3, 1)",
        "INSERT INTO song_credits VALUES (3, 'x')",
        "UPDATE songs SET title = key, artist_id = CASE id WHEN 3 THEN 1 END",
        *(
            f"UPDATE {table} SET {name} = {value} WHERE {row.replace(' ', ' = ')}"
            for table, (row, names) in PLACES.items()
            for name in names.split()
        ),
    )
    return text


def test_the_night_names_each_faulty_value_and_every_reader_goes_on(segue, sqlite, shown):
    night = segue("run")
    assert night.code == 0, night.err
    for table, (row, names) in PLACES.items():
        for name in names.split():
            start = f"The column {name} of the table {table} "
            assert any(start in line and f"with {row}" in line for line in night.err.splitlines())

    execute(sqlite, "INSERT INTO playlist_songs (playlist_id, song_id, position) VALUES (2, 1, 9)")
    assert sum(row["lists"] for row in segue("refresh", "--json").rows) >= 1
    for asker in ("--playlist 1", "--playlist 1 --explain", "--listener ann"):
        assert shown in [row["title"] for row in segue("recommend", *asker.split(), "--json").rows]
    lists = api.connect().lists()
    assert shown in {row.title for row in lists} & {row.playlist_key for row in lists}
    assert f",{shown},{shown}," in segue("export").out
    assert shown in [row["title"] for row in segue("report", "top_songs", "--json").rows]
    assert [each.total for each in SearchIndex(sqlite).search("caf", 5)] == [1, 1, 1, 1]


def test_an_import_goes_on_and_leaves_the_faulty_value_as_it_is(segue, sqlite, shown):
    stored = "SELECT typeof(title) || hex(title) FROM songs WHERE id = 3"
    before = column(sqlite, stored)
    Path("a.csv").write_text("playlist_id,artist,title,genre\n9,Café,One,Café\n9,Kite,Two,Pop\n")
    for _ in range(2):
        result = segue("import", "playlists", "a.csv")
        assert result.code == 0, result.err
    assert column(sqlite, "SELECT count(*) FROM playlist_songs WHERE playlist_id > 3") == [2]
    assert column(sqlite, stored) == before


def test_keys_that_differ_only_in_faulty_bytes_stay_different(sqlite, caplog):
    keys = ", ".join(f"(CAST(x'61{byte:x}' AS TEXT))" for byte in range(0x80, 0x100))
    execute(sqlite, f"INSERT INTO songs (key) VALUES {keys}")
    with open_workspace() as workspace, sqlite.read() as connection:
        workspace.pull_tables(connection, {"songs": {"id": "BIGINT", "key": "VARCHAR"}})
        assert workspace.count("SELECT DISTINCT key FROM songs") == 128
    [warning] = caplog.messages
    assert "more." in warning


def test_a_users_query_still_gets_a_blob_as_bytes(sqlite):
    assert api.connect().sql("SELECT x'ff' AS mine")[0].mine == b"\xff"
