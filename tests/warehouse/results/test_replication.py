"""Segue beside PostgreSQL's logical replication, as the publisher and as the subscriber."""

import psycopg
import pytest
from sqlalchemy import inspect

import segue
from tests.commands import wait_until
from tests.postgres import Cluster
from tests.sql import column, execute, insert_playlists
from warehouse.db.migrations import open_database

SETTINGS = {"run.evaluate": False, "run.similar": False, "taste.learn": False}
INPUTS = ["songs", "playlists", "playlist_songs", "listeners", "plays", "ratings"]


def test_every_table_has_a_primary_key(database):
    with database.read() as connection:
        keys = inspect(connection).get_multi_pk_constraint()
    assert len(keys) > 40
    assert [table for table, key in keys.items() if not key["constrained_columns"]] == []


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_nights_and_refreshes_work_where_all_tables_are_published(database, url):
    execute(database, "CREATE PUBLICATION everything FOR ALL TABLES")
    insert_playlists(database, {"p": "ab", "q": "bc"})
    (db := segue.connect(url, settings=SETTINGS)).run(["noisy_bayes"])
    insert_playlists(database, {"new": "a"})
    assert db.refresh()["lists"] == [1]


def test_a_refresh_notices_rows_that_arrive_by_replication(postgres_programs):
    with Cluster(postgres_programs, "-c wal_level=logical") as cluster:
        url = cluster.url.removesuffix("postgres") + "replica"
        with psycopg.connect(cluster.url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE replica")
            source, replica = open_database(cluster.url), open_database(url)
            admin.execute(f"CREATE PUBLICATION inputs FOR TABLE segue.{', segue.'.join(INPUTS)}")
            admin.execute("SELECT pg_create_logical_replication_slot('inputs', 'pgoutput')")
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(
                f"CREATE SUBSCRIPTION inputs CONNECTION '{cluster.url}' PUBLICATION inputs "
                "WITH (create_slot = false, copy_data = false)"
            )
        db, marks = segue.connect(url, settings=SETTINGS), iter(range(100))

        def replicated(*statements):
            mark = f"mark {next(marks)}"
            execute(source, *statements, "INSERT INTO songs (key) VALUES (:mark)", mark=mark)
            wait_until(lambda: mark in column(replica, "SELECT key FROM songs"))

        def refreshed(*statements):
            replicated(*statements)
            return {row.unit: row.lists for row in db.refresh()}

        insert_playlists(source, {"p": "ab", "q": "bc", "r": "cd"})
        replicated(
            "INSERT INTO listeners (key) VALUES ('ann'), ('bo')",
            "INSERT INTO plays (listener_id, song_id) VALUES (1, 1), (2, 2)",
        )
        db.run(["noisy_bayes", "listener_popularity"])
        assert refreshed("INSERT INTO playlist_songs VALUES (1, 9, 2)") == {"playlist": 1}
        assert refreshed("UPDATE plays SET listener_id = 2") == {"listener": 2}
        assert refreshed("INSERT INTO ratings VALUES (1, 1, 5)") == {"listener": 1}
        both = {"playlist": 1, "listener": 1}
        assert refreshed("UPDATE playlists SET owner = 'ann' WHERE key = 'q'") == both
        assert refreshed("DELETE FROM playlists WHERE key = 'q'") == {"listener": 1}
        assert refreshed("TRUNCATE plays") == {"listener": 2}
