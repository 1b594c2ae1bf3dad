import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from jobs.models.base import Model
from jobs.schedule.scheduler import Scheduler
from jobs.settings.schedules import Schedule
from tests.nights import night
from tests.sql import execute, insert_playlists
from warehouse.db.locks import try_lock
from warehouse.operations import slots

BROKEN = f"{__name__}:Broken"


class Broken(Model):
    def fit(self, catalog):
        raise ValueError("no")


@pytest.fixture
def published(database, url, monkeypatch, once):
    monkeypatch.setenv("SEGUE_DB", url)

    def fill():
        insert_playlists(database, {str(n): "abc"[n % 2 :] for n in range(30)})
        night(database, "popularity", evaluate=False)

    once(database, fill)
    return database


@pytest.fixture
def problems(segue):
    """The kinds of problem in the metrics, which must agree with `--check`, and its message."""

    def find():
        families = text_string_to_metric_families(segue("status", "--prometheus").out)
        samples = {family.name: family.samples for family in families}
        kinds = [sample.labels["kind"] for sample in samples["segue_problem"] if sample.value]
        result = segue("status", "--check")
        assert result.code == bool(kinds) != samples["segue_healthy"][0].value
        return kinds, result.err

    return find


def test_a_database_without_a_night_is_not_healthy(sqlite, problems):
    assert problems()[0] == ["no_night"]


def test_a_rejected_night_is_a_problem_until_it_is_published(segue, published, problems):
    assert problems() == ([], "")
    execute(published, "DELETE FROM playlists WHERE id > 5")
    segue("run", "--models", "popularity")
    kinds, message = problems()
    assert (kinds, "Run 2 is rejected" in message) == (["night_rejected"], True)
    assert segue("status", "--max-age", "1h").code == 0
    *_, row = json.loads(segue("status", "--check", "--json").out)
    assert (row["what"], row["name"]) == ("problem", "night_rejected")
    segue("publish", 2)
    assert "rejected" not in segue("status").out
    assert problems()[0] == []


def test_a_lost_model_or_a_failed_night_is_a_problem_until_a_good_one(segue, published, problems):
    segue("run", "--models", f"popularity,{BROKEN}")
    kinds, message = problems()
    assert (kinds, f"lost {BROKEN}" in message) == (["model_failed"], True)
    segue("run", "--models", BROKEN)
    assert problems()[0] == ["night_failed"]
    night(published, "popularity")
    assert problems()[0] == []
    execute(published, "UPDATE runs SET status = 'running' WHERE id = 4")
    kinds, message = problems()
    assert (kinds, "It was killed" in message) == (["night_failed"], True)


def test_a_slot_that_nobody_works_on_was_missed(published, problems):
    now = datetime.now(UTC)
    slots.plan(published, {"soon": now + timedelta(hours=1), "just now": now})
    assert problems()[0] == []
    slots.plan(published, {"nightly": now - timedelta(hours=1)})
    kinds, message = problems()
    assert (kinds, "'nightly'" in message) == (["slot_missed"], True)
    with try_lock(published, slots.SCHEDULER_LOCK):
        slots.claim(published, now, ["nightly"])
        assert problems()[0] == []
    assert problems()[0] == ["slot_missed"]


def test_a_slot_that_failed_before_its_night_is_a_problem_until_a_later_one(published, problems):
    slots.plan(published, {"nightly": (now := datetime.now(UTC))})
    slots.record(published, slots.claim(published, now, ["nightly"]), status="failed", error="Bad.")
    kinds, message = problems()
    assert (kinds, "failed. Bad." in message) == (["slot_failed"], True)
    night(published, "popularity")
    assert problems()[0] == []


def test_a_scheduler_without_a_night_is_a_problem_wherever_status_runs(
    segue, published, problems, caplog
):
    def start_scheduler(**schedules):
        scheduler = Scheduler(published, schedules, attempt=lambda slot: None)
        scheduler.start()
        scheduler.tick()

    start_scheduler(often=Schedule(job="refresh"))
    assert "no schedule for a night" in caplog.text
    kinds, message = problems()
    assert (kinds, "[schedules.nightly]" in message) == (["no_night_planned"], True)
    facts = [(row["what"], row["name"]) for row in segue("status", "--json").rows]
    assert facts == [("served", "popularity"), ("next slot", "often")]
    start_scheduler(often=Schedule(job="refresh"), other=Schedule())
    assert problems()[0] == []


def test_lists_older_than_max_age_are_a_problem_in_the_metrics_too(segue, published):
    result = segue("status", "--prometheus", "--max-age", "0s")
    assert (result.code, 'segue_problem{kind="stale"} 1' in result.out) == (1, True)


def test_promtool_accepts_the_metrics(segue, published, promtool):
    slots.plan(published, {'a "b"\\\n': datetime.now(UTC)})
    text = segue("status", "--prometheus").out
    subprocess.run([promtool, "check", "metrics"], input=text, text=True, check=True)
    assert 'segue_served_timestamp_seconds{model="popularity"} 1.' in text


def test_json_gives_each_age_in_seconds_too(segue, published):
    finished = datetime.now(UTC) - timedelta(days=3)
    execute(published, f"UPDATE runs SET finished_at = '{finished:%F %T}'")
    served, *next_slots = segue("status", "--json").rows
    assert (served["age"], served["age_seconds"] // 3600) == ("3d ago", 72)
    assert [slot["age_seconds"] <= 0 for slot in next_slots] == [True, True]
