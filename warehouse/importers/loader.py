"""One import, from files or a query to a committed transaction."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from warehouse.database import Database
from warehouse.errors import BadInputError
from warehouse.importers.events import save_events
from warehouse.importers.formats import read_files
from warehouse.importers.mentions import find_mentions
from warehouse.importers.options import ImportOptions
from warehouse.importers.playlists import save_playlists
from warehouse.importers.queries import read_query
from warehouse.importers.ratings import save_ratings
from warehouse.importers.responses import save_responses
from warehouse.importers.scales import read_scales
from warehouse.importers.songs import save_songs
from warehouse.importers.staging import stage, stage_records
from warehouse.importers.store import open_store
from warehouse.importers.stream import Kind, Stream
from warehouse.importers.summary import Summary
from warehouse.importers.syncing import remove_absent
from warehouse.workspace import open_workspace

_RECORDS = {"responses": save_responses, "events": save_events}


def import_files(
    database: Database, kind: Kind, paths: Sequence[Path], options: ImportOptions
) -> Summary:
    """Import files and folders, all or nothing. Bad input is a `BadInputError`."""
    if not paths:
        raise BadInputError("Name a file or a folder to import.")
    return _import(database, kind, read_files(kind, paths, options), options)


def import_query(
    database: Database, kind: Kind, url: str, query_file: Path, options: ImportOptions
) -> Summary:
    """Import the rows that the file's one statement reads from the database at `url`."""
    return _import(database, kind, read_query(kind, url, query_file, options), options)


def _import(
    database: Database, kind: Kind, streams: Iterable[Stream], options: ImportOptions
) -> Summary:
    load = _import_records if kind in _RECORDS else _import_catalogue
    return load(database, kind, streams, options)


def _import_records(
    database: Database, kind: Kind, streams: Iterable[Stream], options: ImportOptions
) -> Summary:
    if options.sync:
        raise BadInputError(f"--sync applies to playlists, songs and ratings, not to {kind}.")
    summary = Summary()
    with open_workspace() as workspace:
        reject_bad_rows = stage_records(workspace, streams, options, summary)
        with open_store(database, workspace, dry_run=options.dry_run) as store:
            _RECORDS[kind](store, reject_bad_rows, summary)
    return summary


def _import_catalogue(
    database: Database, kind: Kind, streams: Iterable[Stream], options: ImportOptions
) -> Summary:
    summary = Summary()
    with open_workspace() as workspace:
        kinds = stage(workspace, streams, options, summary, read_scales(database))
        find_mentions(workspace, summary)
        with open_store(database, workspace, dry_run=options.dry_run) as store:
            save_songs(store, summary)
            removed = remove_absent(store, kind, options, summary) if options.sync else {}
            if "playlists" in kinds:
                save_playlists(store, options, summary)
            if "ratings" in kinds:
                save_ratings(store, summary)
    summary.counts = [
        count._replace(removed=removed.get(count.what, 0)) for count in summary.counts
    ]
    summary.counts.sort(key=lambda count: count.what != kind)
    return summary
