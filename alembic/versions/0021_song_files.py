"""The audio files that a scan has read, and the rule that keeps lists to songs with a file."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "song_files",
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("song_id", sa.Integer, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("modified", sa.BigInteger, nullable=False),
        sa.ForeignKeyConstraint(
            ["song_id"], ["songs.id"], op.f("fk_song_files_song_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("path", "source", name=op.f("pk_song_files")),
    )
    op.create_index(op.f("ix_song_files_song_id"), "song_files", ["song_id"])
    op.add_column(
        "runs", sa.Column("playable", sa.Boolean, nullable=False, server_default=sa.false())
    )
    if (connection := op.get_bind()).dialect.name == "postgresql":
        _grant_as_on_songs(connection)


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_column("runs", "playable")
    op.drop_table("song_files")


def _grant_as_on_songs(connection: sa.Connection) -> None:
    """A role that could read or import songs needs the same rights on the new table."""
    rights = sa.text("""
        SELECT privilege_type,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'songs'::regclass AND grantee <> relowner
    """)
    for right, role in connection.execute(rights).all():
        grant = f"GRANT {right} ON song_files TO {role}"
        connection.execute(sa.text(grant.replace(":", r"\:")))
