"""Save what a listener has banned in a service as blocks, and what they hate as dismissals."""

from warehouse.db.store import Store
from warehouse.importers.summary import Count, Summary
from warehouse.schema.experiments import events
from warehouse.schema.inputs import listeners
from warehouse.schema.serving import blocks

_NEW_BLOCKS = """
    SELECT listener_id, song_id, artist_id, song_id IS NOT NULL AS with_versions,
           'Banned in Spotify' AS reason
    FROM given_blocks WHERE NOT is_stored ORDER BY ALL
"""
_NEW_DISMISSALS = """
    SELECT listener_id, song_id, occurred_at, 'dismiss' AS kind
    FROM given_dismissals WHERE NOT is_stored ORDER BY ALL
"""


def save_dislikes(store: Store, summary: Summary) -> None:
    """Call this once the songs and the listener are stored. Nothing is ever lifted."""
    workspace = store.workspace
    if not workspace.count("FROM dislikes"):
        return
    store.fetch(
        listeners, "SELECT source, unit_key AS key FROM dislikes, settings", into="dislikers"
    )
    theirs = "SELECT id AS listener_id FROM dislikers"
    store.fetch(blocks, theirs, into="their_blocks")
    store.fetch(events, f"SELECT *, 'dismiss' AS kind FROM ({theirs})", into="their_dismissals")
    workspace.run("import/dislikes")
    for table, what, new in [
        (blocks, "blocks", _NEW_BLOCKS),
        (events, "dismissals", _NEW_DISMISSALS),
    ]:
        store.insert(table, new)
        if given := workspace.count(f"FROM given_{what}"):
            added = workspace.count(new)
            summary.counts.append(Count(what, added, 0, given - added))
