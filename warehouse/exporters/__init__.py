"""Export published lists as files. To add a format, write a function and list it in `FORMATS`."""

import re
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from warehouse.db.database import Database
from warehouse.errors import BadInputError
from warehouse.exporters.entries import Entry, read_entries
from warehouse.exporters.players import write_jspf, write_m3u8
from warehouse.exporters.tables import write_csv, write_parquet
from warehouse.files.outputs import make_folder, whole_file


class Format(NamedTuple):
    write: Callable[[Iterable[Entry], Path], None]
    holds_many: bool  # If false, each list needs a file of its own.


FORMATS = {
    "csv": Format(write_csv, holds_many=True),
    "parquet": Format(write_parquet, holds_many=True),
    "m3u8": Format(write_m3u8, holds_many=False),
    "jspf": Format(write_jspf, holds_many=False),
}
_MAX_NAME = 50  # Even at four bytes per character, such a name fits every file system.


def export_lists(
    database: Database,
    path: Path,
    format_name: str,
    *,
    playlist: str | None = None,
    source: str | None = None,
    model: str | None = None,
) -> None:
    """Export the list of one playlist, or of all playlists.

    The served lists are exported unless `model` is given. `path` is a folder if all lists are
    exported in a format that holds only one list per file.
    """
    if format_name not in FORMATS:
        raise BadInputError(f"Choose a `format=`: {', '.join(FORMATS)}.")
    database.protected.check(path)
    write, holds_many = FORMATS[format_name]
    with read_entries(database, playlist, source, model) as entries:
        if holds_many or playlist is not None:
            with whole_file(path, database.protected) as draft:
                write(entries, draft)
            return
        if path.is_file() or path.suffix.lower() == f".{format_name}":
            raise BadInputError(
                f"One {format_name} file holds one list. Name a `playlist=`, or a folder for all."
            )
        make_folder(path, database.protected)
        for _, (*its_entries,) in groupby(entries, lambda entry: entry.playlist_id):
            file = path / f"{_file_name(its_entries[0])}.{format_name}"
            with whole_file(file, database.protected) as draft:
                write(its_entries, draft)


def _file_name(entry: Entry) -> str:
    """Build a file name. The id keeps equal names apart, even if the file system ignores case."""
    words = re.findall(r"\w+", entry.playlist_name or entry.playlist_key)
    return f"{' '.join(words)[:_MAX_NAME]} ({entry.playlist_id})".strip()
