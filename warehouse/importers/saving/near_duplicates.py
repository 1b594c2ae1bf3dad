"""Report near-duplicate playlists, such as one playlist that was exported by two tools."""

from sqlalchemy import select

from warehouse.data import NEAR_DUPLICATE_OVERLAP
from warehouse.db.store import Store
from warehouse.importers.summary import Summary
from warehouse.schema.inputs import playlists
from warehouse.text import counted

_MIN_SONGS = 3  # Shorter playlists are alike by chance.
_SHOWN = 5


def note_near_duplicates(store: Store, summary: Summary) -> None:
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
