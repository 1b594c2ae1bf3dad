import json
from pathlib import Path

import pytest

from tests.nights import night, shown_runs, songs_for
from tests.sql import execute, insert_playlists


@pytest.fixture
def published(database, url, monkeypatch, once):
    monkeypatch.setenv("SEGUE_DB", url)

    def fill():
        insert_playlists(database, {"1": "ab", "2": "bc"})
        night(database, "popularity,noisy_bayes")

    once(database, fill)
    return database


def test_status_tells_what_is_served_what_is_next_and_what_went_wrong(segue, published):
    execute(published, "DELETE FROM playlist_songs")
    assert segue("run").code == 1
    facts = [(row["what"], row["name"], row["run_id"]) for row in segue("status", "--json").rows]
    assert facts == [
        ("served", "noisy_bayes", 1),
        ("published", "popularity", 1),
        ("next slot", "nightly", None),
        ("next slot", "refresh", None),
        ("last error", "rejected", 2),
    ]


def test_max_age_makes_status_a_health_check(segue, published):
    assert segue("status", "--max-age", "1h").code == 0
    execute(published, "UPDATE runs SET finished_at = '2020-01-01 00:00:00'")
    assert segue("status", "--max-age", "1h").code == 1
    execute(published, "DELETE FROM published")
    assert segue("status", "--max-age", "1h").code == 1
    assert segue("status", "--max-age", "soon").code == 2


def test_rollback_and_publish(segue, published):
    night(published, "popularity,noisy_bayes")
    assert (segue("rollback").code, shown_runs(published)) == (0, [1])
    assert segue("rollback").code == 2
    assert (segue("publish", 2).code, shown_runs(published)) == (0, [2])


def test_blocks_are_added_listed_and_lifted(segue, published):
    [block] = segue("block", "--song", "c", "--until", "2d", "--reason", "licence", "--json").rows
    assert (block["song_key"], block["reason"], songs_for(published, "1")) == ("c", "licence", [])
    assert segue("block", "--json").rows == [block]
    assert segue("block", "--remove", block["id"], "--json").rows == []
    assert segue("block", "--song", "c", "--until", "2001-01-01").code == 2
    assert segue("block", "--playlist", "1").code == 2


def test_logs_are_json_on_request(segue, published):
    lines = segue("--log-format", "json", "run", "--models", "popularity").err.splitlines()
    levels = [json.loads(line)["level"] for line in lines]
    assert levels == ["info", "warning", "warning", "info", "info", "info"]


def test_an_unknown_key_deep_in_a_schedule_is_named(segue):
    Path("segue.toml").write_text('[[schedules.a.imports]]\nkind = "songs"\nfrm = "x"')
    assert "schedules.a.imports.0.frm: unknown key; the closest is from" in segue("status").err
