"""Export published lists as files. To add a format, write a function and list it below."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.exporters.entries import read_entries
from warehouse.exporters.players import as_jspf, as_listenbrainz, as_m3u8
from warehouse.exporters.rows import COLUMNS, as_song_list, describe
from warehouse.exporters.selection import Entries, Selection
from warehouse.exporters.shelf_folder import update_folder
from warehouse.exporters.songs import SongList
from warehouse.exporters.tables import write_csv, write_parquet, write_rows
from warehouse.files.marks import scope_of
from warehouse.files.outputs import make_folder, whole_file
from warehouse.wording import call, option


class PlayerFormat(NamedTuple):
    """`render` returns no bytes if the format can hold none of a list's songs."""

    suffix: str
    render: Callable[[SongList, Path | None], bytes]


# A table holds any number of lists, and a playlist for a player holds one.
TABLES: dict[str, Callable[[Entries, Path], None]] = {"csv": write_csv, "parquet": write_parquet}
PLAYLISTS = {
    "m3u8": PlayerFormat(".m3u8", as_m3u8),
    "jspf": PlayerFormat(".jspf", as_jspf),
    "listenbrainz": PlayerFormat(".jspf", as_listenbrainz),
}


def export_lists(
    database: SqlDatabase,
    path: Path,
    format_name: str,
    selection: Selection,
    *,
    is_draft: bool = False,
) -> None:
    """Export the selected lists.

    `path` is a folder if several are exported in a format that holds only one list per file.
    `is_draft` says that the file will not stay there, so that no path in it may be relative.
    """
    if format_name not in TABLES and format_name not in PLAYLISTS:
        raise BadInputError(f"Choose a {option('format')}: {', '.join([*TABLES, *PLAYLISTS])}.")
    if not path.is_dir():
        database.protected.check(path)
    format_ = PLAYLISTS.get(format_name)
    if format_ and not selection.is_one_list:
        _export_to_folder(database, path, format_name, selection)
        return
    with read_entries(database, selection) as (entries, _):
        _require_songs(entries, selection)
        if format_:
            [only] = entries.lists()
            _write_one(database, path, format_, only.content, is_draft)
            return
        with whole_file(path, database.protected) as draft:
            TABLES[format_name](entries, draft)


def export_list(
    database: SqlDatabase,
    path: Path,
    format_name: str,
    name: str | None,
    songs: Sequence[Mapping[str, Any]],
    source: str | None = None,
    *,
    is_draft: bool = False,
) -> None:
    """Export any one list, published or not. Without a `name`, the rows may say whose it is."""
    if format_name != "csv" and format_name not in PLAYLISTS:
        raise BadInputError(f"Choose a {option('format')}: {', '.join(['csv', *PLAYLISTS])}.")
    are_rows = (isinstance(row, Mapping) and {"song_source", "song_key"} <= {*row} for row in songs)
    if not (songs and all(are_rows)):
        raise BadInputError("Give at least one row, with the columns song_source and song_key.")
    with database.read() as connection:
        rows = [*describe(connection, name, songs, source)]
    if format_name in PLAYLISTS:
        _write_one(database, path, PLAYLISTS[format_name], as_song_list(rows, name), is_draft)
        return
    with whole_file(path, database.protected) as draft:
        write_rows(COLUMNS, (map(row.get, COLUMNS) for row in rows), draft)


def _export_to_folder(
    database: SqlDatabase, path: Path, format_name: str, selection: Selection
) -> None:
    suffix, render = PLAYLISTS[format_name]
    if path.is_file() or path.suffix.lower() == suffix:
        advice = f"a {option('playlist')} or a {option('listener')}, or a folder for all"
        if selection.shelves:
            advice = "a folder for the shelves"
        raise BadInputError(f"One {format_name} file holds one list. Name {advice}.")
    with read_entries(database, selection) as (entries, whose):
        if selection.shelves:  # Even if there are none, as then the files of earlier ones must go.
            make_folder(path, database.protected)
            scope = scope_of(entries.unit, *whose)
            update_folder(path, entries.lists(), suffix, render, scope, database.protected)
            return
        _require_songs(entries, selection)
        make_folder(path, database.protected)
        for each in entries.lists():
            if content := render(each.content, path.resolve()):
                with whole_file(path / f"{each.file_name}{suffix}", database.protected) as draft:
                    draft.write_bytes(content)


def _write_one(
    database: SqlDatabase, path: Path, format_: PlayerFormat, content: SongList, is_draft: bool
) -> None:
    with whole_file(path, database.protected) as draft:
        is_lasting = not is_draft and (path.is_file() or not path.exists())  # A pipe is not.
        if not (text := format_.render(content, path.resolve().parent if is_lasting else None)):
            raise BadInputError("There is nothing to export: this format takes none of the songs.")
        draft.write_bytes(text)


def _require_songs(entries: Entries, selection: Selection) -> None:
    if entries.workspace.count("FROM entries"):
        return
    if selection.shelf is not None:
        raise BadInputError(
            f"There is nothing to export: {selection.key!r} has no shelf {selection.shelf!r}. A "
            "shelf is absent if it has too few songs, or until its first night. "
            f"{call('shelves', **{str(entries.unit): selection.key})} shows those that there are."
        )
    raise BadInputError("There is nothing to export: no such list has any songs.")
