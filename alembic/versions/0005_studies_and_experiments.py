"""User studies, and A/B tests with their events."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

from warehouse.db.views import drop_views

revision = "0005"
down_revision = "0004"

_MOMENT = sa.DateTime(timezone=True)
_LEVELS = "'in_playlist', 'in_genre', 'out_of_genre'"


def upgrade() -> None:
    _create_designs()
    _create_responses()
    _create_experiments()


def downgrade() -> None:
    drop_views(op.get_bind())
    for table in (
        *("lifts", "events", "assignments", "buckets", "arms", "experiments"),
        *("study_statistics", "judgements", "choices", "answers", "steps", "participants"),
        *("trial_scores", "study_fits", "trial_songs", "trials", "studies"),
    ):
        op.drop_table(table)


def _create_designs() -> None:
    _create_entity(
        "studies",
        _required("name", sa.Text, unique=True),
        _required("task", sa.Text),
        *_optional(sa.Text, "design", "fingerprint"),
        _required("created_at", _MOMENT),
        sa.CheckConstraint("name <> ''", name="name"),
        sa.CheckConstraint("task IN ('completion', 'rating')", name="task"),
    )
    op.create_table(
        "trials",
        _belongs_to("study_id", "studies", primary_key=True),
        _key("trial", sa.Integer),
        _required("item", sa.Integer),
        _required("playlist_key", sa.Text),
        *_optional(sa.Text, "other_playlist_key"),
        _required("genre", sa.Text),
        _required("cues", sa.Integer),
    )
    op.create_table(
        "trial_songs",
        _belongs_to("study_id", "studies", primary_key=True),
        _key("trial", sa.Integer),
        _key("song_key", sa.Text),
        _required("place", sa.Integer),
        _required("level", sa.Text),
        _required("song_source", sa.Text),
        *_optional(sa.Text, "artist", "title"),
        sa.CheckConstraint(f"level IN ('cue', {_LEVELS})", name="level"),
    )
    _create_entity(
        "study_fits",
        _belongs_to("study_id", "studies", index=True),
        _required("model", sa.Text),
        _required("params", sa.Text),
        _required("stated", sa.Boolean),
    )
    op.create_table(
        "trial_scores",
        _belongs_to("study_fit_id", "study_fits", primary_key=True),
        _key("trial", sa.Integer),
        _key("song_key", sa.Text),
        *_optional(sa.Integer, "rank"),
        *_optional(sa.Double, "score"),
    )


def _create_responses() -> None:
    _create_entity(
        "participants",
        _belongs_to("study_id", "studies"),
        _required("key", sa.Text),
        _required("simulated", sa.Boolean, server_default=sa.false()),
        _required("imported", sa.Boolean, server_default=sa.false()),
        _required("pseudonym", sa.Text),
        *_optional(sa.Text, "assignment_id", "browser_hash"),
        *_optional(sa.Integer, "ordinal"),
        *_optional(sa.Text, "condition", "excluded", "code"),
        *_optional(_MOMENT, "started_at", "finished_at"),
        sa.UniqueConstraint("study_id", "key", "simulated"),
        sa.CheckConstraint("key <> ''", name="key"),
    )
    op.create_table(
        "steps",
        _belongs_to("participant_id", "participants", primary_key=True),
        _key("step", sa.Integer),
        _required("kind", sa.Text),
        _required("subject", sa.Text),
        *_optional(_MOMENT, "answered_at"),
        *_optional(sa.Double, "seconds"),
        *_optional(sa.Integer, "clicks"),
        sa.CheckConstraint("kind IN ('pretest', 'trial', 'check', 'survey')", name="kind"),
    )
    op.create_table(
        "answers",
        _belongs_to("participant_id", "participants", primary_key=True),
        _key("step", sa.Integer),
        _key("question", sa.Text),
        *_optional(sa.Text, "answer"),
        *_optional(sa.Boolean, "correct"),
    )
    op.create_table(
        "choices",
        _belongs_to("participant_id", "participants", primary_key=True),
        _key("trial", sa.Text),
        _key("song_key", sa.Text),
        *_optional(sa.Integer, "cues"),
        *_optional(sa.Text, "level"),
        _required("chosen", sa.Boolean),
        *_optional(sa.Integer, "position"),
        sa.CheckConstraint(f"level IN ({_LEVELS})", name="level"),
    )
    _create_entity(
        "judgements",
        _belongs_to("participant_id", "participants", index=True),
        _required("trial", sa.Text),
        *_optional(sa.Integer, "cues"),
        _required("model", sa.Text),
        *_optional(sa.Integer, "rank"),
        *_optional(sa.Text, "song_key"),
        _required("rating", sa.Double),
        *_optional(sa.Integer, "position"),
    )
    _create_entity(
        "study_statistics",
        _belongs_to("study_id", "studies", index=True),
        _required("simulated", sa.Boolean),
        _required("statistic", sa.Text),
        *_optional(sa.Text, "model"),
        _required("segment", sa.Text),
        *_optional(sa.Integer, "cues", "rank"),
        *_optional(sa.Double, "value"),
        _required("n", sa.Integer),
        *_optional(sa.Double, "sem", "df1", "df2", "p_value"),
        *_optional(sa.Text, "params", "reason"),
    )


def _create_experiments() -> None:
    _create_entity(
        "experiments",
        _required("name", sa.Text, unique=True),
        _required("unit", sa.Text),
        _required("salt", sa.Text),
        _required("share", sa.Double),
        _required("metric", sa.Text),
        _required("started_at", _MOMENT),
        *_optional(_MOMENT, "stopped_at"),
        sa.CheckConstraint("name <> ''", name="name"),
        sa.CheckConstraint("unit IN ('playlist', 'listener')", name="unit"),
    )
    _create_entity(
        "arms",
        _belongs_to("experiment_id", "experiments"),
        _required("arm", sa.Text),
        _required("model", sa.Text),
        _required("weight", sa.Double),
        sa.UniqueConstraint("experiment_id", "arm"),
    )
    op.create_table(
        "buckets",
        _key("unit", sa.Text),
        _key("bucket", sa.Integer),
        _belongs_to("experiment_id", "experiments"),
    )
    op.create_table(
        "assignments",
        _belongs_to("experiment_id", "experiments", primary_key=True),
        _key("unit_id", sa.Integer),
        _required("arm", sa.Text),
        sqlite_with_rowid=False,
    )
    _create_entity(
        "events",
        *_optional(sa.Text, "event_id"),
        _belongs_to("listener_id", "listeners", nullable=True, index=True),
        _belongs_to("playlist_id", "playlists", nullable=True, index=True),
        _required("kind", sa.Text),
        sa.Column(
            "song_id", sa.Integer, sa.ForeignKey("songs.id", ondelete="SET NULL"), index=True
        ),
        *_optional(sa.Double, "value"),
        *_optional(_MOMENT, "occurred_at"),
        _required("recorded_at", _MOMENT, server_default=sa.func.current_timestamp()),
        sa.CheckConstraint(
            "kind IN ('exposure', 'click', 'save', 'purchase', 'time')", name="kind"
        ),
        sa.CheckConstraint("listener_id IS NOT NULL OR playlist_id IS NOT NULL", name="unit"),
        sa.CheckConstraint("value BETWEEN -1000000000000 AND 1000000000000", name="value"),
    )
    _create_entity(
        "lifts",
        _belongs_to("arm_id", "arms", index=True),
        _required("metric", sa.Text),
        _required("n", sa.Integer),
        *_optional(sa.Double, "mean", "lift", "ci_low", "ci_high", "p_value", "p_holm"),
        *_optional(sa.Text, "verdict"),
        _required("effect", sa.Double),
        *_optional(sa.Double, "units_needed", "split_p_value"),
        *_optional(sa.Text, "reason"),
    )


def _create_entity(name: str, *items: SchemaItem) -> None:
    id_column = sa.Column("id", sa.Integer, sa.Identity(), primary_key=True)
    op.create_table(name, id_column, *items, sqlite_autoincrement=True)


def _belongs_to(name: str, parent: str, nullable: bool = False, **options: Any) -> sa.Column[int]:
    reference = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, reference, nullable=nullable, **options)


def _key(name: str, type_: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, primary_key=True, autoincrement=False)


def _required(name: str, type_: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False, **options)


def _optional(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_) for name in names]
