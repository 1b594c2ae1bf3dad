"""Implement the `sync` option, which removes a source's rows that are no longer in the input."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Table

from warehouse.db.ids import lock_tables
from warehouse.db.store import Store
from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import RowKind
from warehouse.importers.summary import Summary
from warehouse.schema.inputs import listeners, playlist_songs, playlists, plays, ratings, songs
from warehouse.schema.serving import blocks
from warehouse.text import counted, listed
from warehouse.wording import option

MAX_SHARE_LOST = 0.25
HANDFUL = 3

_OF_SOURCE = "SELECT source FROM settings"
# An empty cell can clear these columns. Each is mapped to the name that messages use for it.
_VALUES = {
    "name": "playlist names",
    "owner": "owners",
    "genre": "playlist genres",
    "modified_at": "playlist dates",
    "title": "titles",
    "artist_id": "artists",
    "location": "locations",
    "album": "albums",
    "year": "years",
    "released": "release dates",
    "duration": "durations",
    "flags": "songs' flags",
    "avoid": "avoided flags",
}
# Each query selects the `incoming` songs that must be kept although the input lacks them.
_KEPT_SONGS = {
    "for a block's sake": "SELECT song_id FROM incoming JOIN blocks USING (song_id)",
    "for another source's sake": """
        SELECT song_id FROM incoming JOIN playlist_songs USING (song_id)
        JOIN playlists ON playlists.id = playlist_id AND playlists.source <> incoming.source
        UNION
        SELECT song_id FROM incoming JOIN ratings USING (song_id)
        JOIN listeners ON listeners.id = listener_id AND listeners.source <> incoming.source
        UNION
        SELECT song_id FROM incoming JOIN plays USING (song_id)
        JOIN listeners ON listeners.id = listener_id AND listeners.source <> incoming.source
    """,
}


class Loss(NamedTuple):
    """How many stored rows or values of one kind a sync would lose, out of how many."""

    what: str
    lost: int
    had: int

    def __str__(self) -> str:
        return f"{self.lost:,} of {self.had:,} {self.what}"

    def is_suspicious(self, *, input_is_empty: bool) -> bool:
        """Check whether the loss is large enough to suggest an incomplete input."""
        return self.lost > MAX_SHARE_LOST * self.had and (self.lost > HANDFUL or input_is_empty)


def remove_absent(
    store: Store, kind: RowKind, options: ImportOptions, summary: Summary
) -> dict[str, int]:
    """Remove the stored rows that the input lacks, and return how many each table lost.

    Call this after saving the songs and before saving anything else.
    """
    remove = {"playlists": _remove_playlists, "ratings": _remove_ratings, "songs": _remove_songs}
    return remove[kind](store, options, summary)


def remove_absent_plays(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    """Do `remove_absent` for plays. Call this once the input's rows have their outcomes."""
    workspace = store.workspace
    store.fetch(listeners, _OF_SOURCE, into="source_listeners")
    workspace.run("import/sync/plays")
    with store.temporary_table("SELECT id FROM absent_listeners"):
        query = "SELECT incoming.id, count(*) FROM incoming JOIN plays ON listener_id = incoming.id"
        columns = {"id": "INTEGER", "plays": "BIGINT"}
        workspace.pull(store.connection, "their_plays", columns, f"{query} GROUP BY 1")
    store.workspace.run("import/sync/lost_plays")
    [loss] = _check_losses(store, options, summary)
    store.delete(plays, "FROM absent_plays")
    store.delete(plays, "SELECT id AS listener_id FROM absent_listeners")
    _keep_listeners(store, ratings)
    return {"plays": loss.lost, "listeners": _delete_absent(store, listeners, "listener", summary)}


def cleared_columns(store: Store, table: Table) -> Iterator[Loss]:
    """Count each column's stored values that the input left empty. Call this after `Store.save`."""
    for name in (name for name in _VALUES if name in table.c):
        [(lost, had)] = store.workspace.stream(f"""
            SELECT count(old.{name}) FILTER (new.{name} IS NULL), count(old.{name})
            FROM stored_{table} old JOIN wanted_{table} new USING (id)
        """)
        yield Loss(_VALUES[name], lost, had)


def check_cleared(
    store: Store, losses: Iterable[Loss], options: ImportOptions, summary: Summary
) -> None:
    """With `sync`, report the values that were cleared, or refuse if there are too many."""
    if options.sync and (cleared := [loss for loss in losses if loss.lost]):
        refuse_suspicious(store, cleared, options, summary, "clear")
        counts = ", ".join(f"{loss.what} ({loss.lost:,})" for loss in cleared)
        summary.notes.append(f"Cleared the values that the input leaves empty: {counts}.")


