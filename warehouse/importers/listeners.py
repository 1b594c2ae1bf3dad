"""Decide whose plays and playlists an input holds, and save those listeners."""

from collections.abc import Sequence

from warehouse.db.store import Store
from warehouse.db.workspace import Workspace
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Stream
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import listeners
from warehouse.text import counted
from warehouse.wording import option

DEFAULT_LISTENER = "me"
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


def name_listeners(
    workspace: Workspace, streams: Sequence[Stream], options: ImportOptions, summary: Summary
) -> None:
    """Set each stream's `listener`, who gets its rows that name none.

    In a table that has a column for the listener, an empty cell is a mistake and never means "me".
    """
    unnamed = [
        number
        for number, stream in enumerate(streams)
        if stream.is_personal
        or (options.listener and stream.kind in ("plays", "playlists"))
        or (stream.kind == "plays" and "listener_id" not in stream.columns)
    ]
    key = (options.listener or DEFAULT_LISTENER).strip()
    workspace.duck.execute(
        "UPDATE streams SET listener = ? WHERE list_contains(?::INTEGER[], stream)", [key, unnamed]
    )
    if options.listener:
        named = "FROM all_cells JOIN streams USING (stream) WHERE listener NOTNULL AND {} NOTNULL"
        for who, column in (("listener", "listener_id"), ("owner", "owner")):
            if rows := workspace.count(named.format(column)):
                summary.notes.append(
                    f"Kept the {who} that the input names in {counted(rows, 'row')}. "
                    f"{option('listener')} applies only to rows without one."
                )
    elif unnamed:
        kinds = "SELECT DISTINCT kind FROM cells JOIN streams USING (stream) WHERE listener NOTNULL"
        if stored := " and ".join(sorted(kind for (kind,) in workspace.stream(kinds))):
            summary.notes.append(
                f"Stored the {stored} under the listener {key!r}, because the input names none. "
                f"To choose the key, use {option('listener')}."
            )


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
