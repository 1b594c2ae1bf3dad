"""Whatever happens during a refresh, readers see whole lists: all of it, or none of it."""

import os
import random
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Event, get_ident

import pytest
from sqlalchemy import Engine, event

import segue
from tests.sql import execute, rows
from tests.stock import stock

KILLS = int(os.environ.get("SEGUE_TEST_KILLS", 4))
PLAYLISTS, CHANGED = 60, 10
SETTINGS = {"run.evaluate": False, "run.similar": False, "run.models": ["noisy_bayes"]}

# `segue refresh`, which kills itself before its nth statement or commit. With n = 0 it counts.
KILLED_REFRESH = """
import atexit, itertools, os, signal, sys
from sqlalchemy import Engine, event
from segue.cli import main

moment, steps = int(sys.argv[1]), itertools.count(1)
for name in ("before_cursor_execute", "commit"):
    event.listen(Engine, name, lambda *_: next(steps) == moment and os.kill(os.getpid(), 9))
atexit.register(lambda: print(next(steps) - 1))
sys.argv[1:] = ["refresh"]
main()
"""


@pytest.fixture
def db(database, url):
    stock(database, PLAYLISTS, 120)
    db = segue.connect(url, settings=SETTINGS)
    db.run()
    return db


def killed_refresh(url, moment):
    command = [sys.executable, "-c", KILLED_REFRESH, str(moment)]
    return subprocess.run(command, env=os.environ | {"SEGUE_DB": url}, capture_output=True)


def change(database, turn):
    """Give each of the first playlists other first songs, which changes their lists."""
    execute(
        database,
        f"UPDATE playlist_songs SET song_id = 1 + (playlist_id * 7 + {turn} * 13) % 120 "
        f"WHERE position <= 2 AND playlist_id <= {CHANGED}",
    )


def served(database):
    query = "SELECT playlist_id, rank, run_id, song_id, score FROM served_recommendations"
    return tuple(sorted(rows(database, query)))


@contextmanager
def polling_reader(database):
    """Yield the set of all states of the served lists that the reader has seen."""

    def poll():
        while not done.wait(0.02):
            seen.add(served(database))

    done, seen = Event(), set()
    with ThreadPoolExecutor() as pool:
        reader = pool.submit(poll)
        try:
            yield seen
        finally:
            done.set()
        reader.result()


@contextmanager
def interrupted(moment, intruder):
    """Call `intruder` as this thread is about to take its nth connection. Yield the count."""
    steps, thread, taken = count(1), get_ident(), []

    def step(*_):
        if get_ident() == thread:
            taken.append(next(steps))
            if taken[-1] == moment:
                with ThreadPoolExecutor() as pool:
                    pool.submit(intruder).result()

    event.listen(Engine, "engine_connect", step)
    try:
        yield taken
    finally:
        event.remove(Engine, "engine_connect", step)


def test_a_refresh_killed_at_any_moment_shows_all_or_nothing_and_the_next_catches_up(
    db, database, url
):
    change(database, 0)
    steps, seeded = int(killed_refresh(url, 0).stdout.split()[-1]), random.Random(0)
    moments = [1 + int((part + seeded.random()) / KILLS * steps) for part in range(KILLS)]
    whole = {served(database)}
    with polling_reader(database) as seen:
        # The last two moments are within the transaction that publishes.
        for turn, moment in enumerate([*moments, steps - 1, steps], 1):
            change(database, turn)
            whole.add(before := served(database))
            assert killed_refresh(url, moment).returncode == -signal.SIGKILL
            killed = served(database)
            db.refresh()
            whole.add(after := served(database))
            assert killed in (before, after)
            assert 1 < len({row[0] for row in set(after) - set(before)}) <= CHANGED
    assert len(seen) > 1
    assert seen <= whole
    assert {len(state) for state in whole} == {PLAYLISTS * 20}


@pytest.mark.parametrize("intruder", ["run", "rollback"])
def test_a_night_or_a_rollback_may_come_at_any_point_of_a_refresh(db, database, intruder):
    change(database, 0)
    with interrupted(0, None) as taken:
        db.refresh()
    with polling_reader(database) as seen:
        for moment in taken:
            if intruder == "rollback":
                db.run()
            change(database, moment)
            with interrupted(moment, getattr(db, intruder)):
                db.refresh()
            db.refresh()
            for playlist in ("1", str(CHANGED)):
                assert db.lists(playlist)["song_key"] == db.recommend(playlist=playlist)["song_key"]
    assert len(seen) > 1
    for state in seen:
        assert len(state) == PLAYLISTS * 20
        assert len({run_id for _, _, run_id, _, _ in state}) == 1
