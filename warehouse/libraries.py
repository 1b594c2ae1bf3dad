"""Set `is_library` on the playlists that a snapshot classified as libraries.

An import marks its own libraries. This module handles those that other systems insert.
"""

from collections.abc import Collection

from sqlalchemy import bindparam, select, update

from warehouse.db.database import SqlDatabase
from warehouse.schema.inputs import playlists
from warehouse.text import counted, listed


def mark_libraries(database: SqlDatabase, libraries: Collection[int]) -> list[str]:
    """Mark the playlists with these ids, and return the keys of those that were not yet marked."""
    if not libraries:
        return []
    never_marked = select(*playlists.c["id", "key", "is_library"]).where(~playlists.c.was_library)
    with database.read() as connection:
        found = [row for row in connection.execute(never_marked) if row.id in libraries]
    if found:
        mark = update(playlists).where(playlists.c.id == bindparam("playlist"))
        with database.write() as connection:
            connection.execute(
                mark.values(is_library=True, was_library=True),
                [{"playlist": row.id} for row in found],
            )
    return sorted(row.key for row in found if not row.is_library)


def describe_marks(keys: list[str]) -> str:
    """Return the message that tells the user which playlists were marked as libraries."""
    return (
        f"Marked {counted(len(keys), 'playlist')} as a library: {listed(keys)}. "
        "A library gets recommendations, but is no evidence that its songs go together."
    )
