"""Read Spotify's account data: Playlist1.json, Playlist2.json and so on, and YourLibrary.json."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote_plus

from pydantic import Field

from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import as_detail, unless_unknown
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import (
    Cells,
    Playlist,
    Record,
    as_rows,
    cells_of,
    flatten,
    playlist_stream,
)
from warehouse.importers.stream import RowKind, Stream

PLAYLISTS_SIGNATURE = r'(?s)^\s*\{(?=.*"playlists"\s*:\s*\[).*"items"\s*:\s*\['
LIBRARY_SIGNATURE = r'^\s*\{\s*"tracks"\s*:\s*\[\s*\{\s*"artist"|"bannedTracks"\s*:'
_SONG = ["spotify_id", "artist", "title", "album"]


class _Track(Record):
    artist: str | None = Field(alias="artistName")
    title: str | None = Field(alias="trackName")
    uri: str | None = Field(None, alias="trackUri")  # Older exports have none.
    album: object = Field(None, alias="albumName")

    def cells(self) -> Cells:
        album = as_detail("album", self.album)
        return {"spotify_id": self.uri, "artist": self.artist, "title": self.title, "album": album}


class _LocalTrack(Record):
    uri: str

    def cells(self) -> Cells:
        match self.uri.split(":"):
            case ["spotify", "local", artist, album, title, seconds]:
                return {
                    "artist": unquote_plus(artist),
                    "title": unquote_plus(title),
                    "album": as_detail("album", unquote_plus(album)),
                    "duration": unless_unknown(as_detail("duration", seconds)),
                }
        return {"fault": "localTrack.uri should be spotify:local:ARTIST:ALBUM:TITLE:SECONDS"}


class _Item(Record):
    track: _Track | None = None
    local_track: _LocalTrack | None = Field(None, alias="localTrack")
    episode: object = None
    audiobook: object = None
    added: str | None = Field(None, alias="addedDate")

    def cells(self) -> Cells:
        if song := self.track or self.local_track:
            return {**song.cells(), "added_at": self.added}
        if self.episode or self.audiobook:
            return {"skip": "podcast episode" if self.episode else "audiobook"}
        return {}


class _Playlist(Playlist):
    name: str | None
    modified: str | None = Field(None, alias="lastModifiedDate")
    songs: list[object] = Field(alias="items")

    def cells(self) -> Cells:
        name = (self.name or "").strip() or "Untitled"
        return {"playlist_name": name, "modified_at": self.modified}


class _LibrarySong(Record):
    artist: str | None
    track: str | None
    uri: str | None = None
    album: object = None

    def cells(self) -> Cells:
        album = as_detail("album", self.album)
        return {"spotify_id": self.uri, "artist": self.artist, "title": self.track, "album": album}


class _Library(Playlist):
    songs: list[object] = Field(alias="tracks")

    def cells(self) -> Cells:
        return {"playlist_name": "Liked Songs", "library": "yes"}


class _BannedArtist(Record):
    name: str

    def cells(self) -> Cells:
        return {"banned_artist": self.name}


def read_playlists(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    playlists = records(path, options.encoding, "playlists.item")
    columns = ["playlist_name", "occurrence", "modified_at", "added_at", "skip", *_SONG, "duration"]
    stream = playlist_stream(path, columns, flatten(playlists, _Playlist, _Item))
    yield replace(stream, is_personal=True)


def read_library(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    library = list(records(path, options.encoding, ""))
    columns = ["playlist_name", "library", *_SONG]
    stream = playlist_stream(path, columns, flatten(library, _Library, _LibrarySong))
    yield replace(stream, is_personal=True)
    bans = ({**cells, "reaction": "block"} for each in library for cells in _bans(each))
    columns = ["reaction", "banned_artist", *_SONG]
    rows = as_rows(columns, enumerate(bans, 1))
    yield Stream("dislikes", path, "", columns, rows, unit="ban", is_personal=True)


def _bans(library: object) -> Iterator[Cells]:
    types: dict[str, type[Record]] = {"bannedTracks": _LibrarySong, "bannedArtists": _BannedArtist}
    for key, record_type in types.items():
        banned = library.get(key) if isinstance(library, dict) else None
        for record in banned if isinstance(banned, list) else []:
            yield cells_of(record_type, record)
