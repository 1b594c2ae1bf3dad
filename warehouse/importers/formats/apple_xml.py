"""Read the XML property list that Apple Music and iTunes export for a library or one playlist."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import IO, cast

from warehouse.errors import BadInputError
from warehouse.files.inputs import open_binary, unpacked
from warehouse.files.markup import (
    Element,
    elements,
    text_of,
)
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Occurrences
from warehouse.importers.reading.cells import unless_unknown
from warehouse.importers.reading.labels import title_as_location
from warehouse.importers.reading.records import Cells, as_rows, playlist_stream
from warehouse.importers.stream import RowKind, Stream
from warehouse.text import counted

# XML forbids these characters, both as they are and as references such as "&#4;".
_CONTROL = re.compile(
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]"
    rb"|&#(?:0{0,3}(?:[1-8]|1[124-9]|2\d|3[01])|x0{0,3}(?:[1-8bcef]|1[\da-f]));",
    re.IGNORECASE,
)
_UNFINISHED_REFERENCE = re.compile(rb"&(?:#\w{0,6})?\Z")
SIGNATURE = r"(?s)^\s*<(?=.*<plist).*<key>Tracks</key>"
_KEYS = {
    "artist": "Artist",
    "title": "Name",
    "album": "Album",
    "genres": "Genre",
    "location": "Location",
}
_SONG = [*_KEYS, "link_name", "year", "released", "duration_ms", "explicit"]
_PLAYLIST_COLUMNS = ["playlist_id", "playlist_name", "occurrence", "library", "added_at", "skip"]
_RATING_COLUMNS = ["listener_id", "rating", *_SONG]
_NOT_SONGS = {
    "Podcast": "podcast episode",
    "Movie": "film",
    "TV Show": "TV episode",
    "Audiobook": "audiobook",
}
_FILE_PROPERTY = "/plist/dict/key[. = $key]/following-sibling::*[1]/text()"
_POINTS_PER_STAR = 20
_HALF_STARS = (0.5, 5.0)

Properties = dict[str, str]  # A boolean property is present only if it is true.


@dataclass
class _Library:
    listener: str
    exported_at: str | None = None
    control_characters: Occurrences = field(default_factory=Occurrences)
    tracks: dict[str, Properties] = field(default_factory=dict)
    playlists: list[tuple[Properties, list[str]]] = field(default_factory=list)


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    library = _parse(path)
    library.listener = options.listener or library.listener
    notes = list(_notes(path, library.control_characters))
    if kind == "playlists":
        stream = playlist_stream(path, [*_PLAYLIST_COLUMNS, *_SONG], _entries(library))
        yield replace(stream, notes=notes, exported_at=library.exported_at)
    ratings = list(_ratings(library))
    if ratings or kind == "ratings":
        rows = as_rows(_RATING_COLUMNS, ratings)
        stream = Stream("ratings", path, path.name, _RATING_COLUMNS, rows, unit="track")
        yield replace(stream, scale=_HALF_STARS, notes=notes, exported_at=library.exported_at)


def _notes(path: Path, replaced: Occurrences) -> Iterator[str]:
    if replaced.count:
        yield (
            f"Read {counted(replaced.count, 'control character')} in {path.name} as a space, as in "
            f"{replaced.example}."
        )


def _parse(path: Path) -> _Library:
    """Parse the tracks and playlists.

    Elements arrive in the order in which they close, so a playlist comes right after its items.
    """
    library, items = _Library(unpacked(path).stem), list[str]()
    with open_binary(path, is_limited=True) as binary:
        # Apple copies control characters from the songs' tags, although XML forbids them.
        cleaned = _without_control_characters(binary, library.control_characters)
        for number, element in enumerate(elements(path, cleaned, "dict")):
            if number == 0:
                _read_file_properties(element, library)
            match [ancestor.tag for ancestor in element.iterancestors()]:
                case ["dict", "dict", "plist"]:
                    track = _properties(element)
                    library.tracks[track.get("Track ID", "")] = track
                case ["array", "dict", "array", "dict", "plist"]:
                    items.append(_properties(element).get("Track ID", "(none)"))
                case ["array", "dict", "plist"]:
                    library.playlists.append((_properties(element), items))
                    items = []
    if not library.playlists:
        raise BadInputError(f"{path} holds no Apple Music or iTunes playlists.")
    return library


def _read_file_properties(element: Element, library: _Library) -> None:
    """Read the properties that precede the tracks, before the parser discards them."""
    library_id, date = (
        "".join(element.xpath(_FILE_PROPERTY, key=key)) for key in ("Library Persistent ID", "Date")
    )
    library.listener = library_id or library.listener
    with suppress(ValueError):
        datetime.fromisoformat(date.strip())
        library.exported_at = date.strip()


def _properties(element: Element) -> Properties:
    return {
        text_of(key): "true" if value.tag == "true" else text_of(value).strip()
        for key in element.iterchildren("key")
        if (value := key.getnext()) is not None and value.tag != "false"
    }


def _entries(library: _Library) -> Iterator[Cells]:
    for track in library.tracks.values():
        if noun := _instead_of_a_song(track):
            yield {"skip": noun}
    for number, (playlist, items) in enumerate(library.playlists, 1):
        if "Folder" in playlist:  # It repeats the songs of the playlists inside it.
            yield {"skip": "playlist folder"}
        elif "Distinguished Kind" in playlist and "Master" not in playlist:  # Music, Downloaded...
            yield {"skip": "built-in playlist"}
        else:
            shared = {
                "playlist_id": playlist.get("Playlist Persistent ID"),
                "playlist_name": playlist.get("Name"),
                "occurrence": str(number),
                "library": playlist.get("Master"),
            }
            for song in list(_songs(library, playlist, items)) or [{}]:
                yield {**shared, **song}


def _songs(library: _Library, playlist: Properties, items: list[str]) -> Iterator[Cells]:
    for item in items:
        if (track := library.tracks.get(item)) is None:
            yield {"fault": f"{playlist.get('Name')!r} lists track {item}, which the file lacks"}
        elif not _instead_of_a_song(track):
            # The date says when the song joined the library, not any other playlist.
            added_at = track.get("Date Added") if "Master" in playlist else None
            yield {**_song(track), "added_at": added_at}


def _ratings(library: _Library) -> Iterator[tuple[int, Cells]]:
    for number, track in enumerate(library.tracks.values(), 1):
        points = track.get("Rating", "0")
        # A computed rating is the album's, which the listener never gave to this song.
        if points != "0" and "Rating Computed" not in track and not _instead_of_a_song(track):
            stars = f"{float(points) / _POINTS_PER_STAR:g}" if points.isdecimal() else points
            yield number, {"listener_id": library.listener, "rating": stars, **_song(track)}


def _song(track: Properties) -> Cells:
    cells = {column: track.get(key) for column, key in _KEYS.items()}
    return {
        **cells,
        **title_as_location(cells),
        "year": unless_unknown(track.get("Year", "")),
        "released": track.get("Release Date"),
        "duration_ms": unless_unknown(track.get("Total Time", "")),
        "explicit": track.get("Explicit") or ("false" if "Clean" in track else None),
    }


def _instead_of_a_song(track: Properties) -> str | None:
    is_video = "Has Video" in track and "Music Video" not in track
    nouns = (noun for flag, noun in _NOT_SONGS.items() if flag in track)
    return next(nouns, "video" if is_video else None)


def _without_control_characters(binary: IO[bytes], replaced: Occurrences) -> IO[bytes]:
    """Return the file with a space for each control character, and count those in `replaced`."""
    start = binary.read(4)
    binary.seek(0)
    is_utf_16 = b"\0" in start  # There the same bytes are halves of ordinary characters.
    return binary if is_utf_16 else cast(IO[bytes], _CleanedFile(binary, replaced))


class _CleanedFile:
    def __init__(self, binary: IO[bytes], replaced: Occurrences) -> None:
        self._binary, self._replaced = binary, replaced
        self._held_back = b""  # The start of a reference that the next chunk completes.

    def read(self, size: int) -> bytes:
        chunk, self._held_back = self._held_back + self._binary.read(size), b""
        if unfinished := _UNFINISHED_REFERENCE.search(chunk, pos=1):
            chunk, self._held_back = chunk[: unfinished.start()], unfinished[0]
        return _CONTROL.sub(self._space, chunk)

    def _space(self, found: re.Match[bytes]) -> bytes:
        before = found.string[max(found.start() - 40, 0) : found.end()].rpartition(b">")[2]
        self._replaced.add(before.decode(errors="ignore"))
        return b" "
