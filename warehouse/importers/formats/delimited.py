"""CSV and its relatives, as spreadsheets and people save them."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import TextIO

from warehouse.errors import BadInputError
from warehouse.importers import headers
from warehouse.importers.files import open_text, unpacked
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Kind, Row, Stream
from warehouse.importers.summary import counted, listed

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
    places: dict[str, list[int]]


def read(path: Path, kind: Kind, options: ImportOptions) -> Iterator[Stream]:
    with open_text(path, options.encoding) as text:
        lines = _lines(path, text)
        top = list(islice(lines, _HEADER_WITHIN_LINES))
        header = _find_header(path, kind, top)
        file = unpacked(path)
        yield Stream(
            kind,
            path,
            name=file.stem if file.suffix.lower() in SUFFIXES else file.name,
            columns=list(header.places),
            rows=_rows(path, header, chain(top[header.line :], lines)),
            unread_columns=[
                cell.strip()
                for place, cell in enumerate(header.cells)
                if cell.strip() and [place] not in header.places.values()
            ],
        )


def _lines(path: Path, text: TextIO) -> Iterator[str]:
    number = 0
    while line := text.readline(MAX_LINE_LENGTH + 1):
        number += 1
        if len(line) > MAX_LINE_LENGTH:
            raise BadInputError(f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long.")
        yield line


def _find_header(path: Path, kind: Kind, top: list[str]) -> _Header:
    """The first row, under any separator, with the most known columns. Titles may precede it."""
    header = max(
        _possible_headers(kind, top),
        key=lambda row: (len(row.places), -row.line, len(row.cells)),
        default=None,
    )
    if header is None:
        raise BadInputError(f"{path} is empty.")
    if needs := headers.missing(kind, header.places):
        found = listed([cell.strip()[:40] for cell in header.cells])
        raise BadInputError(
            f"{path}, line {header.line}: found the columns {found}, "
            f"but {kind} also need {' and '.join(needs)}."
        )
    for column, places in header.places.items():
        if len(places) > 1:
            raise BadInputError(f"{path}, line {header.line}: {column} heads two columns.")
    return header


def _possible_headers(kind: Kind, top: list[str]) -> Iterator[_Header]:
    for separator in _SEPARATORS:
        records = csv.reader(top, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # Under the wrong separator, a quote may never close.
            for cells in records:
                if "".join(cells).strip():
                    yield _Header(
                        cells, separator, records.line_num, headers.recognise(kind, cells)
                    )


def _rows(path: Path, header: _Header, lines: Iterator[str]) -> Iterator[Row]:
    places = {column: place for column, [place] in header.places.items()}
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
