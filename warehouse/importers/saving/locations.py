"""Save the file paths and links that come with people's playlists, ratings and plays.

They are kept for the import's source alone. Only `import songs` writes `songs.location`.
"""

from warehouse.db.store import Store
from warehouse.files.resources import read_sql
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.syncing import Loss, check_cleared
from warehouse.importers.stream import StreamKind
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import song_locations

_OF_SOURCE = "SELECT source FROM settings"


def save_locations(
    store: Store, found: set[StreamKind], options: ImportOptions, summary: Summary
) -> int:
    """Save the source's locations, and return how many `sync` removed. Call this last."""
    workspace, removed = store.workspace, 0
    if options.sync and found != {"songs"}:
        with store.temporary_table(_OF_SOURCE):
            removed = store.connection.exec_driver_sql(read_sql("import/sync/locations")).rowcount
    counts = [0, 0, 0]
    if workspace.count("FROM mentions WHERE location IS NOT NULL OR is_cleared('location')"):
        matching = "SELECT DISTINCT song_id, source FROM mention_songs, settings"
        store.fetch(song_locations, matching)
        if "playlists" not in found:
            workspace.duck.execute("CREATE TABLE wanted_playlists (key VARCHAR, owner VARCHAR)")
        [(*counts, cleared, had)] = workspace.run("import/locations").fetchall()
        check_cleared(store, [Loss("locations", cleared, had)], options, summary)
        store.delete(song_locations, "FROM dropped_locations")
        store.insert(song_locations, "FROM new_locations")
    if removed or any(counts):
        summary.counts.append(Count("locations", *counts))
    return removed
