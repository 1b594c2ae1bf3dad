"""Read the songs of YouTube Music in Google Takeout, whose CSV has a column for each artist."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, rewritten
from warehouse.importers.reading.cells import ARTIST_COLUMNS, artist_cells
from warehouse.importers.reading.headers import signature
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = "|".join(
    [
        signature("Song Title", "Artist Name 1"),
        signature("Song Title", "Album Title", "Artist Names"),  # Older files have one column.
    ]
)
MAX_ARTISTS = 50
_OTHER_ARTISTS = {f"artist_{n}": [f"Artist Name {n}"] for n in range(2, MAX_ARTISTS + 1)}
_DIALECT = delimited.Dialect(
    headers={
        "artist": ["Artist Name 1", "Artist Names"],
        "video_id": ["Video ID"],
        "location": ["Song URL"],
        **_OTHER_ARTISTS,
    },
    may_be_left_out=_OTHER_ARTISTS.keys(),
    has_whole_playlists=True,
)
_LIBRARY_FILE = re.compile(r"music.library.songs", re.IGNORECASE)
_VIDEO_ID = re.compile(r"[\w-]{11}", re.ASCII)


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    top = "".join(delimited.top_lines(path, options))
    is_numbered = bool(re.search(signature("Artist Name 1"), top))
    song = partial(_song, is_numbered=is_numbered, is_library=bool(_LIBRARY_FILE.match(path.name)))
    for stream in delimited.read(path, kind, options, _DIALECT):
        yield rewritten(stream, song, adds=[*ARTIST_COLUMNS, "location", "library"])


def _song(cells: Cells, *, is_numbered: bool, is_library: bool) -> Cells:
    if is_numbered:
        cells |= artist_cells(cells.get(column, "") for column in ("artist", *_OTHER_ARTISTS))
    if not cells.get("location") and _VIDEO_ID.fullmatch(cells.get("video_id", "")):
        cells["location"] = f"https://music.youtube.com/watch?v={cells['video_id']}"
    return cells | {"library": "yes" if is_library else ""}
