"""What users bring: songs, playlists and ratings.

Other systems write here with plain INSERTs, so the constraints, not the importer, keep it sound.
A BETWEEN also refuses text on SQLite and NaN on PostgreSQL, since both sort above every number.
"""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)
from sqlalchemy.schema import SchemaItem

from warehouse.schema.base import Moment, belongs_to, entity, metadata, not_empty

DEFAULT_SOURCE = "default"
# The source of songs that are known by their names or a service's id, not by a collection's own id.
SHARED_SOURCE = "shared"
MAX_RATING = 1_000_000


def _keyed(name: str, *items: SchemaItem) -> Table:
    return entity(
        name,
        Column("source", Text, nullable=False, server_default=DEFAULT_SOURCE),
        Column("key", Text, nullable=False),
        *items,
        UniqueConstraint("key", "source"),  # Key first: a lookup that omits the source uses it too.
        not_empty("source"),
        not_empty("key"),
    )


artists = entity("artists", Column("name", Text, nullable=False, unique=True), not_empty("name"))

genres = entity("genres", Column("name", Text, nullable=False, unique=True), not_empty("name"))

songs = _keyed(
    "songs",
    Column("title", Text),
    Column("artist_id", ForeignKey("artists.id", ondelete="SET NULL"), index=True),
    Column("credit", Text),  # The whole credit, where it names more than the first artist.
    Column("location", Text),  # Its file's path or URL: the latest that an import gave.
)

# A shared song's other identifiers: services' ids, and the keys of songs merged into it.
song_aliases = Table(
    "song_aliases",
    metadata,
    Column("alias", Text, primary_key=True),
    belongs_to("song_id", "songs", index=True),
)

song_genres = Table(
    "song_genres",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    belongs_to("genre_id", "genres", primary_key=True, index=True),
    # import, discogs_dump, discogs_api, or inferred (from the artist's other songs).
    Column("source", Text, nullable=False, server_default="import"),
)

# The songs for which Discogs' API has given an answer, be it "no genre". A failure leaves no row.
genre_lookups = Table(
    "genre_lookups",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    Column("looked_up_at", Moment, nullable=False),
)

playlists = _keyed(
    "playlists",
    Column("name", Text),
    Column("owner", Text),
    Column("genre", Text),  # As its maker declared it.
    Column("modified_at", Moment),
    # All that someone owns or likes. It gets lists, but is no evidence that songs go together.
    Column("is_library", Boolean, nullable=False, server_default=false()),
    # Whether it has ever had that mark. If so, only the user changes `is_library` from then on.
    Column("was_library", Boolean, nullable=False, server_default=false()),
)

playlist_songs = Table(
    "playlist_songs",
    metadata,
    belongs_to("playlist_id", "playlists", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    belongs_to("song_id", "songs", index=True),
    Column("added_at", Moment),
    CheckConstraint("position BETWEEN 0 AND 2147483647", name="position"),
    sqlite_with_rowid=False,
)

listeners = _keyed(
    "listeners",
    Column("age", Integer),
    Column("gender", Text),
    Column("occupation", Text),
    Column("zip_code", Text),
)

# The lowest and highest rating that the listeners of a source can give.
rating_scales = Table(
    "rating_scales",
    metadata,
    Column("source", Text, primary_key=True),
    Column("low", Double, nullable=False),
    Column("high", Double, nullable=False),
    CheckConstraint(f"low >= -{MAX_RATING} AND low < high AND high <= {MAX_RATING}", name="bounds"),
)

ratings = Table(
    "ratings",
    metadata,
    belongs_to("listener_id", "listeners", primary_key=True),
    belongs_to("song_id", "songs", primary_key=True, index=True),
    Column("rating", Double, nullable=False),
    Column("rated_at", Moment),
    CheckConstraint(f"rating BETWEEN -{MAX_RATING} AND {MAX_RATING}", name="rating"),
    sqlite_with_rowid=False,
)
