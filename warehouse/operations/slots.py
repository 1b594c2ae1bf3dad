"""A slot is one time at which a schedule is due. The table, not any process, makes it run once.

A scheduler always stores the next slot ahead of time, so that one missed during downtime is
waiting when it starts again.
"""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from warehouse.db.database import Database
from warehouse.db.locks import is_held
from warehouse.schema.results import runs
from warehouse.schema.scheduling import slots

SCHEDULER_LOCK = "schedule"  # A scheduler holds it from claiming a slot to the attempt's end.
ATTEMPT_LOCK = "attempt"  # An attempt holds it itself, because it may outlive its scheduler.

_OPEN = slots.c.status.in_(["waiting", "running"])


class Slot(NamedTuple):
    id: int
    schedule: str
    due_at: datetime
    attempts: int


def plan(database: Database, upcoming: Mapping[str, datetime]) -> None:
    """Store each schedule's next slot, unless another scheduler has."""
    with database.read() as connection:
        known = {*connection.execute(select(slots.c.schedule, slots.c.due_at).where(_OPEN))}
    rows = [
        {"schedule": name, "due_at": due, "not_before": due, "status": "waiting", "attempts": 0}
        for name, due in upcoming.items()
        if (name, due) not in known
    ]
    if rows:
        insert = sqlite.insert(slots) if database.is_sqlite else postgresql.insert(slots)
        with database.write() as connection:
            connection.execute(insert.on_conflict_do_nothing(), rows)


def forget_plans(database: Database, now: datetime, schedules: Collection[str]) -> None:
    """Drop what an earlier configuration may have planned: future slots, and other schedules'."""
    with database.write() as connection:
        stale = (slots.c.due_at > now) | slots.c.schedule.not_in(schedules)
        connection.execute(delete(slots).where(slots.c.status == "waiting", stale))


def claim(database: Database, now: datetime, schedules: Collection[str]) -> Slot | None:
    """Begin an attempt at a slot that is due. Of a schedule's overdue slots, the last one counts.

    The caller holds the schedulers' lock and has found no attempt under way, so a slot that is
    `running` has lost both.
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
        connection.execute(update(slots).where(_OPEN, superseded).values(status="skipped"))
        first = connection.scalar(due.order_by(slots.c.due_at, slots.c.id).limit(1))
        claimed = connection.execute(
            update(slots)
            .where(slots.c.id == first, _OPEN)
            .values(status="running", attempts=slots.c.attempts + 1)
            .returning(*slots.c[Slot._fields])
        ).first()
    return Slot(*claimed) if claimed else None


def next_retry(database: Database, now: datetime) -> datetime | None:
    """Return the next time after `now` at which a slot that failed is to be tried again."""
    waiting = (slots.c.status == "waiting") & (slots.c.attempts > 0) & (slots.c.not_before > now)
    with database.read() as connection:
        earliest: datetime | None = connection.scalar(
            select(func.min(slots.c.not_before)).where(waiting)
        )
    return earliest


def record(database: Database, slot: Slot, **values: object) -> None:
    """Store how an attempt is going or went, unless the slot has moved on."""
    ours = (slots.c.id == slot.id) & (slots.c.attempts == slot.attempts)
    with database.write() as connection:
        connection.execute(update(slots).where(ours, slots.c.status == "running").values(values))


def settle(database: Database) -> None:
    """Give each open slot whose night was published or rejected that night's outcome.

    The run is the record of what happened. Whatever became of the attempt afterwards, its slot is
    not tried again: the same data would give the same result.
    """
    decided = select(slots.c.id, runs.c.error).join(runs)
    decided = decided.where(_OPEN, runs.c.status.in_(["published", "rejected"]))
    with database.write() as connection:
        for slot_id, error in connection.execute(decided).all():
            outcome = {"status": "failed" if error else "done", "error": error}
            connection.execute(update(slots).filter_by(id=slot_id).values(outcome))


def is_being_attempted(database: Database) -> bool:
    """Whether some slot is being worked on, so that any other has to wait its turn."""
    with database.read() as connection:
        running = connection.scalar(select(exists().where(slots.c.status == "running")))
    return bool(running) and (is_held(database, SCHEDULER_LOCK) or is_held(database, ATTEMPT_LOCK))


def is_current(database: Database, slot: Slot) -> bool:
    """Whether the slot is still running, in this very attempt."""
    ours = select(slots.c.id).filter_by(id=slot.id, attempts=slot.attempts, status="running")
    with database.read() as connection:
        return connection.scalar(ours) is not None


def add_error(database: Database, slot: Slot, error: str) -> None:
    """Store something that went wrong after the slot's night. Its status stays."""
    joined = func.coalesce(slots.c.error + " ", "") + error
    with database.write() as connection:
        connection.execute(update(slots).filter_by(id=slot.id).values(error=joined))
