"""While Segue waits for one of an application's transactions, the others go on."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event

import psycopg
import pytest
from sqlalchemy import make_url

from tests.commands import start, wait_until
from tests.nights import night
from tests.sql import column, execute, insert_playlists
from warehouse.db.ids import lock_catalogue
from warehouse.db.migrations import upgrade
from warehouse.errors import DatabaseFailedError
from warehouse.importers import ImportOptions, import_data, loader

pytestmark = pytest.mark.parametrize("url", ["postgres"], indirect=True)

PLAY = "INSERT INTO plays (listener_id, song_id) VALUES (1, 1)"
LOCKS_THAT_STOP_WRITERS = """
    SELECT relation::regclass::text FROM pg_locks
    WHERE mode IN ('ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
    AND relation IS NOT NULL
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@pytest.fixture(autouse=True)
def _catalogue(database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    execute(database, "INSERT INTO listeners (key) VALUES ('ann')")
    execute(database, "INSERT INTO songs (key, title) VALUES ('d', 'Old')")


def application(url):
    return psycopg.connect(url, options="-c search_path=segue")


def import_songs(database):
    Path("songs.csv").write_text("song_id,title\na,A\nb,B\nc,C\nd,New\n")
    import_data(database, "songs", "songs.csv", ImportOptions(sync=True))


def run_night(database):
    night(database, "popularity", evaluate=False)


@pytest.mark.parametrize(
    ("job", "statement"),
    [
        (import_songs, PLAY),
        (import_songs, "INSERT INTO blocks (song_id) VALUES (1)"),
        (import_songs, "SELECT * FROM songs WHERE key = 'd' FOR UPDATE"),
        (run_night, PLAY),
        (run_night, "LOCK published IN ROW SHARE MODE"),
        (upgrade, PLAY),
        (upgrade, "SELECT * FROM served_recommendations"),
    ],
)
def test_a_job_neither_holds_nor_queues_for_a_lock_while_it_waits(
    database, url, caplog, job, statement
):
    def segue_waits():
        queued = "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = :name"
        name = make_url(url).database
        return "Waiting for" in caplog.text or column(database, queued, name=name) or work.done()

    with ThreadPoolExecutor() as pool, application(url) as slow:
        slow.execute(statement)
        work = pool.submit(job, database)
        wait_until(segue_waits)
        assert (work.done(), column(database, LOCKS_THAT_STOP_WRITERS)) == (False, [])
        execute(
            database, "SET LOCAL lock_timeout = 1", PLAY, "SELECT * FROM served_recommendations"
        )
    work.result()


@contextmanager
def steady_stream(url, *statements):
    """Keep short transactions overlapping, so that the first statement's table is never free."""
    numbers, started, stop = count(), Event(), Event()

    def work():
        with application(url) as connection:
            while not stop.is_set():
                for statement in statements:
                    connection.execute(statement.format(next(numbers)))
                    stop.wait(0.02 + next(numbers) % 5 / 100)
                connection.commit()
                started.set()

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(work) for _ in range(3)]
        try:
            assert started.wait(60)
            yield
        finally:
            stop.set()
    for client in clients:
        client.result()


@pytest.mark.parametrize("job", [import_songs, upgrade])
def test_a_job_gets_its_turn_among_short_transactions_and_aborts_none(database, url, job):
    execute(database, f"ALTER DATABASE {make_url(url).database} SET lock_timeout = '60s'")
    in_another_order_than_segues = (
        "INSERT INTO listeners (key) VALUES ('{}')",
        "INSERT INTO genres (name) VALUES ('{}')",
    )
    with (
        steady_stream(url, *in_another_order_than_segues),
        steady_stream(url, PLAY),
        steady_stream(url, "SELECT * FROM served_recommendations"),
    ):
        job(database)


def test_an_import_gives_way_to_a_row_that_is_locked_after_it_began(database, url, monkeypatch):
    def lock_and_save(*arguments, save=loader.save_songs):
        slow.execute("SET idle_in_transaction_session_timeout = '20s'")
        slow.execute("SELECT * FROM songs WHERE key = 'd' FOR UPDATE")
        save(*arguments)

    monkeypatch.setattr(loader, "save_songs", lock_and_save)
    monkeypatch.setattr("warehouse.db.postgres._SECONDS_WHILE_HOLDING", 0.1, raising=False)
    with application(url) as slow, pytest.raises(DatabaseFailedError, match="trying again"):
        import_songs(database)
    assert column(database, "SELECT title FROM songs WHERE key = 'd'") == ["Old"]


def test_what_was_written_during_the_wait_is_seen_at_any_isolation_level(database, url, caplog):
    def count_plays():
        with database.write() as connection:
            lock_catalogue(connection)
            return connection.exec_driver_sql("SELECT count(*) FROM plays").scalar()

    setting = "default_transaction_isolation = serializable"
    execute(database, f"ALTER DATABASE {make_url(url).database} SET {setting}")
    with ThreadPoolExecutor() as pool, application(url) as slow:
        slow.execute(PLAY)
        plays = pool.submit(count_plays)
        wait_until(lambda: "Waiting for" in caplog.text)
    assert plays.result() == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_wait(url, number):
    Path("songs.csv").write_text("song_id\nz\n")
    with application(url) as slow:
        slow.execute(PLAY)
        with start("--db", url, "import", "songs", "songs.csv") as process:
            assert "Waiting for" in process.stderr.readline()
            process.send_signal(number)
            assert process.wait(60) == 130
