"""Tables that keep lists current: the log of changes, the fitted models, and the slots."""

from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKey,
    Identity,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from warehouse.schema.base import Moment, belongs_to, entity, metadata, one_of

# Triggers add a row when a playlist or a listener changes. A night or a refresh stamps the new rows
# with a higher number than any before, and then reads its data. So it has seen all up to its stamp.
changes = Table(
    "changes",
    metadata,
    Column("unit", Text, nullable=False),
    Column("unit_id", Integer, nullable=False),
    Column("stamp", Integer),
    # Nothing reads this, but PostgreSQL can publish a table's updates only if it has a key.
    Column("id", BigInteger().with_variant(Integer, "sqlite"), Identity(), primary_key=True),
    Index(None, "stamp", "unit", "unit_id"),
)

# A fit has a row for playlists, for listeners, or for both. `layout` is JSON that says how its
# arrays make up the model, and `digest` is a hash of that. Both are NULL, with a `reason`, if the
# model could not be stored. Its lists reflect all changes up to `stamp`, and obey `restrictions`,
# which is NULL if the model was fitted again and has not made its lists yet.
stored_models = Table(
    "stored_models",
    metadata,
    belongs_to("fit_id", "fits", primary_key=True),
    Column("unit", Text, primary_key=True),
    Column("stamp", Integer, nullable=False),
    Column("format", Text, nullable=False),
    Column("reason", Text),
    Column("layout", Text),
    Column("digest", Text),
    Column("restrictions", LargeBinary),
)

# The models of one run share arrays, which are named by a hash of their bytes and cut into parts.
stored_arrays = Table(
    "stored_arrays",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("unit", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("part", Integer, primary_key=True, autoincrement=False),
    Column("bytes", LargeBinary, nullable=False),
)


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
