"""Report the status of runs, lists and schedules, and check that they are healthy."""

from datetime import datetime, timedelta

from jobs.settings import Settings
from jobs.settings.times import describe_duration
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.operations.health import Health, Problem, read_health
from warehouse.operations.status import Fact, read_status
from warehouse.wording import call


def gather_facts(database: SqlDatabase, settings: Settings, now: datetime) -> list[Fact]:
    """Return the stored status and each schedule's next slot, with errors last."""
    facts = [
        fact._replace(detail="overdue: the scheduler is busy, or not running")
        if fact.what == "next slot" and fact.time < now and not fact.detail
        else fact
        for fact in read_status(database)
    ]
    # A scheduler that has planned slots may have other settings than these.
    if not any(fact.what == "next slot" for fact in facts):
        facts += [
            Fact(
                "next slot", name, None, each.next_after(now), f"once {call('schedule')} is started"
            )
            for name, each in settings.schedules.items()
        ]
    return sorted(facts, key=lambda fact: fact.what.endswith("error"))


def as_rows(facts: list[Fact], now: datetime) -> Rows:
    """Return the facts as a table, with the age of each."""

    def age(time: datetime) -> str:
        return ("{} ago" if time <= now else "in {}").format(describe_duration(now - time))

    return Rows(
        ["what", "name", "run_id", "time", "age", "detail", "age_seconds"],
        [
            (what, name, run_id, time.replace(microsecond=0), age(time), detail, seconds)
            for what, name, run_id, time, detail in facts
            for seconds in [round((now - time).total_seconds())]
        ],
    )


def check_health(
    database: SqlDatabase, facts: list[Fact], now: datetime, max_age: timedelta | None
) -> Health:
    """Return the health check's result. Served lists older than `max_age` count as a problem."""
    health = read_health(database, now)
    if max_age is not None and (reason := _staleness(facts, now, max_age)):
        health.problems.append(Problem("stale", reason))
    return health


def _staleness(facts: list[Fact], now: datetime, max_age: timedelta) -> str | None:
    """Return a message if the served lists are missing or older than `max_age`."""
    served = min((f for f in facts if f.what == "served"), key=lambda f: f.time, default=None)
    if served is None:
        return "Nothing is published yet."
    if now - served.time > max_age:
        return (
            f"The served lists of {served.name} are {describe_duration(now - served.time)} old, "
            f"which is more than {describe_duration(max_age)}."
        )
    return None
