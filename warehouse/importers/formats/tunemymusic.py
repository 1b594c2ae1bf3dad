"""Read TuneMyMusic's CSV, which lists an account's playlists and favourite artists and albums."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, Occurrences, rewritten, with_notes
from warehouse.importers.reading.headers import signature
from warehouse.importers.reading.labels import (
    is_version,
    label_parts,
    split_label,
    title_as_location,
)
from warehouse.importers.stream import RowKind, Stream
from warehouse.text import counted

SIGNATURE = signature("Track name", "Artist name", "Playlist name", "Type")
_DIALECT = delimited.Dialect(headers={"type": ["Type"]}, has_whole_playlists=True)
_ADDED_COLUMNS = ["location", "link_name", "skip"]


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    for stream in delimited.read(path, kind, options, _DIALECT):
        split = Occurrences()
        songs = rewritten(stream, partial(_song, split=split), adds=_ADDED_COLUMNS)
        yield with_notes(songs, partial(_notes, path, split))


def _song(cells: Cells, split: Occurrences) -> Cells:
    """Skip artist and album rows entirely, so "Favorite Albums" does not become a playlist."""
    if (what := cells.get("type", "").lower()) in ("artist", "album"):
        return {"skip": f"{what} row"}
    if located := title_as_location(cells):
        return cells | located
    # A YouTube video has no artist, but its title is usually "Artist - Title".
    label = " ".join(cells.get("title", "").split())  # Its spaces may be non-breaking ones.
    if cells.get("artist") or all(map(is_version, label_parts(label)[1:])):
        return cells
    split.add(label)
    names = {column: name or "" for column, name in split_label(label).items()}
    return cells | names


def _notes(path: Path, split: Occurrences) -> Iterator[str]:
    if split.count:
        yield (
            f'Read the title as "Artist - Title" in {counted(split.count, "row")} of {path.name} '
            f"with no artist, such as {split.example}."
        )
