"""Whatever happens during a run, readers see the last good lists, whole."""

import os
import random
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest
from sqlalchemy import event

from jobs.demo import import_synthetic
from jobs.night.run import run_night
from jobs.settings import Settings
from tests.nights import night, shown_runs
from tests.postgres import Cluster
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.db.migrations import open_database
from warehouse.errors import DatabaseFailedError, SegueError

KILLS = int(os.environ.get("SEGUE_TEST_KILLS", 4))
MODELS = "noisy_bayes,popularity"
PLAYLISTS = 300

# `segue run`, which sends itself a signal before its nth statement or commit. With n = 0 it counts.
SIGNALLED_RUN = f"""
import atexit, itertools, os, sys
from sqlalchemy import Engine, event
from segue.cli import main

number, moment, steps = int(sys.argv[1]), int(sys.argv[2]), itertools.count(1)
for name in ("before_cursor_execute", "commit"):
    event.listen(Engine, name, lambda *_: next(steps) == moment and os.kill(os.getpid(), number))
atexit.register(lambda: print(next(steps) - 1))
sys.argv[1:] = ["--set", "run.keep=1", "run", "--models", "{MODELS}"]
main()
"""


def signalled_run(url, number=0, moment=0, **options):
    command = [sys.executable, "-c", SIGNALLED_RUN, str(int(number)), str(moment)]
    environment = {**os.environ, "SEGUE_DB": url}
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def publish(database):
    stock(database, PLAYLISTS)
    night(database, MODELS)
    return database


def check_whole(database):
    for view, models in [("current_recommendations", 2), ("served_recommendations", 1)]:
        counts = column(database, f"SELECT count(*) FROM {view} GROUP BY run_id")
        assert counts == [models * PLAYLISTS * 20]


@contextmanager
def polling_reader(database):
    def poll():
        while not done.wait(0.01):
            check_whole(database)

    done = Event()
    with ThreadPoolExecutor() as pool:
        reader = pool.submit(poll)
        try:
            yield
        finally:
            done.set()
        reader.result()


def test_a_run_killed_at_any_moment_harms_neither_readers_nor_the_next_run(url, database):
    publish(database)
    steps = int(signalled_run(url, check=True).stdout.split()[-1])
    seeded = random.Random(0)
    with polling_reader(database):
        for part in range(KILLS):
            moment = 1 + int((part + seeded.random()) / KILLS * steps)
            assert signalled_run(url, signal.SIGKILL, moment).returncode == -signal.SIGKILL
            check_whole(database)
            assert [night(database, MODELS, keep=1)] == shown_runs(database)
            assert column(database, "SELECT count(*) FROM lists") == [2 * PLAYLISTS]
    assert column(database, "SELECT DISTINCT status FROM runs ORDER BY 1") == [
        "failed",
        "published",
    ]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_says_so_and_is_marked_failed(url, database, number):
    publish(database)
    result = signalled_run(url, number, moment=60)
    assert (result.returncode, "Traceback" in result.stderr) == (130, False)
    assert "Interrupted" in result.stderr
    assert rows(database, "SELECT status, error FROM runs WHERE id = 2") == [
        ("failed", "Interrupted.")
    ]
    assert shown_runs(database) == [1]


def test_a_second_run_exits_3_and_names_the_first(url, database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    second = []
    run_night(
        database,
        Settings(run={"models": MODELS}),
        started=lambda _: second.append(signalled_run(url)),
    )
    assert second[0].returncode == 3
    assert f"run 1, process {os.getpid()}" in second[0].stderr
    assert column(database, "SELECT status FROM runs") == ["published"]


def test_an_import_during_a_run_waits_for_the_next_night(database):
    def import_more(doing, done):
        if doing == "popularity: fitting":
            import_synthetic(database, playlists=PLAYLISTS + 50, songs=400)

    publish(database)
    run_night(database, Settings(run={"models": MODELS}), import_more)
    counted = "SELECT count(DISTINCT playlist_id) FROM {}_recommendations"
    assert column(database, counted.format("current")) == [PLAYLISTS]
    assert column(database, counted.format("served")) == [PLAYLISTS + 50]


def test_a_file_that_cannot_grow_ends_the_run_with_a_message(sqlite_url):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    database = publish(open_database(sqlite_url))
    result = signalled_run(sqlite_url, preexec_fn=limit_files)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "disk" in result.stderr
    check_whole(database)
    assert [night(database, MODELS)] == shown_runs(database)


def test_a_postgres_crash_during_a_write_ends_the_run_with_a_message(postgres_programs):
    def crash_once_lists_arrive(connection):
        if connection.exec_driver_sql("SELECT count(*) FROM lists").scalar() > 2 * PLAYLISTS:
            cluster.crash_and_restart()

    with Cluster(postgres_programs) as cluster:
        database = publish(open_database(cluster.url))
        event.listen(database.engine, "commit", crash_once_lists_arrive)
        with pytest.raises(DatabaseFailedError, match=r"The database .* failed"):
            night(database, MODELS)
        event.remove(database.engine, "commit", crash_once_lists_arrive)
        check_whole(database)
        assert [night(database, MODELS)] == shown_runs(database)


def test_a_run_that_was_given_up_for_dead_cannot_publish(database):
    def give_up(doing, done):
        if doing == "popularity: ranking":
            execute(database, "UPDATE runs SET status = 'failed' WHERE id = 2")

    publish(database)
    with pytest.raises(SegueError, match="lost its lock"):
        run_night(database, Settings(run={"models": MODELS}), give_up)
    assert shown_runs(database) == [1]
