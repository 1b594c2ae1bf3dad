"""Plan and claim slots. A slot is one time at which a schedule is due.

The `slots` table, rather than any process, ensures that each slot runs once. A scheduler always
stores the next slot ahead of time, so that a slot missed during downtime is waiting when it
restarts.
"""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from warehouse.db.database import SqlDatabase
from warehouse.db.locks import is_held
from warehouse.schema.operations import slots
from warehouse.schema.results import runs

# A scheduler holds this lock from claiming a slot until the attempt ends.
SCHEDULER_LOCK = "schedule"
ATTEMPT_LOCK = "attempt"  # An attempt holds this lock itself, because it may outlive its scheduler.
# A scheduler without a night puts this in the `error` of each slot that it plans, until the slot's
# turn comes. So the health check knows of it without reading that scheduler's settings.
NO_NIGHT = (
    "The scheduler has no schedule for a night, so the models are never fitted again. "
    "Add [schedules.nightly] to its settings, and restart it."
)
# This is a slot's error, if an attempt has left one.
ERROR = func.nullif(slots.c.error, NO_NIGHT)

_OPEN = slots.c.status.in_(["waiting", "running"])


class Slot(NamedTuple):
    id: int
    schedule: str
    due_at: datetime
    attempts: int


def plan(
    database: SqlDatabase, upcoming: Mapping[str, datetime], *, has_night: bool = True
) -> None:
    """Store each schedule's next slot, unless it is already stored."""
    with database.read() as connection:
        known = {*connection.execute(select(slots.c.schedule, slots.c.due_at).where(_OPEN))}
    rows = [
        {"schedule": name, "due_at": due, "not_before": due, "status": "waiting", "attempts": 0}
        | {"error": None if has_night else NO_NIGHT}
        for name, due in upcoming.items()
        if (name, due) not in known
    ]
    if rows:
        insert = sqlite.insert(slots) if database.is_sqlite else postgresql.insert(slots)
        with database.write() as connection:
            connection.execute(insert.on_conflict_do_nothing(), rows)


def forget_plans(database: SqlDatabase, now: datetime, schedules: Collection[str]) -> None:
    """Delete waiting slots that lie in the future or belong to none of these schedules.

    They may have been planned under an earlier configuration.
    """
    with database.write() as connection:
        stale = (slots.c.due_at > now) | slots.c.schedule.not_in(schedules)
        connection.execute(delete(slots).where(slots.c.status == "waiting", stale))


def claim(database: SqlDatabase, now: datetime, schedules: Collection[str]) -> Slot | None:
    """Start an attempt at a due slot, if any. Skip all but a schedule's latest overdue slot.

    The caller must hold the scheduler lock and have checked that no attempt is in progress. A slot
    that is still `running` was therefore abandoned, and can be claimed again.
    """
    later = slots.alias()
    superseded = exists().where(
        later.c.schedule == slots.c.schedule, later.c.due_at > slots.c.due_at, later.c.due_at <= now
    )
    due = select(slots.c.id).where(
        _OPEN, slots.c.not_before <= now, slots.c.schedule.in_(schedules)
    )
    with database.read() as connection:
        if not connection.scalar(due.limit(1)):
            return None
    settle(database)
    with database.write() as connection:
        skip = update(slots).where(_OPEN, superseded).values(status="skipped", error=ERROR)
        connection.execute(skip)
        first = connection.scalar(due.order_by(slots.c.due_at, slots.c.id).limit(1))
        claimed = connection.execute(
            update(slots)
            .where(slots.c.id == first, _OPEN)
            .values(status="running", attempts=slots.c.attempts + 1, error=ERROR)
            .returning(*slots.c[Slot._fields])
        ).first()
    return Slot(*claimed) if claimed else None


def next_retry(database: SqlDatabase, now: datetime) -> datetime | None:
    """Return the next time after `now` at which a slot that failed is to be tried again."""
    waiting = (slots.c.status == "waiting") & (slots.c.attempts > 0) & (slots.c.not_before > now)
    with database.read() as connection:
        earliest: datetime | None = connection.scalar(
            select(func.min(slots.c.not_before)).where(waiting)
        )
    return earliest


def record(database: SqlDatabase, slot: Slot, **values: object) -> None:
    """Store an attempt's progress or outcome, unless the slot has since ended or been retried."""
    ours = (slots.c.id == slot.id) & (slots.c.attempts == slot.attempts)
    with database.write() as connection:
        connection.execute(update(slots).where(ours, slots.c.status == "running").values(values))


def finish_refresh(database: SqlDatabase, slot: Slot) -> None:
    """Close a refresh's slot, and delete its schedule's earlier ones, which would add up."""
    record(database, slot, status="done", error=None)
    earlier = (slots.c.schedule == slot.schedule) & (slots.c.due_at < slot.due_at)
    with database.write() as connection:
        connection.execute(delete(slots).where(earlier, slots.c.run_id.is_(None)))


def skip_refresh(database: SqlDatabase, slot: Slot) -> None:
    """Close a refresh's slot as neither a success nor a failure, and delete earlier such slots."""
    record(database, slot, status="skipped")
    earlier = (slots.c.schedule == slot.schedule) & (slots.c.due_at < slot.due_at)
    with database.write() as connection:
        connection.execute(delete(slots).where(earlier).filter_by(status="skipped", error=None))


def settle(database: SqlDatabase) -> None:
    """Close each open slot whose night was published or rejected, using that night's outcome.

    Such a slot is never retried, even if its attempt failed later, because the same data would give
    the same result.
    """
    decided = select(slots.c.id, runs.c.error).join(runs)
    decided = decided.where(_OPEN, runs.c.status.in_(["published", "rejected"]))
    with database.write() as connection:
        for slot_id, error in connection.execute(decided).all():
            outcome = {"status": "failed" if error else "done", "error": error}
            connection.execute(update(slots).filter_by(id=slot_id).values(outcome))


def is_being_attempted(database: SqlDatabase) -> bool:
    """Return whether an attempt at any slot is in progress, so that other slots must wait.

    No slot need be `running`, because a night's slot is closed before its report is written.
    """
    return is_held(database, SCHEDULER_LOCK) or is_held(database, ATTEMPT_LOCK)


def is_current(database: SqlDatabase, slot: Slot) -> bool:
    """Return whether the slot is still running and no later attempt has claimed it."""
    ours = select(slots.c.id).filter_by(id=slot.id, attempts=slot.attempts, status="running")
    with database.read() as connection:
        return connection.scalar(ours) is not None


def add_error(database: SqlDatabase, slot: Slot, error: str) -> None:
    """Append an error that occurred after the slot's night, without changing the slot's status."""
    joined = func.coalesce(slots.c.error + " ", "") + error
    with database.write() as connection:
        connection.execute(update(slots).filter_by(id=slot.id).values(error=joined))
