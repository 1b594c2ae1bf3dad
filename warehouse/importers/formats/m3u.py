"""Read M3U and M3U8, in which each song is a location that `#` lines before it may describe."""

import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.files.inputs import unpacked
from warehouse.files.text import read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import unless_unknown
from warehouse.importers.reading.entries import PlayerEntry, entry_stream, label_as_location
from warehouse.importers.reading.labels import is_web_link, label_parts
from warehouse.importers.stream import RowKind, Stream

# The label follows the first comma outside quotes: #EXTINF:248 group="a, b",Artist - Title
_LABEL = re.compile(r'(?:[^",]|"[^"]*")*+,(.*)')
_SECONDS = re.compile(r"\s*([\d.:]++)(?![^\s,])")


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    def entries() -> Iterator[PlayerEntry]:
        return _with_album_tags(map(label_as_location, _entries(path, options.encoding)))

    yield entry_stream(path, entries, options.title_first)


def _entries(path: Path, encoding: str | None) -> Iterator[PlayerEntry]:
    """Yield the file's entries. An empty playlist gives one entry with no song."""
    entry, is_empty = PlayerEntry(unpacked(path).stem), True
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        directive, _, value = line.partition(":")
        match directive.upper():
            case "#PLAYLIST":
                entry.playlist = value.strip() or entry.playlist
            case "#EXTGENRE":
                entry.genre = value
            case "#EXTART":
                entry.artist = value.strip()
            case "#EXTALB":
                entry.album = value.strip()
            case "#EXTINF":
                if entry.line:  # The previous song had a label but no location.
                    yield entry
                    entry = PlayerEntry(entry.playlist)
                label, seconds = _LABEL.match(value), _SECONDS.match(value)
                entry.line, entry.label = number, label[1].strip() if label else ""
                entry.seconds = unless_unknown(seconds[1]) if seconds else ""
            case _ if line and not line.startswith("#"):
                entry.line, entry.location = entry.line or number, line
                yield entry
                entry, is_empty = PlayerEntry(entry.playlist), False
    if entry.line or is_empty:
        yield entry


def _with_album_tags(entries: Iterator[PlayerEntry]) -> Iterator[PlayerEntry]:
    """Extend `#EXTART` and `#EXTALB` over the songs of an album, if they are written only once.

    If two songs in a row have tags, the file tags each song, and a song without tags has none.
    """
    tagged, previous_had_tags, tags_each_song = None, False, False
    for entry in entries:
        has_tags = bool(entry.artist or entry.album)
        tags_each_song |= has_tags and previous_had_tags
        if has_tags:
            tagged = entry
        elif tagged and not tags_each_song and _is_on_same_album(entry, tagged):
            entry.artist, entry.album = tagged.artist, tagged.album
        else:
            tagged = None
        previous_had_tags = has_tags
        yield entry


def _is_on_same_album(entry: PlayerEntry, tagged: PlayerEntry) -> bool:
    """Check that the song is a file in the same folder. If no tag gives the album's artist, the
    labels must not name different ones.
    """
    if not entry.file or is_web_link(entry.file) or entry.folder != tagged.folder:
        return False
    parts = label_parts(entry.raw_label)
    return len(parts) == 1 or bool(tagged.artist) or parts[0] in label_parts(tagged.raw_label)
