"""Decide whose plays and playlists an input holds, where its rows do not say."""

from collections.abc import Sequence

from warehouse.db.workspace import Workspace
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Stream
from warehouse.importers.summary import Summary
from warehouse.text import counted
from warehouse.wording import option

DEFAULT_LISTENER = "me"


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
