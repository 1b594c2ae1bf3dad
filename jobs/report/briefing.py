"""The top of the page: what is served, how old it is, and what has gone wrong since."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from jobs.report.status import check_health, gather_facts
from jobs.settings import Settings
from jobs.settings.times import describe_duration
from warehouse.db.database import SqlDatabase
from warehouse.operations.health import OVER_A_NIGHT, Problem, ProblemKind
from warehouse.operations.run_log import LoggedRun, read_run
from warehouse.operations.status import Fact

Level = Literal["good", "warning", "bad"]

_HEADLINES: dict[ProblemKind, str] = {
    "no_night": "No night has finished yet",
    "night_failed": "The last night failed",
    "night_rejected": "The last night was rejected",
    "model_failed": "The last night lost a model",
    "night_hung": "A night seems to hang",
    "arm_not_served": "An arm of an A/B test is not served",
    "arm_stale": "An arm of an A/B test has old lists",
    "no_night_planned": "No night is planned",
    "slot_missed": "A scheduled job was missed",
    "slot_failed": "A scheduled job failed",
    "stale": "The served lists are too old",
}


class Briefing(NamedTuple):
    """`run` is the one that is served, and `since` has the later nights, newest first."""

    level: Level
    headline: str
    problems: list[Problem]
    served: list[Fact]
    run: LoggedRun | None
    since: list[LoggedRun]


def brief(
    database: SqlDatabase,
    settings: Settings,
    nights: list[LoggedRun],
    now: datetime,
    max_age: timedelta | None,
) -> Briefing:
    """The problems are those of `status`. `nights` are the latest ones, newest first."""
    facts = gather_facts(database, settings, now)
    problems = check_health(database, facts, now, max_age).problems
    served = [fact for fact in facts if fact.what == "served"]
    run = read_run(database, served[0].run_id or 0) if served else None
    oldest = min((fact.run_id or 0 for fact in served), default=0)
    since = [night for night in nights if night.id > oldest]
    age = max((now - fact.time for fact in served), default=timedelta())
    level: Level = "warning"
    if problems:
        level, headline = "bad", _HEADLINES[problems[0].kind]
    elif any(fact.what == "rolled back" for fact in facts):
        headline = "The last night was rolled back"
    elif max_age is None and age > OVER_A_NIGHT:  # That is no problem, but is pointed out.
        headline = f"The served lists are {describe_duration(age)} old"
    else:
        level, headline = "good", "All is well"
    return Briefing(level, headline, problems, served, run, since)
