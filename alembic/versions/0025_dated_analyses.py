"""When each A/B test and study was last analysed, and on what data."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0025"
down_revision = "0023"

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


def downgrade() -> None:
    drop_views(op.get_bind())
    for name in _PARENTS:
        op.drop_table(f"{name}_analyses")
