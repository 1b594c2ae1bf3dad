"""Serving, blocks, rollback, the gate's scores and the scheduler's slots."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from warehouse.db.database import is_sqlite
from warehouse.db.views import drop_views

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table, columns in _new_columns().items():
        for column in columns:
            op.add_column(table, column)
    _describe_earlier_runs()
    _create_serving()
    op.create_table(
        "playlist_scores",
        sa.Column(
            "fit_id", sa.Integer, sa.ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("playlist_source", sa.Text, primary_key=True),
        sa.Column("playlist_key", sa.Text, primary_key=True),
        sa.Column("k", sa.Integer, nullable=False),
        sa.Column("ndcg", sa.Double, nullable=False),
    )
    op.create_table(
        "slots",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        sa.Column("schedule", sa.Text, nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("status", sa.Text, nullable=False, index=True),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("not_before", sa.DateTime(timezone=True), nullable=False),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="SET NULL")),
        sa.Column("error", sa.Text),
        sa.UniqueConstraint("schedule", "due_at"),
        sa.CheckConstraint(
            "status IN ('waiting', 'running', 'done', 'failed', 'skipped')", name="status"
        ),
        sqlite_autoincrement=True,
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    for table in ("slots", "playlist_scores", "popular_songs", "blocks"):
        op.drop_table(table)
    for table, columns in _new_columns().items():
        for column in columns:
            op.drop_column(table, column.name)


def _new_columns() -> dict[str, list[sa.Column[Any]]]:
    return {
        "runs": [
            sa.Column("process", sa.Text),
            sa.Column("default_model", sa.Text),
            sa.Column("top", sa.Integer),
            sa.Column("rolled_back_at", sa.DateTime(timezone=True)),
        ],
        "fits": [
            sa.Column("has_lists", sa.Boolean, nullable=False, server_default=sa.false()),
            sa.Column("error", sa.Text),
        ],
        "published": [sa.Column("served", sa.Boolean, nullable=False, server_default=sa.false())],
    }


def _describe_earlier_runs() -> None:
    op.execute("""
        UPDATE fits SET has_lists = true
        WHERE run_id IN (SELECT id FROM runs WHERE status = 'published')
    """)
    setting = "CAST(settings AS json) -> 'run' ->> '{}'"
    if is_sqlite(op.get_bind()):  # It has those operators only from version 3.38.
        setting = "json_extract(settings, '$.run.{}')"
    op.execute(f"""
        UPDATE runs SET default_model = {setting.format("default_model")},
                        top = CAST({setting.format("top")} AS integer)
    """)
    op.execute("""
        UPDATE published SET served = true WHERE model = (
            SELECT model FROM published
            ORDER BY model = (SELECT default_model FROM runs ORDER BY id DESC LIMIT 1) DESC, fit_id
            LIMIT 1
        )
    """)


def _create_serving() -> None:
    readable_expiry = sa.CheckConstraint(
        "expires_at IS NULL OR (typeof(expires_at) = 'text' AND julianday(expires_at) NOT NULL)",
        name="expires_at",
    )
    op.create_table(
        "blocks",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        sa.Column("song_id", sa.Integer, sa.ForeignKey("songs.id", ondelete="CASCADE")),
        sa.Column("artist_id", sa.Integer, sa.ForeignKey("artists.id", ondelete="CASCADE")),
        sa.Column(
            "playlist_id", sa.Integer, sa.ForeignKey("playlists.id", ondelete="CASCADE"), index=True
        ),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
        sa.Column("reason", sa.Text),
        sa.Index(None, "song_id", "playlist_id"),
        sa.Index(None, "artist_id", "playlist_id"),
        sa.CheckConstraint("(song_id IS NULL) <> (artist_id IS NULL)", name="song_or_artist"),
        *([readable_expiry] if is_sqlite(op.get_bind()) else []),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "popular_songs",
        sa.Column(
            "run_id", sa.Integer, sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("rank", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("release_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("song_id", sa.Integer, nullable=False),
    )
