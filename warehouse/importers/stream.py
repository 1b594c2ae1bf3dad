"""What a reader hands to the loader, whatever the file's format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from warehouse.text.names import MAX_KEY_LENGTH

CatalogueKind = Literal["playlists", "songs", "ratings"]
Kind = Literal[CatalogueKind, "responses", "events"]
Scale = tuple[float, float]  # The lowest and the highest rating.
Row = Sequence[int | str | None]

MAX_TEXT_LENGTH = 4_000

# The canonical columns, and the most characters that a cell of each may hold.
CATALOGUE_COLUMNS = {
    "playlist_id": MAX_KEY_LENGTH,
    "playlist_name": MAX_TEXT_LENGTH,
    "owner": MAX_TEXT_LENGTH,
    "occurrence": MAX_TEXT_LENGTH,  # Tells apart a stream's playlists of one owner and name.
    "playlist_genre": MAX_KEY_LENGTH,  # The playlist's, not its songs'.
    "modified_at": MAX_TEXT_LENGTH,
    "occurred_at": MAX_TEXT_LENGTH,  # An event's. It is here because all dates are read together.
    "library": MAX_TEXT_LENGTH,  # Any text marks the playlist as a library.
    "position": MAX_TEXT_LENGTH,
    "added_at": MAX_TEXT_LENGTH,
    "listener_id": MAX_KEY_LENGTH,
    "rating": MAX_TEXT_LENGTH,
    "rated_at": MAX_TEXT_LENGTH,
    "song_id": MAX_KEY_LENGTH,
    "track_id": MAX_KEY_LENGTH,  # Spotify's id where it has that shape, else the same as song_id.
    "spotify_id": MAX_TEXT_LENGTH,
    "isrc": MAX_TEXT_LENGTH,
    "mbid": MAX_TEXT_LENGTH,
    "artist": MAX_KEY_LENGTH,
    "credit": MAX_TEXT_LENGTH,  # The whole credit, where `artist` is only the first artist.
    "title": MAX_TEXT_LENGTH,
    "genres": MAX_TEXT_LENGTH,
    "location": MAX_TEXT_LENGTH,  # The song's file path or URL.
    "skip": MAX_TEXT_LENGTH,  # What the row is, if no song: a noun such as "podcast episode".
}
_OF_RESPONSES = "study participant trial cues song_key level chosen model rank simulated excluded"
_OF_EVENTS = "event_id kind value"
COLUMNS = CATALOGUE_COLUMNS | dict.fromkeys(f"{_OF_RESPONSES} {_OF_EVENTS}".split(), MAX_KEY_LENGTH)


class Listener(NamedTuple):
    key: str
    age: int | None
    gender: str
    occupation: str
    zip_code: str


@dataclass(frozen=True)
class Stream:
    """Rows of one kind from one file or query. Within it, the same name is the same playlist.

    A row is `(line, fault, *cells)`: the line on which it starts; None, or why it could not be
    read; and its text, as the file has it, for each of `columns`.
    """

    kind: Kind
    path: Path
    name: str  # Of the playlist, where the columns name none.
    columns: Sequence[str]
    rows: Iterable[Row]
    unread_columns: Sequence[str] = ()
    unit: str = "line"  # What messages call the number that starts a row.
    notes: Sequence[str] = ()  # For the summary. They are read after the rows.
    scale: Scale | None = None  # Of its ratings, where the format has one.
    source: str | None = None  # Of a published set, whose ids would collide with any other's.
    listeners: Iterable[Listener] = ()  # What is known of those who gave its ratings.
    other_files: Sequence[Path] = ()  # Those that were read for it, besides `path`.
