"""Health checks for monitoring: how the last night ended, and whether a slot was missed."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select

from warehouse.db.database import Database
from warehouse.operations.slots import is_being_attempted
from warehouse.results.runs import KILLED, find_killed_runs
from warehouse.schema.results import fits, runs
from warehouse.schema.scheduling import slots

ProblemKind = Literal[
    "no_night",
    "night_failed",
    "night_rejected",
    "model_failed",
    "slot_missed",
    "slot_failed",
    "stale",
]

SLOT_GRACE = timedelta(minutes=2)  # A scheduler looks for work at least every 30 seconds.


class Problem(NamedTuple):
    kind: ProblemKind
    reason: str


class LastNight(NamedTuple):
    """The newest nightly run that is no longer running."""

    id: int
    status: str
    started_at: datetime
    finished_at: datetime | None
    error: str | None
    failed_models: list[str]


class Health(NamedTuple):
    last_night: LastNight | None
    problems: list[Problem]


def read_health(database: Database, now: datetime) -> Health:
    killed, is_busy = find_killed_runs(database), is_being_attempted(database)
    with database.read() as connection:
        night = _last_night(connection, killed)
        problems = _problems_of_night(night) + _problems_of_slots(connection, now, is_busy)
    return Health(night, problems)


def _last_night(connection: Connection, killed: list[int]) -> LastNight | None:
    ended = (runs.c.status != "running") | runs.c.id.in_(killed)
    newest = select(runs).where(runs.c.kind == "nightly", ended).order_by(runs.c.id.desc())
    if not (run := connection.execute(newest.limit(1)).first()):
        return None
    failed = select(fits.c.model).where(fits.c.run_id == run.id, fits.c.error.is_not(None))
    status, error = ("failed", KILLED) if run.status == "running" else (run.status, run.error)
    models = sorted(connection.scalars(failed))
    return LastNight(run.id, status, run.started_at, run.finished_at, error, models)


def _problems_of_night(night: LastNight | None) -> list[Problem]:
    if night is None:
        return [Problem("no_night", "No night has finished yet.")]
    which = f"The last night, run {night.id},"
    if night.status == "failed":
        return [Problem("night_failed", f"{which} failed. {night.error}")]
    if night.status == "rejected":
        return [Problem("night_rejected", str(night.error))]
    if night.failed_models:
        names = " and ".join(night.failed_models)
        return [Problem("model_failed", f"{which} lost {names}. {night.error}")]
    return []


def _problems_of_slots(connection: Connection, now: datetime, is_busy: bool) -> list[Problem]:
    """Return the problems of each schedule's most recent due slot. Older slots are ignored."""
    other = slots.alias()
    latest = select(func.max(other.c.due_at)).where(
        other.c.schedule == slots.c.schedule, other.c.due_at <= now
    )
    query = (
        select(slots).where(slots.c.due_at == latest.scalar_subquery()).order_by(slots.c.schedule)
    )
    published = select(func.max(runs.c.started_at)).filter_by(kind="nightly", status="published")
    last_published = connection.scalar(published)

    problems = []
    for slot in connection.execute(query):
        which = f"The slot of the schedule {slot.schedule!r} for {slot.due_at:%F %H:%M} UTC"
        is_open = slot.status in ("waiting", "running")
        has_failed = slot.error or slot.status in ("failed", "skipped")
        # If the slot started a night, or a later night was published, the check of the last night
        # reports any problem instead.
        has_night = slot.run_id or (last_published and last_published > slot.due_at)
        if is_open and not is_busy and now - slot.not_before > SLOT_GRACE:
            reason = f"{which} was missed: the scheduler is not running."
            problems.append(Problem("slot_missed", reason))
        elif slot.status == "done" and slot.error:
            problems.append(Problem("slot_failed", f"{which} was not completed. {slot.error}"))
        elif has_failed and not has_night:
            reason = f"{which} failed. {slot.error or 'It was skipped.'}"
            problems.append(Problem("slot_failed", reason))
    return problems
