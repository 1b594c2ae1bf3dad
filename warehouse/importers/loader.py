"""One import, from its input to a committed transaction."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from warehouse.db.database import SqlDatabase
from warehouse.db.location import source_url
from warehouse.db.migrations import has_schema
from warehouse.db.store import Store, open_store
from warehouse.db.workspace import open_workspace
from warehouse.errors import BadInputError
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers.files import is_table_of_songs, passed_over_note, read_files
from warehouse.importers.listeners import save_owner
from warehouse.importers.mentions import find_mentions
from warehouse.importers.options import ImportOptions
from warehouse.importers.queries import SourceDatabase, read_query
from warehouse.importers.saving.dislikes import save_dislikes
from warehouse.importers.saving.events import save_events
from warehouse.importers.saving.files import save_files, unchanged_counts
from warehouse.importers.saving.locations import save_locations
from warehouse.importers.saving.playlists import (
    give_to_listener,
    match_unicode_forms,
    save_playlists,
)
from warehouse.importers.saving.plays import save_plays
from warehouse.importers.saving.ratings import save_ratings
from warehouse.importers.saving.responses import save_responses
from warehouse.importers.saving.scales import read_scales
from warehouse.importers.saving.songs import save_songs
from warehouse.importers.saving.syncing import remove_absent
from warehouse.importers.scanning import Scan, scan_music
from warehouse.importers.staging import stage, stage_records
from warehouse.importers.stream import RowKind, Stream, StreamKind
from warehouse.importers.summary import Summary
from warehouse.songs.store import update_credits
from warehouse.wording import option

_RECORDS = {"responses": save_responses, "events": save_events}


def import_data(
    database: SqlDatabase,
    kind: RowKind,
    data: object,
    options: ImportOptions,
    url: str | None = None,
    query_file: Path | None = None,
) -> Summary:
    """Import `data`, which is a table, a path or several paths; or else the rows of a query."""
    paths = _as_paths(data)
    has_data = paths is None or bool(paths)
    if has_data and not (url or query_file):
        if paths:
            return import_files(database, kind, paths, options)
        from warehouse.importers.frames import read_frame  # A file needs no NumPy.

        return _import(database, kind, read_frame(kind, data, options), options, database.protected)
    if query_file and not has_data and (url := source_url(url)):
        return import_query(database, kind, url, query_file, options)
    raise BadInputError(
        f"Give either the data to import, or both {option('url')} (or SEGUE_FROM) and "
        f"{option('query')}."
    )


def _as_paths(data: object) -> list[Path] | None:
    """Return the paths that `data` names, or None if it is something else."""
    if data is None or isinstance(data, str | os.PathLike):
        return [Path(data)] if data else []
    if isinstance(data, list | tuple) and all(isinstance(x, str | os.PathLike) for x in data):
        return [*map(Path, data)]
    return None


def import_files(
    database: SqlDatabase, kind: RowKind, paths: Sequence[Path], options: ImportOptions
) -> Summary:
    """Import files and folders, all or nothing. Bad input is a `BadInputError`."""
    if not paths:
        raise BadInputError("Name a file or a folder to import.")
    if kind == "songs" and not options.format and (scan := scan_music(database, paths, options)):
        return _import_music(database, paths[0], scan, options)
    return _import(database, kind, read_files(kind, paths, options), options, database.protected)


def _import_music(database: SqlDatabase, path: Path, scan: Scan, options: ImportOptions) -> Summary:
    """Import what a scan has read, along with any tables of songs."""
    tables = [file for file in scan.beside if is_table_of_songs(file, options)]
    if passed_over := [file for file in scan.beside if file not in tables]:
        scan.notes.append(passed_over_note("songs", passed_over))
    tables += scan.elsewhere
    if not (scan.rows or scan.missing or tables):
        _check_options("songs", options)
        return Summary(unchanged_counts(scan), scan.notes)
    streams = chain([scan.stream(path)], read_files("songs", tables, options) if tables else [])
    return _import(database, "songs", streams, options, database.protected, scan)


def import_query(
    database: SqlDatabase, kind: RowKind, url: str, query_file: Path, options: ImportOptions
) -> Summary:
    """Import the rows that the file's one statement reads from the database at `url`."""
    source = SourceDatabase(url)
    streams = read_query(kind, source, query_file, options)
    return _import(database, kind, streams, options, database.protected | source.protected)


def _import(
    database: SqlDatabase,
    kind: RowKind,
    streams: Iterable[Stream],
    options: ImportOptions,
    protected: ProtectedFiles,
    scan: Scan | None = None,
) -> Summary:
    _check_options(kind, options)
    summary, scales = Summary(), read_scales(database) if has_schema(database) else {}
    with open_workspace() as workspace:
        if kind in _RECORDS:
            reject_bad_rows = stage_records(workspace, streams, options, summary, protected)
            with open_store(database, workspace, dry_run=options.dry_run) as store:
                _RECORDS[kind](store, reject_bad_rows, summary)
        else:
            kinds = stage(workspace, streams, options, summary, protected, scales)
            find_mentions(workspace, summary)
            with open_store(database, workspace, dry_run=options.dry_run) as store:
                _save_catalogue(store, kind, kinds, options, summary, scan)
    return summary


def _check_options(kind: RowKind, options: ImportOptions) -> None:
    if options.sync and kind in _RECORDS:
        raise BadInputError(
            f"{option('sync', True)} applies to playlists, songs, ratings and plays, not to {kind}."
        )
    if options.listener and kind not in ("plays", "ratings", "playlists"):
        raise BadInputError(
            f"{option('listener')} applies to plays, ratings and playlists, not to {kind}."
        )


def _save_catalogue(
    store: Store,
    asked_for: RowKind,
    found: set[StreamKind],
    options: ImportOptions,
    summary: Summary,
    scan: Scan | None,
) -> None:
    """Some formats hold more kinds of rows than the one that was asked for."""
    save_songs(store, options, summary)
    give_to_listener(store, options)
    match_unicode_forms(store)
    removed = {}
    # Audio files name no song by the source's own key, so only a table beside them can lack one.
    names_own_songs = not scan or store.workspace.count("FROM mentions WHERE own_key IS NOT NULL")
    # Which plays are absent shows as they are saved.
    if options.sync and asked_for != "plays" and names_own_songs:
        removed = remove_absent(store, asked_for, options, summary)
    if scan:
        removed["files"] = save_files(store, scan, options, summary)
    update_credits(store)
    if "playlists" in found:
        save_playlists(store, options, summary)
    if "ratings" in found:
        save_ratings(store, options, summary)
    if "plays" in found:
        removed = save_plays(store, options, summary)
    save_owner(store, summary)
    if "dislikes" in found:
        save_dislikes(store, summary)
    removed["locations"] = save_locations(store, found, options, summary)
    summary.counts = [
        count._replace(removed=removed.get(count.what, 0)) for count in summary.counts
    ]
    summary.counts.sort(key=lambda count: count.what != asked_for)


def read_rating_keys(path: Path, options: ImportOptions) -> list[tuple[str, str, float]]:
    """Return (listener key, song key, rating) tuples in the file's order.

    If a listener rated a song twice, the later rating wins. For a row without a `song_id`, the song
    key is the key or an alias of a shared song.
    """
    summary = Summary()
    with open_workspace() as workspace:
        stage(workspace, read_files("ratings", [path], options), options, summary, ProtectedFiles())
        find_mentions(workspace, summary)
        return workspace.run("import/staging/rating_keys").fetchall()
