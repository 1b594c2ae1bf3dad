"""Export published lists as files. To add a format, write a function and list it below."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.exporters.entries import Entries, Entry, describe, read_entries
from warehouse.exporters.players import write_jspf, write_m3u8
from warehouse.exporters.tables import write_csv, write_parquet
from warehouse.files.outputs import make_folder, whole_file
from warehouse.wording import option

# A table holds any number of lists, and a playlist for a player holds one.
TABLES: dict[str, Callable[[Entries, Path], None]] = {"csv": write_csv, "parquet": write_parquet}
PLAYLISTS: dict[str, Callable[[Iterable[Entry], Path], None]] = {
    "m3u8": write_m3u8,
    "jspf": write_jspf,
}
FORMATS = {**TABLES, **PLAYLISTS}
_MAX_NAME = 50  # Even at four bytes per character, such a name fits every file system.


def export_lists(
    database: SqlDatabase,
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
        raise BadInputError(f"Choose a {option('format')}: {', '.join(FORMATS)}.")
    database.protected.check(path)
    with read_entries(database, playlist, source, model) as entries:
        if format_name in TABLES or playlist is not None:
            with whole_file(path, database.protected) as draft:
                FORMATS[format_name](entries, draft)
            return
        if path.is_file() or path.suffix.lower() == f".{format_name}":
            raise BadInputError(
                f"One {format_name} file holds one list. Name a {option('playlist')}, or a folder "
                "for all."
            )
        make_folder(path, database.protected)
        for _, (*its_entries,) in groupby(entries, lambda entry: entry.playlist_id):
            file = path / f"{_file_name(its_entries[0])}.{format_name}"
            with whole_file(file, database.protected) as draft:
                PLAYLISTS[format_name](its_entries, draft)


def export_list(
    database: SqlDatabase,
    path: Path,
    format_name: str,
    name: str,
    songs: Sequence[Mapping[str, Any]],
    source: str | None = None,
) -> None:
    """Export any one list, published or not, as that of a playlist with this name."""
    if format_name not in (writers := {"csv": write_csv, **PLAYLISTS}):
        raise BadInputError(f"Choose a {option('format')}: {', '.join(writers)}.")
    are_rows = (isinstance(row, Mapping) and {"song_source", "song_key"} <= {*row} for row in songs)
    if not (songs and all(are_rows)):
        raise BadInputError("Give at least one row, with the columns song_source and song_key.")
    with database.read() as connection, whole_file(path, database.protected) as draft:
        writers[format_name](describe(connection, name, songs, source), draft)


def _file_name(entry: Entry) -> str:
    """Build a file name. The id keeps equal names apart, even if the file system ignores case."""
    words = re.findall(r"\w+", entry.playlist_name or entry.playlist_key)
    return f"{' '.join(words)[:_MAX_NAME]} ({entry.playlist_id})".strip()
