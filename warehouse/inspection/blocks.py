"""Read the blocks in force that bear on a playlist, a listener or some songs."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection

from warehouse.db.database import id_list
from warehouse.inspection.songs import select
from warehouse.schema.serving import applies_to, in_force
from warehouse.units import Unit


def blocks_for(connection: Connection, unit: Unit, unit_id: int) -> Sequence[Any]:
    """Return the unit's own blocks, and then those that apply to everyone."""
    return _read(connection, applies_to(unit, unit_id), "DESC")


def blocks_on(connection: Connection, song_ids: Collection[int]) -> Sequence[Any]:
    """Return the blocks that cover any of these songs, starting with those for everyone.

    The conditions are those of `sql/views/blocks.sql.jinja`.
    """
    ids = id_list(song_ids)
    covers = f"""(
        b.song_id IN ({ids})
        OR b.with_versions AND s.version_group IN (
            SELECT version_group FROM songs WHERE id IN ({ids})
        )
        OR b.artist_id IN (SELECT artist_id FROM songs WHERE id IN ({ids}))
        OR b.artist_id IS NOT NULL AND a.folded_name IN (
            SELECT folded_name FROM song_artists WHERE song_id IN ({ids})
            UNION SELECT folded_name FROM songs JOIN artists ON artists.id = artist_id
            WHERE songs.id IN ({ids})
        )
    )"""
    return _read(connection, covers, "ASC")


def is_covered(connection: Connection, song_id: int, blocks: Sequence[Any]) -> bool:
    """Return whether any of these blocks covers the song."""
    ids = {block.id for block in blocks}
    return bool(ids) and any(block.id in ids for block in blocks_on(connection, [song_id]))


def _read(connection: Connection, condition: str, order: str) -> Sequence[Any]:
    query = f"""
        SELECT b.id, coalesce(b.playlist_id, b.listener_id) IS NOT NULL AS is_own,
               s.source AS song_source, s.key AS song_key, a.name AS artist, s.title,
               b.with_versions, b.expires_at, b.reason,
               CASE WHEN p.id IS NOT NULL THEN 'playlist' WHEN l.id IS NOT NULL THEN 'listener'
               END AS unit,
               coalesce(p.source, l.source) AS source, coalesce(p.key, l.key) AS key, p.name
        FROM blocks b
        LEFT JOIN songs s ON s.id = b.song_id
        LEFT JOIN artists a ON a.id = coalesce(b.artist_id, s.artist_id)
        LEFT JOIN playlists p ON p.id = b.playlist_id
        LEFT JOIN listeners l ON l.id = b.listener_id
        WHERE {condition} AND {in_force(connection)}
        ORDER BY 2 {order}, 1 DESC
    """
    return select(connection, query)
