"""Read what keeps songs out of lists: blocks, flags, versions, and songs or files that are gone.

These can change at any moment, so no fitted model holds them. A night reads them with its snapshot,
a refresh reads them again, and a request reads those of the few songs that it might list.
"""

import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection

from warehouse.data.playable import Playable, read_playable, read_playable_for
from warehouse.db.database import fetch_all, id_list, is_sqlite
from warehouse.schema.serving import applies_to, in_force
from warehouse.songs.folding import fold_artist
from warehouse.text import split_flags

Whose: TypeAlias = tuple[str, int]  # "playlist" or "listener", and that one's id.
EVERYONE: Whose = "", 0

_WHOSE = """
    CASE WHEN b.playlist_id IS NOT NULL THEN 'playlist'
         WHEN b.listener_id IS NOT NULL THEN 'listener' ELSE '' END,
    coalesce(b.playlist_id, b.listener_id, 0)
"""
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
    unblocked  The ids of songs that were blocked for everyone and no longer are, or gained a file.
    unflagged  For each flag, the ids of the songs that have lost it.
    units      The playlists and listeners whose own blocks have changed.
    """

    tightened: set[int]
    unblocked: set[int]
    unflagged: dict[str, set[int]]
    units: set[Whose]


@dataclass(frozen=True, eq=False)
class Restrictions:
    """What the database says about some songs, or about all of them. Songs are given by their ids.

    song_ids  The songs that exist, in ascending order. No other song may be listed.
    flags     The flags of each song that has any, joined by "|". A genre that anyone avoids counts
              as one.
    versions  The version group of each song that has other versions.
    blocks    Pairs of a playlist, a listener or `EVERYONE`, and a song that is blocked for them.
    artists   The same for blocked artists, by folded name. `blocks` has their songs already, but
              for those whose credits are not stored yet, as after an INSERT.
    playable  The songs that have a file, if that was asked for.
    """

    song_ids: NDArray[np.int64]
    flags: dict[int, str]
    versions: dict[int, int]
    blocks: set[tuple[Whose, int]]
    artists: set[tuple[Whose, str]]
    playable: Playable | None = None

    def since(self, old: "Restrictions") -> Difference:
        """Compare with earlier restrictions. No list can hold a song that is newer than those."""
        existed = np.isin(old.song_ids, self.song_ids)
        added, lifted = self.blocks - old.blocks, old.blocks - self.blocks
        changed = (self.flags.items() - old.flags.items()) | (
            self.versions.items() - old.versions.items()
        )
        tightened = [song for song, _ in changed] + [song for who, song in added if who == EVERYONE]
        unblocked = [song for who, song in lifted if who == EVERYONE]
        if self.playable and old.playable:
            tightened += old.playable.without(self.playable)
            unblocked += self.playable.without(old.playable)
        unflagged: dict[str, set[int]] = {}
        for song, flags in old.flags.items() - self.flags.items():
            for flag in split_flags(flags) - split_flags(self.flags.get(song, "")):
                unflagged.setdefault(flag, set()).add(song)
        return Difference(
            old._existing(tightened) | {*old.song_ids[~existed].tolist()},
            self._existing(unblocked),
            {flag: kept for flag, songs in unflagged.items() if (kept := self._existing(songs))},
            {who for who, _ in added | lifted} - {EVERYONE},
        )

    def to_bytes(self) -> bytes:
        """Return a compact form, which is equal for equal restrictions. It leaves out `artists`."""
        gaps = np.diff(self.song_ids, prepend=0)
        parts = gaps, sorted(self.flags.items()), sorted(self.versions.items()), sorted(self.blocks)
        files = [sorted(self.playable.songs.items())] if self.playable else []
        text = orjson.dumps([*parts, *files], option=orjson.OPT_SERIALIZE_NUMPY)
        return zlib.compress(text, level=1)

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        gaps, flags, versions, blocks, *files = orjson.loads(zlib.decompress(stored))
        song_ids = np.cumsum(gaps, dtype=np.int64)
        blocked = {(tuple(who), song_id) for who, song_id in blocks}
        by_source = {source: np.array(ids, np.int64) for each in files for source, ids in each}
        playable = Playable(by_source) if files else None
        return cls(song_ids, dict(flags), dict(versions), blocked, set(), playable)

    def _existing(self, ids: Iterable[int]) -> set[int]:
        return {*np.intersect1d(np.fromiter(ids, np.int64), self.song_ids).tolist()}


def read_restrictions(connection: Connection, *, playable: bool = False) -> Restrictions:
    """Read the restrictions on all songs, for everyone. `playable` reads which have a file too."""
    # One text is several times as quick to read as a row for each song.
    joined = "group_concat(id)" if is_sqlite(connection) else "string_agg(id::text, ',')"
    [(ids,)] = fetch_all(connection, f"SELECT {joined} FROM songs")
    details = _details(connection, "flags IS NOT NULL OR version_group IS NOT NULL")
    genres = _avoided_genres(connection, read_avoided(connection))
    found = _restrictions(connection, np.fromstring(ids or "", np.int64, sep=","), details, genres)
    return replace(found, playable=read_playable(connection)) if playable else found


def read_restrictions_on(
    connection: Connection,
    song_ids: Collection[int],
    who: Whose,
    avoided: Collection[str],
    *,
    playable: bool = False,
) -> Restrictions:
    """Read the restrictions on these songs, for one playlist or listener who avoids these words."""
    details = _details(connection, f"id IN ({id_list(song_ids)})")
    found = np.array([song_id for song_id, *_ in details], np.int64)
    which = f"s.id IN ({id_list(found)})"
    genres = _avoided_genres(connection, avoided, which)
    restrictions = _restrictions(connection, found, details, genres, applies_to(*who), which)
    if not playable:
        return restrictions
    return replace(restrictions, playable=read_playable_for(connection, found.tolist(), *who))


def read_own_restrictions(
    connection: Connection, song_ids: Collection[int], who: Whose, avoided: Collection[str]
) -> Restrictions | None:
    """Do `read_restrictions_on`, or return None if this one blocks nothing and avoids nothing."""
    has_blocks = "SELECT 1 FROM blocks WHERE {}_id = {} LIMIT 1".format(*who)
    if not (avoided or fetch_all(connection, has_blocks)):
        return None
    return read_restrictions_on(connection, song_ids, who, avoided)


def read_avoided(connection: Connection) -> frozenset[str]:
    """Read the words that any playlist or listener avoids, or that any night has avoided."""
    tables = ("playlists", "listeners", "runs")
    query = " UNION ".join(f"SELECT avoid FROM {table} WHERE avoid <> ''" for table in tables)
    return split_flags(*(str(words) for (words,) in fetch_all(connection, query)))


def _avoided_genres(
    connection: Connection, words: Collection[str], which: str = "true"
) -> list[tuple[int, str]]:
    """Return the id of each song that has a genre among these words, with the word."""
    genres = fetch_all(connection, "SELECT id, name FROM genres") if words else []
    avoided = {id_: word for id_, name in genres if (word := str(name).strip().lower()) in words}
    query = f"""
        SELECT s.id, genre_id FROM song_genres JOIN songs s ON s.id = song_id
        WHERE genre_id IN ({id_list(avoided)}) AND {which}
    """
    rows = fetch_all(connection, query) if avoided else []
    return sorted((song_id, avoided[genre_id]) for song_id, genre_id in rows)


def _details(connection: Connection, condition: str) -> list[tuple[Any, ...]]:
    return fetch_all(connection, f"SELECT id, flags, version_group FROM songs WHERE {condition}")


def _restrictions(
    connection: Connection,
    song_ids: NDArray[np.int64],
    details: list[tuple[Any, ...]],
    genres: list[tuple[int, str]],
    whose: str = "true",
    which: str = "true",
) -> Restrictions:
    """`whose` is a condition on the blocks `b` to read, and `which` one on their songs `s`."""
    applies, songs, artists = f"{in_force(connection)} AND {whose}", [], []
    # Most playlists have no block, and planning these queries would be much of a request's time.
    if fetch_all(connection, f"SELECT 1 FROM blocks b WHERE {applies} LIMIT 1"):
        cases = (
            f"SELECT {_WHOSE}, s.id FROM {joins} WHERE {applies} AND {which}"
            for joins in _BLOCKED_SONGS
        )
        songs = fetch_all(connection, " UNION ".join(cases))
        artists = fetch_all(
            connection,
            f"SELECT {_WHOSE}, name FROM blocks b JOIN artists ON artists.id = artist_id "
            f"WHERE {applies}",
        )
    flags = {song_id: own for song_id, own, _ in details if own}
    for song_id, genre in genres:
        flags[song_id] = f"{flags.get(song_id, '')}|{genre}"
    return Restrictions(
        np.sort(song_ids),
        flags,
        {song_id: group for song_id, _, group in details if group is not None},
        {((unit, unit_id), song_id) for unit, unit_id, song_id in songs},
        {((unit, unit_id), fold_artist(name)) for unit, unit_id, name in artists},
    )
