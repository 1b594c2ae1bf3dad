"""Detect new blocks and erasures, which a model kept in memory must apply immediately."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.catalog import NONE, Blocks
from warehouse.schema.serving import in_force


class Version(NamedTuple):
    """A cheap summary that changes after an erasure or a change to the blocks in force."""

    last_erasure: int | None
    blocks: tuple[object, ...]


def read_version(connection: Connection) -> Version:
    last_erasure, *blocks = connection.exec_driver_sql(f"""
        SELECT (SELECT max(id) FROM erasures),
               count(*), sum(id), sum(song_id), sum(artist_id), sum(playlist_id)
        FROM blocks WHERE {in_force(connection)}
    """).one()
    return Version(last_erasure, tuple(blocks))


def read_blocks(connection: Connection) -> Blocks:
    """Return the blocks in force, expanding each artist's block into one block per song."""
    pairs = connection.exec_driver_sql(f"""
        SELECT coalesce(playlist_id, {NONE}), song_id FROM blocks
        WHERE song_id IS NOT NULL AND {in_force(connection)}
        UNION
        SELECT coalesce(playlist_id, {NONE}), songs.id FROM blocks JOIN songs USING (artist_id)
        WHERE {in_force(connection)}
    """)
    return Blocks(*np.array([*map(tuple, pairs)], np.int64).reshape(-1, 2).T)
