"""Tables for the input data: songs, playlists, ratings and plays.

Other systems write here with plain INSERTs, so validity is enforced by constraints and not only by
the importer. A BETWEEN check also rejects text on SQLite and NaN on PostgreSQL, because both sort
above every number.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    Double,
    ForeignKey,
    Identity,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
    false,
)
from sqlalchemy.schema import SchemaItem

from warehouse.schema.base import Moment, belongs_to, entity, metadata, not_empty, one_of

DEFAULT_SOURCE = "default"
# This source holds the songs that are identified by name or by a service's id, rather than by an id
# that is local to one collection.
SHARED_SOURCE = "shared"
MAX_RATING = 1_000_000
MAX_PLAYS = 1_000_000_000
YEARS = (1000, 2999)
SHORTEST_LISTEN_MS = 30_000


def _keyed(name: str, *items: SchemaItem) -> Table:
    return entity(
        name,
        Column("source", Text, nullable=False, server_default=DEFAULT_SOURCE),
        Column("key", Text, nullable=False),
        *items,
        # `key` comes first, so that a lookup without a source can use the index too.
        UniqueConstraint("key", "source"),
        not_empty("source"),
        not_empty("key"),
    )


artists = entity(
    "artists",
    Column("name", Text, nullable=False, unique=True),
    # Segue fills this in. It is the same for all spellings of one name.
    Column("folded_name", Text, index=True),
    not_empty("name"),
)

genres = entity("genres", Column("name", Text, nullable=False, unique=True), not_empty("name"))

songs = _keyed(
    "songs",
    Column("title", Text),
    Column("artist_id", ForeignKey("artists.id", ondelete="SET NULL"), index=True),
    Column("credit", Text),  # This is the full artist credit, if it names several artists.
    # This is the path or URL that everybody's exports may show. See also `song_locations`.
    Column("location", Text),
    Column("album", Text),
    Column("year", Integer, CheckConstraint(f"year BETWEEN {YEARS[0]} AND {YEARS[1]}", "year")),
    Column("duration", Double, CheckConstraint("duration BETWEEN 0 AND 1e9", "duration")),
    Column("flags", Text),  # They are separated by "|", as are those of `avoid` below.
    # This is the year that Discogs gave. Unless `year` differs from it, nobody else has given one.
    Column("discogs_year", Integer),
    # Segue fills these in. `whole_credit` is set if it names guests that `credit` lacks, and
    # `version_group` if the song has other versions: it is then the id of one of them.
    Column("whole_credit", Text),
    Column("version_group", Integer, index=True),
    Column("released", Date),  # `year` follows from it, and may be known without it.
)

# A shared song that was imported with several credits has a row here for each of them.
song_credits = Table(
    "song_credits",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    Column("credit", Text, primary_key=True),
)

# These credits need no guessing, because a file or a user has said who their artists are.
credit_splits = Table(
    "credit_splits",
    metadata,
    Column("credit", Text, primary_key=True),
    Column("artists", Text, nullable=False),  # A JSON array of names.
    Column("origin", Text, nullable=False, server_default="user"),
    one_of("origin", "import", "user"),
)

# Segue fills this in from the credits and titles.
song_artists = Table(
    "song_artists",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("name", Text, nullable=False),
    Column("folded_name", Text, nullable=False, index=True),  # It matches that of `artists`.
    Column("role", Text, nullable=False),
    one_of("role", "main", "guest"),
    sqlite_with_rowid=False,
)

# Its one row is a digest of the names from which Segue last filled in artists and versions.
names_digest = Table("names_digest", metadata, Column("digest", Text, primary_key=True))

# An alias is another identifier of a shared song: a service's id, or the key of a song that was
# merged into it.
song_aliases = Table(
    "song_aliases",
    metadata,
    Column("alias", Text, primary_key=True),
    belongs_to("song_id", "songs", index=True),
)

# A path or URL that came with someone's playlists, ratings or plays goes only into the exports for
# their source. `owner` is that playlist's owner or that listener's key, so that `forget` finds it.
song_locations = Table(
    "song_locations",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    Column("source", Text, primary_key=True),
    Column("location", Text, nullable=False),
    Column("owner", Text),
)

# An audio file that a scan has read. `modified` is in microseconds since 1970. The file is read
# again once that or its size differs.
song_files = Table(
    "song_files",
    metadata,
    Column("path", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    belongs_to("song_id", "songs", index=True),
    Column("size", BigInteger, nullable=False),
    Column("modified", BigInteger, nullable=False),
)

song_genres = Table(
    "song_genres",
    metadata,
    belongs_to("song_id", "songs", primary_key=True),
    belongs_to("genre_id", "genres", primary_key=True, index=True),
    # The source is import, discogs_dump, discogs_api, or inferred (from the artist's other songs).
    Column("source", Text, nullable=False, server_default="import"),
)

# A song has a row here once Discogs' API has answered for it, even with "no genre". A failed
# request leaves no row.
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
    Column("genre", Text),  # This is the genre that the playlist's creator declared.
    Column("modified_at", Moment),
    # A library holds all the songs that someone has liked or saved. It gets recommendations, but is
    # not used as evidence that songs go together.
    Column("is_library", Boolean, nullable=False, server_default=false()),
    # This is true if the playlist has ever been marked as a library. From then on, only the user
    # changes `is_library`.
    Column("was_library", Boolean, nullable=False, server_default=false()),
    Column("avoid", Text),  # No song with one of these flags is recommended for it.
    Index(None, "owner", "source"),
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
    Column("avoid", Text),
)

# A scale is the lowest and highest rating that the listeners of a source can give.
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

# A row is one play, or a count of plays. If `skipped` is NULL, a play shorter than
# `SHORTEST_LISTEN_MS` is a skip. If it is false, such a play was interrupted: it is neither a skip
# nor a listen. A like without a play has a count of 0. `stamp` says what a service's `played_at`
# marks, so that an import can recognise the same play in another service's export.
plays = Table(
    "plays",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), Identity(), primary_key=True),
    belongs_to("listener_id", "listeners"),
    belongs_to("song_id", "songs", index=True),
    Column("played_at", Moment),
    Column("plays", Integer, nullable=False, server_default="1"),
    Column("ms_played", BigInteger),
    Column("skipped", Boolean),
    Column("liked", Boolean),
    Column("stamp", Text),
    # Some exports date an offline play by this later time, at which the service heard of it.
    Column("synced_at", Moment),
    Index(None, "listener_id", "song_id"),
    Index(None, "listener_id", "played_at"),
    CheckConstraint("stamp IN ('start', 'start_minute', 'end', 'end_minute')", name="stamp"),
    CheckConstraint(f"plays BETWEEN 0 AND {MAX_PLAYS}", name="plays"),
    CheckConstraint("ms_played BETWEEN 0 AND 1e15", name="ms_played"),
)
