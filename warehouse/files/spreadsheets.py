"""Write CSV in which no text becomes a formula, whichever separator a spreadsheet splits it at."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import IO

# In many countries, a spreadsheet splits at semicolons. It then sees no quote at the start of our
# cells, so one of its own cells can start after any semicolon, tab or line break inside one.
_AFTER_A_BREAK = re.compile(r"(?<=[;\t\r\n])")
_FORMULA = re.compile(r'[\s"]*[=+@-]')
_HARMLESS = re.compile(r"-|[+-]?\d+(\.\d+)?")


def write_csv(file: IO[str], rows: Iterable[Iterable[object]]) -> None:
    """Write the rows. If one holds a semicolon or a tab, all of its text is quoted."""
    plain, quoted = csv.writer(file), csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        cells, writer = [*row], plain
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                cells[place] = as_text(cell)
                if ";" in cell or "\t" in cell:
                    writer = quoted
        writer.writerow(cells)


@lru_cache(maxsize=2**14)
def as_text(cell: str) -> str:
    """Put an apostrophe wherever a spreadsheet could find the start of a formula.

    >>> as_text("=1+1"), as_text("x;=1+1"), as_text("-5"), as_text("a; b - c")
    ("'=1+1", "x;'=1+1", '-5', 'a; b - c')
    """
    if _HARMLESS.fullmatch(cell):
        return cell
    text = "".join(f"'{p}" if _FORMULA.match(p) else p for p in _AFTER_A_BREAK.split(cell))
    return f"'{text}" if text.startswith(("\t", "\r")) else text
