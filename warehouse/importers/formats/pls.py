"""Read PLS, in which the keys File1, Title1 and Length1 describe the first song, and so on."""

import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.files.inputs import unpacked
from warehouse.files.text import read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import unless_unknown
from warehouse.importers.reading.entries import PlayerEntry, entry_stream, label_as_location
from warehouse.importers.stream import RowKind, Stream

_FIELDS = {
    "file": "location",
    "title": "label",
    "length": "seconds",
    "artist": "artist",
    "album": "album",
    "genre": "genre",
}
_KEY = re.compile(rf"({'|'.join(_FIELDS)})(\d{{1,9}})")
_NAME_KEYS = ("playlistname", "x-gnome-title")


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    entries = _entries(path, options.encoding)
    yield entry_stream(path, lambda: map(label_as_location, entries), options.title_first)


def _entries(path: Path, encoding: str | None) -> list[PlayerEntry]:
    """Return the entries in the order of their numbers. An empty playlist gives one with no song.

    The lines are not given to `configparser`, because it cannot say on which line a key stands.
    """
    name, sections = unpacked(path).stem, 0
    entries: dict[tuple[int, int], PlayerEntry] = {}
    for number, line in enumerate(read_lines(path, encoding), 1):
        key, _, value = map(str.strip, line.partition("="))
        if key.lower() == "[playlist]":  # Files that were joined end to end each count from 1.
            sections += 1
        elif key.lower() in _NAME_KEYS:
            name = value or name
        elif found := _KEY.fullmatch(key.lower()):
            entry = entries.setdefault((sections, int(found[2])), PlayerEntry("", number))
            field = _FIELDS[found[1]]
            if field in ("location", "label") and getattr(entry, field) not in ("", value):
                entry.fault = f"{key} is given again on line {number}, with another value"
            setattr(entry, field, unless_unknown(value) if field == "seconds" else value)
    if not (entries or sections):
        raise BadInputError(f"{path} holds no PLS playlist.")
    for entry in entries.values():
        entry.playlist = name
    return [entries[place] for place in sorted(entries)] or [PlayerEntry(name)]
