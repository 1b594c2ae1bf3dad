"""Drop the "Total" row that a spreadsheet may have below its table."""

import re
from collections.abc import Iterator, Sequence

from warehouse.importers.reading.headers import SONG_IDS, names_a_song
from warehouse.importers.stream import DETAILS, Row

_LABEL = re.compile(r"(grand\s+)?totals?\b[\W\d]*(rows?|songs?|tracks?)?\W*", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*")


def without_total(rows: Iterator[Row], columns: Sequence[str], notes: list[str]) -> Iterator[Row]:
    """Yield the rows. If the last one is a total, skip it and add a note to `notes`."""
    if (last := next(rows, None)) is None:
        return
    for row in rows:
        yield last
        last = row
    if _is_total(last, columns):
        notes.append('Skipped a "Total" row.')
    else:
        yield last


def _is_total(row: Row, columns: Sequence[str]) -> bool:
    """Check whether the row holds only a "Total" label and numbers.

    A row that names a song is never a total, because Total is also a band and 1979 a song.
    """
    cells = {column: str(cell or "").strip() for column, cell in zip(columns, row[2:], strict=True)}
    cells = {column: cell for column, cell in cells.items() if column not in DETAILS}
    labels = {column for column, cell in cells.items() if _LABEL.fullmatch(cell)}
    filled = {column for column, cell in cells.items() if cell}
    return (
        len(labels) == 1
        and all(_FIGURE.fullmatch(cells[column]) for column in filled - labels)
        and not names_a_song(filled - (labels & SONG_IDS))
    )
