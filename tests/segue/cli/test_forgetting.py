import io
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from segue import connect
from tests.commands import wait_until
from tests.nights import night
from tests.sql import column, execute, rows
from tests.stock import stock
from tests.studies import make_study
from warehouse.db.locks import try_lock
from warehouse.results.runs import only_night
from warehouse.schema import metadata

TRACES = ["Zyxwa", "zyxwa"]
THEIRS = "SELECT id FROM playlists WHERE owner = 'Zyxwa Quill'"


@pytest.fixture
def filled(database, url, segue, monkeypatch, once):
    """Zyxwa Quill owns half of the playlists, and is the listener zyxwa-7. Two nights are kept."""
    monkeypatch.setenv("SEGUE_DB", url)

    def fill():
        stock(database)
        Path("own.m3u").write_text("#EXTINF:1,Ada - Rare\n/home/zyxwa/rare.mp3\n")
        assert segue("import", "playlists", "own.m3u", "--source", "synthetic").code == 0
        execute(
            database,
            """UPDATE playlists SET owner = 'Zyxwa Quill', key = 'zyxwa|' || key, name = 'Zyxwa mix'
               WHERE id % 2 = 0 OR key = 'own'""",
            "INSERT INTO listeners (key) VALUES ('zyxwa-7'), ('other')",
            """INSERT INTO ratings (listener_id, song_id, rating)
               SELECT l.id, s.id, 1 + s.id % 5 FROM listeners l JOIN songs s ON s.id < 5 * l.id""",
            "INSERT INTO events (playlist_id, kind) SELECT id, 'click' FROM playlists",
            "INSERT INTO events (listener_id, kind) SELECT id, 'click' FROM listeners",
            "INSERT INTO blocks (playlist_id, song_id) VALUES (1, 1), (2, 1)",
            """INSERT INTO slots (schedule, due_at, not_before, status, attempts, error)
               VALUES ('a', '2024-01-01', '2024-01-01', 'failed', 1,
                       'Lost ''zyxwa|2'' and ''3''.')""",
        )
        for _ in range(2):
            night(database, "popularity,biases", top=2)
        for name, models in [("p", "popularity,popularity"), ("l", "biases,biases")]:
            assert segue("experiment", "create", name, "--models", models).code == 0

    once(database, fill)
    return database


def everything(database):
    return {table: rows(database, f"SELECT * FROM {table}") for table in metadata.tables}


def files_of(database):
    return b"".join(path.read_bytes() for path in Path().glob(f"{database.file.name}*"))


def test_an_owner_and_a_listener_go_from_every_table_and_file_and_others_stay(segue, filled):
    make_study(filled, "rating", empty=False)
    ids, before = set(column(filled, THEIRS)), everything(filled)
    with filled.connect() as application:  # While one is connected, SQLite keeps its log.
        application.exec_driver_sql("SELECT 1 FROM songs").close()
        application.rollback()
        planned = segue("forget", "--owner", "Zyxwa Quill", "--yes", "--json").rows
        assert segue("forget", "--listener", "zyxwa-7", "--yes").code == 0
        if filled.is_sqlite:
            assert not any(trace.encode() in files_of(filled) for trace in TRACES)

    after = everything(filled)
    assert not any(trace in str(after) for trace in TRACES)
    for table, place in [("playlists", 0), ("playlist_songs", 0), ("lists", 1), ("blocks", 3)]:
        kept = sorted(row[:2] for row in before[table] if row[place] not in ids)
        assert sorted(row[:2] for row in after[table]) == kept != [], table
    counts = {row["what"]: row["rows"] for row in planned}
    assert (counts["playlists"], counts["stored lists"]) == (len(ids), 2 * len(ids))
    assert (
        len(after["playlist_scores"]) == len(before["playlist_scores"]) - counts["test scores"] > 0
    )
    assert len(after["events"]) == len(after["assignments"]) == len(after["playlists"]) + 1
    assert {row[1] for row in after["listener_lists"]} == {2}
    assert {row[0] for row in after["ratings"]} == {2}
    assert column(filled, "SELECT error FROM slots") == ["Lost (forgotten) and '3'."]
    assert len(after["trials"]) == len(before["trials"])


def test_it_shows_what_would_go_and_asks(segue, filled, monkeypatch):
    before = everything(filled)
    for answer in ("", "n\n"):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        result = segue("forget", "--playlist", "1")
        assert (result.code, "stored lists" in result.out) == (1, True)
    for wrong in (["--playlist", "none"], ["--owner", "zyxwa quill"], [], ["--listener", ""]):
        assert segue("forget", *wrong, "--yes").code == 2
    with only_night(filled):
        assert segue("forget", "--playlist", "1", "--yes").code == 3
    assert everything(filled) == before
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert segue("forget", "--playlist", "1").code == 0
    assert len(everything(filled)["playlists"]) == len(before["playlists"]) - 1


