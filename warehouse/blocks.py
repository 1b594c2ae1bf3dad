"""Add, remove and list blocks, which keep songs and artists out of recommendations.

The views and every request apply a block at once, and the next refresh makes the lists again.
"""

import logging
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, func, insert, select, text

from warehouse.db.database import SqlDatabase, add_row
from warehouse.db.ids import lock_tables, reserve_ids
from warehouse.db.query import Rows
from warehouse.errors import NotFoundError
from warehouse.lookup import find_artists, find_songs, find_unit, name_songs
from warehouse.schema import inputs
from warehouse.schema.serving import blocks, in_force
from warehouse.songs.credits import folded_parts
from warehouse.songs.folding import fold_artist
from warehouse.text import counted, listed
from warehouse.units import unit_and_key
from warehouse.wording import call, option

log = logging.getLogger(__name__)


def add_blocks(
    database: SqlDatabase,
    *,
    songs: Sequence[str] = (),
    artists: Sequence[str] = (),
    playlist: str | None = None,
    listener: str | None = None,
    source: str | None = None,
    expires_at: datetime | None = None,
    reason: str | None = None,
    versions: bool = False,
) -> list[int]:
    """Block these songs and artists, and return the blocks' ids. Block none if any is unknown.

    With `versions`, a song's block covers its other versions.
    """
    unit, unit_key = unit_and_key(playlist, listener)
    with database.write() as connection:
        targets = []
        for song, song_id in find_songs(connection, songs, source).items():
            if song_id is None:
                raise NotFoundError(f"No song has the key or name {song!r}.")
            targets.append({"song_id": song_id, "with_versions": versions})
            _name_other_versions(connection, song, song_id, are_blocked=versions)
        for artist in artists:
            artist_ids = find_artists(connection, artist) or [_artist_by_credit(connection, artist)]
            targets += [{"artist_id": artist_id} for artist_id in artist_ids]
            _name_similar_artists(connection, artist)
        whose = {}
        if unit_key is not None:
            whose[f"{unit}_id"] = find_unit(connection, unit, unit_key, source)
        add = insert(blocks).values(**whose, expires_at=expires_at, reason=reason)
        return [
            connection.execute(add.values(target).returning(blocks.c.id)).scalar_one()
            for target in targets
        ]


def remove_block(database: SqlDatabase, block_id: int) -> None:
    with database.write() as connection:
        if not connection.execute(delete(blocks).where(blocks.c.id == block_id)).rowcount:
            raise NotFoundError(f"There is no block {block_id}. {call('blocks')} lists them.")


def list_blocks(database: SqlDatabase) -> Rows:
    """Return the blocks that have not expired."""
    with database.read() as connection:
        query = f"""
            SELECT b.id, s.key AS song_key, a.name AS artist, s.title, p.key AS playlist_key,
                   b.expires_at, b.reason, b.with_versions, l.key AS listener_key
            FROM blocks b
            LEFT JOIN songs s ON s.id = b.song_id
            LEFT JOIN artists a ON a.id = coalesce(b.artist_id, s.artist_id)
            LEFT JOIN playlists p ON p.id = b.playlist_id
            LEFT JOIN listeners l ON l.id = b.listener_id
            WHERE {in_force(connection)}
            ORDER BY b.id
        """
        return Rows.of(connection.execute(text(query)))


def _artist_by_credit(connection: Connection, typed: str) -> int:
    """Return the id of an artist who is spelt otherwise, or who is only ever a guest.

    A block needs a row in `artists`, so a guest gets one.
    """
    artists, credited, folded = inputs.artists, inputs.song_artists.c, fold_artist(typed)
    lock_tables(connection, [artists])
    stored = select(func.min(artists.c.id)).where(artists.c.folded_name == folded)
    if (artist_id := connection.scalar(stored)) is not None:
        return int(artist_id)
    name = connection.scalar(select(func.min(credited.name)).where(credited.folded_name == folded))
    if name is None:
        raise NotFoundError(f"No artist is named {typed!r}.")
    new_id = reserve_ids(connection, artists, 1)
    return add_row(connection, artists, id=new_id, name=name, folded_name=folded)


def _name_other_versions(
    connection: Connection, typed: str, song_id: int, *, are_blocked: bool
) -> None:
    songs = inputs.songs.c
    group = select(songs.version_group).where(songs.id == song_id).scalar_subquery()
    others = select(songs.id).where(songs.version_group == group, songs.id != song_id)
    found = name_songs(connection, connection.scalars(others).all()).values()
    names = sorted(f"{each.artist} - {each.title}" for each in found)
    what = f"{counted(len(names), 'other version')} of {typed!r}: {listed(names)}"
    if names and are_blocked:
        log.info("The block also covers %s.", what)
    elif names:
        log.warning(
            f"The block does not cover %s. To cover them, add {option('versions', True)}.", what
        )


def _name_similar_artists(connection: Connection, typed: str) -> None:
    """Name the other spellings that a block covers, and the bands that it does not."""
    artists, folded = inputs.artists.c, fold_artist(typed)
    spellings = connection.scalars(select(artists.name).where(artists.folded_name == folded)).all()
    if len(spellings) > 1:
        log.info("The block covers the spellings %s.", listed(sorted(spellings)))
    credited = inputs.song_artists.c
    holding = select(credited.name).where(credited.folded_name.contains(folded, autoescape=True))
    names = connection.scalars(holding.distinct())
    if bands := [name for name in names if folded in folded_parts(name)]:
        log.warning(
            "The block does not cover %s, taken for one artist each. Block them too, or correct "
            f"the credit with {call('correct_credit')}.",
            listed(sorted(bands)),
        )
