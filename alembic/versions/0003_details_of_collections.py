"""What files carry besides songs, where each genre came from, and which playlists are libraries."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table, columns in _new_columns().items():
        for column in columns:
            op.add_column(table, column)
    op.create_table(
        "rating_scales",
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("low", sa.Double, nullable=False),
        sa.Column("high", sa.Double, nullable=False),
        sa.CheckConstraint("low >= -1000000 AND low < high AND high <= 1000000", name="bounds"),
    )
    op.create_table(
        "genre_lookups",
        sa.Column(
            "song_id", sa.Integer, sa.ForeignKey("songs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("looked_up_at", sa.DateTime(timezone=True), nullable=False),
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("genre_lookups")
    op.drop_table("rating_scales")
    for table, columns in _new_columns().items():
        for column in columns:
            op.drop_column(table, column.name)


def _new_columns() -> dict[str, list[sa.Column[Any]]]:
    return {
        "songs": [sa.Column("location", sa.Text)],
        "song_genres": [sa.Column("source", sa.Text, nullable=False, server_default="import")],
        "playlists": [
            sa.Column("genre", sa.Text),
            sa.Column("modified_at", sa.DateTime(timezone=True)),
            sa.Column("is_library", sa.Boolean, nullable=False, server_default=sa.false()),
        ],
        "listeners": [
            sa.Column("age", sa.Integer),
            sa.Column("gender", sa.Text),
            sa.Column("occupation", sa.Text),
            sa.Column("zip_code", sa.Text),
        ],
    }
