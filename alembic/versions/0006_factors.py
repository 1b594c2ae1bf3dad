"""The songs' factors of a fit, and the view stored_recommendations."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "factors",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        sa.Column("fit_id", sa.Integer, sa.ForeignKey("fits.id", ondelete="CASCADE"), index=True),
        sa.Column("fingerprint", sa.Text),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("params", sa.Text, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("song_ids", sa.LargeBinary, nullable=False),
        sa.Column("nonzero", sa.LargeBinary, nullable=False),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )


def downgrade() -> None:
    op.drop_table("factors")
