"""Mend the lines of a table whose writer did not escape the quotes inside its cells.

A record that is valid CSV is never changed. A broken line is mended only if that gives it as many
cells as the header has. Any other is passed on, to be reported as a bad row.
"""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from warehouse.importers.reading.amending import Occurrences

_QUOTED = r'"(?:[^"]|"")*+"'
_WELL_QUOTED = re.compile(_QUOTED)


def mend_lines(
    lines: Iterable[str],
    separator: str,
    widths: Collection[int],
    *,
    is_quoted: bool,
    mended: Occurrences,
) -> Iterator[str]:
    """Yield one line for each of `lines`, and count those that were changed in `mended`.

    `is_quoted` says whether the writer puts quotes around cells. If it does not, the quote at the
    start of a broken cell belongs to the cell's text.
    """
    between = re.escape(separator)
    cell = rf'(?:{_QUOTED}|[^"{between}]*+)'
    is_plainly_valid = re.compile(rf"{cell}(?:{between}{cell})*+[\r\n]*").fullmatch
    unread, returned = iter(lines), deque[str]()

    def take() -> str:
        return returned.popleft() if returned else next(unread, "")

    for line in iter(take, ""):
        if '"' not in line or is_plainly_valid(line):
            yield line
            continue
        record, width = _read_record(line, iter(take, ""), separator)
        text = line.rstrip("\r\n")
        cells = _split_quoted(text, separator) if is_quoted else text.split(separator)
        broken = [cell for cell in cells if cell[:1] == '"' and not _WELL_QUOTED.fullmatch(cell)]
        if width in widths or len(cells) not in widths or not broken:
            yield from record
            continue
        meant = {cell: cell[1:-1] if is_quoted else cell for cell in broken}
        mended.add(meant[broken[0]])
        yield separator.join(_quote(meant[cell]) if cell in meant else cell for cell in cells)
        returned.extendleft(reversed(record[1:]))


def _read_record(line: str, later: Iterator[str], separator: str) -> tuple[list[str], int | None]:
    """Return the lines of the record that starts here, and its number of cells if it is valid."""
    record = [line]

    def recorded() -> Iterator[str]:
        for another in later:
            record.append(another)
            yield another

    lines = chain([line], recorded())
    with suppress(csv.Error):
        cells = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        return record, len(cells)
    return record, None


def _split_quoted(line: str, separator: str) -> list[str]:
    """Split a line in which a quote ends a cell only if the line ends or another cell follows."""
    between = re.escape(separator)
    bare = rf'[^"{between}]*+'
    another_cell = rf'{between}(?: *+"|(?! ){bare}(?:{between}|$))'
    pattern = re.compile(rf' *+(".*?"(?=$|{another_cell})|{bare})({between}|$)')
    cells, start = [], 0
    while found := pattern.match(line, start):
        cells.append(found[1])
        if not found[2]:
            return cells
        start = found.end()
    return []


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
