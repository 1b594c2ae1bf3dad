"""What a reader hands to the loader, whatever the file's format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from warehouse.names import MAX_KEY_LENGTH

Kind = Literal["playlists", "songs", "ratings"]
Row = Sequence[int | str | None]

MAX_TEXT_LENGTH = 4_000

# The canonical columns, and the most characters that a cell of each may hold.
COLUMNS = {
    "playlist_id": MAX_KEY_LENGTH,
    "playlist_name": MAX_TEXT_LENGTH,
    "owner": MAX_TEXT_LENGTH,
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
    "title": MAX_TEXT_LENGTH,
    "genres": MAX_TEXT_LENGTH,
}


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
    unit: Literal["line", "row"] = "line"  # What messages call the number that starts a row.
