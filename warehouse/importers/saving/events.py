"""Save the events of an application's users, skipping those that are already stored."""

from warehouse.db.store import Store
from warehouse.importers.rejects import RejectBadRows
from warehouse.importers.summary import Count, Summary
from warehouse.lookup import find_songs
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
    _find_named_songs(store)
    workspace.duck.execute("SET VARIABLE source_option = ?", [option("source")])
    workspace.run("import/records/events")
    reject_bad_rows()
    if newcomers := workspace.count("FROM new_listeners"):
        store.insert(listeners, "FROM new_listeners")
        workspace.duck.execute("DROP TABLE stored_listeners")
        store.fetch(listeners, matching="SELECT DISTINCT listener_id AS key FROM all_cells")
        summary.counts.append(Count(listeners.name, newcomers, 0, 0))
    for unit in ("listener", "playlist"):
        theirs = f"SELECT id AS {unit}_id FROM stored_{unit}s"
        store.fetch(events, matching=theirs, into=f"stored_for_{unit}s")
    workspace.run("import/records/new_events")
    store.insert(events, "FROM new_events")
    added = workspace.count("FROM new_events")
    summary.counts.append(Count("events", added, 0, workspace.count("FROM cells") - added))


def _find_named_songs(store: Store) -> None:
    """Create `named_songs`, with the ids of the songs that are not given by their keys."""
    workspace = store.workspace
    workspace.duck.execute(
        "CREATE MACRO as_typed(key, artist, title) AS coalesce(key, artist || ' - ' || title)"
    )
    [(source,)] = workspace.stream("SELECT if(only_source, source, NULL) FROM settings")
    typed = workspace.stream("""
        SELECT as_typed(song_id, artist, title) AS typed FROM all_cells WHERE typed IS NOT NULL
        EXCEPT SELECT key FROM stored_songs WHERE key IN (SELECT song_id FROM all_cells)
    """)
    ids = find_songs(store.connection, sorted(text for (text,) in typed), source)
    found = (pair for pair in ids.items() if pair[1] is not None)
    workspace.load("named_songs", {"key": "VARCHAR", "id": "INTEGER"}, found)
