"""Save which audio files a scan has read, and keep each song's location on a file that is there."""

from warehouse.db.store import Store
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.syncing import Loss, refuse_suspicious
from warehouse.importers.scanning import Scan
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import song_files, song_locations, songs
from warehouse.text import counted, listed
from warehouse.wording import option

_STORED = """
    SELECT path, f.source, song_id, location FROM song_files f JOIN songs ON songs.id = song_id
"""


def save_files(store: Store, scan: Scan, options: ImportOptions, summary: Summary) -> int:
    """Return how many files were removed. Call this after saving the songs."""
    workspace = store.workspace
    read = ((path, *scan.files[path][1:]) for path in scan.rows)
    workspace.load("read_files", {"path": "VARCHAR", "size": "BIGINT", "modified": "BIGINT"}, read)
    workspace.load("missing_files", {"path": "VARCHAR"}, zip(scan.missing, strict=True))
    columns = {"path": "VARCHAR", "source": "VARCHAR", "song_id": "INTEGER", "location": "VARCHAR"}
    workspace.pull(store.connection, "stored_files", columns, _STORED)
    [(replaced, lost, had)] = workspace.run("import/files").fetchall()
    loss = Loss("songs' files", lost, had)
    is_empty = not (scan.rows or scan.unchanged)
    refuse_suspicious(store, [loss], options, summary, "remove", input_is_empty=is_empty)

    store.delete(song_files, "SELECT path, source FROM dropped_files")
    store.insert(song_files, "FROM new_files")
    store.update(songs, "FROM relocated_songs")
    store.delete(song_locations, "FROM outdated_locations")

    removed = {path for (path,) in workspace.stream("SELECT path FROM removed_files")}
    if removed:
        summary.notes.append(
            f"Stopped listing {counted(len(removed), 'file')} that moved, went or cannot be "
            f"played: {listed(sorted(removed))}."
        )
    if kept := sorted({*scan.missing} - removed):
        summary.notes.append(
            f"Still listing {counted(len(kept), 'file')} that went or cannot be played, such as "
            f"{kept[0]!r}. {option('sync', True)} stops listing such files, and keeps their plays."
        )
    mentioned = {song_id for (song_id,) in workspace.stream("SELECT song_id FROM mention_songs")}
    unread = len({*scan.unchanged.values()} - mentioned)
    summary.counts = [
        count._replace(unchanged=count.unchanged + unread) if count.what == "songs" else count
        for count in summary.counts
    ]
    summary.counts.append(Count("files", len(scan.rows) - replaced, replaced, len(scan.unchanged)))
    return len(removed)


def unchanged_counts(scan: Scan) -> list[Count]:
    """Return the counts of a scan that has nothing to save."""
    song_count = len({*scan.unchanged.values()})
    return [Count("songs", 0, 0, song_count), Count("files", 0, 0, len(scan.unchanged))]
