"""Save the listeners that an import names."""

from warehouse.db.store import Store
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import listeners

_WITH_A_SONG = """
    CREATE TABLE given_listeners AS
    SELECT DISTINCT source, unit_key AS key
    FROM entries SEMI JOIN mention_songs USING (mention), settings
    WHERE stream IN (SELECT stream FROM streams WHERE kind IN ('ratings', 'plays'))
"""
_OWNER = """
    SELECT DISTINCT source, listener AS key
    FROM playlist_keys JOIN streams USING (stream), settings WHERE owner = listener
"""


def save_listeners(store: Store) -> None:
    """Save the listeners who have ratings or plays in the input, with their details."""
    store.workspace.duck.execute(_WITH_A_SONG)
    store.fetch(listeners, matching="FROM given_listeners")
    store.workspace.run("import/listeners")
    store.save(listeners)


def save_owner(store: Store, summary: Summary) -> None:
    """Add the listener whose playlists were imported, unless they are stored. Call this last."""
    if not store.workspace.count(_OWNER):
        return
    store.fetch(listeners, matching=_OWNER, into="stored_owners")
    if store.workspace.count("FROM stored_owners"):
        return
    store.insert(listeners, _OWNER)
    for place, count in enumerate(summary.counts):
        if count.what == listeners.name:
            summary.counts[place] = count._replace(added=count.added + 1)
            return
    summary.counts.append(Count(listeners.name, 1, 0, 0))
