"""A song's album, year, duration, flags, artists and versions, and the flags that people avoid.

The artists and versions are filled in once the last migration has run, by `env.py`.
"""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0010"
down_revision = "0009"

_COLUMNS = {
    "artists": {"folded_name": "TEXT"},
    "songs": {
        "album": "TEXT",
        "year": "INTEGER CONSTRAINT ck_songs_year CHECK (year BETWEEN 1000 AND 2999)",
        "duration": "{double} CONSTRAINT ck_songs_duration CHECK (duration BETWEEN 0 AND 1e9)",
        "flags": "TEXT",
        "discogs_year": "INTEGER",
        "whole_credit": "TEXT",
        "version_group": "INTEGER",
    },
    "playlists": {"avoid": "TEXT"},
    "listeners": {"avoid": "TEXT"},
    "blocks": {"with_versions": "BOOLEAN NOT NULL DEFAULT {false}"},
}
_INDEXES = [("artists", "folded_name"), ("songs", "version_group"), ("song_artists", "folded_name")]
_TABLES = ["song_credits", "credit_splits", "song_artists", "names_digest"]


def upgrade() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    words = {"double": "DOUBLE" if is_sqlite else "DOUBLE PRECISION"}
    words["false"] = "0" if is_sqlite else "false"
    for table, columns in _COLUMNS.items():
        for name, definition in columns.items():
            op.execute(f"ALTER TABLE {table} ADD COLUMN {name} {definition.format(**words)}")
    op.create_table(
        "song_credits",
        sa.Column("song_id", sa.Integer, nullable=False),
        sa.Column("credit", sa.Text, nullable=False),
        _belongs_to_a_song("song_credits"),
        sa.PrimaryKeyConstraint("song_id", "credit", name=op.f("pk_song_credits")),
    )
    op.create_table(
        "credit_splits",
        sa.Column("credit", sa.Text, nullable=False),
        sa.Column("artists", sa.Text, nullable=False),
        sa.Column("origin", sa.Text, nullable=False, server_default="user"),
        sa.CheckConstraint("origin IN ('import', 'user')", name=op.f("ck_credit_splits_origin")),
        sa.PrimaryKeyConstraint("credit", name=op.f("pk_credit_splits")),
    )
    op.create_table(
        "song_artists",
        sa.Column("song_id", sa.Integer, nullable=False),
        sa.Column("position", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("folded_name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.CheckConstraint("role IN ('main', 'guest')", name=op.f("ck_song_artists_role")),
        _belongs_to_a_song("song_artists"),
        sa.PrimaryKeyConstraint("song_id", "position", name=op.f("pk_song_artists")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "names_digest",
        sa.Column("digest", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_names_digest")),
    )
    for table, column in _INDEXES:
        op.create_index(op.f(f"ix_{table}_{column}"), table, [column])
    if not is_sqlite:
        _grant_as_on_songs()


def downgrade() -> None:
    drop_views(op.get_bind())
    for table, column in _INDEXES:
        op.drop_index(op.f(f"ix_{table}_{column}"), table)
    for table in _TABLES:
        op.drop_table(table)
    for table, columns in _COLUMNS.items():
        for name in columns:
            op.execute(f"ALTER TABLE {table} DROP COLUMN {name}")


def _belongs_to_a_song(table: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"fk_{table}_song_id")
    return sa.ForeignKeyConstraint(["song_id"], ["songs.id"], name, ondelete="CASCADE")


def _grant_as_on_songs() -> None:
    """A role that could read or import songs needs the same rights on the new tables."""
    rights = sa.text("""
        SELECT privilege_type,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'songs'::regclass AND grantee <> relowner
    """)
    connection = op.get_bind()
    for right, role in connection.execute(rights).all():
        grant = f"GRANT {right} ON {', '.join(_TABLES)} TO {role}"
        connection.execute(sa.text(grant.replace(":", r"\:")))
