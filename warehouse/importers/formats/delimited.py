"""Read CSV and other delimited text, as spreadsheets and people save it, and workbooks' sheets."""

import csv
import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice, takewhile
from operator import itemgetter
from pathlib import Path
from typing import Any

from warehouse.errors import BadInputError
from warehouse.files import inputs, workbooks
from warehouse.files.text import Errors, read_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading import headers
from warehouse.importers.reading.amending import Occurrences
from warehouse.importers.reading.columns import find_times, lay_out
from warehouse.importers.reading.headers import KnownHeaders
from warehouse.importers.reading.quotes import mend_lines
from warehouse.importers.stream import DETAILS, Row, RowKind, Stream
from warehouse.links import without_credentials
from warehouse.text import counted

SUFFIXES = (".csv", ".tsv", ".txt", *inputs.WORKBOOK_SUFFIXES)
SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
# Some programs leave a row's last cells out when they are empty. Other short rows are broken.
_MAY_BE_LEFT_OUT = {
    "genres", "position", "added_at", "rated_at", "owner", "isrc", "mbid", "location", "points",
    "value", "occurred_at", "excluded", "played_at", "ms_played", "skipped", "liked", *DETAILS,
    "time_of_day", "incognito_mode", "offline", "offline_timestamp",
}  # fmt: skip
# Markup, a path, a link and "Artist - Title" are not the names of columns.
_NO_HEADER = re.compile(r"\s*(?:[<{]|\[[\s\[{]|\[$|#EXT)|.*(?: - |://|[/\\].*[/\\]|\.mp3$)")
_TOTAL = re.compile(r"(grand\s+)?totals?\b[\W\d]*(rows?|songs?|tracks?)?\W*", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*")


@dataclass(frozen=True)
class Dialect:
    """The ways in which one program's tables differ from ordinary CSV."""

    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Extra headers by column.
    quotes_between_tabs: bool = True
    repair: Callable[[str], str] | None = None  # Turns a line into standard CSV.
    has_stray_quotes: bool = False  # If true, a quote inside a quoted cell may be unescaped.
    may_be_left_out: Collection[str] = ()  # The format's own columns that a short row may lack.
    has_whole_playlists: bool = False
    implied_header: str | None = None  # The header line of a format whose files have none.
    is_closed: bool = False  # If true, only the columns in `headers` are read.

    def vocabulary(self, kind: RowKind, options: ImportOptions) -> KnownHeaders:
        return headers.vocabulary(kind, options.columns, self.headers, is_closed=self.is_closed)


_PLAIN = Dialect()


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    line: int
    known_columns: int  # Details do not count, because words like "Year" also occur in titles.

    @property
    def width(self) -> int:
        """The number of cells, without any empty ones at the end."""
        return 1 + max(place for place, cell in enumerate(self.cells) if cell.strip())


def read(
    path: Path, kind: RowKind, options: ImportOptions, dialect: Dialect = _PLAIN
) -> Iterator[Stream]:
    known = dialect.vocabulary(kind, options)
    with closing(_lines(path, options)) as lines:
        top = list(islice(lines, _HEADER_WITHIN_LINES))
        if dialect.implied_header:
            header = _implied_header(path, known, dialect.implied_header, top)
        else:
            header = _find_header(path, known, top)
        if not header.known_columns and _NO_HEADER.match(header.cells[0][:200]):
            first = without_credentials(header.cells[0].strip())[:40]
            raise BadInputError(
                f"{path} is not a table with a header: it has {first!r} on "
                f"line {header.line}. Save it as CSV with a first row that names the columns."
            )
        where = f"{path}, {'row' if options.sheet else 'line'} {header.line}"
        places, unread, notes = lay_out(known, header.cells, _sample(header, top), where)
        body: Iterable[str] = chain(top[header.line :], lines)
        # Many programs put no quotes around the cells between tabs, nor then in the header.
        may_be_unquoted = header.separator == "\t" and '"' not in top[max(header.line - 1, 0)]
        if dialect.has_stray_quotes or (may_be_unquoted and dialect.quotes_between_tabs):
            body = _mended(path, body, header, notes, is_quoted=dialect.has_stray_quotes)
        rows = _rows(header, places, body, dialect)
        file = inputs.unpacked(path)
        yield Stream(
            kind,
            path,
            name=file.stem if file.suffix.lower() in SUFFIXES else file.name,
            columns=list(places),
            rows=_without_total(rows, list(places), notes),
            unread_columns=unread,
            notes=notes,
            has_whole_playlists=dialect.has_whole_playlists and "playlist_id" not in places,
        )


def is_table(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check whether a row near the file's start has any known header."""
    known = headers.vocabulary(kind, options.columns)
    return any(row.known_columns for row in _possible_headers(known, top_lines(path, options)))


def has_columns(
    path: Path, kind: RowKind, options: ImportOptions, dialect: Dialect = _PLAIN
) -> bool:
    """Check whether a row near the file's start has the headers that this kind needs."""
    known, top = dialect.vocabulary(kind, options), top_lines(path, options)
    for row in _possible_headers(known, top):
        places = {column: at for column, (at, *_) in headers.recognise(known, row.cells).items()}
        if not headers.missing(kind, places):
            times = find_times(known, row.cells, _sample(row, top), places)
            if headers.suffice(kind, places | times):
                return True
    return False


def top_lines(path: Path, options: ImportOptions) -> list[str]:
    """Return the lines among which the header must be, to recognise the file's format.

    A bad byte is no error yet, because the file may turn out to be one that is passed over.
    """
    with closing(_lines(path, options, errors="replace")) as lines:
        return list(islice(lines, _HEADER_WITHIN_LINES))


def opening(path: Path, options: ImportOptions) -> str:
    """Return the text that signatures are matched with: the file's start, or its sheet's."""
    is_sheet = options.sheet and workbooks.is_workbook(path)
    return "".join(top_lines(path, options)) if is_sheet else inputs.opening(path)


def _lines(path: Path, options: ImportOptions, errors: Errors = "strict") -> Generator[str]:
    if options.sheet and workbooks.is_workbook(path):
        return workbooks.csv_lines(path, options.sheet)
    return read_lines(path, options.encoding, errors)


def _sample(header: _Header, top: list[str]) -> list[list[str]]:
    """Return the cells of the first rows below the header."""
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The reader reports a broken row.
        rows += csv.reader(top[header.line :], delimiter=header.separator, skipinitialspace=True)
    return [row for row in rows if "".join(row).strip()]


def _find_header(path: Path, known: KnownHeaders, top: list[str]) -> _Header:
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


def _implied_header(path: Path, known: KnownHeaders, line: str, top: list[str]) -> _Header:
    """Place a header that the file lacks below any titles, which are too short to be rows."""
    header = _find_header(path, known, [line])
    titles = takewhile(lambda text: text.count(header.separator) < header.width - 2, top)
    return replace(header, line=len(list(titles)))


def _possible_headers(known: KnownHeaders, top: list[str]) -> Iterator[_Header]:
    for separator in SEPARATORS:
        records = csv.reader(top, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # Under the wrong separator, a quote may never close.
            for cells in records:
                if "".join(cells).strip():
                    known_columns = len(headers.recognise(known, cells).keys() - DETAILS)
                    yield _Header(cells, separator, records.line_num, known_columns)


def _mended(
    path: Path, lines: Iterable[str], header: _Header, notes: list[str], *, is_quoted: bool
) -> Iterator[str]:
    mended, widths = Occurrences(), {header.width, len(header.cells)}
    yield from mend_lines(lines, header.separator, widths, is_quoted=is_quoted, mended=mended)
    if mended.count:
        notes.append(
            f"Took unescaped quotes for part of the text in {counted(mended.count, 'row')} of "
            f"{path.name}, as in {mended.example}."
        )


def _rows(
    header: _Header, places: dict[str, int], lines: Iterable[str], dialect: Dialect
) -> Iterator[Row]:
    needed = places.keys() - _MAY_BE_LEFT_OUT - set(dialect.may_be_left_out)
    fewest = 1 + max((places[column] for column in needed), default=0)
    width = header.width
    pick: Callable[[list[Any]], Row] = itemgetter(-2, -1, *places.values())
    is_quoted = dialect.quotes_between_tabs or header.separator != "\t"
    records: Any = csv.reader(
        map(dialect.repair, lines) if dialect.repair else lines,
        delimiter=header.separator,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    first_line, header_cells = header.line + 1, header.cells
    while True:
        line = first_line + records.line_num
        try:
            for cells in records:
                # Files that were joined end to end repeat their header.
                if "".join(cells).strip() and cells != header_cells:
                    fault = None
                    if len(cells) != width:
                        if len(cells) < fewest or "".join(cells[width:]).strip():
                            fault = f"has {counted(len(cells), 'cell')}, but the header has {width}"
                        cells += [""] * (width - len(cells))
                    cells += line, fault
                    yield pick(cells)
                line = first_line + records.line_num
        except csv.Error:
            yield line, _quoting_fault(line, header.line + records.line_num), *[None] * len(places)
        else:
            return


def _quoting_fault(first_line: int, last_line: int) -> str:
    extent = f", and takes in all up to line {last_line}" if last_line > first_line else ""
    return f'a quoted cell does not end properly{extent}: write a quote inside one as ""'


def _without_total(rows: Iterator[Row], columns: Sequence[str], notes: list[str]) -> Iterator[Row]:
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
    labels = {column for column, cell in cells.items() if _TOTAL.fullmatch(cell)}
    filled = {column for column, cell in cells.items() if cell}
    return (
        len(labels) == 1
        and all(_FIGURE.fullmatch(cells[column]) for column in filled - labels)
        and not headers.names_a_song(filled - (labels & headers.SONG_IDS))
    )
