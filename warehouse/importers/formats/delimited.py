"""CSV and its relatives, as spreadsheets and people save them."""

import csv
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.importers import headers
from warehouse.importers.files import open_text, unpacked
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Kind, Row, Stream
from warehouse.importers.summary import counted

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_LINE_LENGTH = 100_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
# Some programs leave a row's last cells out when they are empty. Other short rows are broken.
_MAY_BE_LEFT_OUT = {"genres", "position", "added_at", "rated_at", "owner", "isrc", "mbid"}


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int
    known_columns: int


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    with closing(_lines(path, options.encoding)) as lines:
        top = list(islice(lines, _HEADER_WITHIN_LINES))
        header = _find_header(path, kind, top)
        places = headers.locate(kind, header.cells, where=f"{path}, line {header.line}")
        file = unpacked(path)
        yield Stream(
            kind,
            path,
            name=file.stem if file.suffix.lower() in SUFFIXES else file.name,
            columns=list(places),
            rows=_rows(path, header, places, chain(top[header.line :], lines)),
            unread_columns=headers.unread(header.cells, places),
        )


def _lines(path: Path, encoding: str | None) -> Generator[str]:
    with open_text(path, encoding) as text:
        number = 0
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH:
                raise BadInputError(
                    f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long."
                )
            yield line


def _find_header(path: Path, kind: Kind, top: list[str]) -> _Header:
    """The first row, under any separator, with the most known columns. Titles may precede it."""
    header = max(
        _possible_headers(kind, top),
        key=lambda row: (row.known_columns, -row.line, len(row.cells)),
        default=None,
    )
    if header is None:
        raise BadInputError(f"{path} is empty.")
    return header


def _possible_headers(kind: Kind, top: list[str]) -> Iterator[_Header]:
    for separator in _SEPARATORS:
        records = csv.reader(top, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # Under the wrong separator, a quote may never close.
            for cells in records:
                if "".join(cells).strip():
                    known_columns = len(headers.recognise(kind, cells))
                    yield _Header(cells, separator, records.line_num, known_columns)


def _rows(
    path: Path, header: _Header, places: dict[str, int], lines: Iterator[str]
) -> Iterator[Row]:
    fewest = 1 + max(
        (place for column, place in places.items() if column not in _MAY_BE_LEFT_OUT), default=0
    )
    width = 1 + max(place for place, cell in enumerate(header.cells) if cell.strip())
    pick = itemgetter(-2, -1, *places.values())
    records = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in records:
            # Files that were joined end to end repeat their header.
            if "".join(cells).strip() and cells != header.cells:
                fault = None
                if len(cells) != width:
                    if len(cells) < fewest or "".join(cells[width:]).strip():
                        fault = f"has {counted(len(cells), 'cell')}, but the header has {width}"
                    cells += [""] * (width - len(cells))
                yield pick([*cells, line, fault])
            line = header.line + records.line_num + 1
    except csv.Error as error:
        raise BadInputError(
            f"{path}, line {line}: a quoted cell does not end properly ({error}). "
            'Write a quote inside one as "".'
        ) from None
