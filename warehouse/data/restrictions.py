"""Read what keeps songs out of lists: blocks, flags, versions, and songs that were deleted.

These can change at any moment, so no fitted model holds them. A night reads them with its snapshot,
a refresh reads them again, and a request reads those of the few songs that it might list.
"""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection

from warehouse.db.database import fetch_all, id_list, is_sqlite
from warehouse.schema.serving import in_force
from warehouse.songs.folding import fold_artist
from warehouse.text import split_flags

# Each query gives a block `b` and a song `s` that it covers. The views apply the same cases.
_BLOCKED_SONGS = [
    "blocks b JOIN songs s ON s.id = b.song_id",
    "blocks b JOIN songs s ON s.artist_id = b.artist_id",
    """blocks b JOIN songs named ON named.id = b.song_id AND b.with_versions
       JOIN songs s ON s.version_group = named.version_group""",
    """blocks b JOIN artists named ON named.id = b.artist_id
       JOIN artists spelling USING (folded_name) JOIN songs s ON s.artist_id = spelling.id""",
    """blocks b JOIN artists named ON named.id = b.artist_id
       JOIN song_artists credit USING (folded_name) JOIN songs s ON s.id = credit.song_id""",
]


class Difference(NamedTuple):
    """How restrictions have changed, in terms of the lists that must be made again.

    tightened  The ids of songs that may no longer be allowed in the lists that hold them.
    unblocked  The ids of songs that were blocked for everyone, and no longer are.
    unflagged  For each flag, the ids of the songs that have lost it.
    playlists  The ids of the playlists whose own blocks have changed.
    """

    tightened: set[int]
    unblocked: set[int]
    unflagged: dict[str, set[int]]
    playlists: set[int]


@dataclass(frozen=True, eq=False)
class Restrictions:
    """What the database says about some songs, or about all of them. Songs are given by their ids.

    song_ids  The songs that exist, in ascending order. No other song may be listed.
    flags     The flags of each song that has any, joined by "|".
    versions  The version group of each song that has other versions.
    blocks    Pairs of a playlist's id, or None for everyone, and a song that is blocked there.
    artists   The same for blocked artists, by folded name. `blocks` has their songs already, but
              for those whose credits are not stored yet, as after an INSERT.
    """

    song_ids: NDArray[np.int64]
    flags: dict[int, str]
    versions: dict[int, int]
    blocks: set[tuple[int | None, int]]
    artists: set[tuple[int | None, str]]

    def since(self, old: "Restrictions") -> Difference:
        """Compare with earlier restrictions. No list can hold a song that is newer than those."""
        existed = np.isin(old.song_ids, self.song_ids)
        added, lifted = self.blocks - old.blocks, old.blocks - self.blocks
        changed = (self.flags.items() - old.flags.items()) | (
            self.versions.items() - old.versions.items()
        )
        tightened = [song for song, _ in changed] + [song for at, song in added if at is None]
        unflagged: dict[str, set[int]] = {}
        for song, flags in old.flags.items() - self.flags.items():
            for flag in split_flags(flags) - split_flags(self.flags.get(song, "")):
                unflagged.setdefault(flag, set()).add(song)
        return Difference(
            old._existing(tightened) | {*old.song_ids[~existed].tolist()},
            self._existing(song for playlist, song in lifted if playlist is None),
            {flag: kept for flag, songs in unflagged.items() if (kept := self._existing(songs))},
            {playlist for playlist, _ in added | lifted if playlist is not None},
        )

    def to_bytes(self) -> bytes:
        """Return a compact form, which is equal for equal restrictions. It leaves out `artists`."""
        gaps = np.diff(self.song_ids, prepend=0)
        blocks = sorted(self.blocks, key=lambda block: (block[1], block[0] or 0))
        parts = gaps, sorted(self.flags.items()), sorted(self.versions.items()), blocks
        return zlib.compress(orjson.dumps(parts, option=orjson.OPT_SERIALIZE_NUMPY), level=1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        gaps, flags, versions, blocks = orjson.loads(zlib.decompress(stored))
        song_ids = np.cumsum(gaps, dtype=np.int64)
        return cls(song_ids, dict(flags), dict(versions), {*map(tuple, blocks)}, set())

    def _existing(self, ids: Iterable[int]) -> set[int]:
        return {*np.intersect1d(np.fromiter(ids, np.int64), self.song_ids).tolist()}


def read_restrictions(connection: Connection) -> Restrictions:
    """Read the restrictions on all songs, for everyone."""
    # One text is several times as quick to read as a row for each song.
    joined = "group_concat(id)" if is_sqlite(connection) else "string_agg(id::text, ',')"
    [(ids,)] = fetch_all(connection, f"SELECT {joined} FROM songs")
    details = _details(connection, "flags IS NOT NULL OR version_group IS NOT NULL")
    return _restrictions(connection, np.fromstring(ids or "", np.int64, sep=","), details)


def read_restrictions_on(
    connection: Connection, song_ids: Collection[int], playlist_id: int
) -> Restrictions:
    """Read the restrictions on these songs, with the blocks for everyone and for this playlist."""
    details = _details(connection, f"id IN ({id_list(song_ids)})")
    found = [song_id for song_id, *_ in details]
    whose = f"(b.playlist_id IS NULL OR b.playlist_id = {playlist_id})"
    which = f"s.id IN ({id_list(found)})"
    return _restrictions(connection, np.array(found, np.int64), details, whose, which)


def _details(connection: Connection, condition: str) -> list[tuple[Any, ...]]:
    return fetch_all(connection, f"SELECT id, flags, version_group FROM songs WHERE {condition}")


def _restrictions(
    connection: Connection,
    song_ids: NDArray[np.int64],
    details: list[tuple[Any, ...]],
    whose: str = "true",
    which: str = "true",
) -> Restrictions:
    """`whose` is a condition on the blocks `b` to read, and `which` one on their songs `s`."""
    applies, songs, artists = f"{in_force(connection)} AND {whose}", [], []
    # Most playlists have no block, and planning these queries would be much of a request's time.
    if fetch_all(connection, f"SELECT 1 FROM blocks b WHERE {applies} LIMIT 1"):
        cases = (
            f"SELECT b.playlist_id, s.id FROM {joins} WHERE {applies} AND {which}"
            for joins in _BLOCKED_SONGS
        )
        songs = fetch_all(connection, " UNION ".join(cases))
        artists = fetch_all(
            connection,
            "SELECT playlist_id, name FROM blocks b JOIN artists ON artists.id = artist_id "
            f"WHERE {applies}",
        )
    return Restrictions(
        np.sort(song_ids),
        {song_id: flags for song_id, flags, _ in details if flags},
        {song_id: group for song_id, _, group in details if group is not None},
        {*songs},
        {(playlist_id, fold_artist(name)) for playlist_id, name in artists},
    )
