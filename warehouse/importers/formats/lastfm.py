"""Read Last.fm's scrobbles, as the common export sites save them: in CSV, or as its API's pages."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from pydantic import AliasChoices, AliasPath, Field

from warehouse.errors import BadInputError
from warehouse.files.inputs import opening
from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading import headers
from warehouse.importers.reading.amending import rewritten, with_notes
from warehouse.importers.reading.cells import SCROBBLE_COLUMNS, as_detail, scrobble_cells
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import Cells, Record, cells_of, history_stream
from warehouse.importers.stream import RowKind, Stream

JSON_SIGNATURE = r'(?s)\A\s*[\[{].*"date"\s*:\s*\{[^{}]*"uts"\s*:'
# One site heads the times "uts", and another "Date#" and the user's name.
_TIME_HEADER = re.compile(r"uts|date#.*", re.IGNORECASE)
_UNHEADED_COLUMNS = ("artist", "album", "title", "played_at")
_TIME = re.compile(r"\d{9,13}|.*\d{2}.*[ T]\d\d?:\d\d.*")


class _Scrobble(Record):
    name: str
    artist: str = Field(
        validation_alias=AliasChoices(
            AliasPath("artist", "#text"), AliasPath("artist", "name"), "artist"
        )
    )
    album: object = Field(None, validation_alias=AliasPath("album", "#text"))
    uts: str | None = Field(None, validation_alias=AliasPath("date", "uts"))
    loved: str | None = None
    mbid: str | None = None

    def cells(self) -> Cells:
        return {
            "artist": self.artist,
            "title": self.name,
            "album": as_detail("album", self.album),
            "mbid": self.mbid,
            "liked": "true" if self.loved == "1" else None,
            **scrobble_cells(self.uts),
        }


def read_json(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    prefix = "item" if opening(path).lstrip().startswith("[") else ""
    pages = records(path, options.encoding, prefix, "plays")
    entries = (cells_of(_Scrobble, scrobble) for page in pages for scrobble in _scrobbles(page))
    columns = ["artist", "title", "album", "mbid", "liked", *SCROBBLE_COLUMNS]
    yield history_stream(path, columns, enumerate(entries, 1))


def is_csv(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    with suppress(BadInputError):  # The format that is tried last says why a file is unreadable.
        return _dialect(path, options) is not None
    return False


def read_csv(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    dialect = _dialect(path, options) or delimited.Dialect()
    note = (
        f"Took {path.name}, which has no header, for Last.fm's columns: artist, album, title and "
        "time. If it has others, add a first line that names them."
    )
    for stream in delimited.read(path, kind, options, dialect):
        scrobbles = rewritten(
            stream, lambda cells: cells | scrobble_cells(cells.get("played_at")), SCROBBLE_COLUMNS
        )
        yield with_notes(scrobbles, lambda: [note] * bool(dialect.implied_header))


def _scrobbles(page: object) -> Iterator[object]:
    """Yield a page's scrobbles, however much of the API's wrapping was saved with them."""
    match page:
        case {"recenttracks": inner} | {"track": list() | dict() as inner}:
            yield from _scrobbles(inner)
        case list():
            for item in page:
                yield from _scrobbles(item)
        case _:
            yield page


def _dialect(path: Path, options: ImportOptions) -> delimited.Dialect | None:
    """Return the way to read this file, or None if it is not an export of Last.fm."""
    known = headers.vocabulary("plays", options.columns)
    top = delimited.top_lines(path, options)
    unheaded = None
    for separator in delimited.SEPARATORS:
        rows = _filled_rows(top, separator)
        for row in filterfalse(_has_unheaded_columns, rows):
            if headers.names_a_song(headers.recognise(known, row)):
                times = [*filter(_TIME_HEADER.fullmatch, row)]
                own_headers = {"played_at": times, "mbid": ["track_mbid"]}
                return delimited.Dialect(own_headers) if times else None
        dated = [row for row in rows if _has_unheaded_columns(row)]
        if dated and 2 * len(dated) >= sum(len(row) > 2 for row in rows) and not options.columns:
            unheaded = delimited.Dialect(implied_header=separator.join(_UNHEADED_COLUMNS))
    return unheaded


def _filled_rows(lines: list[str], separator: str) -> list[list[str]]:
    rows = []
    with suppress(csv.Error):  # Under the wrong separator, a quote may never close.
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            rows.append([cell.strip() for cell in cells])
    return [row for row in rows if any(row)]


def _has_unheaded_columns(row: list[str]) -> bool:
    """Check for names and a time. Numbers in place of the names are ids, in some other table."""
    if len(row) < len(_UNHEADED_COLUMNS):
        return False
    artist, _, title, time, *others = row
    are_numbers = re.fullmatch(r"[\d.]*", artist + title)
    return bool(_TIME.fullmatch(time[:50])) and not are_numbers and not any(others)
