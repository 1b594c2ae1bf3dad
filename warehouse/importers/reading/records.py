"""Flatten playlists and plays that come as nested records into the rows of a stream."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from warehouse.files.inputs import unpacked
from warehouse.importers.reading.cells import UnreadableValueError
from warehouse.importers.stream import MAX_TEXT_LENGTH, Row, Stream

# This maps columns to their text. The key "fault" gives the reason why a row could not be read.
Cells = Mapping[str, str | None]


class Record(BaseModel):
    """The fields of a song, a playlist or a play that are read. Any others are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    @abstractmethod
    def cells(self) -> Cells: ...


class Playlist(Record):
    songs: list[object]  # They are validated one by one, so a broken song is one bad row.


def flatten(
    records: Iterable[object], playlist_type: type[Playlist], song_type: type[Record]
) -> Iterator[Cells]:
    """Yield an entry for each song of each playlist. An empty playlist gives one with no song."""
    for number, record in enumerate(records, 1):
        try:
            playlist = playlist_type.model_validate(record)
        except ValidationError as error:
            yield {"fault": f"in playlist {number}, {_cause(error)}"}
            continue
        shared = {"occurrence": str(number), **playlist.cells()}
        if not playlist.songs:
            yield shared
        for place, song in enumerate(playlist.songs, 1):
            try:
                cells = song_type.model_validate(song).cells()
            except ValidationError as error:
                cells = {"fault": f"in song {place} of playlist {number}, {_cause(error)}"}
            yield {**shared, **cells}


def playlist_stream(path: Path, columns: Sequence[str], entries: Iterable[Cells]) -> Stream:
    """Wrap a file's playlist entries in a stream, numbering them from 1."""
    rows = as_rows(columns, enumerate(entries, 1))
    name = unpacked(path).stem
    return Stream("playlists", path, name, columns, rows, unit="entry", has_whole_playlists=True)


def cells_of(record_type: type[Record], record: object) -> Cells:
    """Return a record's cells, or its fault. A fault names a field, but never quotes its value."""
    if isinstance(record, UnreadableValueError):
        return {"fault": str(record)}
    try:
        return record_type.model_validate(record).cells()
    except ValidationError as error:
        return {"fault": _cause(error)}


def history_stream(
    path: Path,
    columns: Sequence[str],
    numbered: Iterable[tuple[int, Cells]],
    unit: str = "entry",
) -> Stream:
    """Wrap the numbered plays of a service's listening history in a stream."""
    rows = as_rows(columns, numbered)
    return Stream("plays", path, unpacked(path).stem, columns, rows, unit=unit)


def as_rows(columns: Sequence[str], numbered: Iterable[tuple[int, Cells]]) -> Iterator[Row]:
    """Turn numbered cells into rows. Cut an overlong cell to a length that is still rejected."""
    names = ["fault", *columns]
    for number, cells in numbered:
        yield [number, *[cell and cell[: MAX_TEXT_LENGTH + 1] for cell in map(cells.get, names)]]


def _cause(error: ValidationError) -> str:
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"])) or "the record"
    match first["type"]:
        case "missing":
            return f"{field} is missing"
        case "model_type":  # Pydantic's message would name our class.
            return f"{field} should be an object"
    return f"{field} {first['msg'].removeprefix('Input ').removeprefix('Value error, ')}"
