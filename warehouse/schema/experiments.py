"""Tables for A/B tests: their arms, the assigned units, logged events and measured lifts."""

from sqlalchemy import (
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    func,
    text,
)

from warehouse.schema.base import Moment, belongs_to, entity, metadata, not_empty, one_of

EVENT_KINDS = ("exposure", "click", "save", "purchase", "time", "dismiss")
# A query can use the small indexes of these events only if it has this very condition.
IS_FEEDBACK = "kind IN ('click', 'save', 'purchase', 'dismiss')"
MAX_EVENT_VALUE = 10**12

experiments = entity(
    "experiments",
    Column("name", Text, nullable=False, unique=True),
    Column("unit", Text, nullable=False),
    Column("salt", Text, nullable=False),
    Column("share", Double, nullable=False),
    Column("metric", Text, nullable=False),  # This is the deciding metric, chosen in advance.
    Column("started_at", Moment, nullable=False),
    Column("stopped_at", Moment),
    not_empty("name"),
    one_of("unit", "playlist", "listener"),
)

arms = entity(
    "arms",
    belongs_to("experiment_id", "experiments"),
    Column("arm", Text, nullable=False),  # Arms are named A (the control), B, C and so on.
    Column("model", Text, nullable=False),
    Column("weight", Double, nullable=False),  # This is the arm's share of the experiment's units.
    UniqueConstraint("experiment_id", "arm"),
)

# The times when an arm's model had no published lists, so that its units got the default model.
interruptions = Table(
    "interruptions",
    metadata,
    belongs_to("arm_id", "arms", primary_key=True),
    Column("began_at", Moment, primary_key=True),
    Column("ended_at", Moment),
)

# Each unit hashes to one bucket. The primary key lets only one running experiment hold a bucket.
buckets = Table(
    "buckets",
    metadata,
    Column("unit", Text, primary_key=True),
    Column("bucket", Integer, primary_key=True, autoincrement=False),
    belongs_to("experiment_id", "experiments"),
)

# Assignments are stored because SQLite has no hash function to compute them in a view.
assignments = Table(
    "assignments",
    metadata,
    belongs_to("experiment_id", "experiments", primary_key=True),
    Column("unit_id", Integer, primary_key=True, autoincrement=False),
    Column("arm", Text, nullable=False),
    sqlite_with_rowid=False,
)

# Events have no unique constraint, so that an application's retry never fails. The analysis drops
# duplicates.
events = entity(
    "events",
    Column("event_id", Text),
    Column("listener_id", ForeignKey("listeners.id", ondelete="CASCADE"), index=True),
    Column("playlist_id", ForeignKey("playlists.id", ondelete="CASCADE"), index=True),
    Column("kind", Text, nullable=False),
    Column("song_id", ForeignKey("songs.id", ondelete="SET NULL"), index=True),
    Column("value", Double),
    Column("occurred_at", Moment),
    Column("recorded_at", Moment, nullable=False, server_default=func.current_timestamp()),
    Column("shelf", Text),  # This and `rank` say where the song was shown.
    Column("rank", Integer, CheckConstraint("rank BETWEEN 0 AND 2147483647", name="rank")),
    *(
        Index(
            f"ix_events_feedback_of_{unit}s",
            *(f"{unit}_id", "song_id"),
            sqlite_where=text(IS_FEEDBACK),
            postgresql_where=text(IS_FEEDBACK),
        )
        for unit in ("listener", "playlist")
    ),
    Index(None, "occurred_at", "recorded_at"),
    one_of("kind", *EVENT_KINDS),
    CheckConstraint("listener_id IS NOT NULL OR playlist_id IS NOT NULL", name="unit"),
    CheckConstraint(f"value BETWEEN -{MAX_EVENT_VALUE} AND {MAX_EVENT_VALUE}", name="value"),
)

# `fingerprint` is that of the events which the rows of `lifts` were worked out from. `notes` say
# which units and events counted, one to a line.
experiment_analyses = Table(
    "experiment_analyses",
    metadata,
    belongs_to("experiment_id", "experiments", primary_key=True),
    Column("analysed_at", Moment, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("notes", Text, nullable=False),
)

lifts = entity(
    "lifts",
    belongs_to("arm_id", "arms", index=True),
    Column("metric", Text, nullable=False),
    Column("n", Integer, nullable=False),
    Column("mean", Double),
    Column("lift", Double),
    Column("ci_low", Double),
    Column("ci_high", Double),
    Column("p_value", Double),
    Column("p_holm", Double),
    Column("verdict", Text),
    Column("effect", Double, nullable=False),
    Column("units_needed", Double),
    Column("split_p_value", Double),
    Column("reason", Text),
)
