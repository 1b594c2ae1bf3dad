"""Tell the user when a file was not read as UTF-8, because its names may then be garbled."""

from collections.abc import Iterator
from dataclasses import replace

from warehouse.files.inputs import recognised_encoding
from warehouse.importers.reading.notices import Occurrences, with_notes
from warehouse.importers.stream import Row, Stream
from warehouse.text import counted
from warehouse.wording import option

_NAMES = {"cp1252": "Windows-1252", "utf_16": "UTF-16"}
_SHOWN_FIRST = ["artist", "title", "album", "playlist_name"]


def with_encoding_note(stream: Stream) -> Stream:
    """Add a note that names the encoding and shows a name as it was read, unless it is UTF-8."""
    if not (encoding := _NAMES.get(recognised_encoding(stream.path))):
        return stream
    places = {column: place for place, column in enumerate(stream.columns, start=2)}
    name_places = [places[column] for column in _SHOWN_FIRST if column in places]
    names, others = Occurrences(), Occurrences()

    def rows() -> Iterator[Row]:
        for row in stream.rows:
            if name := _first_beyond_ascii([row[place] for place in name_places]):
                names.add(name)
            elif cell := _first_beyond_ascii(row[2:]):
                others.add(cell)
            yield row

    def notes() -> Iterator[str]:
        start = f"Read {stream.path.name} as {encoding}, because it is not UTF-8."
        if example := names.example or others.example:
            yield (
                f"{start} That affects {counted(names.count + others.count, 'row')}, as in "
                f"{example}. If that is garbled, name the right encoding with {option('encoding')}."
            )
        else:
            yield f"{start} No name is affected. To choose another, use {option('encoding')}."

    return with_notes(replace(stream, rows=rows()), notes)


def _first_beyond_ascii(cells: Row) -> str | None:
    return next((cell for cell in cells if isinstance(cell, str) and not cell.isascii()), None)
