"""Every stop is explained, and leaves nothing behind for good."""

import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.commands import start, wait_until
from tests.nights import night
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.errors import DatabaseFailedError

# Models that get into trouble. Each says when it has started, so that a test can send a signal.
TROUBLE = """
import sqlite3, sys, time
from pathlib import Path
from jobs.models.base import Model
from warehouse.db.workspace import open_workspace

class Querying(Model):
    def fit(self, catalog):
        with open_workspace() as workspace:
            print("Started", file=sys.stderr, flush=True)
            workspace.count("FROM range(1e15::BIGINT) WHERE hash(range) = 0")

class Locked(Model):
    def fit(self, catalog):
        global other
        other = sqlite3.connect("segue.db")
        other.execute("BEGIN IMMEDIATE")
        raise ValueError("Recording this has to wait for the lock.")

class Deaf(Model):
    def fit(self, catalog):
        try:
            print("Started", file=sys.stderr, flush=True)
            time.sleep(600)
        except KeyboardInterrupt:
            pass
        while True:
            time.sleep(0.01)

class Greedy(Model):
    def fit(self, catalog):
        bytearray(2**60)
"""


@pytest.fixture(autouse=True)
def scratch(monkeypatch, tmp_path):
    Path("trouble.py").write_text(TROUBLE)
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def stop_after(process, words, number=signal.SIGTERM):
    """Signal the process once it has said the words. Without the fix, it would run for minutes."""
    with process:
        try:
            assert any(words in line for line in process.stderr)
            process.send_signal(number)
            _, messages = process.communicate(timeout=60)
        finally:
            process.kill()
    assert "Traceback" not in messages
    return process.returncode, messages


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_command_says_that_it_waits_for_the_write_lock_and_can_be_stopped(sqlite, number):
    insert_playlists(sqlite, {"1": "a"})
    with sqlite.write():
        code, messages = stop_after(start("block", "--song", "a"), f"lock on {sqlite.file}", number)
    assert (code, "Interrupted" in messages) == (130, True)


def test_a_run_that_is_stopped_does_not_wait_for_the_lock_to_record_that(sqlite):
    insert_playlists(sqlite, {"1": "ab"})
    assert stop_after(start("run", "--models", "trouble:Locked"), "Waiting for")[0] == 130


def test_waiting_ends_when_the_lock_is_released_or_with_a_message(sqlite, monkeypatch):
    insert_playlists(sqlite, {"1": "a"})
    monkeypatch.setattr("warehouse.db.sqlite.WAIT_SECONDS", 0.2)
    with closing(sqlite3.connect(sqlite.file)) as other, start("block", "--song", "a") as waiting:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(DatabaseFailedError, match="Gave up after waiting"):
            execute(sqlite, "DELETE FROM songs")
        assert "Waiting for" in waiting.stderr.readline()
        other.rollback()
    assert (waiting.returncode, column(sqlite, "SELECT count(*) FROM blocks")) == (0, [1])


def test_a_signal_stops_a_long_query(url, database):
    script = """
import os, signal, sys, threading
from segue.cli import main
from warehouse.db import query

def signalling(*arguments, inner=query.read_only_query):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGTERM]).start()
    return inner(*arguments)

query.read_only_query = signalling
main()
"""
    endless = "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT count(*) FROM t"
    command = [sys.executable, "-c", script, "--db", url, "sql", endless]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr[:18]) == (130, "Error: Interrupted")


@pytest.mark.parametrize("model", ["Querying", "Deaf"])
def test_a_signal_that_a_library_replaces_or_swallows_ends_the_whole_night(sqlite, scratch, model):
    insert_playlists(sqlite, {"1": "ab"})
    process = start("run", "--models", f"trouble:{model},popularity")
    assert stop_after(process, "Started")[0] == 130
    assert rows(sqlite, "SELECT status, error FROM runs") == [("failed", "Interrupted.")]
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("url", "command"), [("sqlite", "evaluate playlists"), ("postgres", "tune")], indirect=["url"]
)
def test_the_next_run_clears_up_after_a_killed_one_and_not_a_live_one(
    url, database, scratch, segue, command
):
    stock(database)
    (theirs := scratch / ".segue-theirs").mkdir()
    with start("--db", url, *command.split(), "--models", "trouble:Querying") as doomed:
        try:
            assert any("Started" in line for line in doomed.stderr)
            start("--db", url, "run", "--models", "popularity", "--no-evaluate").communicate()
            assert column(database, "SELECT status FROM runs ORDER BY id") == [
                "running",
                "published",
            ]
            assert len(list(scratch.iterdir())) == 2
        finally:
            doomed.kill()
    wait_until(lambda: "killed" in segue("--db", url, "status").out)
    start("--db", url, "run", "--models", "popularity", "--no-evaluate").communicate()
    [(status, error)] = rows(database, "SELECT status, error FROM runs WHERE id = 1")
    assert (status, "killed" in error) == ("failed", True)
    assert list(scratch.iterdir()) == [theirs]
    assert not list(Path().glob("*.run-*.lock"))


@pytest.mark.parametrize("command", ["run", "evaluate playlists"])
def test_running_out_of_memory_is_a_message(sqlite, command):
    stock(sqlite)
    with start(*command.split(), "--models", "trouble:Greedy") as process:
        messages = process.stderr.read()
    assert (process.returncode, "Traceback" in messages) == (1, False)
    assert "ran out of memory" in messages


def test_duckdb_running_out_of_memory_is_a_message(segue, sqlite, monkeypatch):
    stock(sqlite)
    monkeypatch.setattr("warehouse.db.workspace.MEMORY_LIMIT", "1MB")
    result = segue("run")
    assert (result.code, result.err.count("\n"), "ran out of memory" in result.err) == (1, 1, True)


def test_a_full_disk_is_named_with_its_folder(sqlite, scratch):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    Path("songs.csv").write_text("song_id\n" + "".join(f"{n}\n" for n in range(50_000)))
    with start("import", "songs", "songs.csv", preexec_fn=limit_files) as process:
        assert f"Cannot write in {scratch}, because its disk is full" in process.stderr.read()
    assert process.returncode == 1

    with pytest.raises(DatabaseFailedError) as failure:
        execute(sqlite, "PRAGMA max_page_count = 1", "CREATE TABLE t AS SELECT zeroblob(1e6)")
    assert f"disk is full. The database's folder {Path.cwd()} has" in str(failure.value)


def test_a_night_goes_on_when_nobody_reads_its_messages(sqlite):
    insert_playlists(sqlite, {"1": "ab"})
    night(sqlite, "popularity")
    with start("run", "--models", "popularity", "--no-evaluate") as process:
        process.stderr.close()
    assert column(sqlite, "SELECT status FROM runs") == ["published"] * 2
