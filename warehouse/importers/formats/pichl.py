"""Read the Spotify playlists of Pichl et al., a CSV file in which a backslash escapes a quote."""

import re
from collections.abc import Iterator
from pathlib import Path

from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = r"(?i:user_id\W+artistname\W+trackname\W+playlistname)"
_ESCAPE = re.compile(r'\\["\\]')
_UNESCAPED = {'\\"': '""', "\\\\": "\\"}


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    return delimited.read(path, kind, options, delimited.Dialect(repair=_standard_quotes))


def _standard_quotes(line: str) -> str:
    """Convert backslash escapes to standard CSV quoting.

    Unlike the csv module's `escapechar`, this keeps a backslash that escapes nothing.
    """
    return _ESCAPE.sub(lambda escape: _UNESCAPED[escape[0]], line) if "\\" in line else line
