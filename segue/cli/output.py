"""Rows on standard output: a table for people, or JSON or CSV for programs. All three stream."""

import csv
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain, count, islice
from pathlib import Path
from typing import Annotated, Any

import orjson
import typer
from rich.cells import cell_len

from warehouse.errors import BadInputError
from warehouse.text import spreadsheet_text

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON array of objects.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Printer = Callable[[Sequence[str], Iterable[Sequence[Any]]], None]

_ROWS_MEASURED = 1000  # A table takes its columns' widths from the first rows.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printer(as_json: bool = False, as_csv: bool = False) -> Printer:
    if as_json and as_csv:
        raise BadInputError("Choose one of --json and --csv.")
    return _print_json if as_json else _print_csv if as_csv else _print_table


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def print_file(path: Path) -> None:
    """Copy a text file to standard output: exactly, unless that is a terminal."""
    if not sys.stdout.isatty():
        with path.open("rb") as file:
            shutil.copyfileobj(file, sys.stdout.buffer)
        return
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            print_text(line)


def print_text(text: str) -> None:
    """Print lines of text: exactly, unless standard output is a terminal."""
    print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text, end="")


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rest = iter(rows)
    first = list(islice(rest, _ROWS_MEASURED))
    widths = [
        max(cell_len(_shown(v)) for v in cells) for cells in zip(columns, *first, strict=True)
    ]
    numeric = [
        any(isinstance(value, int | float | Decimal) for value in cells)
        for cells in zip(columns, *first, strict=True)
    ]
    for row in chain([columns, ["-" * width for width in widths]], first, rest):
        cells = []
        for text, width, right in zip(map(_shown, row), widths, numeric, strict=True):
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if right else text + padding)
        print("  ".join(cells).rstrip())


def _shown(value: object) -> str:
    if isinstance(value := _plain(value), float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0001 else f"{value:.4f}"
    return "" if value is None else printable(str(value))


def _print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    names, is_terminal = _distinct(columns), sys.stdout.isatty()
    print("[", end="")
    for number, row in enumerate(rows):
        encoded = orjson.dumps(dict(zip(names, row, strict=True)), default=_jsonable).decode()
        if is_terminal:  # JSON's own escapes, so the value is the same.
            encoded = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)
        print(",\n" if number else "", encoded, sep="", end="")
    print("]")


def _distinct(columns: Sequence[str]) -> list[str]:
    """A query may give two columns one name. The later gets a number that no column has."""
    names: list[str] = []
    for column in columns:
        numbered = (f"{column}_{number}" for number in count(2))
        free = (name for name in numbered if name not in names and name not in columns)
        names.append(next(free) if column in names else column)
    return names


def _jsonable(value: object) -> object:
    return _plain(value) if isinstance(value, Decimal) else str(value)


def _plain(value: object) -> object:
    """PostgreSQL's sums and quotients, as the numbers that SQLite gives."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 and abs(value) < 2**63 else float(value)
    return value


def _print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = (map(spreadsheet_text, map(_plain, row)) for row in chain([columns], rows))
    if sys.stdout.isatty():
        cells = (map(_printable_cell, row) for row in cells)
    csv.writer(sys.stdout).writerows(cells)


def _printable_cell(value: object) -> object:
    return printable(value) if isinstance(value, str) else value
