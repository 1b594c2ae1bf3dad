"""Segue beside an application: behind a pool, under a role's limits, and with few rights."""

import gc
import re
import uuid
from pathlib import Path
from time import sleep

import psycopg
import pytest
from sqlalchemy import make_url

from jobs.demo import import_synthetic
from jobs.night.run import run_night
from jobs.settings import Settings
from tests.nights import night, shown_runs
from tests.sql import column, insert_playlists
from warehouse.db.database import driver
from warehouse.db.locks import try_lock
from warehouse.db.migrations import open_database
from warehouse.db.query import read_only_query
from warehouse.errors import DatabaseFailedError, LockHeldError, SegueError
from warehouse.importers import ImportOptions, import_query

OPERATIONS = (Path(__file__).parents[3] / "docs" / "operations.md").read_text()
SESSION = """
    SELECT name, setting FROM pg_settings WHERE name !~ '^plpgsql'  -- A trigger loads these.
    UNION ALL SELECT 'prepared', statement FROM pg_prepared_statements
    UNION ALL SELECT 'lock', objid::text FROM pg_locks
        WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


def execute(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements)
        return cursor.fetchall() if cursor.description else None


def set_default(url, setting):
    execute(url, f"ALTER DATABASE {make_url(url).database} SET {setting}")


@pytest.mark.parametrize("condition", ["true", "false"])
def test_an_import_leaves_nothing_on_a_pooled_connection(
    pgbouncer, postgres_url, sqlite, condition
):
    execute(postgres_url, "CREATE TABLE tracks AS SELECT 'a' AS song_id")
    set_default(postgres_url, "timezone = 'Asia/Tokyo'")
    Path("q.sql").write_text(f"SELECT * FROM tracks WHERE {condition}")
    with pgbouncer(postgres_url, connections=1) as url:
        before = execute(url, SESSION)
        import_query(sqlite, "songs", url, Path("q.sql"), ImportOptions())
        assert execute(url, SESSION) == before
        assert execute(url, "SELECT * FROM tracks") == [("a",)]
    assert column(sqlite, "SELECT key FROM songs") == ["a"] * (condition == "true")


def test_segue_works_through_a_pool_in_transaction_mode(pgbouncer, postgres_url):
    def second_night(_run_id):
        with pytest.raises(LockHeldError):
            night(database)

    with pgbouncer(postgres_url, connections=6) as url:
        before = execute(url, SESSION)
        import_synthetic(database := open_database(url), 60, 80)
        run_night(database, Settings(run={"models": "popularity"}), started=second_night)
        assert [night(database, "popularity")] == shown_runs(database) == [2]
        clients = [psycopg.connect(url) for _ in range(6)]  # Each one's transaction takes another.
        assert [client.execute(SESSION).fetchall() for client in clients] == [before] * 6
        for client in clients:
            client.close()


def test_a_pool_in_statement_mode_is_refused_with_the_cause(pgbouncer, postgres_url):
    with pgbouncer(postgres_url, 2, "statement") as url, pytest.raises(SegueError) as refusal:
        open_database(url)
    assert "statement pooling mode" in str(refusal.value)


def test_a_held_lock_does_not_hold_vacuum_back(postgres_url):
    with try_lock(open_database(postgres_url), "run"):
        idle = "FROM pg_stat_activity WHERE state ~ 'idle' AND datname = current_database()"
        assert execute(postgres_url, f"SELECT backend_xmin, backend_xid {idle}") == [(None, None)]


def test_pooled_connections_close_when_their_database_is_let_go(postgres_url):
    with (pooled := open_database(postgres_url).pooled()).read() as connection:
        raw = driver(connection)
    assert not raw.closed
    del pooled, connection
    gc.collect()
    assert raw.closed


def test_jobs_outlast_a_roles_time_limits_but_a_users_query_does_not(postgres_url):
    database = open_database(postgres_url)
    execute(
        postgres_url,
        """
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(0.6); RETURN NULL; END';
        CREATE TRIGGER slow AFTER INSERT ON segue.lists EXECUTE FUNCTION dawdle()
        """,
    )
    set_default(postgres_url, "statement_timeout = 400")
    set_default(postgres_url, "idle_in_transaction_session_timeout = 400")
    with database.write() as connection:
        connection.exec_driver_sql("INSERT INTO songs (key) VALUES ('z')")
        sleep(0.6)
    insert_playlists(database, {"1": "ab", "2": "bc"})
    assert [night(database, "popularity")] == shown_runs(database)
    with (
        pytest.raises(SegueError, match="statement_timeout"),
        read_only_query(database, "SELECT pg_sleep(5)"),
    ):
        pass


def test_a_lock_timeout_that_stops_the_night_is_named(postgres_url, caplog):
    insert_playlists(database := open_database(postgres_url), {"1": "ab", "2": "bc"})
    set_default(postgres_url, "lock_timeout = 50")
    with psycopg.connect(postgres_url) as other:
        other.execute("LOCK segue.published IN EXCLUSIVE MODE")
        with pytest.raises(DatabaseFailedError, match="lock_timeout"):
            night(database, "popularity")
    assert "Waiting for another transaction" in caplog.text


def test_the_documented_grants_are_enough_where_public_has_no_rights(postgres_url, segue):
    address, suffix = make_url(postgres_url), uuid.uuid4().hex
    grants = re.search(r"```sql\n(CREATE ROLE.*?)```", OPERATIONS, re.S)[1]
    grants = re.sub(r"(ROLE|TO|AUTHORIZATION) (segue\w*)", rf"\1 \2_{suffix}", grants)
    execute(postgres_url, f"REVOKE TEMP ON DATABASE {address.database} FROM PUBLIC; {grants}")
    owner, reader = (
        address.set(username=f"{role}_{suffix}").render_as_string(hide_password=False)
        for role in ("segue", "segue_reader")
    )
    Path("a.csv").write_text("playlist_id,song_id\n1,a\n1,b\n2,b\n2,c\n3,c\n")
    for command in [
        *("db upgrade", "import playlists a.csv", "import playlists a.csv --sync"),
        *("run --models popularity", "block --song a", "forget --playlist 3 --yes"),
    ]:
        result = segue("--db", owner, *command.split())
        assert result.code == 0, result.err
    assert segue("--db", reader, "status", "--check").code == 0
    query = "SELECT song_key FROM served_recommendations"
    assert segue("--db", reader, "sql", query, "--json").rows == [{"song_key": "c"}]

    writer = f"segue_writer_{suffix}"
    execute(
        postgres_url,
        f"""CREATE ROLE {writer} LOGIN; GRANT USAGE ON SCHEMA segue TO {writer};
            GRANT INSERT ON segue.playlists TO {writer}""",
    )
    assert segue("--db", owner, "run", "--models", "popularity").code == 0
    as_writer = address.set(username=writer).render_as_string(hide_password=False)
    execute(as_writer, "INSERT INTO segue.playlists (key) VALUES ('new')")
    assert [row["lists"] for row in segue("--db", owner, "refresh", "--json").rows] == [1]
    for command in ("report top_songs", "recommend --playlist new", "export"):
        assert segue("--db", reader, *command.split()).code == 0
