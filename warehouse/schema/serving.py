"""What decides the songs that an application shows, besides the lists themselves."""

from sqlalchemy import CheckConstraint, Column, Connection, ForeignKey, Index, Integer, Table, Text

from warehouse.schema.base import Moment, belongs_to, entity, metadata

# One song or one artist, in one playlist or (with no playlist) everywhere.
blocks = entity(
    "blocks",
    Column("song_id", ForeignKey("songs.id", ondelete="CASCADE")),
    Column("artist_id", ForeignKey("artists.id", ondelete="CASCADE")),
    Column("playlist_id", ForeignKey("playlists.id", ondelete="CASCADE"), index=True),
    Column("expires_at", Moment),
    Column("reason", Text),
    Index(None, "song_id", "playlist_id"),
    Index(None, "artist_id", "playlist_id"),
    CheckConstraint("(song_id IS NULL) <> (artist_id IS NULL)", name="song_or_artist"),
    CheckConstraint(
        "expires_at IS NULL OR (typeof(expires_at) = 'text' AND julianday(expires_at) NOT NULL)",
        name="expires_at",
    ).ddl_if(dialect="sqlite"),
)

# What a playlist made since the run is served. A song has a row for each release of it, itself
# included, and is not served to a playlist that holds any of them.
popular_songs = Table(
    "popular_songs",
    metadata,
    belongs_to("run_id", "runs", primary_key=True),
    Column("rank", Integer, primary_key=True, autoincrement=False),
    Column("release_id", Integer, primary_key=True, autoincrement=False),
    Column("song_id", Integer, nullable=False),
)

# A row for each time that someone's data was erased, and nothing on whose it was. A model that is
# kept in memory is fitted again when a row appears.
erasures = entity("erasures", Column("erased_at", Moment, nullable=False))


def in_force(connection: Connection) -> str:
    """A condition on `blocks`. On SQLite, an expiry may be written in any ISO form."""
    if connection.dialect.name == "sqlite":
        return "(expires_at IS NULL OR julianday(expires_at) > julianday('now'))"
    return "(expires_at IS NULL OR expires_at > now())"
