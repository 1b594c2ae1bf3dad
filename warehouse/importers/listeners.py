"""Decide whose plays, ratings and playlists an input holds, and save those listeners."""

from collections.abc import Sequence

from warehouse.db.store import Store
from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Stream
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import listeners
from warehouse.text import counted, listed
from warehouse.wording import option

DEFAULT_LISTENER = "me"
_NAMING = {"listener_id", "username"}
_WITH_A_SONG = """
    CREATE TABLE given_listeners AS
    SELECT DISTINCT source, unit_key AS key
    FROM entries SEMI JOIN mention_songs USING (mention), settings
    WHERE stream IN (SELECT stream FROM streams WHERE kind IN ('ratings', 'plays'))
"""
_OWNER = """
    SELECT DISTINCT source, listener AS key
    FROM playlist_keys JOIN streams USING (stream), settings WHERE owner = listener
    UNION
    SELECT source, unit_key FROM dislikes, settings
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
        or (options.listener and stream.kind != "songs")
        or (stream.kind in ("plays", "ratings") and _NAMING.isdisjoint(stream.columns))
    ]
    key = (options.listener or DEFAULT_LISTENER).strip()
    workspace.duck.execute(
        "UPDATE streams SET listener = ? WHERE list_contains(?::INTEGER[], stream)", [key, unnamed]
    )
    # An import that did not read the same column would have given its rows to this listener.
    is_new_reading = options.columns.get("listener_id") or any(
        "username" in stream.columns for stream in streams
    )
    workspace.duck.execute(
        "SET VARIABLE former_key = ?::VARCHAR", [key if is_new_reading else None]
    )
    if options.listener:
        named = "FROM all_cells JOIN streams USING (stream) WHERE {} <> listener"
        for who, column in (("listener", "listener_id"), ("owner", "owner")):
            if rows := workspace.count(named.format(column)):
                summary.notes.append(
                    f"Kept the {who} that the input names in {counted(rows, 'row')}. "
                    f"{option('listener')} applies only to rows without one."
                )
    elif unnamed:
        _refuse_shared_ratings(workspace, streams)
        kinds = """
            SELECT DISTINCT kind FROM all_cells JOIN streams USING (stream)
            WHERE listener NOTNULL AND (has_song OR kind <> 'plays')
        """
        if stored := " and ".join(sorted(kind for (kind,) in workspace.stream(kinds))):
            summary.notes.append(
                f"Stored the {stored} under the listener {key!r}, because the input names none. "
                f"To choose the key, use {option('listener')}."
            )


def _refuse_shared_ratings(workspace: Workspace, streams: Sequence[Stream]) -> None:
    """Refuse ratings that disagree on a song, if a column that was not read may name the raters."""
    for (number,) in workspace.stream("""
        SELECT DISTINCT stream FROM all_cells JOIN streams USING (stream)
        WHERE kind = 'ratings' AND listener IS NOT NULL AND has_song
        GROUP BY stream, song_text HAVING count(DISTINCT rating) > 1 ORDER BY stream
    """):
        if (stream := streams[number]).unread_columns:
            raise BadInputError(
                f"{stream.path} rates some songs more than once, but has no column listener_id. "
                f"If one of {listed([*stream.unread_columns])} says who rated, use "
                f"{option('columns', {'listener_id': 'HEADER'})}. If the ratings are one "
                f"person's, use {option('listener', DEFAULT_LISTENER)}."
            )


def save_listeners(store: Store) -> None:
    """Save the listeners who have ratings or plays in the input, with their details."""
    store.workspace.duck.execute(_WITH_A_SONG)
    store.fetch(listeners, matching="FROM given_listeners")
    store.workspace.run("import/listeners")
    store.save(listeners)


def save_owner(store: Store, summary: Summary) -> None:
    """Add the listener whose playlists or dislikes were imported, unless they are stored."""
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
