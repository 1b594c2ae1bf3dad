"""Read TuneMyMusic's CSV, which lists an account's playlists and favourite artists and albums."""

from collections.abc import Iterator
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing.headers import signature
from warehouse.importers.parsing.rewriting import Cells, rewritten
from warehouse.importers.stream import Kind, Stream

SIGNATURE = signature("Track name", "Artist name", "Playlist name", "Type")
_DIALECT = delimited.Dialect(headers={"type": ["Type"]})


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    for stream in delimited.read(path, kind, options, _DIALECT):
        yield rewritten(stream, _song, adds=["skip"])


def _song(cells: Cells) -> Cells:
    """Skip artist and album rows entirely, so "Favorite Albums" does not become a playlist."""
    what = cells.get("type", "").lower()
    return {"skip": f"{what} row"} if what in ("artist", "album") else cells
