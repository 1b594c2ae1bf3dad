import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import psycopg
import pytest
from sqlalchemy import inspect

from tests.sql import column, execute, insert_playlists, rows
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import HEAD, current_revision, open_database, upgrade
from warehouse.errors import DatabaseFailedError, SchemaMismatchError
from warehouse.files.resources import MIGRATIONS


def alembic(url, *arguments):
    subprocess.run(
        [sys.executable, "-m", "alembic", *arguments],
        cwd=MIGRATIONS.parent,
        env={**os.environ, "SEGUE_DB": url},
        check=True,
    )


def test_migrations_yield_the_declared_schema_and_go_back_to_nothing(url):
    alembic(url, "upgrade", "head")
    alembic(url, "check")
    assert rows(SqlDatabase(url), "SELECT * FROM current_recommendations") == []
    alembic(url, "downgrade", "base")
    with SqlDatabase(url).read() as connection:
        assert inspect(connection).get_table_names() == ["alembic_version"]
        assert inspect(connection).get_view_names() == []


def test_two_first_uses_at_once_make_one_schema(url):
    script = f"from warehouse.db.migrations import open_database; open_database({url!r})"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(subprocess.call, [[sys.executable, "-c", script]] * 2)) == [0, 0]
    assert current_revision(SqlDatabase(url)) == HEAD


def test_a_newer_schema_is_refused(url, database):
    execute(database, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SchemaMismatchError, match="newer Segue"):
        open_database(url)


def test_another_applications_sqlite_file_is_left_alone(sqlite_url):
    execute(SqlDatabase(sqlite_url), "CREATE TABLE songs (name TEXT)")
    with pytest.raises(SchemaMismatchError, match=r"did not make \(songs\)"):
        open_database(sqlite_url)


def test_postgres_is_shared_with_an_application_that_has_its_own_songs_and_migrations(postgres_url):
    with psycopg.connect(postgres_url) as application:
        application.execute("""
            CREATE TABLE songs AS SELECT 'theirs' AS name;
            CREATE TABLE alembic_version AS SELECT 'abc123' AS version_num
        """)
    database = open_database(postgres_url)
    insert_playlists(database, {"p": ["ours"]})
    alembic(postgres_url, "check")
    assert column(database, "SELECT key FROM segue.songs") == ["ours"]
    alembic(postgres_url, "downgrade", "base")
    assert rows(database, "SELECT * FROM public.songs, public.alembic_version") == [
        ("theirs", "abc123")
    ]


def test_an_upgrade_keeps_views_that_users_built_on_ours(database):
    execute(database, "CREATE VIEW mine AS SELECT count(*) AS n FROM current_recommendations")
    upgrade(database)
    assert column(database, "SELECT n FROM mine") == [0]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO songs (key) VALUES ('a')",
        "INSERT INTO songs (key) VALUES ('')",
        "INSERT INTO playlist_songs (playlist_id, song_id, position) VALUES (1, 99, 2)",
        "INSERT INTO playlist_songs (playlist_id, song_id, position) VALUES (1, 1, 1)",
        "INSERT INTO playlist_songs (playlist_id, song_id, position) VALUES (1, 1, 'last')",
        "INSERT INTO ratings (listener_id, song_id, rating) VALUES (1, 1, 'NaN')",
    ],
)
def test_constraints_refuse_unsound_inserts(database, statement):
    insert_playlists(database, {"p": ["a"]})
    execute(database, "INSERT INTO listeners (key) VALUES ('l')")
    with pytest.raises(DatabaseFailedError, match=r"(?i)constraint|invalid input"):
        execute(database, statement)


def test_an_id_is_never_reused(database):
    execute(database, "INSERT INTO songs (key) VALUES ('a')", "DELETE FROM songs")
    execute(database, "INSERT INTO songs (key) VALUES ('b')")
    assert column(database, "SELECT id FROM songs") == [2]


def test_the_oldest_supported_sqlite_migrates_imports_runs_and_reports(oldest_sqlite):
    script = """
        import sqlite3
        from jobs.settings import Settings
        from jobs.demo import import_synthetic
        from jobs.night.run import run_night
        from warehouse.operations.forgetting import Subject, erase
        from warehouse.db.migrations import open_database
        from warehouse.results.reports import run_report
        from warehouse.files.resources import report_names

        import_synthetic(database := open_database("sqlite:///old.db"), 60, 80)
        run_night(database, Settings(run={"models": "popularity"}))
        for name in report_names():
            run_report(database, name)
        erase(database, Subject("playlist", "1"))
        with database.read() as connection:
            served = connection.exec_driver_sql("SELECT count(*) FROM served_recommendations")
            print(sqlite3.sqlite_version[:4], served.scalar())
    """
    output = subprocess.check_output([sys.executable, "-c", dedent(script)], env=oldest_sqlite)
    assert output.split() == [b"3.37", b"1180"]


def test_an_upgrade_labels_earlier_candidates_and_keeps_the_scores_of_nights(url):
    upgrade(database := SqlDatabase(url), "0023")
    execute(
        database,
        """INSERT INTO runs (kind, status, started_at, version, seed, settings)
           VALUES ('tuning', 'completed', '2024-01-01', '0', 0, '{}')""",
        """INSERT INTO fits (run_id, model, params) VALUES (1, 'nmf', '{"a": 1}'),
           (1, 'knn', '{"a": 1, "b": true}'), (1, 'knn', '{"a": 1, "b": false}')""",
        "INSERT INTO playlist_scores VALUES (1, 'mine', 'p', 20, 0.5, NULL)",
    )
    upgrade(database)
    labels = column(database, "SELECT label FROM fits ORDER BY id")
    assert labels == [None, "knn b=true", "knn b=false"]
    assert rows(database, "SELECT model, key, ndcg FROM test_scores") == [("nmf", "p", 0.5)]


def test_the_second_migration_reads_the_settings_of_earlier_runs(url):
    upgrade(database := SqlDatabase(url), "0001")
    execute(
        database,
        """INSERT INTO runs (kind, status, started_at, version, seed, settings)
           VALUES ('nightly', 'published', '2024-01-01', '0', 0, :settings)""",
        settings='{"run": {"default_model": "nmf", "top": 7}}',
    )
    upgrade(database)
    assert rows(database, "SELECT default_model, top FROM runs") == [("nmf", 7)]
