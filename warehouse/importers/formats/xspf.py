"""Read XSPF and its JSON equivalent, JSPF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AliasPath, BeforeValidator, Field

from warehouse.errors import BadInputError
from warehouse.files.inputs import open_binary, unpacked
from warehouse.files.markup import Element, elements, text_of
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Occurrences, with_notes
from warehouse.importers.reading.cells import as_detail, unless_unknown
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.labels import (
    identify,
    link_name,
    location_label,
    nameless_notes,
    split_label,
    title_as_location,
)
from warehouse.importers.reading.records import (
    Cells,
    Playlist,
    Record,
    flatten,
    playlist_stream,
)
from warehouse.importers.stream import RowKind, Stream
from warehouse.links import without_credentials

XSPF_SIGNATURE = r"(?s)^\s*<.*[<:]trackList\b"
JSPF_SIGNATURE = r'^\s*\{\s*"playlist"\s*:\s*\{'
_COLUMNS = [
    *("playlist_id", "playlist_name", "owner", "modified_at", "added_at"),
    *("spotify_id", "isrc", "mbid", "artist", "title", "location", "skip"),
    *("album", "duration_ms", "link_name"),
]
_NAME_A_SONG = ("spotify_id", "isrc", "mbid", "artist", "title")
_LISTENBRAINZ = "https://musicbrainz.org/doc/jspf"

# The JSPF draft specifies lists, but for a long time ListenBrainz wrote a single identifier.
_Links = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x or [])]


class _Track(Record):
    creator: str | None = None
    title: str | None = None
    album: object = None
    duration: object = None  # It is in milliseconds.
    identifier: _Links = Field([])
    location: _Links = Field([])
    added_at: str | None = Field(
        None, validation_alias=AliasPath("extension", f"{_LISTENBRAINZ}#track", "added_at")
    )

    def cells(self) -> Cells:
        links = [link.strip() for link in self.identifier + self.location]
        file = next((link for link in self.location if not identify(link.strip())), None)
        file = file and without_credentials(file)  # Names may be cut from it.
        cells = {"artist": self.creator, "title": self.title, "location": file}
        cells |= title_as_location(cells)
        if file and not any(map(cells.get, ("artist", "title"))):
            cells |= {**split_label(location_label(file)), "link_name": link_name(file)}
        for link in reversed(links):  # If a service has several ids, the first one wins.
            cells |= identify(link)
        return {
            **cells,
            "added_at": self.added_at,
            "album": as_detail("album", self.album),
            "duration_ms": unless_unknown(as_detail("duration_ms", self.duration)),
        }


class _Playlist(Playlist):
    identifier: str | None = None
    title: str | None = None
    creator: str | None = None
    date: str | None = None
    modified_at: str | None = Field(
        None,
        validation_alias=AliasPath("extension", f"{_LISTENBRAINZ}#playlist", "last_modified_at"),
    )
    songs: list[object] = Field(alias="track")

    def cells(self) -> Cells:
        return {
            "playlist_id": self.identifier,
            "playlist_name": self.title,
            "owner": self.creator,
            "modified_at": self.modified_at or self.date,
        }


def read_jspf(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    yield _stream(path, records(path, options.encoding, "playlist"))


def read_xspf(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    yield _stream(path, _as_jspf(path))


def _stream(path: Path, playlists: Iterator[object]) -> Stream:
    nameless = Occurrences()

    def entries() -> Iterator[Cells]:
        for entry in flatten(playlists, _Playlist, _Track):
            if (link := entry.get("location")) and not any(map(entry.get, _NAME_A_SONG)):
                nameless.add(link)
            yield _named(path, entry)

    stream = playlist_stream(path, _COLUMNS, entries())
    return with_notes(stream, lambda: nameless_notes(path.name, nameless))


def _named(path: Path, entry: Cells) -> Cells:
    """Use the file's name if the title is empty or "Playlist", which VLC gives every playlist."""
    if (entry.get("playlist_name") or "").strip() in ("", "Playlist"):
        return {**entry, "playlist_name": unpacked(path).stem}
    return entry


def _as_jspf(path: Path) -> Iterator[object]:
    tracks: list[object] = []
    with open_binary(path, is_limited=True) as binary:
        for element in elements(path, binary, "{*}track", "{*}playlist"):
            parent = element.getparent()
            if parent is None and element.find("{*}trackList") is not None:
                fields = _fields(element, "identifier", "title", "creator", "date")
                yield {**fields, "track": tracks}
                return
            if parent is not None and str(parent.tag).endswith("trackList"):
                links = {tag: _texts(element, tag) for tag in ("identifier", "location")}
                fields = _fields(element, "creator", "title", "album", "duration")
                tracks.append({**fields, **links})
    raise BadInputError(f"{path} holds no XSPF playlist.")


def _fields(element: Element, *tags: str) -> dict[str, str]:
    return {tag: text for tag in tags for text in _texts(element, tag)}


def _texts(element: Element, tag: str) -> list[str]:
    return [text_of(child).strip() for child in element.iterfind(f"{{*}}{tag}")]
