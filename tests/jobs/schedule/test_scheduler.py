import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from threading import Thread

import pytest

from jobs.schedule.attempt import attempt_in_process, report_in_process
from jobs.schedule.scheduler import Scheduler, ScheduleTrigger
from jobs.settings import Settings
from jobs.settings.schedules import Schedule
from segue.cli.process import prepare_process
from tests import music
from tests.commands import start, wait_until
from tests.nights import night, shown_runs
from tests.sql import column, insert_playlists, rows
from warehouse.db.locks import is_held, try_lock
from warehouse.operations import slots
from warehouse.operations.health import read_health

STATUSES = "SELECT status FROM slots ORDER BY due_at"


class World:
    """A clock that moves when told to, and attempts that end as `outcome` says."""

    def __init__(self, database):
        self.database = database
        self.now = datetime(2027, 1, 1, tzinfo=UTC)
        self.attempts = []
        self.outcome = lambda slot: slots.record(database, slot, status="done")

    def scheduler(self, attempt=None, **settings):
        schedules = {"nightly": Schedule(**settings)}
        scheduler = Scheduler(self.database, schedules, attempt or self._attempt, lambda: self.now)
        scheduler.start()
        scheduler.tick()
        return scheduler

    def wait(self, *schedulers, **duration):
        self.now += timedelta(**duration)
        for scheduler in schedulers:
            scheduler.tick()

    def slot_problems(self):
        problems = read_health(self.database, self.now).problems
        return [kind for kind, _ in problems if kind.startswith("slot_")]

    def _attempt(self, slot):
        self.attempts.append(f"{self.now:%d %H:%M}")
        return self.outcome(slot)


@pytest.fixture
def world(database):
    return World(database)


def test_two_schedulers_make_one_run_per_slot(world):
    def finish_while_the_other_ticks(slot):
        both[1].tick()
        slots.record(world.database, slot, status="done")

    both = world.scheduler(), world.scheduler()
    world.outcome = finish_while_the_other_ticks
    for _ in range(10):
        world.wait(*both, hours=3)
    assert world.attempts == ["01 03:00", "02 03:00"]


def test_a_start_after_three_missed_slots_makes_one_catch_up_run(world):
    world.scheduler()
    world.wait(days=3)
    world.wait(world.scheduler(), hours=1)
    assert world.attempts == ["04 00:00"]


def test_a_changed_schedule_forgets_the_slot_that_the_old_one_planned(world):
    world.scheduler()
    changed = world.scheduler(cron="0 5 * * *")
    for _ in range(6):
        world.wait(changed, hours=1)
    assert world.attempts == ["01 05:00"]


def test_a_refresh_that_fails_waits_for_its_next_slot(world):
    scheduler, world.outcome = world.scheduler(job="refresh"), lambda slot: "It broke."
    for _ in range(5):
        world.wait(scheduler, hours=1)
    assert world.attempts == ["01 03:00"]


def test_retries_are_spaced_and_bounded(world):
    scheduler, world.outcome = world.scheduler(retry_after="2h"), lambda slot: "It broke."
    for _ in range(12):
        world.wait(scheduler, hours=1)
    assert world.attempts == ["01 03:00", "01 05:00", "01 07:00"]
    assert rows(world.database, "SELECT status, error FROM slots WHERE id = 1") == [
        ("failed", "It broke.")
    ]


def test_a_retry_gives_way_to_a_later_slot(world):
    scheduler, world.outcome = world.scheduler(retry_after="23h"), lambda slot: "It broke."
    world.wait(scheduler, hours=3)
    world.wait(scheduler, days=1)
    assert column(world.database, STATUSES) == ["skipped", "waiting", "waiting"]


@pytest.mark.parametrize(("ending", "attempts"), [(KeyboardInterrupt, 1), (SystemExit, 2)])
def test_a_slot_whose_scheduler_stopped_or_died_is_taken_up_again(world, ending, attempts):
    def end(slot):
        raise ending

    with pytest.raises(ending):
        world.wait(world.scheduler(end), hours=3)
    world.scheduler()
    assert rows(world.database, "SELECT status, attempts FROM slots WHERE id = 1") == [
        ("done", attempts)
    ]


def real_attempt(url, **schedule):
    config = Settings(schedules={"nightly": {"models": "popularity", **schedule}})
    return partial(attempt_in_process, url, config, prepare_process)


def test_an_attempt_imports_publishes_and_reports_in_a_process_of_its_own(world, url):
    Path("export.sql").write_text("SELECT 'p' AS playlist_id, 'a' AS song_id UNION SELECT 'q', 'b'")
    imports = [{"kind": "playlists", "from": url, "query": "export.sql", "sync": True}]
    Path("plays.csv").write_text("song_id,plays\na,3\n")
    imports.append({"kind": "plays", "paths": ["plays.csv"], "listener": "ann"})
    world.wait(world.scheduler(real_attempt(url, imports=imports, report="page.html")), hours=3)
    assert rows(world.database, "SELECT key, plays FROM listeners, plays") == [("ann", 3)]
    assert "Run 1," in Path("page.html").read_text()
    assert rows(world.database, "SELECT status, run_id FROM slots WHERE id = 1") == [("done", 1)]
    assert shown_runs(world.database) == [1]
    assert not column(world.database, "SELECT process FROM runs")[0].startswith(f"{os.getpid()} ")