@pytest.mark.parametrize("erasure", [["--leftovers"], ["--listener", "other"]])
def test_what_an_application_left_behind_by_deleting_them_goes_too(segue, filled, erasure):
    execute(filled, "UPDATE song_locations SET owner = 'Zyxwa Quill'")
    statement = f"DELETE FROM playlists WHERE id IN ({THEIRS})"
    if filled.is_sqlite:  # Without foreign keys, which is SQLite's default.
        with closing(sqlite3.connect(filled.file)) as application, application:
            application.execute(statement)
    else:
        execute(filled, statement)
    before = everything(filled)
    result = segue("forget", "--owner", "Zyxwa Quill", "--yes")
    assert (result.code, "check the spelling" in result.err) == (2, True)
    assert "--leftovers" in result.err
    assert everything(filled) == before
    assert before["stored_models"]
    assert segue("forget", *erasure, "--yes").code == 0
    assert "/home/zyxwa" not in str(everything(filled))
    for table in ("lists", "playlist_songs", "events", "blocks"):
        orphans = f"FROM {table} WHERE playlist_id NOT IN (SELECT id FROM playlists)"
        assert column(filled, f"SELECT count(*) {orphans}") == [0]
    assert "zyxwa" not in str(everything(filled)["playlist_scores"])


def test_a_name_that_two_sources_have_needs_its_source(segue, sqlite):
    execute(sqlite, "INSERT INTO playlists (source, key, owner) VALUES ('a', 1, 7), ('b', 1, 7)")
    assert segue("forget", "--owner", "7", "--yes").code == 2
    assert segue("forget", "--owner", "7", "--source", "a", "--yes").code == 0
    assert column(sqlite, "SELECT source FROM playlists") == ["b"]


def test_a_reader_that_keeps_the_log_from_being_emptied_is_reported(segue, sqlite, monkeypatch):
    monkeypatch.setattr("warehouse.db.sqlite.WAIT_SECONDS", 0.2)
    execute(sqlite, "INSERT INTO playlists (key) VALUES ('zyxwa')")
    with sqlite.read():
        result = segue("forget", "--playlist", "zyxwa", "--yes")
    assert (result.code, "may still hold traces" in result.err) == (1, True)


def test_a_path_in_their_home_folder_goes_even_from_a_song_that_others_have(segue, sqlite):
    Path("a.csv").write_text(
        "playlist,owner,artist,title,location\n"
        "1,zyxwa,Ada,One,C:\\Users\\Zyxwa\\one.mp3\n2,bob,Ada,One,\n2,bob,Ada,Two,/home/bob/zyxwa.mp3\n"
    )
    segue("import", "playlists", "a.csv")
    execute(
        sqlite,
        "UPDATE song_locations SET owner = NULL",
        "UPDATE songs SET location = '/home/zyxwa/1.mp3' WHERE title = 'One'",
    )
    assert segue("forget", "--owner", "zyxwa", "--yes").code == 0
    assert column(sqlite, "SELECT location FROM song_locations") == ["/home/bob/zyxwa.mp3"]
    assert column(sqlite, "SELECT count(location) FROM songs") == [0]


def test_traces_of_someone_who_has_no_rows_left_are_removed_from_the_file(segue, sqlite):
    with closing(sqlite3.connect(sqlite.file)) as application:
        application.executescript("""
            PRAGMA secure_delete = OFF;
            INSERT INTO listeners (key) VALUES ('zyxwa'), ('other');
            DELETE FROM listeners WHERE key = 'zyxwa';
        """)
    assert b"zyxwa" in files_of(sqlite)
    assert segue("forget", "--listener", "zyxwa", "--yes").code == 2
    assert b"zyxwa" in files_of(sqlite)
    assert segue("forget", "--leftovers", "--yes").code == 0
    assert b"zyxwa" not in files_of(sqlite)


@pytest.mark.parametrize("flag", ["--listener", "--owner"])
def test_a_persons_plays_are_erased_and_counted(database, url, segue, flag):
    Path("mix.csv").write_text("playlist,owner,song_id\np,ann,1\n")
    Path("plays.csv").write_text("song_id,plays\n1,5\n2,1\n")
    segue("--db", url, "import", "playlists", "mix.csv")
    for listener in ("ann", "bob"):
        segue("--db", url, "import", "plays", "plays.csv", "--listener", listener)
    assert "plays,2" in segue("--db", url, "forget", flag, "ann", "--yes", "--csv").out
    left = "SELECT key FROM plays JOIN listeners ON listeners.id = listener_id"
    assert column(database, left) == ["bob", "bob"]


