"""Save new playlists, and update those that differ from the stored ones."""

from typing import Literal
from unicodedata import normalize

from sqlalchemy import select

from warehouse.data import NEAR_DUPLICATE_OVERLAP
from warehouse.db.store import Store
from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.syncing import check_cleared, cleared_columns
from warehouse.importers.summary import Count, Summary
from warehouse.libraries import describe_marks
from warehouse.schema.inputs import playlist_songs, playlists
from warehouse.text import counted, listed
from warehouse.wording import option

_UNICODE_FORMS: list[Literal["NFC", "NFD"]] = ["NFC", "NFD"]
_MIN_SONGS = 3  # Shorter playlists are alike by chance.
_SHOWN = 5


def give_to_listener(store: Store, options: ImportOptions) -> None:
    """Make the import's listener the owner of the playlists that name none, and settle their keys.

    Call this after saving the songs, which show whether a stored playlist is the same one.
    """
    workspace = store.workspace
    if not workspace.count("FROM playlist_keys JOIN streams USING (stream) WHERE listener NOTNULL"):
        return
    workspace.duck.execute("SET VARIABLE replace = ?", [options.replace])
    workspace.duck.execute("""
        CREATE TABLE ownerless AS
        SELECT DISTINCT key, listener, escaped(listener) || '|' || key AS owned_key
        FROM playlist_keys JOIN streams USING (stream)
        WHERE owner IS NULL AND playlist_id IS NULL AND listener IS NOT NULL
    """)
    either_key = "SELECT source, unnest([key, owned_key]) AS key FROM ownerless, settings"
    store.fetch(playlists, either_key, into="same_names")
    store.fetch(playlist_songs, "SELECT id AS playlist_id FROM same_names", into="their_songs")
    workspace.run("import/playlists/owners")
    workspace.run("import/playlists/rekey")


def match_unicode_forms(store: Store) -> None:
    """Give a playlist its stored key, if that differs only in Unicode form.

    A Mac decomposes the accents in a file's name, and most programs compose them.
    """
    workspace = store.workspace
    given = workspace.stream("""
        SELECT DISTINCT key FROM playlist_keys
        WHERE playlist_id IS NULL AND strlen(key) > length(key)
    """)
    forms = [(key, normalize(form, key)) for (key,) in given for form in _UNICODE_FORMS]
    if forms:
        workspace.load("key_forms", {"key": "VARCHAR", "form": "VARCHAR"}, forms)
        matching = "SELECT source, unnest([key, form]) AS key FROM key_forms, settings"
        store.fetch(playlists, matching, into="namesakes")
        workspace.run("import/playlists/unicode_forms")
        workspace.run("import/playlists/rekey")


def save_playlists(store: Store, options: ImportOptions, summary: Summary) -> None:
    workspace = store.workspace
    store.fetch(playlists, matching="SELECT DISTINCT source, key FROM playlist_keys, settings")
    workspace.run("import/playlists/wanted")
    store.save(playlists)
    check_cleared(store, cleared_columns(store, playlists), options, summary)

    store.fetch(playlist_songs, matching="SELECT id AS playlist_id FROM stored_playlists")
    workspace.run("import/playlists/songs")
    if not options.replace:
        _refuse_namesakes(workspace)
    _note_near_duplicates(store, summary)
    store.delete(playlist_songs, "FROM refilled_playlists")
    store.insert(playlist_songs, "FROM new_playlist_songs")
    _mark_libraries(store, summary)

    summary.counts.append(Count(*store.count(playlists)))
    replaced = "SELECT key FROM stored_playlists SEMI JOIN changed_playlists USING (id) ORDER BY 1"
    if keys := [key for (key,) in workspace.stream(replaced)]:
        summary.notes.append(f"Replaced {counted(len(keys), 'playlist')}: {listed(keys)}.")


def _mark_libraries(store: Store, summary: Summary) -> None:
    store.workspace.run("library_rule")
    store.workspace.run("import/playlists/libraries")
    marked = store.workspace.stream("SELECT coalesce(name, key) FROM new_libraries ORDER BY key")
    if names := [name for (name,) in marked]:
        marks = "SELECT id, true AS is_library, true AS was_library FROM new_libraries"
        store.update(playlists, marks)
        summary.notes.append(describe_marks(names))


def _refuse_namesakes(workspace: Workspace) -> None:
    """Refuse the import if a stored playlist of the same name would lose most of its songs."""
    if keys := [key for (key,) in workspace.stream("FROM overwritten_namesakes ORDER BY key")]:
        raise BadInputError(
            f"Nothing was imported: {counted(len(keys), 'stored playlist')} of the same name would "
            f"lose most songs ({listed(keys)}). Keep both with another {option('source')}, or use "
            f"{option('replace', True)}."
        )


def _note_near_duplicates(store: Store, summary: Summary) -> None:
    """Add a note on near-duplicates. Call this after saving playlists, but before their entries."""
    workspace = store.workspace
    if not workspace.count("FROM new_playlist_songs"):
        return
    with store.temporary_table("SELECT DISTINCT song_id FROM new_playlist_songs"):
        related = f"""
            SELECT playlist_id, song_id FROM playlist_songs WHERE playlist_id IN (
                SELECT playlist_id FROM playlist_songs
                WHERE song_id IN (SELECT song_id FROM incoming)
                GROUP BY playlist_id HAVING count(*) >= {_MIN_SONGS}
            )
        """
        columns = {"playlist_id": "INTEGER", "song_id": "INTEGER"}
        workspace.pull(store.connection, "related_entries", columns, related)
    workspace.duck.execute(
        f"SET VARIABLE min_songs = {_MIN_SONGS}; "
        f"SET VARIABLE min_overlap = {NEAR_DUPLICATE_OVERLAP}"
    )
    workspace.run("import/playlists/near_duplicates")
    if total := workspace.count("FROM near_duplicates"):
        shown = workspace.stream(f"FROM near_duplicates ORDER BY id LIMIT {_SHOWN}")
        pairs = "; ".join(
            f"{_key(store, one)!r} of {_key(store, original)!r}" for one, original in shown
        )
        more = "; ..." if total > _SHOWN else ""
        summary.notes.append(f"Found and kept {counted(total, 'near-duplicate')}: {pairs}{more}.")


def _key(store: Store, playlist_id: int) -> str:
    key = select(playlists.c.key).where(playlists.c.id == playlist_id)
    return str(store.connection.scalar(key))
