"""Read M3U and M3U8, in which each song is a location that `#` lines before it may describe."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from warehouse.importers.formats.delimited import read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.files import unpacked
from warehouse.importers.parsing.labels import as_path, file_label, identify, split_label
from warehouse.importers.parsing.records import Cells, as_rows
from warehouse.importers.stream import Kind, Stream
from warehouse.text.names import normalise

_COLUMNS = [
    *("playlist_name", "spotify_id", "isrc", "mbid"),
    *("artist", "title", "genres", "location", "skip"),
]
_SAMPLE_ENTRIES = 1_000
# The label follows the first comma outside quotes: #EXTINF:248 group="a, b",Artist - Title
_LABEL = re.compile(r'(?:[^",]|"[^"]*")*+,(.*)')


@dataclass
class _Entry:
    playlist: str
    line: int = 0
    info: str | None = None
    genre: str | None = None
    location: str = ""

    @property
    def label(self) -> str:
        if (found := _LABEL.match(self.info or "")) and found[1].strip():
            return found[1].strip()
        return "" if identify(self.location) else file_label(self.location)

    def cells(self, title_first: bool) -> Cells:
        label, ids = self.label, identify(self.location)
        # If a song has no file, exporters write its label in place of the location.
        is_file = not ids and unquote(self.location).removeprefix("./") != label
        return {
            "playlist_name": self.playlist,
            "genres": self.genre,
            "location": self.location if is_file else None,
            **split_label(label, title_first=title_first),
            **ids,
        }


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    sample = list(islice(_entries(path, options.encoding), _SAMPLE_ENTRIES))
    title_first = options.title_first
    if title_first is None:
        title_first = _in_artist_folders(sample, True) > _in_artist_folders(sample, False)
    entries = ((entry.line, entry.cells(title_first)) for entry in _entries(path, options.encoding))
    notes = list(islice(_readings(path, sample, title_first), 1))
    rows = as_rows(_COLUMNS, entries)
    yield Stream(kind, path, unpacked(path).stem, _COLUMNS, rows, notes=notes)


def _entries(path: Path, encoding: str | None) -> Iterator[_Entry]:
    """Yield the file's entries. An empty playlist gives one entry with no song."""
    entry, is_empty = _Entry(unpacked(path).stem), True
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        directive, _, value = line.partition(":")
        match directive.upper():
            case "#PLAYLIST":
                entry.playlist = value.strip() or entry.playlist
            case "#EXTGENRE":
                entry.genre = value
            case "#EXTINF":
                if entry.info is not None:  # The previous song had a label but no location.
                    yield entry
                    entry = _Entry(entry.playlist)
                entry.line, entry.info = number, value
            case _ if line and not line.startswith("#"):
                entry.line, entry.location = entry.line or number, line
                yield entry
                entry, is_empty = _Entry(entry.playlist), False
    if entry.info is not None or is_empty:
        yield entry


def _in_artist_folders(entries: list[_Entry], title_first: bool) -> int:
    """Count the songs whose artist, read in this order, matches their Artist/Album/ folder.

    Apple Music stores files in that layout.
    """
    return sum(
        normalise(artist) == normalise(as_path(entry.location).parent.parent.name)
        for entry in entries
        if (artist := entry.cells(title_first).get("artist"))
    )


def _readings(path: Path, entries: list[_Entry], title_first: bool) -> Iterator[str]:
    order, remedy = "Artist - Title", "`title_first=True`"
    if title_first:
        order, remedy = "Title - Artist", "`title_first=False`"
    for entry in entries:
        if (cells := entry.cells(title_first)).get("artist"):
            yield (
                f'Read {path.name} as "{order}": {cells["title"]!r} is by {cells["artist"]!r}. '
                f"If that is the wrong way round, use {remedy}."
            )
