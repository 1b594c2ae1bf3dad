"""Listening history: plays, skips and likes."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "plays",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), sa.Identity()),
        sa.Column("listener_id", sa.Integer, nullable=False),
        sa.Column("song_id", sa.Integer, nullable=False),
        sa.Column("played_at", sa.DateTime(timezone=True)),
        sa.Column("plays", sa.Integer, nullable=False, server_default="1"),
        sa.Column("ms_played", sa.BigInteger),
        sa.Column("skipped", sa.Boolean),
        sa.Column("liked", sa.Boolean),
        sa.Column("stamp", sa.Text),
        sa.CheckConstraint(
            "stamp IN ('start', 'start_minute', 'end', 'end_minute')", name=op.f("ck_plays_stamp")
        ),
        sa.CheckConstraint("plays BETWEEN 0 AND 1000000000", name=op.f("ck_plays_plays")),
        sa.CheckConstraint("ms_played BETWEEN 0 AND 1e15", name=op.f("ck_plays_ms_played")),
        sa.ForeignKeyConstraint(
            ["listener_id"], ["listeners.id"], op.f("fk_plays_listener_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["song_id"], ["songs.id"], op.f("fk_plays_song_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plays")),
    )
    op.create_index(op.f("ix_plays_listener_id_song_id"), "plays", ["listener_id", "song_id"])
    op.create_index(op.f("ix_plays_song_id"), "plays", ["song_id"])
    op.create_index(op.f("ix_plays_listener_id_played_at"), "plays", ["listener_id", "played_at"])
    if op.get_bind().dialect.name == "postgresql":
        _grant_as_on_ratings()


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_table("plays")


def _grant_as_on_ratings() -> None:
    """A role that could read or write ratings needs the same rights on plays."""
    rights = sa.text("""
        SELECT privilege_type,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'ratings'::regclass AND grantee <> relowner
    """)
    connection = op.get_bind()
    for right, role in connection.execute(rights).all():
        connection.execute(sa.text(f"GRANT {right} ON plays TO {role}".replace(":", r"\:")))