@pytest.mark.parametrize(
    ("schedule", "error"),
    [
        ({"time_limit": "0s"}, "time limit"),
        ({"imports": [{"kind": "songs", "paths": ["missing.csv"]}]}, "missing.csv"),
    ],
)
def test_an_attempt_that_goes_wrong_leaves_its_reason(world, url, schedule, error):
    world.wait(world.scheduler(real_attempt(url, **schedule)), hours=3)
    assert error in column(world.database, "SELECT error FROM slots WHERE id = 1")[0]
    assert column(world.database, "SELECT id FROM runs") == []


def test_sigterm_stops_the_scheduler_cleanly(url, database):
    command = [sys.executable, "-m", "segue", "--db", url, "--log-format", "json", "schedule"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "next due" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        assert '"message": "Stopped."' in process.stderr.read()
    assert process.returncode == 0


SLOW_MODEL = """
import time
from pathlib import Path
from jobs.models.popularity import Popularity

class Slow(Popularity):
    def fit(self, catalog):
        Path("fitting").touch()
        while not Path("go on").exists():
            time.sleep(0.02)
        return super().fit(catalog)
"""


def test_an_attempt_that_outlives_its_scheduler_is_awaited_and_counts(world, url, monkeypatch):
    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    Path("slow.py").write_text(SLOW_MODEL)
    Path("segue.toml").write_text('[schedules.nightly]\nmodels = ["slow:Slow"]\nretries = 0')
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    world.now = datetime.now(UTC)
    slots.plan(world.database, {"nightly": world.now - timedelta(seconds=1)})
    with start("--db", url, "schedule") as first:
        try:
            wait_until(Path("fitting").exists)
            first.kill()
            first.stderr.close()
            first.wait()
            second = world.scheduler(retries=0)
        finally:
            Path("go on").touch()
    wait_until(lambda: not is_held(world.database, slots.ATTEMPT_LOCK))
    second.tick()
    assert rows(
        world.database, "SELECT status, attempts, run_id, error FROM slots WHERE id = 1"
    ) == [("done", 1, 1, None)]
    assert (world.attempts, shown_runs(world.database)) == ([], [1])


@pytest.mark.parametrize("ending", [SystemExit, KeyboardInterrupt, None])
def test_a_published_night_is_never_recorded_as_failed_or_run_again(world, ending):
    def publish_and_die(slot):
        slots.record(world.database, slot, run_id=night(world.database, "popularity"))
        if ending:
            raise ending
        return "Its process died."

    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    with suppress(SystemExit, KeyboardInterrupt):
        world.wait(world.scheduler(publish_and_die, retries=0), hours=3)
    world.wait(world.scheduler(retries=0), hours=1)
    assert (column(world.database, STATUSES)[0], world.attempts) == ("done", [])


def test_a_report_that_cannot_be_written_is_recorded_on_its_slot(world, url):
    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    world.wait(world.scheduler(real_attempt(url, report="missing/page.html")), hours=3)
    [(status, error)] = rows(world.database, "SELECT status, error FROM slots WHERE id = 1")
    assert (status, error.startswith("The report was not written")) == ("done", True)


def test_the_trigger_fires_when_cron_would_and_not_as_apscheduler_reads_it():
    trigger = ScheduleTrigger(Schedule(cron="0 3 13 * 0"))  # On the 13th, and on Sundays.
    now, times = datetime(2027, 1, 1, tzinfo=UTC), [None]
    for _ in range(3):
        times.append(trigger.get_next_fire_time(times[-1], now))
    assert [time.day for time in times[1:]] == [3, 10, 13]


def test_the_scheduler_is_woken_for_a_slot_and_for_its_retry(sqlite, monkeypatch):
    monkeypatch.setattr(Schedule, "next_after", lambda _, now: due + timedelta(days=now >= due))
    monkeypatch.setattr("jobs.schedule.scheduler._SECONDS_BETWEEN_CHECKS", 10**6)
    attempts = []

    def fail_then_stop(slot):
        attempts.append(slot.attempts)
        if slot.attempts > 1:
            raise KeyboardInterrupt
        return "It failed."

    def serve():
        with suppress(KeyboardInterrupt):
            Scheduler(sqlite, {"n": Schedule(retry_after="0.5s")}, fail_then_stop).serve()

    due = datetime.now(UTC) + timedelta(seconds=2)
    (thread := Thread(target=serve, daemon=True)).start()
    wait_until(lambda: not thread.is_alive())
    assert attempts == [1, 2]


def test_a_scheduled_refresh_makes_lists_but_no_run_and_keeps_one_slot(world, url):
    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    night(world.database)
    settings = {"job": "refresh", "models": None, "cron": "* * * * *"}
    scheduler = world.scheduler(real_attempt(url, **settings), **settings)
    insert_playlists(world.database, {"new": "c"})
    for _ in range(2):
        world.wait(scheduler, minutes=1)
    assert column(world.database, STATUSES) == ["done", "waiting"]
    assert column(world.database, "SELECT id FROM runs") == [1]
    first = "SELECT song_key, origin FROM served_recommendations WHERE playlist_key = 'new'"
    assert rows(world.database, f"{first} AND rank = 1") == [("b", "model")]


def test_the_page_is_written_after_an_attempt_that_failed(world, url):
    attempt = real_attempt(url, report="page.html")  # The catalogue is empty, so the night fails.
    report = partial(report_in_process, *attempt.args)
    scheduler = replace(world.scheduler(attempt), after_failure=report)
    world.wait(scheduler, hours=3)
    assert "<h1>The last night failed</h1>" in Path("page.html").read_text()


EVERY_MINUTE = {"job": "refresh", "models": None, "cron": "* * * * *"}


def test_the_default_is_a_night_and_a_refresh_every_minute(world):
    scheduler = Scheduler(world.database, Settings().schedules, world._attempt, lambda: world.now)
    world.wait(scheduler, hours=2, minutes=58)
    for minutes in (1, 1, 0):
        world.wait(scheduler, minutes=minutes)
    done = column(world.database, "SELECT schedule FROM slots WHERE status = 'done'")
    assert sorted(done) == ["nightly", "refresh", "refresh"]


def test_a_refresh_before_the_first_night_is_skipped_quietly(world, url, caplog, capfd):
    scheduler = world.scheduler(real_attempt(url, **EVERY_MINUTE), **EVERY_MINUTE)
    caplog.clear()
    caplog.set_level("INFO", "jobs")
    for _ in range(2):
        world.wait(scheduler, minutes=1)
    assert (world.slot_problems(), caplog.text, capfd.readouterr().err) == ([], "", "")
    assert column(world.database, STATUSES) == ["skipped", "waiting"]


def test_a_refresh_that_finds_the_lock_held_neither_fails_nor_clears_a_failure(world, url):
    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    night(world.database, "popularity")
    world.now = datetime.now(UTC)
    scheduler = world.scheduler(real_attempt(url, **EVERY_MINUTE), **EVERY_MINUTE)
    with try_lock(world.database, "refresh"):
        world.wait(scheduler, minutes=1)
        assert world.slot_problems() == []
        world.wait(replace(scheduler, attempt=lambda slot: "It broke."), minutes=1)
        world.wait(scheduler, minutes=1)
        assert world.slot_problems() == ["slot_failed"]
    world.wait(scheduler, minutes=1)
    assert world.slot_problems() == []


@pytest.mark.parametrize("job", ["night", "refresh"])
def test_a_failed_slot_is_a_problem_until_a_later_one_succeeds(world, job):
    def look_and_succeed(slot):
        seen.append(world.slot_problems())
        slots.record(world.database, slot, status="done")

    scheduler, world.outcome = world.scheduler(job=job, retries=0), lambda slot: "It broke."
    world.wait(scheduler, hours=3)
    world.wait(days=1)
    seen, world.outcome = [world.slot_problems()], look_and_succeed
    world.wait(scheduler, seconds=1)
    assert (seen, world.slot_problems()) == ([["slot_failed"]] * 2, [])


def test_refreshes_that_wait_for_a_long_night_are_not_missed(world):
    def long_night(slot):
        world.wait(hours=2)
        seen.append(world.slot_problems())
        slots.record(world.database, slot, run_id=night(world.database, "popularity"))
        slots.settle(world.database)
        seen.append(world.slot_problems())  # The report is being written.

    insert_playlists(world.database, {"1": "ab", "2": "bc"})
    seen, world.now = [], datetime.now(UTC) - timedelta(hours=2)
    slots.plan(world.database, {"nightly": world.now})
    schedules = {"nightly": Schedule(cron="0 0 29 2 *"), "refresh": Schedule(**EVERY_MINUTE)}
    Scheduler(world.database, schedules, long_night, lambda: world.now).tick()
    assert [*seen, world.slot_problems()] == [[], [], []]
    world.wait(minutes=5)
    assert world.slot_problems() == ["slot_missed"]


def test_a_night_scans_the_music_and_writes_the_shelves_and_a_failed_export_is_recorded(world, url):
    music.make_folder()
    Path("plays.csv").write_text("artist,title\nRenée,Tune30\n", encoding="utf-8")
    imports = [{"kind": "songs", "paths": ["music"]}, {"kind": "plays", "paths": ["plays.csv"]}]
    exports = [{"folder": "bo", "listener": "bo"}, {"folder": "music/Segue"}]
    attempt = real_attempt(url, models="taste", imports=imports, exports=exports)
    world.wait(world.scheduler(attempt), hours=3)
    assert "\n../Renée/" in Path("music/Segue/me - discover.m3u8").read_text(encoding="utf-8")
    [(status, error)] = rows(world.database, "SELECT status, error FROM slots WHERE id = 1")
    assert (status, error) == (
        "done",
        "The export of shelves failed. No listener has the key 'bo'.",
    )
