"""Read a slice of Spotify's Million Playlist Dataset."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import as_detail, unless_unknown
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import Cells, Playlist, Record, flatten, playlist_stream
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = r'(?s)^\s*\{(?=.*"playlists"\s*:).*"pid"\s*:'
_COLUMNS = [
    *("playlist_id", "playlist_name", "modified_at"),
    *("position", "spotify_id", "artist", "title", "album", "duration_ms"),
]


class _Track(Record):
    pos: str | None = None
    track_uri: str | None
    artist_name: str | None
    track_name: str | None
    album_name: object = None
    duration_ms: object = None

    def cells(self) -> Cells:
        return {
            "position": self.pos,
            "spotify_id": self.track_uri,
            "artist": self.artist_name,
            "title": self.track_name,
            "album": as_detail("album", self.album_name),
            "duration_ms": unless_unknown(as_detail("duration_ms", self.duration_ms)),
        }


class _Playlist(Playlist):
    pid: int
    name: str | None = None
    modified_at: str | None = None
    songs: list[object] = Field(alias="tracks")

    def cells(self) -> Cells:
        return {
            "playlist_id": str(self.pid),
            "playlist_name": self.name,
            "modified_at": self.modified_at,
        }


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    playlists = records(path, options.encoding, "playlists.item")
    yield playlist_stream(path, _COLUMNS, flatten(playlists, _Playlist, _Track))
