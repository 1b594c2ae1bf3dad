"""Read the `.scrobbler.log` of Rockbox and other portable players."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, rewritten
from warehouse.importers.reading.cells import SCROBBLE_COLUMNS, scrobble_cells
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = r'(?m)^"?#AUDIOSCROBBLER/'
SUFFIXES = (".log", *delimited.SUFFIXES)
# An artist's name may start with "#" too. Logs that were joined repeat these lines.
_COMMENT = re.compile(r"#(?:(?:AUDIOSCROBBLER|TZ|CLIENT)/|ARTIST\t#)")
_DIALECT = delimited.Dialect(
    headers={name: [name] for name in ("artist", "album", "title", "duration", "played_at", "mbid")}
    | {"skipped": ["rating"]},
    implied_header="artist\talbum\ttitle\tnumber\tduration\trating\tplayed_at\tmbid",
    quotes_between_tabs=False,
    repair=lambda line: "\n" if _COMMENT.match(line) else line,
    is_closed=True,
)
_IS_SKIPPED = {"L": "false", "S": "true"}


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    notes = []
    if not any(line.startswith("#TZ/UTC") for line in delimited.top_lines(path, options)):
        notes.append(f"Took the times in {path.name} for UTC, because the player knew no zone.")
    for stream in delimited.read(path, kind, options, _DIALECT):
        yield replace(rewritten(stream, _play, adds=SCROBBLE_COLUMNS), notes=notes)


def _play(cells: Cells) -> Cells:
    cells = {column: "" if cell.lower() == "<untagged>" else cell for column, cell in cells.items()}
    rating = cells.get("skipped", "")
    when = scrobble_cells(cells.get("played_at") or "0")
    return cells | when | {"skipped": _IS_SKIPPED.get(rating.upper(), rating)}
