"""The `sync` option: remove what the import's source has and the input no longer does."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Table

from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.ids import lock_tables
from warehouse.importers.saving.store import Store
from warehouse.importers.stream import Kind
from warehouse.importers.summary import Summary
from warehouse.schema.inputs import listeners, playlist_songs, playlists, ratings, songs
from warehouse.schema.serving import blocks
from warehouse.text import counted, listed

MAX_SHARE_LOST = 0.25
HANDFUL = 3

_OF_SOURCE = "SELECT source FROM settings"
# What messages call the values of each column that an empty cell can clear.
_VALUES = {
    "name": "playlist names",
    "owner": "owners",
    "genre": "playlist genres",
    "modified_at": "playlist dates",
    "title": "titles",
    "artist_id": "artists",
    "location": "locations",
}
# The `incoming` songs that must outlive their place in the input, by the reason why.
_KEPT_SONGS = {
    "for a block's sake": "SELECT song_id FROM incoming JOIN blocks USING (song_id)",
    "for another source's sake": """
        SELECT song_id FROM incoming JOIN playlist_songs USING (song_id)
        JOIN playlists ON playlists.id = playlist_id AND playlists.source <> incoming.source
        UNION
        SELECT song_id FROM incoming JOIN ratings USING (song_id)
        JOIN listeners ON listeners.id = listener_id AND listeners.source <> incoming.source
    """,
}


class Loss(NamedTuple):
    what: str
    lost: int
    had: int

    def __str__(self) -> str:
        return f"{self.lost:,} of {self.had:,} {self.what}"

    def is_suspicious(self, *, input_is_empty: bool) -> bool:
        return self.lost > MAX_SHARE_LOST * self.had and (self.lost > HANDFUL or input_is_empty)


def remove_absent(
    store: Store, kind: Kind, options: ImportOptions, summary: Summary
) -> dict[str, int]:
    """Returns how many rows each table lost. Songs must be saved by now, and nothing else yet."""
    remove = {"playlists": _remove_playlists, "ratings": _remove_ratings, "songs": _remove_songs}
    return remove[kind](store, options, summary)


def cleared_columns(store: Store, table: Table) -> Iterator[Loss]:
    """After `Store.save`: how many stored values of each column the input left empty."""
    for name in (name for name in _VALUES if name in table.c):
        [(lost, had)] = store.workspace.stream(f"""
            SELECT count(old.{name}) FILTER (new.{name} IS NULL), count(old.{name})
            FROM stored_{table} old JOIN wanted_{table} new USING (id)
        """)
        yield Loss(_VALUES[name], lost, had)


def check_cleared(
    store: Store, losses: Iterable[Loss], options: ImportOptions, summary: Summary
) -> None:
    """With `sync`, tell of the values that were cleared, or refuse if they are too many."""
    if options.sync and (cleared := [loss for loss in losses if loss.lost]):
        _refuse_suspicious(store, cleared, options, summary, "clear")
        counts = ", ".join(f"{loss.what} ({loss.lost:,})" for loss in cleared)
        summary.notes.append(f"Cleared the values that the input leaves empty: {counts}.")


def _remove_playlists(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(playlists, _OF_SOURCE, into="source_playlists")
    store.fetch(
        playlist_songs, "SELECT id AS playlist_id FROM source_playlists", into="source_entries"
    )
    _check_losses(store, "import/absent_playlists", options, summary)
    return {"playlists": _delete_absent(store, playlists, "playlist", summary)}


def _remove_ratings(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(listeners, _OF_SOURCE, into="source_listeners")
    store.fetch(ratings, "SELECT id AS listener_id FROM source_listeners", into="source_ratings")
    _check_losses(store, "import/absent_ratings", options, summary)
    store.delete(ratings, "FROM absent_ratings")
    return {
        "ratings": store.workspace.count("FROM absent_ratings"),
        "listeners": _delete_absent(store, listeners, "listener", summary),
    }


def _remove_songs(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    store.fetch(songs, _OF_SOURCE, into="source_songs")
    store.workspace.run("import/absent_songs")
    lock_tables(store.connection, [blocks])  # One added from now on would go with its song.
    for reason, query in _KEPT_SONGS.items():
        _keep_songs(store, query, reason, summary)
    _check_losses(store, "import/lost_songs", options, summary)
    return {"songs": _delete_absent(store, songs, "song", summary)}


def _keep_songs(store: Store, query: str, reason: str, summary: Summary) -> None:
    workspace = store.workspace
    with store.temporary_table("SELECT id AS song_id, source FROM absent_songs"):
        workspace.pull(store.connection, "kept_songs", {"id": "INTEGER"}, query)
    spared = workspace.duck.execute(
        "DELETE FROM absent_songs WHERE id IN (FROM kept_songs) RETURNING key"
    )
    if keys := sorted(key for (key,) in spared.fetchall()):
        summary.notes.append(f"Kept {counted(len(keys), 'absent song')} {reason}: {listed(keys)}.")


def _check_losses(store: Store, script: str, options: ImportOptions, summary: Summary) -> None:
    """Run a script that returns `Loss`es, and check them."""
    losses = [Loss(*row) for row in store.workspace.run(script).fetchall()]
    _refuse_suspicious(store, losses, options, summary, "remove")


def _refuse_suspicious(
    store: Store, losses: list[Loss], options: ImportOptions, summary: Summary, verb: str
) -> None:
    """Refuse losses that suggest an input which was cut short."""
    input_is_empty = not store.workspace.count("FROM entries")
    suspicious = [str(loss) for loss in losses if loss.is_suspicious(input_is_empty=input_is_empty)]
    if options.force or not suspicious:
        return
    [(source,)] = store.workspace.stream(_OF_SOURCE)
    risk = (
        f"`sync=True` would {verb} {' and '.join(suspicious)} from the source {source!r}, "
        f"which is more than {MAX_SHARE_LOST:.0%}."
    )
    if not options.dry_run:
        raise BadInputError(
            f"Nothing was imported: {risk} Check that the input is whole. "
            "`dry_run=True` shows what would go, and `force=True` goes ahead."
        )
    summary.notes.append(f"The import needs `force=True`: {risk}")


def _delete_absent(store: Store, table: Table, noun: str, summary: Summary) -> int:
    """Delete the rows of `absent_<table>`, and with them whatever belongs to them."""
    keys = [key for (key,) in store.workspace.stream(f"SELECT key FROM absent_{table} ORDER BY 1")]
    if keys:
        store.delete(table, f"SELECT id FROM absent_{table}")
        summary.notes.append(f"Removed {counted(len(keys), noun)}: {listed(keys)}.")
    return len(keys)
