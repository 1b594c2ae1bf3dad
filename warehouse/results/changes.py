"""Detect new blocks and erasures, which a model kept in memory must apply immediately."""

from typing import NamedTuple

from sqlalchemy import Connection

from warehouse.schema.serving import in_force


class Version(NamedTuple):
    """A cheap summary that changes after an erasure or a change to what is blocked."""

    last_erasure: int | None
    blocks: tuple[object, ...]


def read_version(connection: Connection) -> Version:
    last_erasure, *blocks = connection.exec_driver_sql(f"""
        SELECT (SELECT max(id) FROM erasures), (SELECT max(digest) FROM names_digest),
               count(*), sum(id), sum(song_id), sum(artist_id), sum(playlist_id)
        FROM blocks WHERE {in_force(connection)}
    """).one()
    return Version(last_erasure, tuple(blocks))
