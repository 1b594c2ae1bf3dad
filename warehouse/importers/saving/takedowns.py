"""Keep blocks in force through an import that renames an artist or merges songs."""

from warehouse.db.store import Store
from warehouse.importers.summary import Summary
from warehouse.schema.serving import blocks, in_force
from warehouse.text import counted, listed

_BLOCK_COLUMNS = {
    **dict.fromkeys(["song_id", "artist_id", "playlist_id", "listener_id"], "INTEGER"),
    **dict.fromkeys(["expires_at", "reason"], "VARCHAR"),
}
_ARTISTS_AT_STAKE = """
    SELECT DISTINCT unnest([known.artist_id, wanted.artist_id]) AS artist_id
    FROM known_songs known JOIN wanted_songs wanted USING (source, key)
    WHERE known.artist_id IS DISTINCT FROM wanted.artist_id AND known.artist_id IS NOT NULL
"""


def carry_blocks_over(store: Store, summary: Summary) -> None:
    """Extend existing blocks to renamed artists, re-credited songs and merged songs.

    Call this once `wanted_songs` and `merges` exist, and before either is written to the database.
    """
    workspace, connection = store.workspace, store.connection
    if not (workspace.count(_ARTISTS_AT_STAKE) or workspace.count("FROM merges")):
        return
    query = f"SELECT {', '.join(_BLOCK_COLUMNS)} FROM blocks WHERE {in_force(connection)}"
    workspace.pull(connection, "stored_blocks", _BLOCK_COLUMNS, query)
    with store.temporary_table(_ARTISTS_AT_STAKE):
        query = "SELECT artist_id, count(*) FROM songs JOIN incoming USING (artist_id) GROUP BY 1"
        columns = {"artist_id": "INTEGER", "songs": "BIGINT"}
        workspace.pull(connection, "song_counts", columns, query)
    workspace.run("import/songs/takedowns")
    store.insert(blocks, f"SELECT {', '.join(_BLOCK_COLUMNS)} FROM carried_blocks")
    _add_notes(store, summary)


def _add_notes(store: Store, summary: Summary) -> None:
    stream = store.workspace.stream
    for old, new, keys in stream("""
        SELECT old.name, any_value(new.name) FILTER (artist_id IS NOT NULL),
               list(DISTINCT carried.key) FILTER (song_id IS NOT NULL)
        FROM carried_blocks carried
        JOIN stored_artists old ON old.id = old_id LEFT JOIN wanted_artists new ON new.id = new_id
        GROUP BY old.name ORDER BY old.name
    """):
        if new:
            summary.notes.append(f"Carried the block on {old!r} over to the new name {new!r}.")
        else:
            summary.notes.append(
                f"Carried the block on {old!r} over to {counted(len(keys), 'song')} no longer "
                f"credited to that name: {listed(sorted(keys))}. "
                "Their new artists' other songs are not blocked."
            )
    for old, new in stream("""
        SELECT old_key, key FROM merges SEMI JOIN stored_blocks USING (song_id)
        JOIN wanted_songs ON id = survivor_id ORDER BY old_key
    """):
        summary.notes.append(f"Carried the block on {old!r} over to the merged song {new!r}.")