def add_person(db, name, source):
    where = {"source": source}
    db.import_playlists([{"playlist": "Mix", "owner": name, "song_id": 1}], **where)
    db.import_ratings([{"user": name, "song_id": 1, "rating": 4}], **where)
    db.import_plays([{"user": name, "song_id": 1}], **where)


@pytest.mark.parametrize("flag", ["--listener", "--owner"])
def test_either_flag_erases_both_sides_of_a_person(database, url, segue, flag):
    for name in ("zyxwa", "bob"):
        add_person(connect(url), name, "app")
    assert segue("--db", url, "forget", flag, "zyxwa", "--yes").code == 0
    after = everything(database)
    assert "zyxwa" not in str(after)
    assert [len(after[table]) for table in ("playlists", "listeners", "ratings", "plays")] == [
        1
    ] * 4


@pytest.mark.parametrize("flag", ["--listener", "--owner"])
def test_an_owner_and_a_listener_in_different_sources_are_erased_in_turn(
    database, url, segue, flag
):
    execute(
        database,
        "INSERT INTO playlists (source, key, owner) VALUES ('app', '1', 'ann')",
        "INSERT INTO listeners (source, key) VALUES ('scrobbles', 'ann')",
    )
    before, command = everything(database), ["--db", url, "forget", flag, "ann", "--yes"]
    for source in ([], ["--source", "typo"]):
        result = segue(*command, *source)
        assert (result.code, "'app', 'scrobbles'" in result.err) == (2, True)
    assert "--source" in segue(*command).err
    assert everything(database) == before
    result = segue(*command, "--source", "app")
    assert (result.code, "also in 'scrobbles'" in result.err) == (0, True)
    assert column(database, "SELECT key FROM listeners") == ["ann"]
    assert segue(*command).code == 0
    assert rows(database, "SELECT key FROM listeners UNION SELECT key FROM playlists") == []


def test_a_persons_locations_go_wherever_they_point_and_those_of_others_stay(database, url):
    db, song = connect(url), {"artist": "Ada", "playlist": "Mix"}
    db.import_songs([{"artist": "Ada", "title": "1", "location": "/srv/1.mp3"}])
    db.import_playlists([song | {"title": n, "location": f"/b/{n}"} for n in "12"], listener="bob")
    db.import_playlists([song | {"title": "1", "location": "/a/1"}], listener="ann")
    db.import_plays([{"artist": "Ada", "title": "3", "location": "/a/3"}], listener="ann")
    db.import_playlists([song | {"title": "1", "location": "/c/1"}], source="cy")
    db.forget(listener="ann")
    assert sorted(column(database, "SELECT location FROM song_locations")) == ["/b/2", "/c/1"]
    db.forget(playlist="Mix")
    assert column(database, "SELECT location FROM song_locations") == ["/b/2"]
    assert column(database, "SELECT max(location) FROM songs") == ["/srv/1.mp3"]


def test_a_name_with_leftovers_is_erased_from_errors_after_its_rows_are_gone(segue, filled):
    assert segue("forget", "--playlist", "zyxwa|2", "--source", "none", "--yes").code == 2
    execute(filled, "DELETE FROM playlists WHERE key = 'zyxwa|2'")
    assert segue("forget", "--playlist", "zyxwa|2", "--leftovers", "--yes").code == 0
    assert column(filled, "SELECT error FROM slots") == ["Lost (forgotten) and '3'."]


def test_it_waits_for_a_refresh(database, url, caplog):
    add_person(db := connect(url), "ann", "app")
    with ThreadPoolExecutor() as pool, try_lock(database, "refresh"):
        erasing = pool.submit(db.forget, owner="ann")
        wait_until(lambda: "Waiting for the refresh" in caplog.text or erasing.done())
        assert column(database, "SELECT owner FROM playlists") == ["ann"]
    assert erasing.result()
    assert column(database, "SELECT owner FROM playlists") == []


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO segue.playlists (source, key, owner) VALUES ('app', 'late', 'zyxwa')",
        "INSERT INTO segue.listeners (source, key) VALUES ('app', 'zyxwa')",
    ],
)
def test_it_waits_for_the_rows_of_an_open_transaction(postgres_url, caplog, statement):
    db = connect(postgres_url)
    db.import_playlists([{"playlist": "Mix", "owner": "zyxwa", "song_id": 1}], source="app")
    with ThreadPoolExecutor() as pool, psycopg.connect(postgres_url) as application:
        application.execute(statement)
        erasing = pool.submit(db.forget, owner="zyxwa")
        wait_until(lambda: "Waiting for" in caplog.text or erasing.done())
    assert erasing.result()
    assert not db.sql("SELECT key FROM playlists UNION SELECT key FROM listeners")
