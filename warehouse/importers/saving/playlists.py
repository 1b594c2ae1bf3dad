"""Save new playlists, and update those that differ from the stored ones."""

from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.near_duplicates import note_near_duplicates
from warehouse.importers.saving.store import Store
from warehouse.importers.saving.syncing import check_cleared, cleared_columns
from warehouse.importers.summary import Summary
from warehouse.results.libraries import describe_marks
from warehouse.schema.inputs import playlist_songs, playlists
from warehouse.text import counted, listed


def save_playlists(store: Store, options: ImportOptions, summary: Summary) -> None:
    workspace = store.workspace
    store.fetch(playlists, matching="SELECT DISTINCT source, key FROM playlist_keys, settings")
    workspace.run("import/playlists")
    store.save(playlists)
    check_cleared(store, cleared_columns(store, playlists), options, summary)

    store.fetch(playlist_songs, matching="SELECT id AS playlist_id FROM stored_playlists")
    workspace.run("import/playlist_songs")
    if not options.replace:
        _refuse_namesakes(workspace)
    note_near_duplicates(store, summary)
    store.delete(playlist_songs, "FROM refilled_playlists")
    store.insert(playlist_songs, "FROM new_playlist_songs")
    _mark_libraries(store, summary)

    summary.counts.append(store.count(playlists))
    replaced = "SELECT key FROM stored_playlists SEMI JOIN changed_playlists USING (id) ORDER BY 1"
    if keys := [key for (key,) in workspace.stream(replaced)]:
        summary.notes.append(f"Replaced {counted(len(keys), 'playlist')}: {listed(keys)}.")


def _mark_libraries(store: Store, summary: Summary) -> None:
    store.workspace.run("library_rule")
    store.workspace.run("import/libraries")
    if keys := [
        key for (key,) in store.workspace.stream("SELECT key FROM new_libraries ORDER BY 1")
    ]:
        marks = "SELECT id, true AS is_library, true AS was_library FROM new_libraries"
        store.update(playlists, marks)
        summary.notes.append(describe_marks(keys))


def _refuse_namesakes(workspace: Workspace) -> None:
    """Refuse the import if a stored playlist of the same name would lose most of its songs."""
    if keys := [key for (key,) in workspace.run("import/namesakes").fetchall()]:
        raise BadInputError(
            f"Nothing was imported: {counted(len(keys), 'stored playlist')} of the same name would "
            f"lose most songs ({listed(keys)}). Keep both with another `source=`, or use "
            "`replace=True`."
        )
