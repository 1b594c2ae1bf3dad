"""Remove the credentials from every link in the input, before anything reads or quotes it."""

from collections.abc import Sequence

from warehouse.db.workspace import Workspace
from warehouse.importers.stream import Stream
from warehouse.links import without_credentials

# Ids are stored unchanged. Of a service's link, only the id in it is stored.
_IDS = {"playlist_id", "listener_id", "owner", "song_id", "track_id", "spotify_id"}
# This finds a superset of the cells that need a change, far faster than Python could.
_MAY_HAVE_CREDENTIALS = "contains({0}, '=') OR contains({0}, '@') OR contains({0}, '://')"


def remove_credentials(workspace: Workspace, streams: Sequence[Stream]) -> None:
    """Rewrite the links in the table `cells`."""
    columns = sorted({column for stream in streams for column in stream.columns} - _IDS)
    if not columns:
        return
    checks = ", ".join(f"bool_or({_MAY_HAVE_CREDENTIALS.format(name)})" for name in columns)
    [found] = workspace.stream(f"SELECT {checks} FROM cells")
    for column in (name for name, has_any in zip(columns, found, strict=True) if has_any):
        cells = workspace.stream(
            f"SELECT DISTINCT {column} FROM cells WHERE {_MAY_HAVE_CREDENTIALS.format(column)}"
        )
        changes = ((old, new) for (old,) in cells if (new := without_credentials(old)) != old)
        workspace.load("safe_links", {"old": "VARCHAR", "new": "VARCHAR"}, changes)
        workspace.duck.execute(f"""
            UPDATE cells SET {column} = safe_links.new FROM safe_links WHERE {column} = old;
            DROP TABLE safe_links;
        """)
