"""Find the songs that the blocks in force cover."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from warehouse.catalog import NONE, Blocks, Catalog
from warehouse.schema.serving import in_force
from warehouse.text.folding import fold_artist

# `{blocks}` stands for the blocks in force. The views of lists apply the same cases.
_BLOCKED_SONGS = """
    WITH b AS ({blocks}),
    names AS (SELECT playlist_id, folded_name FROM b JOIN artists ON id = artist_id)
    SELECT playlist_id, song_id FROM b WHERE song_id IS NOT NULL
    UNION
    SELECT playlist_id, other.id FROM b JOIN songs named ON named.id = b.song_id AND with_versions
    JOIN songs other ON other.version_group = named.version_group
    UNION
    SELECT playlist_id, songs.id FROM b JOIN songs USING (artist_id)
    UNION
    SELECT playlist_id, songs.id FROM names JOIN artists USING (folded_name)
    JOIN songs ON artist_id = artists.id
    UNION
    SELECT playlist_id, song_id FROM names JOIN song_artists USING (folded_name)
"""
_BLOCKED_ARTISTS = "SELECT playlist_id, name FROM ({blocks}) b JOIN artists ON id = artist_id"


class BlocksInForce(NamedTuple):
    """The blocked songs by their stored credits, and the blocked artists by playlist and name."""

    songs: Blocks
    artists: list[tuple[int, str]]

    def applied_to(self, catalog: Catalog) -> Catalog:
        """Return the catalogue with these blocks, less those of songs that it lacks.

        Its own credits count too, because a song that was inserted by SQL may have none stored yet.
        """
        pairs = [np.column_stack(self.songs)]
        if self.artists and catalog.credits is not None:
            numbers = {name: number for number, name in enumerate(catalog.credits.folded_names)}
            starts, songs = catalog.artists.indptr, catalog.artists.indices
            for playlist_id, name in self.artists:
                if (artist := numbers.get(fold_artist(name))) is not None:
                    ids = catalog.songs.ids[songs[starts[artist] : starts[artist + 1]]]
                    pairs.append(np.column_stack([np.full_like(ids, playlist_id), ids]))
        blocked = np.unique(np.concatenate(pairs), axis=0)
        blocked = blocked[np.isin(blocked[:, 1], catalog.songs.ids)]
        return replace(catalog, blocks=Blocks(*blocked.T))


def read_blocks(connection: Connection) -> BlocksInForce:
    blocks = f"""
        SELECT coalesce(playlist_id, {NONE}) AS playlist_id, song_id, artist_id, with_versions
        FROM blocks WHERE {in_force(connection)}
    """
    songs, artists = (
        [(row[0], row[1]) for row in connection.exec_driver_sql(query.format(blocks=blocks))]
        for query in (_BLOCKED_SONGS, _BLOCKED_ARTISTS)
    )
    return BlocksInForce(Blocks(*np.array(songs, np.int64).reshape(-1, 2).T), artists)


def blocked_artists(connection: Connection) -> set[str]:
    """Return the folded names of the artists who are blocked everywhere."""
    names = connection.exec_driver_sql(f"""
        SELECT name FROM blocks JOIN artists ON artists.id = artist_id
        WHERE playlist_id IS NULL AND {in_force(connection)}
    """)
    return set(map(fold_artist, names.scalars()))
