"""The catalogue, and the results of runs."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

from warehouse.db.views import drop_views

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_catalogue()
    _create_results()


def downgrade() -> None:
    drop_views(op.get_bind())
    for table in ("timings", "metrics", "published", "lists", "fits", "runs"):
        op.drop_table(table)
    for table in ("ratings", "playlist_songs", "song_genres", "song_aliases"):
        op.drop_table(table)
    for table in ("listeners", "playlists", "songs", "genres", "artists"):
        op.drop_table(table)


def _create_catalogue() -> None:
    for table in ("artists", "genres"):
        _entity(
            table,
            sa.Column("name", sa.Text, nullable=False, unique=True),
            sa.CheckConstraint("name <> ''", name="name"),
        )
    _keyed(
        "songs",
        sa.Column("title", sa.Text),
        sa.Column(
            "artist_id", sa.Integer, sa.ForeignKey("artists.id", ondelete="SET NULL"), index=True
        ),
        sa.Column("credit", sa.Text),
    )
    _keyed("playlists", sa.Column("name", sa.Text), sa.Column("owner", sa.Text))
    _keyed("listeners")
    op.create_table(
        "song_aliases",
        sa.Column("alias", sa.Text, primary_key=True),
        _belongs_to("song_id", "songs", index=True),
    )
    op.create_table(
        "song_genres",
        _belongs_to("song_id", "songs", primary_key=True),
        _belongs_to("genre_id", "genres", primary_key=True, index=True),
    )
    op.create_table(
        "playlist_songs",
        _belongs_to("playlist_id", "playlists", primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        _belongs_to("song_id", "songs", index=True),
        sa.Column("added_at", sa.DateTime(timezone=True)),
        sa.CheckConstraint("position BETWEEN 0 AND 2147483647", name="position"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ratings",
        _belongs_to("listener_id", "listeners", primary_key=True),
        _belongs_to("song_id", "songs", primary_key=True, index=True),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("rated_at", sa.DateTime(timezone=True)),
        sa.CheckConstraint("rating BETWEEN -1000000 AND 1000000", name="rating"),
        sqlite_with_rowid=False,
    )


def _create_results() -> None:
    _entity(
        "runs",
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True)),
        sa.Column("error", sa.Text),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("settings", sa.Text, nullable=False),
        sa.Column("playlists", sa.Integer),
        sa.Column("songs", sa.Integer),
        sa.Column("entries", sa.BigInteger),
        sa.Column("fingerprint", sa.Text),
        sa.CheckConstraint("kind IN ('nightly', 'evaluation', 'tuning')", name="kind"),
        sa.CheckConstraint(
            "status IN ('running', 'published', 'completed', 'failed', 'rejected')", name="status"
        ),
    )
    _entity(
        "fits",
        _belongs_to("run_id", "runs", index=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("params", sa.Text, nullable=False),
    )
    op.create_table(
        "lists",
        sa.Column("fit_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("playlist_id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("song_ids", sa.ARRAY(sa.Integer).with_variant(sa.Text, "sqlite"), nullable=False),
        sa.Column("scores", sa.ARRAY(sa.REAL).with_variant(sa.Text, "sqlite"), nullable=False),
        sa.Column("origins", sa.Text, nullable=False),
    )
    op.create_table(
        "published",
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("fit_id", sa.Integer, sa.ForeignKey("fits.id"), nullable=False, unique=True),
    )
    _entity(
        "metrics",
        _belongs_to("fit_id", "fits", index=True),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("fold", sa.Integer),
        sa.Column("metric", sa.Text, nullable=False),
        sa.Column("k", sa.Integer),
        sa.Column("average", sa.Text, nullable=False),
        sa.Column("segment", sa.Text, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("ci_low", sa.Double),
        sa.Column("ci_high", sa.Double),
        sa.Column("n", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text),
    )
    _entity(
        "timings",
        _belongs_to("run_id", "runs", index=True),
        sa.Column("model", sa.Text),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )


def _entity(name: str, *items: SchemaItem) -> None:
    id_column = sa.Column("id", sa.Integer, sa.Identity(), primary_key=True)
    op.create_table(name, id_column, *items, sqlite_autoincrement=True)


def _keyed(name: str, *items: SchemaItem) -> None:
    _entity(
        name,
        sa.Column("source", sa.Text, nullable=False, server_default="default"),
        sa.Column("key", sa.Text, nullable=False),
        *items,
        sa.UniqueConstraint("key", "source"),
        sa.CheckConstraint("source <> ''", name="source"),
        sa.CheckConstraint("key <> ''", name="key"),
    )


def _belongs_to(name: str, parent: str, **options: Any) -> sa.Column[int]:
    reference = sa.ForeignKey(f"{parent}.id", ondelete="CASCADE")
    return sa.Column(name, sa.Integer, reference, nullable=False, **options)
