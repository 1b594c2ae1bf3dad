"""Tables that affect what is served besides the lists: blocks, popular songs and erasures."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    false,
    func,
)

from warehouse.schema.base import Moment, belongs_to, entity, metadata

# A block hides one song or one artist from one playlist or one listener, or else from everyone.
blocks = entity(
    "blocks",
    Column("song_id", ForeignKey("songs.id", ondelete="CASCADE")),
    Column("artist_id", ForeignKey("artists.id", ondelete="CASCADE")),
    Column("playlist_id", ForeignKey("playlists.id", ondelete="CASCADE"), index=True),
    Column("expires_at", Moment),
    Column("reason", Text),
    # If true, a song's block covers its other versions, including those that are imported later.
    Column("with_versions", Boolean, nullable=False, server_default=false()),
    Column("listener_id", ForeignKey("listeners.id", ondelete="CASCADE"), index=True),
    Index(None, "song_id", "playlist_id"),
    Index(None, "artist_id", "playlist_id"),
    CheckConstraint("(song_id IS NULL) <> (artist_id IS NULL)", name="song_or_artist"),
    CheckConstraint("playlist_id IS NULL OR listener_id IS NULL", name="one_unit"),
    CheckConstraint(
        "expires_at IS NULL OR (typeof(expires_at) = 'text' AND julianday(expires_at) NOT NULL)",
        name="expires_at",
    ).ddl_if(dialect="sqlite"),
)

# These songs are served to a playlist or a listener that has no list yet.
popular_songs = Table(
    "popular_songs",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("rank", Integer, primary_key=True, autoincrement=False),
    Column("song_id", Integer, nullable=False),
    Column("unit", Text, primary_key=True),
)

# Each row records that someone's data was erased, but not whose. A model that is kept in memory is
# refitted when a new row appears.
erasures = entity("erasures", Column("erased_at", Moment, nullable=False))

# A token of the HTTP API is a listener's, or else an application's. Only its SHA-256 is stored.
tokens = entity(
    "tokens",
    Column("name", Text, nullable=False, unique=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("listener_id", ForeignKey("listeners.id", ondelete="CASCADE"), index=True),
    Column("created_at", Moment, nullable=False, server_default=func.current_timestamp()),
)


def applies_to(unit: str, unit_id: int) -> str:
    """Return the SQL condition that a block `b` is for everyone, or for this one unit."""
    return f"(coalesce(b.playlist_id, b.listener_id) IS NULL OR b.{unit}_id = {unit_id})"


def in_force(connection: Connection) -> str:
    """Return the SQL condition that a block has not expired.

    On SQLite, `expires_at` may be in any ISO format, so it is compared with `julianday`.
    """
    if connection.dialect.name == "sqlite":
        return "(expires_at IS NULL OR julianday(expires_at) > julianday('now'))"
    return "(expires_at IS NULL OR expires_at > now())"
