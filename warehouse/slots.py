"""A slot is one time at which a schedule is due. The table, not any process, makes it run once.

A scheduler always stores the next slot ahead of time, so that one missed during downtime is
waiting when it starts again.
"""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, exists, select, update
from sqlalchemy.dialects import postgresql, sqlite

from warehouse.database import Database
from warehouse.schema.scheduling import slots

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

    The caller holds the schedulers' lock, so a slot that is `running` has lost its scheduler.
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


def record(database: Database, slot: Slot, **values: object) -> None:
    """Store how an attempt is going or went, unless the slot has moved on."""
    ours = (slots.c.id == slot.id) & (slots.c.attempts == slot.attempts)
    with database.write() as connection:
        connection.execute(update(slots).where(ours, slots.c.status == "running").values(values))
