"""Read Spotify's listening histories: the short one of the account data, and the extended one.

Only the fields that are declared here are read. The extended history also holds the user's name,
addresses, countries and devices, and these never leave the parser.
"""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field

from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import as_detail
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import Cells, Record, cells_of, history_stream
from warehouse.importers.stream import RowKind, Stream
from warehouse.schema.inputs import SHORTEST_LISTEN_MS

# An array whose objects also name a listener is someone's own table, and is read as one.
_ARRAY_WITH = r'(?s)\A\s*\[(?!.*"(?:listener|user)_id"\s*:)(?=.*"{}"\s*:).*"{}"\s*:'
SHORT_SIGNATURE = _ARRAY_WITH.format("endTime", "trackName")
EXTENDED_SIGNATURE = _ARRAY_WITH.format("ts", "master_metadata_track_name")
_COLUMNS = ["artist", "title", "played_at", "stamp", "ms_played", "skip"]
_CIRCUMSTANCES = ["incognito_mode", "offline", "offline_timestamp"]


class _ShortPlay(Record):
    ended_at: str = Field(alias="endTime")
    ms_played: int = Field(alias="msPlayed")
    artist: str | None = Field(None, alias="artistName")
    title: str | None = Field(None, alias="trackName")
    podcast: object = Field(None, alias="podcastName")

    def cells(self) -> Cells:
        when = {"played_at": self.ended_at, "ms_played": str(self.ms_played)}
        if self.podcast:
            return when | {"skip": "podcast episode"}
        if not self.title or (self.artist, self.title) == ("Unknown Artist", "Unknown Track"):
            return {"skip": "nameless row"}
        return {
            "artist": self.artist,
            "title": self.title,
            **when,
            "stamp": "end_minute",
            "skipped": str(self.ms_played < SHORTEST_LISTEN_MS),
            "may_be_podcast": "yes",
        }


class _ExtendedPlay(Record):
    ts: str
    ms_played: int
    artist: str | None = Field(None, alias="master_metadata_album_artist_name")
    title: str | None = Field(None, alias="master_metadata_track_name")
    album: object = Field(None, alias="master_metadata_album_album_name")
    spotify_track_uri: str | None = None
    reason_end: str | None = None
    episode_name: object = None
    spotify_episode_uri: object = None
    audiobook_uri: object = None
    incognito_mode: object = None
    offline: object = None
    offline_timestamp: object = None

    def cells(self) -> Cells:
        when = {"played_at": self.ts, "ms_played": str(self.ms_played)}
        if self.episode_name or self.spotify_episode_uri:
            return when | {"skip": "podcast episode"}
        if not (self.title or self.spotify_track_uri):
            return {"skip": "audiobook chapter" if self.audiobook_uri else "nameless row"}
        return {
            "artist": self.artist,
            "title": self.title,
            "album": as_detail("album", self.album),
            "spotify_id": self.spotify_track_uri,
            **when,
            "stamp": "end",
            "reason_end": self.reason_end or "unknown",
            **{name: as_detail(name, getattr(self, name)) for name in _CIRCUMSTANCES},
        }


def read_short(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    # Newer downloads keep podcasts apart, and call the file of songs StreamingHistory_music_0.json.
    columns = [*_COLUMNS, "skipped", *["may_be_podcast"] * ("music" not in path.name.lower())]
    yield history_stream(path, columns, enumerate(_plays(path, options, _ShortPlay), 1))


def read_extended(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    columns = [*_COLUMNS, "album", "spotify_id", "reason_end", *_CIRCUMSTANCES]
    yield history_stream(path, columns, enumerate(_plays(path, options, _ExtendedPlay), 1))


def _plays(path: Path, options: ImportOptions, play_type: type[Record]) -> Iterator[Cells]:
    return (cells_of(play_type, play) for play in records(path, options.encoding, "item", "plays"))
