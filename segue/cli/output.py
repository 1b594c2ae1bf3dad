"""Print rows on standard output: for people, as JSON or CSV for programs, or for a document."""

import logging
import sys
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, Literal

import orjson
import typer

from segue.api.layout import CONTROLS, as_lines, distinct_names, plain, printable, write_as_csv
from segue.api.markup import as_latex, as_markdown
from segue.api.table import Table
from warehouse.errors import BadInputError

log = logging.getLogger(__name__)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON array of objects.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown tables.")]
AsLatex = Annotated[bool, typer.Option("--latex", help="Print LaTeX tables.")]
FigureFormat = Annotated[
    Literal["png", "svg", "pdf"] | None,
    typer.Option(case_sensitive=False, help="The format of the figures (default: png)."),
]


class Printer:
    """Prints rows in the format that the flags chose. Every format streams.

    `flag` is the flag that was given, if any.
    """

    def __init__(
        self,
        as_json: bool = False,
        as_csv: bool = False,
        as_markdown: bool = False,
        as_latex: bool = False,
        default: str = "table",
    ) -> None:
        flags = {"json": as_json, "csv": as_csv, "markdown": as_markdown, "latex": as_latex}
        chosen = [name for name, is_given in flags.items() if is_given]
        if len(chosen) > 1:
            raise BadInputError(f"Choose one of --{chosen[0]} and --{chosen[1]}.")
        name = chosen[0] if chosen else default
        self.flag = f"--{name}" if chosen else None
        self.for_programs = name in ("json", "csv")
        self.rows = _FORMATS[name]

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


def _print_lines(
    layout: Callable[..., Iterable[str]], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    for line in layout(columns, rows):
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
    write_as_csv(sys.stdout, columns, rows)


_FORMATS: dict[str, Callable[[Sequence[str], Iterable[Sequence[Any]]], None]] = {
    "table": partial(_print_lines, as_lines),
    "json": _print_json,
    "csv": _print_csv,
    "markdown": partial(_print_lines, as_markdown),
    "latex": partial(_print_lines, as_latex),
}
