"""Lay rows out as aligned text, as HTML or as CSV."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from html import escape
from itertools import chain, count, islice
from typing import IO, Any

from rich.cells import cell_len

from warehouse.files.spreadsheets import write_csv

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
ROWS_MEASURED = 1000  # The columns take their widths from this many rows, so the rest can stream.


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def plain(value: object) -> object:
    """Turn the Decimal of a sum or quotient on PostgreSQL into the number that SQLite gives."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 and abs(value) < 2**63 else float(value)
    return value


def distinct_names(columns: Sequence[str]) -> list[str]:
    """Number the later of two columns that a query gave the same name.

    >>> distinct_names(["id", "name", "id"])
    ['id', 'name', 'id_2']
    """
    names: list[str] = []
    for column in columns:
        numbered = (f"{column}_{number}" for number in count(2))
        free = (name for name in numbered if name not in names and name not in columns)
        names.append(next(free) if column in names else column)
    return names


def as_lines(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield the header, a rule and a line for each row. Numbers are aligned to the right."""
    rest = iter(rows)
    first = list(islice(rest, ROWS_MEASURED))
    widths = [max(cell_len(shown(v)) for v in cells) for cells in zip(columns, *first, strict=True)]
    numeric = [any(map(is_number, cells)) for cells in zip(columns, *first, strict=True)]
    for row in chain([columns, ["-" * width for width in widths]], first, rest):
        cells = []
        for text, width, right in zip(map(shown, row), widths, numeric, strict=True):
            padding = " " * (width - cell_len(text))
            cells.append(padding + text if right else text + padding)
        yield "  ".join(cells).rstrip()


def as_html(columns: Sequence[str], rows: Iterable[Sequence[Any]], notes: Iterable[str]) -> str:
    """Return a table and its notes. The classes keep a notebook from reading `$…$` as a formula."""

    def row_of(tag: str, values: Iterable[object]) -> str:
        cells = (
            f'<{tag} style="text-align: {"right" if is_number(value) else "left"}">'
            f"{escape(shown(value))}</{tag}>"
            for value in values
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(row_of("td", row) for row in rows)
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{row_of('th', columns)}</thead><tbody>{body}</tbody></table>"
        f"{paragraphs}</div>"
    )


def write_as_csv(file: IO[str], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write the header and the rows. For a terminal, control characters are spelled out."""
    cells = (map(plain, row) for row in chain([columns], rows))
    if file.isatty():
        cells = (map(_printable_cell, row) for row in cells)
    write_csv(file, cells)


def _printable_cell(value: object) -> object:
    return printable(value) if isinstance(value, str) else value


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal)


def shown(value: object) -> str:
    if isinstance(value := plain(value), float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0001 else f"{value:.4f}"
    return "" if value is None else printable(str(value))