def _remove_playlists(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(playlists, _OF_SOURCE, into="source_playlists")
    store.fetch(
        playlist_songs, "SELECT id AS playlist_id FROM source_playlists", into="source_entries"
    )
    store.workspace.run("import/sync/playlists")
    _check_losses(store, options, summary)
    return {"playlists": _delete_absent(store, playlists, "playlist", summary)}


def _remove_ratings(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(listeners, _OF_SOURCE, into="source_listeners")
    store.fetch(ratings, "SELECT id AS listener_id FROM source_listeners", into="source_ratings")
    store.workspace.run("import/sync/ratings")
    _check_losses(store, options, summary)
    store.delete(ratings, "FROM absent_ratings")
    _keep_listeners(store, plays)
    return {
        "ratings": store.workspace.count("FROM absent_ratings"),
        "listeners": _delete_absent(store, listeners, "listener", summary),
    }


def _remove_songs(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(songs, _OF_SOURCE, into="source_songs")
    store.workspace.run("import/sync/songs")
    # Without the lock, a block added from now on would be deleted along with its song.
    lock_tables(store.connection, [blocks])
    for reason, query in _KEPT_SONGS.items():
        _keep_songs(store, query, reason, summary)
    _check_losses(store, options, summary)
    return {"songs": _delete_absent(store, songs, "song", summary)}


def _keep_listeners(store: Store, table: Table) -> None:
    """Spare the `absent_listeners` who have playlists, blocks, events, tokens or such rows."""
    query = f"""
        SELECT id FROM incoming
        WHERE EXISTS (SELECT 1 FROM {table} WHERE listener_id = incoming.id)
           OR EXISTS (SELECT 1 FROM events WHERE listener_id = incoming.id)
           OR EXISTS (SELECT 1 FROM tokens WHERE listener_id = incoming.id)
           OR EXISTS (SELECT 1 FROM blocks WHERE listener_id = incoming.id)
        UNION
        SELECT id FROM incoming
        WHERE (source, key) IN (SELECT source, owner FROM playlists WHERE owner IS NOT NULL)
    """
    with store.temporary_table("SELECT id, source, key FROM absent_listeners"):
        store.workspace.pull(store.connection, "kept_listeners", {"id": "INTEGER"}, query)
    store.workspace.duck.execute("DELETE FROM absent_listeners WHERE id IN (FROM kept_listeners)")


def _keep_songs(store: Store, query: str, reason: str, summary: Summary) -> None:
    workspace = store.workspace
    with store.temporary_table("SELECT id AS song_id, source FROM absent_songs"):
        workspace.pull(store.connection, "kept_songs", {"id": "INTEGER"}, query)
    spared = workspace.duck.execute(
        "DELETE FROM absent_songs WHERE id IN (FROM kept_songs) RETURNING key"
    )
    if keys := sorted(key for (key,) in spared.fetchall()):
        summary.notes.append(f"Kept {counted(len(keys), 'absent song')} {reason}: {listed(keys)}.")


def _check_losses(store: Store, options: ImportOptions, summary: Summary) -> list[Loss]:
    """Read the view `losses`, whose rows are each a `Loss`, and refuse the suspicious ones."""
    losses = [Loss(*row) for row in store.workspace.stream("FROM losses")]
    refuse_suspicious(store, losses, options, summary, "remove")
    return losses


def refuse_suspicious(
    store: Store,
    losses: list[Loss],
    options: ImportOptions,
    summary: Summary,
    verb: str,
    *,
    input_is_empty: bool | None = None,
) -> None:
    """Refuse losses that suggest a truncated input, unless forced. A dry run only adds a note."""
    if input_is_empty is None:
        input_is_empty = not store.workspace.count("FROM entries")
    suspicious = [str(loss) for loss in losses if loss.is_suspicious(input_is_empty=input_is_empty)]
    if options.force or not suspicious:
        return
    [(source,)] = store.workspace.stream(_OF_SOURCE)
    risk = (
        f"{option('sync', True)} would {verb} {' and '.join(suspicious)} from the source "
        f"{source!r}, which is more than {MAX_SHARE_LOST:.0%}."
    )
    if not options.dry_run:
        raise BadInputError(
            f"Nothing was imported: {risk} Check that the input is whole. "
            f"{option('dry_run', True)} shows what would go, and {option('force', True)} goes "
            "ahead."
        )
    summary.notes.append(f"The import needs {option('force', True)}: {risk}")


def _delete_absent(store: Store, table: Table, noun: str, summary: Summary) -> int:
    """Delete the rows of `absent_<table>`, and with them whatever belongs to them."""
    keys = [key for (key,) in store.workspace.stream(f"SELECT key FROM absent_{table} ORDER BY 1")]
    if keys:
        store.delete(table, f"SELECT id FROM absent_{table}")
        summary.notes.append(f"Removed {counted(len(keys), noun)}: {listed(keys)}.")
    return len(keys)
