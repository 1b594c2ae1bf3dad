from datetime import UTC, datetime, timedelta

import pytest

from jobs.settings.schedules import Schedule
from jobs.settings.times import parse_duration


def times(cron, start, count, timezone="UTC"):
    schedule, time = Schedule(cron=cron, timezone=timezone), datetime.fromisoformat(start + "Z")
    return [f"{(time := schedule.next_after(time)).astimezone(UTC):%F %H:%M}" for _ in range(count)]


@pytest.mark.parametrize("cron", ["0 3 * * 0", "0 3 * * 7", "0 3 * * sun"])
def test_day_zero_is_sunday(cron):
    assert times(cron, "2027-01-01T00:00", 1) == ["2027-01-03 03:00"]


def test_either_the_day_of_the_month_or_the_weekday_is_enough():
    assert times("0 0 5 * 1", "2027-01-01T00:00", 2) == ["2027-01-04 00:00", "2027-01-05 00:00"]


def test_a_time_that_is_skipped_or_repeated_by_a_clock_change_is_due_once():
    spring = times("30 2 * * *", "2027-03-27T12:00", 2, "Europe/Berlin")
    autumn = times("30 2 * * *", "2027-10-30T12:00", 2, "Europe/Berlin")
    assert spring == ["2027-03-28 01:00", "2027-03-29 00:30"]
    assert autumn == ["2027-10-31 00:30", "2027-11-01 01:30"]
    assert times("30 2 * * *", "2027-10-31T01:10", 1, "Europe/Berlin") == ["2027-11-01 01:30"]


@pytest.mark.parametrize(
    "settings",
    [
        {"cron": "61 * * * *"},
        {"cron": "* * * * * *"},
        {"cron": "0 0 30 2 *"},
        {"timezone": "Mars/Olympus"},
        {"time_limit": 60},
        {"imports": [{"kind": "songs"}]},
    ],
)
def test_a_schedule_that_could_not_work_is_refused(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        Schedule(**settings)


def test_durations_have_units():
    assert parse_duration("1.5 Hours") == parse_duration("90m") == timedelta(minutes=90)
