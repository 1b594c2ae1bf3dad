"""Read a sheet of an Excel workbook as the lines of the CSV file that it would be saved as."""

import csv
import re
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import lru_cache
from io import BytesIO, StringIO
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

from warehouse.errors import BadInputError
from warehouse.files.inputs import WORKBOOK_SUFFIXES, open_binary, opening

MAX_ROWS = 2**20  # This is Excel's own limit.
MAX_CELLS = 30_000_000  # Empty cells count if they are formatted or lie before a filled one.
MAX_FILE_BYTES = 200 * 10**6
# A sheet is read row by row. Shared texts are held in memory, and the other parts as whole trees.
_MAX_PART_BYTES = {"worksheets/sheet": 10**9, "sharedStrings": 200 * 10**6, "styles": 20 * 10**6}
_MAX_RATIO, _ANY_RATIO_BYTES = 100, 10**6
# A program that writes a formula often leaves it to a spreadsheet to work out its value.
_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>|</c>)")
_NO_VALUE = "\0="  # It stands for such a value. sql/import/staging/faults.sql explains it.
_SAVE_AS_CSV = "Save the sheet as CSV in UTF-8."


def is_workbook(path: Path) -> bool:
    """Some sites give a text file the suffix of a workbook, so the content must agree."""
    return path.suffix.lower() in WORKBOOK_SUFFIXES and opening(path).startswith("PK\x03\x04")


def sheet_names(path: Path) -> dict[str, bool]:
    """Return the name of each sheet of cells, and whether it is visible."""
    return {sheet.title: sheet.sheet_state == "visible" for sheet in _open(path)[0].worksheets}


def csv_lines(path: Path, sheet_name: str) -> Generator[str]:
    """Yield one line for each row, so that a line's number is that of its row."""
    sheets, line = [book[sheet_name] for book in _open(path)], StringIO()
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state a size that is too small.
    rows = zip(*(sheet.iter_rows() for sheet in sheets), strict=True)
    writer, width, cells_read = csv.writer(line), 0, 0
    with _explained(path):
        for number, (row, *formulas) in enumerate(rows, 1):
            if number > MAX_ROWS or (cells_read := cells_read + len(row)) > MAX_CELLS:
                raise BadInputError(
                    f"{path} has a sheet of more than {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. "
                    f"{_SAVE_AS_CSV}"
                )
            texts = {place: _text(cell) for place, cell in enumerate(row) if cell.value is not None}
            for place, cell in enumerate(chain(*formulas)):
                if cell.data_type == "f" and row[place].data_type == "n":
                    texts.setdefault(place, _NO_VALUE)
            width = max(width, max(texts, default=-1) + 1)
            writer.writerow([texts.get(place) for place in range(width)] if texts else [])
            yield line.getvalue()
            line.seek(0)
            line.truncate()


def release_workbook() -> None:
    """Let go of the workbook that was last read."""
    _open.cache_clear()


@lru_cache(maxsize=1)  # Recognising a table's format reads its first rows several times.
def _open(path: Path) -> list[Any]:
    """Return the workbook with its values and then, if some are missing, with its formulas."""
    from openpyxl import load_workbook  # It takes longer to load than a small import takes.

    with open_binary(path) as binary:
        content = binary.read(MAX_FILE_BYTES + 1)
    with _explained(path), warnings.catch_warnings(action="ignore"):  # Of features that it drops.
        if len(content) > MAX_FILE_BYTES or any(map(_is_too_large, _parts(content).infolist())):
            raise BadInputError(f"{path} is too large a workbook to read. {_SAVE_AS_CSV}")
        return [
            load_workbook(BytesIO(content), read_only=True, data_only=values, keep_links=False)
            for values in [True, *[False] * _lacks_values(_parts(content))]
        ]


def _parts(content: bytes) -> ZipFile:
    return ZipFile(BytesIO(content))


def _lacks_values(parts: ZipFile) -> bool:
    for name in filter(re.compile("worksheets/sheet").search, parts.namelist()):
        with parts.open(name) as part:
            while chunk := part.read(2**20):
                if _UNSAVED_FORMULA.search(chunk):
                    return True
    return False


def _is_too_large(part: ZipInfo) -> bool:
    limits = (limit for name, limit in _MAX_PART_BYTES.items() if name in part.filename)
    by_ratio = max(_ANY_RATIO_BYTES, _MAX_RATIO * part.compress_size)
    return part.file_size > min([by_ratio, *limits])


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (BadInputError, MemoryError):
        raise
    except Exception:  # For a damaged file, openpyxl raises whatever its parsers happen to.
        raise BadInputError(
            f"{path} is not a whole Excel workbook. Save it again, as .xlsx or as CSV."
        ) from None


def _text(cell: Any) -> str:
    """Return what was typed. Excel takes the length 3:35 for hours, and the id 007 for a 7."""
    value, shown_as = cell.value, cell.number_format or ""
    match value:
        case str() if cell.data_type == "e":  # An error such as #N/A is no name.
            return ""
        case str():
            return " ".join(value.replace("_x000D_", "").splitlines())
        case bool():
            return str(value).lower()
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case time():
            clock = f"{value.hour}:{value:%M:%S}"
            return clock if "s" in shown_as.lower() or value.second else clock[:-3]
        case timedelta():
            minutes, seconds = divmod(round(value.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case int() | float() if shown_as.endswith("%"):
            return f"{100 * value:g}%"
        case int() | float():
            digits = len(shown_as) if re.fullmatch("0+", shown_as) else 0
            return str(value).removesuffix(".0").zfill(digits)
    return str(value)
