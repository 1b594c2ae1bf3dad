"""An import as one transaction among others."""

import json
import uuid

import pytest
from sqlalchemy import inspect

from tests.sql import column, execute, rows
from tests.warehouse.importers.catalogue import playlists
from warehouse.db import store
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError, DatabaseFailedError
from warehouse.importers import ImportOptions, import_files, loader
from warehouse.schema import metadata

FILES = {
    "songs": "song_id,artist,title,genres\na,Mara,Ferry,folk\n,Noël,Harbour,pop\n",
    "playlists": "playlist_name,artist,title,isrc,added_at\nLate,Bo,Go,XX0001900001,1709651045\n",
    "ratings": "listener_id,song_id,rating,rated_at\nu,a,0.1,2024-03-05 15:04:05.25\n",
}
on_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)


@pytest.fixture
def _all_bulk(monkeypatch):
    monkeypatch.setattr(store, "BULK_ROWS", 1)


def everything(database):
    return {table: set(rows(database, f"SELECT * FROM {table}")) for table in metadata.tables}


def structure(database):
    with database.read() as connection:
        schema = inspect(connection)
        indexes = json.dumps(sorted(schema.get_multi_indexes().items()), default=str)
        return schema.get_multi_foreign_keys(), indexes


@pytest.mark.parametrize("kind", FILES)
def test_a_dry_run_foretells_the_import_and_a_second_changes_nothing(database, load, kind):
    foretold = load(kind, FILES[kind], dry_run=True)
    assert not any(everything(database).values())
    assert load(kind, FILES[kind]) == foretold
    stored = everything(database)
    again = load(kind, FILES[kind])
    assert again.counts == [(what, 0, 0, added, 0) for what, added, *_ in foretold.counts]
    assert everything(database) == stored


def test_a_bad_row_in_the_last_file_stores_nothing(database, load):
    with pytest.raises(BadInputError, match=r"b\.csv, line 2"):
        load("playlists", {"a.csv": "song_id\na\n", "b.csv": "song_id,position\nb,first\n"})
    assert not any(everything(database).values())


def test_a_header_alone_imports_nothing_and_unread_columns_are_named(load):
    summary = load("playlists", "playlist_id,song_id,Mood\n")
    assert summary.counts == [("playlists", 0, 0, 0, 0), ("songs", 0, 0, 0, 0)]
    assert summary.notes == ["Did not read 1 column: 'Mood'."]


def test_text_that_looks_like_sql_or_csv_is_only_text(database, load):
    source = "'; DROP TABLE songs; -- %s :x"
    load("playlists", 'playlist_id,song_id\n"a\r\n""b""",\\.\n\\.,\\N\n', source=source)
    assert playlists(database) == {'a\r\n"b"': ["\\."], "\\.": ["\\N"]}
    assert column(database, "SELECT DISTINCT source FROM songs") == [source]


def test_ids_are_never_reused_and_plain_inserts_go_on(database, load):
    execute(database, "INSERT INTO songs (key) VALUES ('gone')", "DELETE FROM songs")
    load("songs", "song_id\na\n")
    execute(database, "INSERT INTO songs (key) VALUES ('b')")
    execute(database, "INSERT INTO songs (id, key) VALUES (10, 'c')")
    load("songs", "song_id\nd\n")
    assert column(database, "SELECT id FROM songs ORDER BY key") == [2, 3, 10, 11]


@pytest.mark.usefixtures("_all_bulk")
def test_a_first_load_leaves_indexes_and_foreign_keys_as_they_were(database, load):
    before = structure(database)
    load("playlists", FILES["playlists"])
    assert structure(database) == before


@pytest.mark.usefixtures("_all_bulk")
def test_a_first_load_does_not_wait_for_a_reader(database, load):
    with database.read() as reader:
        reader.exec_driver_sql("SELECT count(*) FROM songs")
        load("playlists", "song_id\na\n")
    assert playlists(database) == {"mix": ["a"]}


@on_postgres
@pytest.mark.usefixtures("_all_bulk")
def test_during_a_later_import_readers_go_on_and_writers_wait(database, load, monkeypatch):
    load("playlists", "playlist_id,song_id\np,a\n")
    save_playlists = loader.save_playlists
    impatient = "SET lock_timeout = '100ms'"

    def save_and_look(*arguments):
        save_playlists(*arguments)
        execute(database, impatient, "SELECT * FROM songs, playlists, playlist_songs")
        with pytest.raises(DatabaseFailedError, match="lock timeout"):
            execute(database, impatient, "INSERT INTO songs (key) VALUES ('c')")

    monkeypatch.setattr(loader, "save_playlists", save_and_look)
    load("playlists", "playlist_id,song_id\np,b\n")


@on_postgres
@pytest.mark.usefixtures("_all_bulk")
def test_a_role_that_owns_no_table_can_import(database, tmp_path):
    role = f"importer_{uuid.uuid4().hex}"
    execute(
        database,
        f"CREATE ROLE {role}",
        f"GRANT USAGE ON SCHEMA segue TO {role}",
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA segue TO {role}",
        f"GRANT SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA segue TO {role}",
    )
    url = database.url.update_query_dict({"options": f"-c role={role}"})
    (tmp_path / "mix.csv").write_text("song_id\na\n")
    try:
        import_files(
            SqlDatabase(url.render_as_string(False)), "playlists", [tmp_path], ImportOptions()
        )
    finally:
        execute(database, f"DROP OWNED BY {role}", f"DROP ROLE {role}")
    assert playlists(database) == {"mix": ["a"]}


def test_a_bad_byte_deep_in_a_file_is_explained(load):
    with pytest.raises(BadInputError, match="line 10002: this is not utf-8 text"):
        load("songs", b"song_id\n" + b"a\n" * 10_000 + b"\xff\n", encoding="utf-8")
