"""Scan music folders: find their audio files, and read those that changed since the last scan."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import has_schema
from warehouse.errors import BadInputError
from warehouse.files.marks import written_for
from warehouse.files.trees import walk
from warehouse.importers.formats import audio
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.entries import FileNamer
from warehouse.importers.reading.records import as_rows
from warehouse.importers.stream import Stream
from warehouse.links import without_credentials
from warehouse.schema.inputs import DEFAULT_SOURCE, song_aliases, song_files, songs
from warehouse.songs.names import normalise, real_name
from warehouse.text import counted

_COLUMNS = [*audio.TAG_COLUMNS, "location", "link_name"]
_MAX_PATH_BYTES = 2000  # A path must fit in an index.
_MAX_NAMED = 100


class AudioFile(NamedTuple):
    root: str  # The folder that the user named.
    size: int
    modified: int  # In microseconds since 1970.


class _Stored(NamedTuple):
    size: int
    modified: int
    song_id: int
    has_location: bool


@dataclass
class Scan:
    """What a scan has found. Audio files are given by their absolute paths.

    files      The audio files that are there.
    rows       The cells of those that are new or have changed.
    unchanged  The song's id for each of those that were not read again.
    missing    The stored files that are gone, or are now damaged.
    faults     Why each file or folder was passed over.
    beside     The other files in the folders that hold music, except Segue's own shelves.
    elsewhere  The named files and folders that hold no music.
    """

    files: dict[str, AudioFile] = field(default_factory=dict)
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    unchanged: dict[str, int] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)
    beside: list[Path] = field(default_factory=list)
    elsewhere: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def stream(self, path: Path) -> Stream:
        rows = as_rows(_COLUMNS, enumerate(self.rows.values(), 1))
        return Stream("songs", path, "music", _COLUMNS, rows, unit="file", notes=self.notes)

    def note_error(self, path: str, error: OSError) -> None:
        self.faults[path] = f"it cannot be read ({error.strerror})"


def scan_music(database: SqlDatabase, paths: Sequence[Path], options: ImportOptions) -> Scan | None:
    """Scan these files and folders, or return None if they hold no audio file."""
    scan = Scan()
    for path in paths:
        if not _find_music(scan, path):
            scan.elsewhere.append(path)
    if not scan.files:
        return None
    stored = _stored_files(database, options.source or DEFAULT_SOURCE)
    for name, file in scan.files.items():
        if (old := stored.get(name)) and old.has_location and old[:2] == file[1:]:
            scan.unchanged[name] = old.song_id
        elif _is_damaged(scan, name, options) and old:
            scan.missing.append(name)
    scan.missing += filter(_is_gone, stored.keys() - scan.files.keys())
    scan.notes += _fault_notes(scan.faults)
    if not (scan.rows or scan.unchanged or scan.missing):
        raise BadInputError("\n  ".join(["No audio file could be read:", *scan.notes]))
    _name_untagged(scan, options)
    _drop_shared_ids(scan, database)
    return scan


def _find_music(scan: Scan, path: Path) -> bool:
    """Add what is at this path, if it has any audio file. Links within a folder stay links."""
    if not path.is_dir():
        if is_music := path.suffix.lower() in audio.SUFFIXES and path.is_file():
            root = path.parent.resolve()
            scan.files[str(root / path.name)] = _audio_file(str(root), path.stat())
        return is_music
    folder, others, has_music = str(path.resolve()), [], False
    for entry in walk(folder, scan.note_error):
        if not entry.name.lower().endswith(audio.SUFFIXES):
            others.append(entry.path)
            continue
        has_music = True
        try:
            scan.files[entry.path] = _audio_file(folder, entry.stat())
        except OSError as error:
            scan.note_error(entry.path, error)
    if has_music:
        scan.beside += (file for file in map(Path, others) if not written_for(file))
    return has_music


def _audio_file(root: str, status: os.stat_result) -> AudioFile:
    return AudioFile(root, status.st_size, status.st_mtime_ns // 1000)


def _stored_files(database: SqlDatabase, source: str) -> dict[str, _Stored]:
    if not has_schema(database):
        return {}
    columns = song_files.c["path", "size", "modified", "song_id"]
    query = select(*columns, songs.c.location.is_not(None)).join(songs)
    with database.read() as connection:
        rows = connection.execute(query.where(song_files.c.source == source)).all()
    return {row[0]: _Stored._make(row[1:]) for row in rows}


def _is_damaged(scan: Scan, path: str, options: ImportOptions) -> bool:
    """Read one file into the scan. An error of the disk may pass, so it is no damage."""
    try:
        _check_path(path)
        scan.rows[path] = audio.read_tags(path, options.encoding) | {"location": path}
    except OSError as error:
        scan.note_error(path, error)
    except audio.DamagedFileError as error:
        scan.faults[path] = str(error)
        return True
    return False


def _check_path(path: str) -> None:
    """Refuse a path that would not be stored and exported exactly as it is."""
    encoded = path.encode(errors="replace")
    if encoded.decode() != path:
        raise audio.DamagedFileError("its path is not UTF-8, so rename it")
    if len(encoded) > _MAX_PATH_BYTES:
        raise audio.DamagedFileError(f"its path is longer than {_MAX_PATH_BYTES:,} bytes")
    if len(path.splitlines()) > 1:
        raise audio.DamagedFileError("its path has a line break, so rename it")
    if without_credentials(path) != path:
        raise audio.DamagedFileError("its path looks like a link with parameters, so rename it")


def _is_gone(path: str) -> bool:
    """A file that may not be looked at could still be there."""
    try:
        Path(path).stat()
    except (OSError, UnicodeEncodeError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _fault_notes(faults: dict[str, str]) -> Iterator[str]:
    for path in sorted(faults)[:_MAX_NAMED]:
        yield f"Passed over {path!r}: {faults[path]}."
    if len(faults) > _MAX_NAMED:
        yield f"Passed over {counted(len(faults) - _MAX_NAMED, 'more file')} that cannot be read."


def _name_untagged(scan: Scan, options: ImportOptions) -> None:
    """Take the names that the tags lack from the paths, going by the habits of each folder."""
    untagged = [path for path, row in scan.rows.items() if not (row["artist"] and row["title"])]
    if not untagged:
        return
    folders = defaultdict(list)
    for path, file in scan.files.items():
        folders[path.rpartition(os.sep)[0]].append(path.removeprefix(file.root).lstrip(os.sep))
    namers: dict[str, FileNamer] = {}
    for path in untagged:
        row, folder = scan.rows[path], path.rpartition(os.sep)[0]
        if folder not in namers:
            namers[folder] = FileNamer(folders[folder], options.title_first)
        within = path.removeprefix(scan.files[path].root).lstrip(os.sep)
        row["artist"], row["title"] = namers[folder].names(within, row["artist"], row["title"])
        if not (real_name(row["artist"]) and real_name(row["title"])):
            row["link_name"] = path  # Only its path tells such a song from its namesakes.
    example = scan.rows[untagged[0]]
    scan.notes.append(
        f"Took names from the path of {counted(len(untagged), 'file')} whose tags lack them. "
        f"{untagged[0]!r} is {example['title']!r} by {example['artist'] or 'an unknown artist'!r}."
    )


def _drop_shared_ids(scan: Scan, database: SqlDatabase) -> None:
    """Ignore an id that files with different titles have, as it would merge their songs for good.

    That happens when tags are copied across an album.
    """
    claims = [
        (
            path,
            column,
            f"isrc:{cell.replace('-', '').upper()}" if is_isrc else f"mbid:{cell.lower()}",
        )
        for path, row in scan.rows.items()
        for column, is_isrc in (("isrc", True), ("mbid", False))
        if (cell := row[column])
    ]
    titles = defaultdict(set)
    for path, _, alias in claims:
        titles[alias].add(normalise(scan.rows[path]["title"]))
    if claims and scan.unchanged:
        kept = {*scan.unchanged.values()}
        query = select(song_aliases.c.alias, songs.c.id, songs.c.title).join(songs)
        with database.read() as connection:
            with_files = query.where(songs.c.id.in_(select(song_files.c.song_id)))
            for alias, song_id, title in connection.execute(with_files):
                if alias in titles and song_id in kept:
                    titles[alias].add(normalise(title or ""))
    if shared := [(path, column) for path, column, alias in claims if len(titles[alias]) > 1]:
        for path, column in shared:
            scan.rows[path][column] = ""
        scan.notes.append(
            f"Ignored an ISRC or a MusicBrainz id in {counted(len(dict(shared)), 'file')}, such as "
            f"{shared[0][0]!r}, because a file with another title has the same one."
        )
