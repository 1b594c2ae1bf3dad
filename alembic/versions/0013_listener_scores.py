"""What the gate needs to guard listeners' lists: each run's plays, and each listener's NDCG."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("runs", sa.Column("plays", sa.BigInteger))
    key = "fit_id", "listener_source", "listener_key"
    op.create_table(
        "listener_scores",
        sa.Column("fit_id", sa.Integer, nullable=False),
        sa.Column("listener_source", sa.Text, nullable=False),
        sa.Column("listener_key", sa.Text, nullable=False),
        sa.Column("k", sa.Integer, nullable=False),
        sa.Column("ndcg", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(
            ["fit_id"], ["fits.id"], op.f("fk_listener_scores_fit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint(*key, name=op.f("pk_listener_scores")),
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("listener_scores")
    op.execute("ALTER TABLE runs DROP COLUMN plays")
