"""Read CSV and other delimited text, as spreadsheets and people save it."""

import csv
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.parsing import headers
from warehouse.importers.parsing.files import open_text, unpacked
from warehouse.importers.parsing.footers import without_total
from warehouse.importers.stream import Kind, Row, Stream
from warehouse.text import counted

SUFFIXES = (".csv", ".tsv", ".txt")
MAX_LINE_LENGTH = 100_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
# Some programs leave a row's last cells out when they are empty. Other short rows are broken.
_MAY_BE_LEFT_OUT = {
    "genres", "position", "added_at", "rated_at", "owner", "isrc", "mbid", "location", "points",
    "value", "occurred_at", "excluded",
}  # fmt: skip


@dataclass(frozen=True)
class Dialect:
    """The ways in which one program's tables differ from ordinary CSV."""

    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Extra headers by column.
    quotes_between_tabs: bool = True
    repair: Callable[[str], str] | None = None  # Turns a line into standard CSV.


_PLAIN = Dialect()


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int
    known_columns: int


def read(
    path: Path, kind: Kind, options: ImportOptions, dialect: Dialect = _PLAIN
) -> Iterator[Stream]:
    known = headers.vocabulary(kind, options.columns, dialect.headers)
    with closing(read_lines(path, options.encoding)) as lines:
        top = list(islice(lines, _HEADER_WITHIN_LINES))
        header = _find_header(path, known, top)
        places = headers.locate(known, header.cells, where=f"{path}, line {header.line}")
        rows = _rows(header, places, chain(top[header.line :], lines), dialect)
        file = unpacked(path)
        notes: list[str] = []
        yield Stream(
            kind,
            path,
            name=file.stem if file.suffix.lower() in SUFFIXES else file.name,
            columns=list(places),
            rows=without_total(rows, list(places), notes),
            unread_columns=headers.unread(header.cells, places),
            notes=notes,
        )


def read_lines(path: Path, encoding: str | None) -> Generator[str]:
    """Yield the file's lines, refusing any that is longer than `MAX_LINE_LENGTH`."""
    with open_text(path, encoding) as text:
        number = 0
        while line := text.readline(MAX_LINE_LENGTH + 1):
            number += 1
            if len(line) > MAX_LINE_LENGTH:
                raise BadInputError(
                    f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long."
                )
            yield line


def _find_header(path: Path, known: headers.Vocabulary, top: list[str]) -> _Header:
    """Find the first row with the most known columns, trying each separator.

    The header need not be the first line, because titles may precede it.
    """
    header = max(
        _possible_headers(known, top),
        key=lambda row: (row.known_columns, any(row.cells[1:]), -row.line, len(row.cells)),
        default=None,
    )
    if header is None:
        raise BadInputError(f"{path} is empty.")
    return header


def _possible_headers(known: headers.Vocabulary, top: list[str]) -> Iterator[_Header]:
    for separator in _SEPARATORS:
        records = csv.reader(top, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # Under the wrong separator, a quote may never close.
            for cells in records:
                if "".join(cells).strip():
                    known_columns = len(headers.recognise(known, cells))
                    yield _Header(cells, separator, records.line_num, known_columns)


def _rows(
    header: _Header, places: dict[str, int], lines: Iterable[str], dialect: Dialect
) -> Iterator[Row]:
    fewest = 1 + max(
        (place for column, place in places.items() if column not in _MAY_BE_LEFT_OUT), default=0
    )
    width = 1 + max(place for place, cell in enumerate(header.cells) if cell.strip())
    pick = itemgetter(-2, -1, *places.values())
    is_quoted = dialect.quotes_between_tabs or header.separator != "\t"
    records = csv.reader(
        map(dialect.repair, lines) if dialect.repair else lines,
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        line = header.line + records.line_num + 1
        try:
            cells = next(records)
        except StopIteration:
            return
        except csv.Error:
            yield (
                line,
                _quoting_fault(line, header.line + records.line_num),
                *[None] * len(places),
            )
            continue
        # Files that were joined end to end repeat their header.
        if "".join(cells).strip() and cells != header.cells:
            fault = None
            if len(cells) != width:
                if len(cells) < fewest or "".join(cells[width:]).strip():
                    fault = f"has {counted(len(cells), 'cell')}, but the header has {width}"
                cells += [""] * (width - len(cells))
            yield pick([*cells, line, fault])


def _quoting_fault(first_line: int, last_line: int) -> str:
    extent = f", and takes in all up to line {last_line}" if last_line > first_line else ""
    return f'a quoted cell does not end properly{extent}: write a quote inside one as ""'
