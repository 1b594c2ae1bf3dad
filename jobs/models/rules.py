"""The rules that keep songs out of a list: blocks, flags, files, versions and a cap per artist."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from scipy.sparse import hstack

from jobs.models.files import Files
from warehouse.data.arrays import (
    NONE,
    Booleans,
    Integers,
    Matrix,
    Texts,
    binary_matrix,
    one_per_row,
)
from warehouse.data.catalog import Catalog
from warehouse.text import split_flags

if TYPE_CHECKING:
    from warehouse.data.restrictions import Restrictions

# A shorter list has the cap of this length, so that it is the start of the longer one.
_AUTO_CAP, AUTO_LENGTH = 3, 20


@dataclass(frozen=True)
class Rules:
    """The rules for a batch of queries, as arrays for the ranker to apply.

        blocked     Whether each song is ruled out for every query.
        versions    A number shared by the versions of a song. A song is left out if the query
                    holds one with the same number, or if one stands earlier in the list.
        artists     A matrix of songs × artists, guests included.
        per_artist  The most songs by one artist that a list may hold, or 0 for no cap. With
                    "auto", it is 3 in 20, or the artist's share of the cues if that is more.
        new_artists The least share of a list that is by artists of whom the query has no song, as
                    far as the model has evidence for such songs.
        genres      A matrix of songs × genres, by which such a list follows the current genres.
        spread      Whether songs change places, so that no artist comes twice in a row. An
                    artist's share then counts for at most half of the list.
        repeats     Whether a list may hold songs that its query has.
        fills       Whether popular songs fill up a list for which the model has too few.
        barred      A matrix of queries × songs, with the songs that single queries may not get.
        flags       A matrix of songs × the flags that some query avoids.
        avoided     A matrix of queries × those flags.
        look_up     If it is set, the ranker calls it with these rules and the songs that it might
                    list, and applies the rules that it returns. These block every other song.

    A matrix that is None is empty. Indexing gives the rules for some rows of the batch.
    """

    blocked: Booleans
    versions: Integers
    artists: Matrix | None = None
    per_artist: int | Literal["auto"] = 0
    new_artists: float = 0
    genres: Matrix | None = None
    spread: bool = False
    repeats: bool = False
    fills: bool = True
    barred: Matrix | None = None
    flags: Matrix | None = None
    avoided: Matrix | None = None
    look_up: "Callable[[Rules, Integers], Rules] | None" = None

    @classmethod
    def none(cls, songs: int) -> Self:
        """Return rules that exclude only the cues, for a catalogue of this many songs."""
        return cls(np.zeros(songs, bool), np.arange(songs))

    @classmethod
    def only(cls, is_used: Booleans) -> Self:
        """Return the rules of a test, which lists only the songs that its training data uses.

        Any other song may be in the catalogue only because it is an answer, which gives it away.
        """
        return cls(~is_used, np.arange(len(is_used)))

    @classmethod
    def of(
        cls,
        catalog: Catalog,
        *,
        per_artist: int | Literal["auto"] = 0,
        other_versions: bool = False,
        nameless: bool = True,
        new_artists: float = 0,
        spread: bool = False,
    ) -> Self:
        """Return the rules that follow from the catalogue alone. Other methods add the rest.

        `other_versions` allows several versions of a song. `nameless` allows the songs that lack
        the names which most songs of their source have.
        """
        songs = catalog.songs
        versions = np.arange(len(songs)) if other_versions else songs.versions
        blocked = songs.nameless & (not nameless)
        genres = catalog.song_genres if new_artists and catalog.genres.nnz else None
        return cls(blocked, versions, catalog.song_artists, per_artist, new_artists, genres, spread)

    def restricted(
        self,
        catalog: Catalog,
        restrictions: "Restrictions",
        *,
        avoid: Collection[str] = (),
        other_versions: bool = False,
    ) -> Self:
        """Return the rules with the database's blocks, flags and versions for everyone added.

        Every query avoids the flags in `avoid`.
        """
        blocked = np.ones(len(catalog.songs) + 1, bool)  # NONE reads and writes the last place.
        blocked[catalog.song_numbers(restrictions.song_ids)] = False
        blocked[_blocks(catalog, restrictions, "")[1]] = True  # Such a block has no kind of unit.
        if avoid:
            blocked[_flagged(catalog, restrictions.flags, _numbered(avoid))[0]] = True
        versions = self.versions if other_versions else _versions(catalog, restrictions)
        return replace(self, blocked=self.blocked | blocked[:-1], versions=versions)

    def for_units(
        self,
        catalog: Catalog,
        restrictions: "Restrictions",
        unit: str,
        ids: Integers,
        own_avoid: Texts,
    ) -> Self:
        """Return the rules with each query's own blocks and avoided flags added.

        `ids` has the id of each query's playlist or listener, as `unit` says, or NONE. `own_avoid`
        has the flags that it avoids.
        """
        rules = self.barring(_barred(catalog, ids, *_blocks(catalog, restrictions, unit)))
        if not (restrictions.flags and (numbers := _numbered({*own_avoid}))):
            return rules
        flags = _flagged(catalog, restrictions.flags, numbers)
        avoided = _flag_cells(enumerate(own_avoid), numbers)
        return replace(
            rules,
            flags=binary_matrix(*flags, (len(catalog.songs), len(numbers))),
            avoided=binary_matrix(*avoided, (len(own_avoid), len(numbers))),
        )

    def only_playable(self, files: Files) -> Self:
        """Return rules that also keep each query to the songs that have a file for its source.

        Call this after `for_units`. A song that has a file for some sources alone gets a flag for
        each of the others, which their queries avoid.
        """
        has_file, sources = files
        for_some = has_file.any(axis=0)
        rules = replace(self, blocked=self.blocked | ~for_some)
        if len(has_file) < 2:
            return rules
        lacking, songs = np.nonzero(for_some & ~has_file)
        flags = binary_matrix(songs, lacking, has_file.T.shape)
        avoided = one_per_row(sources, len(has_file))
        return replace(
            rules, flags=_beside(self.flags, flags), avoided=_beside(self.avoided, avoided)
        )

    def barring(self, songs: Matrix | None) -> Self:
        """Return rules that also keep these songs from these queries."""
        if songs is None:
            return self
        return replace(self, barred=songs if self.barred is None else self.barred + songs)

    def ruled_out(self, rows: Integers, songs: Integers) -> Booleans:
        """Return whether the query `rows[i]` is barred from `songs[i]`, or avoids its flags."""
        found = np.zeros(len(rows), bool)
        if len(rows) and self.barred is not None:
            found |= self.barred[rows, songs] > 0
        if self.flags is not None and self.avoided is not None:
            found |= self.flags[songs].multiply(self.avoided[rows]).sum(axis=1) > 0
        return found

    def __getitem__(self, rows: slice | Integers) -> Self:
        barred, avoided = (m if m is None else m[rows] for m in (self.barred, self.avoided))
        return replace(self, barred=barred, avoided=avoided)

    def cap(self, n: int) -> int:
        """Return the most songs that any artist may have in a list of n, whatever the cues."""
        if self.per_artist == "auto":
            return _AUTO_CAP * max(n, AUTO_LENGTH) // AUTO_LENGTH
        return self.per_artist or len(self.blocked)


def _beside(left: Matrix | None, right: Matrix) -> Matrix:
    return right if left is None else hstack([left, right], format="csr")


def _blocks(catalog: Catalog, restrictions: "Restrictions", unit: str) -> tuple[Integers, Integers]:
    """Return the id of the unit and the number of the song, for each block on this kind of unit."""
    pairs = [(at, song) for (kind, at), song in restrictions.blocks if kind == unit]
    ids, song_ids = np.array(pairs, np.int64).reshape(-1, 2).T
    whose, songs = [ids], [catalog.song_numbers(song_ids)]
    for (kind, at), name in restrictions.artists:
        if kind == unit:
            songs.append(catalog.songs_by(name))
            whose.append(np.full(len(songs[-1]), at))
    return np.concatenate(whose), np.concatenate(songs)


def _barred(catalog: Catalog, asking: Integers, ids: Integers, songs: Integers) -> Matrix | None:
    """Return queries × songs, with each block of the song `songs[i]` for the unit `ids[i]`."""
    if not (is_own := (songs != NONE) & np.isin(ids, asking)).any():
        return None
    order = np.argsort(asking)
    rows = order[np.searchsorted(asking, ids[is_own], sorter=order)]
    return binary_matrix(rows, songs[is_own], (len(asking), len(catalog.songs)))


def _versions(catalog: Catalog, restrictions: "Restrictions") -> Integers:
    """Return the catalogue's versions, joined where the database has grouped songs since."""
    versions = catalog.songs.versions
    if not restrictions.versions:
        return versions
    ids, groups = np.array([*restrictions.versions.items()]).T
    songs = catalog.song_numbers(ids)
    songs, groups = songs[songs != NONE], np.unique(groups[songs != NONE], return_inverse=True)[1]
    lowest, versions = np.full(len(songs), len(versions)), versions.copy()
    np.minimum.at(lowest, groups, versions[songs])
    versions[songs] = lowest[groups]
    return versions


def _numbered(texts: Iterable[str]) -> dict[str, int]:
    flags = sorted(split_flags(*texts))
    return {flag: number for number, flag in enumerate(flags)}


def _flagged(
    catalog: Catalog, flags: Mapping[int, str], numbers: Mapping[str, int]
) -> tuple[Integers, Integers]:
    """Return a song's number and a flag's, for each of these flags on a song of the catalogue."""
    ids, columns = _flag_cells(flags.items(), numbers)
    songs = catalog.song_numbers(ids)
    return songs[songs != NONE], columns[songs != NONE]


def _flag_cells(
    texts: Iterable[tuple[int, str]], numbers: Mapping[str, int]
) -> tuple[Integers, Integers]:
    cells = [
        (row, numbers[flag]) for row, text in texts for flag in split_flags(text) if flag in numbers
    ]
    rows, columns = np.array(cells, np.int64).reshape(-1, 2).T
    return rows, columns
