"""One import, from files or a query to a committed transaction."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from warehouse.db.database import Database
from warehouse.db.migrations import has_schema
from warehouse.db.workspace import open_workspace
from warehouse.errors import BadInputError
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers.formats import read_files
from warehouse.importers.mentions import find_mentions
from warehouse.importers.options import ImportOptions
from warehouse.importers.queries import SourceDatabase, read_query
from warehouse.importers.saving.events import save_events
from warehouse.importers.saving.playlists import save_playlists
from warehouse.importers.saving.ratings import save_ratings
from warehouse.importers.saving.responses import save_responses
from warehouse.importers.saving.scales import read_scales
from warehouse.importers.saving.songs import save_songs
from warehouse.importers.saving.store import Store, open_store
from warehouse.importers.saving.syncing import remove_absent
from warehouse.importers.staging import stage, stage_records
from warehouse.importers.stream import Kind, Stream
from warehouse.importers.summary import Summary

_RECORDS = {"responses": save_responses, "events": save_events}


def import_files(
    database: Database, kind: Kind, paths: Sequence[Path], options: ImportOptions
) -> Summary:
    """Import files and folders, all or nothing. Bad input is a `BadInputError`."""
    if not paths:
        raise BadInputError("Name a file or a folder to import.")
    return _import(database, kind, read_files(kind, paths, options), options, database.protected)


def import_query(
    database: Database, kind: Kind, url: str, query_file: Path, options: ImportOptions
) -> Summary:
    """Import the rows that the file's one statement reads from the database at `url`."""
    source = SourceDatabase(url)
    streams = read_query(kind, source, query_file, options)
    return _import(database, kind, streams, options, database.protected | source.protected)


def _import(
    database: Database,
    kind: Kind,
    streams: Iterable[Stream],
    options: ImportOptions,
    protected: ProtectedFiles,
) -> Summary:
    if options.sync and kind in _RECORDS:
        raise BadInputError(f"--sync applies to playlists, songs and ratings, not to {kind}.")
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
                _save_catalogue(store, kind, kinds, options, summary)
    return summary


def _save_catalogue(
    store: Store, asked_for: Kind, found: set[Kind], options: ImportOptions, summary: Summary
) -> None:
    """Some formats hold more kinds of rows than the one that was asked for."""
    save_songs(store, options, summary)
    removed = remove_absent(store, asked_for, options, summary) if options.sync else {}
    if "playlists" in found:
        save_playlists(store, options, summary)
    if "ratings" in found:
        save_ratings(store, options, summary)
    summary.counts = [
        count._replace(removed=removed.get(count.what, 0)) for count in summary.counts
    ]
    summary.counts.sort(key=lambda count: count.what != asked_for)
