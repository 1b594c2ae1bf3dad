"""Rows read from another database, or from the one that Segue shares with an application."""

import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.sql import column, rows
from tests.warehouse.importers.catalogue import genres, playlists, ratings, songs
from warehouse.db.migrations import open_database
from warehouse.errors import BadInputError, SegueError
from warehouse.importers import ImportOptions, import_query

UUID = "0b9e7a52-7c1d-4e0a-9d57-3f1c2a6b8e44"
on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)
on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)


@pytest.fixture
def pull(database, url):
    """Import a query, saved as `mix.sql`. It runs on Segue's own database, unless told another."""

    def pull(kind, query, url=url, into=database, **options):
        Path("mix.sql").write_text(query)
        return import_query(into, kind, url, Path("mix.sql"), ImportOptions(**options))

    return pull


def test_columns_are_recognised_as_headers_are(database, pull):
    query = """SELECT 7 AS "Item ID", '100% :a ?' AS track_name, 'calm' AS mood; -- All of them."""
    assert pull("playlists", query).notes == ["Did not read 1 column: 'mood'."]
    assert playlists(database) == {"mix": ["7"]}
    assert songs(database) == {"7": (None, "100% :a ?", None)}


def test_the_database_that_is_written_can_be_the_one_that_is_read(database, load, pull):
    load("songs", "song_id\na\n")
    table = "songs" if database.is_sqlite else "segue.songs"
    pull("songs", f"SELECT key AS song_id FROM {table}", source="copy")
    assert column(database, "SELECT source FROM songs ORDER BY 1") == ["copy", "default"]


@on_postgres
@pytest.mark.parametrize("path", ["app, public", "segue, app"])
def test_an_applications_tables_are_found_by_its_own_search_path(database, pull, url, path):
    with psycopg.connect(url) as application:
        application.execute(f"""
            CREATE SCHEMA app;
            CREATE TABLE app.songs AS SELECT 'theirs' AS song_id;
            ALTER DATABASE {database.url.database} SET search_path = {path};
        """)
    pull("songs", "SELECT * FROM songs")
    assert list(songs(database)) == ["theirs"]


def test_a_sqlite_file_is_left_as_it_was(database, pull, tmp_path):
    file = tmp_path / "app" / "app.db"
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as application:
        application.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE tracks AS SELECT 7.0 AS song_id, json_array('folk', NULL, 'pop') AS genres;
        """)
    before = file.read_bytes()
    pull("songs", "SELECT * FROM tracks", url=f"sqlite:///{file}")
    assert genres(database) == {("7", "folk"), ("7", "pop")}
    assert [path.read_bytes() for path in file.parent.iterdir()] == [before]


@on_postgres
def test_native_values_give_what_the_csv_would(database, load, pull, sqlite_url):
    query = f"""
        SELECT '{UUID}'::uuid AS listener_id, 1e3::numeric AS song_id, 4.50 AS rating,
               timestamptz '2024-03-05 16:04:05.25+01' AS rated_at,
               ARRAY['folk', NULL, 'a, "b"'] AS genres
    """
    load(
        "ratings",
        "listener_id,song_id,rating,rated_at,genres\n"
        f'{UUID},1000,4.5,2024-03-05T15:04:05.25Z,"folk|a, ""b"""\n',
    )
    assert pull("ratings", query).counts[0] == ("ratings", 0, 0, 1, 0)
    other = open_database(sqlite_url)
    pull("ratings", query, into=other)
    assert (ratings(other), genres(other)) == (ratings(database), genres(database))
    assert rows(other, "SELECT rated_at FROM ratings") == [("2024-03-05 15:04:05.250000",)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", r"mix\.sql is empty"),
        ("SELECT nonsense", r"mix\.sql: The query failed: .*nonsense"),
        ("SELECT 1 AS mood", r"mix\.sql: found the columns 'mood', but playlists also need"),
        ("SELECT 1 AS song_id, 2 AS song_id", "song_id heads two columns"),
        ("SELECT 1 AS song_id; SELECT 2", "The query failed"),
        ("CREATE TABLE mine AS SELECT 1 AS song_id", "The query failed"),
        (
            "SELECT 1 AS song_id, '1' AS pos UNION ALL SELECT 2, 'last'",
            r"mix\.sql, row 2: position 'last' is not a whole number",
        ),
    ],
)
def test_a_bad_query_is_named_and_stores_nothing(database, pull, query, message):
    with pytest.raises(BadInputError, match=message):
        pull("playlists", query)
    assert not songs(database)


@on_postgres
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("'a'::bytea AS title", "row 1: title is not text"),
        ("ARRAY['a', 'b'] AS artist", "row 1: artist is not text"),
        ("'{folk,pop}' AS genres", r"row 1: .* cast it to text\[\]"),
        ("repeat('a', 3000000) AS title", "row 1: title is longer than 4,000"),
        ("1 / (3 - n) AS title", r"mix\.sql: The query failed: division by zero"),
    ],
)
def test_a_value_that_cannot_be_read_stops_the_import(database, pull, cell, message):
    with pytest.raises(BadInputError, match=message):
        pull("songs", f"SELECT n AS song_id, {cell} FROM generate_series(1, 3) n")
    assert not songs(database)


@on_sqlite
def test_a_missing_sqlite_file_is_not_created(pull):
    with pytest.raises(BadInputError, match=r"no SQLite file absent\.db"):
        pull("songs", "SELECT 1 AS song_id", url="sqlite:///absent.db")
    assert not Path("absent.db").exists()


@on_postgres
def test_a_failure_to_connect_does_not_show_the_password(database, pull):
    url = database.url.set(password="hunter2", database="absent").render_as_string(False)
    with pytest.raises(SegueError, match="absent") as failure:
        pull("songs", "SELECT 1 AS song_id", url=url)
    assert "hunter2" not in str(failure.value)
