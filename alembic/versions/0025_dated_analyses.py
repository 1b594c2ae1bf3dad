"""When each A/B test and study was last analysed, and when an A/B test was interrupted."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0025"
down_revision = "0024"

_PARENTS = {"experiment": "experiments", "study": "studies"}


def upgrade() -> None:
    for name, parent in _PARENTS.items():
        table, key = f"{name}_analyses", f"{name}_id"
        op.create_table(
            table,
            sa.Column(key, sa.Integer, nullable=False),
            sa.Column("analysed_at", sa.DateTime(timezone=True), nullable=False),
            sa.Column("fingerprint", sa.Text, nullable=False),
            *[sa.Column("notes", sa.Text, nullable=False)] * (name == "experiment"),
            sa.PrimaryKeyConstraint(key, name=op.f(f"pk_{table}")),
            sa.ForeignKeyConstraint(
                [key], [f"{parent}.id"], op.f(f"fk_{table}_{key}"), ondelete="CASCADE"
            ),
        )
    op.create_table(
        "interruptions",
        sa.Column("arm_id", sa.Integer, nullable=False),
        sa.Column("began_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("arm_id", "began_at", name=op.f("pk_interruptions")),
        sa.ForeignKeyConstraint(
            ["arm_id"], ["arms.id"], op.f("fk_interruptions_arm_id"), ondelete="CASCADE"
        ),
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("interruptions")
    for name in _PARENTS:
        op.drop_table(f"{name}_analyses")
