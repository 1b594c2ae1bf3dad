"""Lists for listeners, comparisons of models, and the winners of tuning."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, columns in _new_columns().items():
        for column in columns:
            op.add_column(table, column)
    op.create_table(
        "listener_lists",
        sa.Column("fit_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("listener_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("song_ids", sa.ARRAY(sa.Integer).with_variant(sa.Text, "sqlite"), nullable=False),
        sa.Column("scores", sa.ARRAY(sa.REAL).with_variant(sa.Text, "sqlite"), nullable=False),
        sa.Column("origins", sa.Text, nullable=False),
    )
    op.create_table(
        "comparisons",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _belongs_to("fit_id", "fits", index=True),
        _belongs_to("other_fit_id", "fits", index=True),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("metric", sa.Text, nullable=False),
        sa.Column("k", sa.Integer),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("segment", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("difference", sa.Double),
        sa.Column("ci_low", sa.Double),
        sa.Column("ci_high", sa.Double),
        sa.Column("n", sa.Integer, nullable=False),
        sa.Column("p_value", sa.Double),
        sa.Column("p_holm", sa.Double),
        sa.Column("verdict", sa.Text),
        sa.Column("reason", sa.Text),
        sa.CheckConstraint("kind IN ('hypothesis', 'exploratory')", name="kind"),
        sqlite_autoincrement=True,
    )
    op.create_table("winners", _belongs_to("metric_id", "metrics", primary_key=True))


def downgrade() -> None:
    drop_views(op.get_bind())
    for table in ("winners", "comparisons", "listener_lists"):
        op.drop_table(table)
    for table, columns in _new_columns().items():
        for column in columns:
            op.drop_column(table, column.name)


def _belongs_to(name: str, parent: str, **options: Any) -> sa.Column[int]:
    reference = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, reference, nullable=False, **options)


def _new_columns() -> dict[str, list[sa.Column[Any]]]:
    return {
        "runs": [
            sa.Column("listeners", sa.Integer),
            sa.Column("ratings", sa.BigInteger),
            sa.Column("listener_model", sa.Text),
        ],
        "fits": [
            sa.Column("for_playlists", sa.Boolean, nullable=False, server_default=sa.true()),
            sa.Column("for_listeners", sa.Boolean, nullable=False, server_default=sa.false()),
        ],
        "published": [
            sa.Column("serves_listeners", sa.Boolean, nullable=False, server_default=sa.false())
        ],
    }
