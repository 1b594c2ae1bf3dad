"""The weights that `blend` learns, and the songs and artists most like each other."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    integers = sa.ARRAY(sa.Integer).with_variant(sa.Text, "sqlite")
    reals = sa.ARRAY(sa.REAL).with_variant(sa.Text, "sqlite")
    op.create_table(
        "similar_song_lists",
        sa.Column("fit_id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("song_id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("song_ids", integers, nullable=False),
        sa.Column("scores", reals, nullable=False),
        sa.Column("origins", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("fit_id", "song_id", name=op.f("pk_similar_song_lists")),
    )
    op.create_table(
        "similar_artist_lists",
        sa.Column("fit_id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("number", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folded_name", sa.Text, nullable=False),
        sa.Column("others", integers, nullable=False),
        sa.Column("scores", reals, nullable=False),
        sa.PrimaryKeyConstraint("fit_id", "number", name=op.f("pk_similar_artist_lists")),
    )
    op.create_index(op.f("ix_similar_artist_lists_name"), "similar_artist_lists", ["name"])
    op.create_table(
        "weights",
        sa.Column("fit_id", sa.Integer, nullable=False),
        sa.Column("term", sa.Text, nullable=False),
        sa.Column("context", sa.Text, nullable=False),
        sa.Column("signal", sa.Text, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sa.Column("importance", sa.Double),
        sa.ForeignKeyConstraint(
            ["fit_id"], ["fits.id"], op.f("fk_weights_fit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_id", "term", "context", name=op.f("pk_weights")),
    )


def downgrade() -> None:
    drop_views(op.get_bind())
    for table in ("weights", "similar_artist_lists", "similar_song_lists"):
        op.drop_table(table)
