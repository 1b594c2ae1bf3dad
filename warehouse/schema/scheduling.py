"""The table of slots. A slot is one time at which a schedule is due, with its outcome."""

from sqlalchemy import Column, ForeignKey, Integer, Text, UniqueConstraint

from warehouse.schema.base import Moment, entity, one_of

slots = entity(
    "slots",
    Column("schedule", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False),
    # This equals `due_at`, or the time of the next retry.
    Column("not_before", Moment, nullable=False),
    Column("run_id", ForeignKey("runs.id", ondelete="SET NULL")),
    Column("error", Text),
    UniqueConstraint("schedule", "due_at"),
    one_of("status", "waiting", "running", "done", "failed", "skipped"),
)
