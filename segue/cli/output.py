"""Print rows on standard output: a table for people, or JSON or CSV for programs."""

import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Annotated, Any

import orjson
import typer

from segue.api.layout import CONTROLS, as_lines, distinct_names, plain, printable
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.files.spreadsheets import write_csv

log = logging.getLogger(__name__)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON array of objects.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


class Printer:
    """Prints rows in the format that the flags chose. Every format streams."""

    def __init__(self, as_json: bool = False, as_csv: bool = False) -> None:
        if as_json and as_csv:
            raise BadInputError("Choose one of --json and --csv.")
        self.for_programs = as_json or as_csv
        self.rows: Callable[[Sequence[str], Iterable[Sequence[Any]]], None] = (
            _print_json if as_json else _print_csv if as_csv else _print_table
        )

    def __call__(self, *tables: Table) -> None:
        """Print the tables with an empty line between them, and their notes as messages."""
        for number, table in enumerate(tables):
            print(end="\n" if number else "")
            self.rows(table.columns, table.tuples)
            for note in table.notes:
                log.info("%s", note)


def print_text(text: str) -> None:
    """Print text exactly, or on a terminal with its control characters spelled out."""
    print("\n".join(map(printable, text.split("\n"))) if sys.stdout.isatty() else text, end="")


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for line in as_lines(columns, rows):
        print(line)


def _print_json(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    names, is_terminal = distinct_names(columns), sys.stdout.isatty()
    print("[", end="")
    for number, row in enumerate(rows):
        encoded = orjson.dumps(dict(zip(names, row, strict=True)), default=_jsonable).decode()
        if is_terminal:  # These are JSON's own escapes, so the value stays the same.
            encoded = CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)
        print(",\n" if number else "", encoded, sep="", end="")
    print("]")


def _jsonable(value: object) -> object:
    return plain(value) if isinstance(value, Decimal) else str(value)


def _print_csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    cells = (map(plain, row) for row in chain([columns], rows))
    if sys.stdout.isatty():
        cells = (map(_printable_cell, row) for row in cells)
    write_csv(sys.stdout, cells)


def _printable_cell(value: object) -> object:
    return printable(value) if isinstance(value, str) else value
