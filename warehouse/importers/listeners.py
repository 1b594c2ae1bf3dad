"""Decide whose plays an input holds, where its rows do not say."""

from collections.abc import Sequence

from warehouse.db.workspace import Workspace
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Stream
from warehouse.importers.summary import Summary
from warehouse.text import counted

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
        if stream.kind == "plays" and (options.listener or "listener_id" not in stream.columns)
    ]
    key = (options.listener or DEFAULT_LISTENER).strip()
    workspace.duck.execute(
        "UPDATE streams SET listener = ? WHERE list_contains(?::INTEGER[], stream)", [key, unnamed]
    )
    if options.listener:
        if named := workspace.count("FROM all_cells WHERE listener_id IS NOT NULL"):
            summary.notes.append(
                f"Kept the listener that the input names in {counted(named, 'row')}. "
                "`listener=` applies only to rows without one."
            )
    elif unnamed and workspace.count(
        "FROM cells JOIN streams USING (stream) WHERE listener NOTNULL"
    ):
        summary.notes.append(
            f"Stored the plays under the listener {key!r}, because the input names none. "
            "To choose the key, use `listener=`."
        )
