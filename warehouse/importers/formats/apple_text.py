"""Read the text export of Apple Music and iTunes: one playlist, with its owner's star ratings."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, rewritten
from warehouse.importers.reading.cells import unless_unknown
from warehouse.importers.reading.headers import signature
from warehouse.importers.reading.labels import title_as_location
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = signature("Name", "Artist", "My Rating")
_DIALECT = delimited.Dialect(
    headers={"title": ["Name"], "points": ["My Rating"], "duration": ["Time"]},
    quotes_between_tabs=False,
    has_whole_playlists=True,
)
_FROM_TITLE = ["location", "link_name"]
_POINTS_PER_STAR = 20
_HALF_STARS = (0.5, 5.0)


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    if kind != "ratings":
        for stream in delimited.read(path, kind, options, _DIALECT):
            yield rewritten(stream, _song, adds=_FROM_TITLE)
    if kind != "songs":
        for stream in delimited.read(path, "playlists", options, _DIALECT):
            ratings = _ratings(
                stream, options.listener or stream.name, with_faults=kind == "ratings"
            )
            if ratings.rows or kind == "ratings":
                yield ratings


def _song(cells: Cells) -> Cells:
    cells |= title_as_location(cells)
    return cells | {name: unless_unknown(cells.get(name, "")) for name in ("year", "duration")}


def _ratings(playlist: Stream, listener: str, *, with_faults: bool) -> Stream:
    """Extract the playlist's ratings, as those of this listener."""

    def rating(cells: Cells) -> Cells:
        stars = _stars(cells.get("points", ""))
        return _song(cells) | {"listener_id": listener, "added_at": "", "rating": stars}

    stream = rewritten(playlist, rating, adds=[*_FROM_TITLE, "listener_id", "rating"])
    rows = [row for row in stream.rows if (with_faults if row[1] else row[-1])]
    return replace(stream, kind="ratings", rows=rows, scale=_HALF_STARS, has_whole_playlists=False)


def _stars(points: str) -> str:
    """Convert points to stars. Zero means unrated. Other text is left for the loader to reject."""
    try:
        stars = float(points) / _POINTS_PER_STAR
    except ValueError:
        return points
    return f"{stars:g}" if stars else ""
