"""Save the events of an application's users, skipping those that are already stored."""

from warehouse.db.store import Store
from warehouse.importers.rejects import RejectBadRows
from warehouse.importers.summary import Count, Summary
from warehouse.schema.experiments import events
from warehouse.schema.inputs import listeners, playlists, songs
from warehouse.wording import option


def save_events(store: Store, reject_bad_rows: RejectBadRows, summary: Summary) -> None:
    workspace = store.workspace
    for table, column in {
        listeners: "listener_id",
        playlists: "playlist_id",
        songs: "song_id",
    }.items():
        store.fetch(table, matching=f"SELECT DISTINCT {column} AS key FROM all_cells")
    workspace.duck.execute("SET VARIABLE source_option = ?", [option("source")])
    workspace.run("import/records/events")
    reject_bad_rows()
    for unit in ("listener", "playlist"):
        theirs = f"SELECT id AS {unit}_id FROM stored_{unit}s"
        store.fetch(events, matching=theirs, into=f"stored_for_{unit}s")
    workspace.run("import/records/new_events")
    store.insert(events, "FROM new_events")
    added = workspace.count("FROM new_events")
    summary.counts.append(Count("events", added, 0, workspace.count("FROM cells") - added))
