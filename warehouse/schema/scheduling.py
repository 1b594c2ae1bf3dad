"""The times at which schedules are due, and what became of each."""

from sqlalchemy import Column, ForeignKey, Integer, Text, UniqueConstraint

from warehouse.schema.base import Moment, entity, one_of

slots = entity(
    "slots",
    Column("schedule", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    Column("not_before", Moment, nullable=False),  # `due_at`, or when to try again.
    Column("run_id", ForeignKey("runs.id", ondelete="SET NULL")),
    Column("error", Text),
    UniqueConstraint("schedule", "due_at"),
    one_of("status", "waiting", "running", "done", "failed", "skipped"),
)
