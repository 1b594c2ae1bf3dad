"""Define the common form in which the reader of every format passes rows to the loader."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from warehouse.songs.names import MAX_KEY_LENGTH

CatalogueKind = Literal["playlists", "songs", "ratings", "plays"]
RowKind = Literal[CatalogueKind, "responses", "events"]
# A service's download may also say what its listener has banned or voted down.
StreamKind = Literal[RowKind, "dislikes"]
Scale = tuple[float, float]  # The lowest and the highest rating.
Row = Sequence[int | str | None]

MAX_TEXT_LENGTH = 4_000

ARTIST_SEPARATOR = "\x1f"  # It joins `artist_list` and `other_credits`, as no name holds it.
PRIVATE_PLAY = "private play"  # The cell `skip` of a play that is not to count as taste.

# A value that cannot be read in one of these columns is left out, and never makes its row bad.
DETAILS = (
    "album",
    "year",  # A year, or a date that holds one.
    "released",  # The same. A song keeps the day, if either of them has one.
    "duration",  # In seconds, or as m:ss or h:mm:ss.
    "duration_ms",
    "flags",  # They are separated by "|", as are those in `avoid`.
    "explicit",  # True or false. If true, the song gets the flag "explicit".
    "avoid",  # The flags that the row's playlist or listener is not to be served.
)

# These are the canonical columns, each with the maximum length of its cells.
CATALOGUE_COLUMNS = {
    "playlist_id": MAX_KEY_LENGTH,
    "playlist_name": MAX_TEXT_LENGTH,
    "owner": MAX_TEXT_LENGTH,
    # This tells apart playlists of one stream that have the same owner and name.
    "occurrence": MAX_TEXT_LENGTH,
    "playlist_genre": MAX_KEY_LENGTH,  # This describes the playlist, not its songs.
    "modified_at": MAX_TEXT_LENGTH,
    # This is the time of an event. It is listed here because all dates are parsed together.
    "occurred_at": MAX_TEXT_LENGTH,
    "library": MAX_TEXT_LENGTH,  # Any text marks the playlist as a library.
    "position": MAX_TEXT_LENGTH,
    "added_at": MAX_TEXT_LENGTH,
    "listener_id": MAX_KEY_LENGTH,
    "username": MAX_KEY_LENGTH,  # It is the listener, unless an option renames the only one.
    "rating": MAX_TEXT_LENGTH,
    "rated_at": MAX_TEXT_LENGTH,
    **dict.fromkeys(["played_at", "plays", "ms_played", "skipped", "liked"], MAX_TEXT_LENGTH),
    "stamp": MAX_TEXT_LENGTH,  # What `played_at` marks, in the words of the table `plays`.
    "reason_end": MAX_TEXT_LENGTH,  # Why a play ended, in Spotify's words.
    "time_of_day": MAX_TEXT_LENGTH,  # It completes a `played_at` or `rated_at` that is a date.
    **dict.fromkeys(["incognito_mode", "offline", "offline_timestamp"], MAX_TEXT_LENGTH),
    "may_be_podcast": MAX_TEXT_LENGTH,  # Any text says that the format does not mark episodes.
    "reaction": MAX_TEXT_LENGTH,  # A dislike is a "block" or a "dismiss".
    "banned_artist": MAX_KEY_LENGTH,  # A dislike has this in place of a song.
    "msid": MAX_TEXT_LENGTH,  # ListenBrainz's id for one spelling of a song's names.
    "song_id": MAX_KEY_LENGTH,
    "track_id": MAX_KEY_LENGTH,  # It is read as a Spotify id if it looks like one, else as song_id.
    "spotify_id": MAX_TEXT_LENGTH,
    "isrc": MAX_TEXT_LENGTH,
    "mbid": MAX_TEXT_LENGTH,
    "artist": MAX_KEY_LENGTH,
    "credit": MAX_TEXT_LENGTH,  # The whole credit, where `artist` is only the first artist.
    "artist_list": MAX_TEXT_LENGTH,  # The credit's artists, if the format tells them apart.
    "other_credits": MAX_TEXT_LENGTH,  # Other inputs may give any of these as the song's artist.
    "title": MAX_TEXT_LENGTH,
    "link_name": MAX_TEXT_LENGTH,  # The end of a link, which stands in for a missing id and names.
    **dict.fromkeys(DETAILS, MAX_TEXT_LENGTH),
    "genres": MAX_TEXT_LENGTH,
    "location": MAX_TEXT_LENGTH,  # The song's file path or URL.
    "skip": MAX_TEXT_LENGTH,  # If the row is not a song, this says what it is: "podcast episode".
}
_OF_RESPONSES = "study participant trial cues song_key level chosen model rank simulated excluded"
_OF_EVENTS = "event_id kind value shelf"
COLUMNS = CATALOGUE_COLUMNS | dict.fromkeys(f"{_OF_RESPONSES} {_OF_EVENTS}".split(), MAX_KEY_LENGTH)


class Listener(NamedTuple):
    """A listener's demographic details, as MovieLens gives them."""

    key: str
    age: int | None
    gender: str
    occupation: str
    zip_code: str


@dataclass(frozen=True)
class Stream:
    """Rows of one kind from one file or query.

    A row is `(line, fault, *cells)`. `line` is the line on which it starts, `fault` is None or the
    reason why it could not be read, and `cells` holds its raw text for each of `columns`. Within a
    stream, rows with the same playlist name belong to the same playlist.
    """

    kind: StreamKind
    path: Path
    name: str  # The playlist's name, if no column gives one.
    columns: Sequence[str]
    rows: Iterable[Row]
    unread_columns: Sequence[str] = ()
    unit: str = "line"  # The word that messages put before a row's number.
    notes: Sequence[str] = ()  # Notes for the summary, which are read after the rows.
    scale: Scale | None = None  # The rating scale, if the format defines one.
    # A published data set names its own source, because its ids would collide with other sets' ids.
    source: str | None = None
    listeners: Iterable[Listener] = ()  # Details of the listeners who gave the ratings.
    other_files: Sequence[Path] = ()  # Any files that were read besides `path`.
    # If true, a playlist is never continued in another file, so a second copy replaces the first.
    has_whole_playlists: bool = False
    is_personal: bool = False  # If true, the rows are those of the import's listener.
    is_in_memory: bool = False  # Such rows often come a few at a time, as they happen.
    exported_at: str | None = None  # When the file was written, in ISO 8601, if it says.
