"""How often each fit lists each song, and the views of that and of each unit's served model."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "listed_songs",
        sa.Column("fit_id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("song_id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("times", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("fit_id", "song_id", name=op.f("pk_listed_songs")),
        sqlite_with_rowid=False,
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("listed_songs")
