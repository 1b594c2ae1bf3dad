"""Add, remove and list blocks, which keep songs and artists out of recommendations.

The views apply a block immediately. A run applies it before cutting each list to length.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, insert, text

from warehouse.db.database import Database
from warehouse.db.lookup import ArtistIndex, find_playlist, find_songs
from warehouse.db.query import Rows
from warehouse.errors import NotFoundError
from warehouse.schema.serving import blocks, in_force


def add_blocks(
    database: Database,
    *,
    songs: Sequence[str] = (),
    artists: Sequence[str] = (),
    playlist: str | None = None,
    source: str | None = None,
    expires_at: datetime | None = None,
    reason: str | None = None,
) -> list[int]:
    """Block these songs and artists, and return the blocks' ids. Block none if any is unknown."""
    with database.write() as connection:
        targets, index = [], ArtistIndex()
        for song, song_id in find_songs(connection, songs, source, index).items():
            if song_id is None:
                raise NotFoundError(f"No song has the key or name {song!r}.")
            targets.append({"song_id": song_id})
        for artist in artists:
            if not (artist_ids := index.find(connection, artist)):
                raise NotFoundError(f"No artist is named {artist!r}.")
            targets += [{"artist_id": artist_id} for artist_id in artist_ids]
        playlist_id = None if playlist is None else find_playlist(connection, playlist, source)
        add = insert(blocks).values(playlist_id=playlist_id, expires_at=expires_at, reason=reason)
        return [
            connection.execute(add.values(target).returning(blocks.c.id)).scalar_one()
            for target in targets
        ]


def remove_block(database: Database, block_id: int) -> None:
    with database.write() as connection:
        if not connection.execute(delete(blocks).where(blocks.c.id == block_id)).rowcount:
            raise NotFoundError(f"There is no block {block_id}. `db.blocks()` lists them.")


def list_blocks(database: Database) -> Rows:
    """Return the blocks that have not expired."""
    with database.read() as connection:
        query = f"""
            SELECT b.id, s.key AS song_key, a.name AS artist, s.title, p.key AS playlist_key,
                   b.expires_at, b.reason
            FROM blocks b
            LEFT JOIN songs s ON s.id = b.song_id
            LEFT JOIN artists a ON a.id = coalesce(b.artist_id, s.artist_id)
            LEFT JOIN playlists p ON p.id = b.playlist_id
            WHERE {in_force(connection)}
            ORDER BY b.id
        """
        return Rows.of(connection.execute(text(query)))
