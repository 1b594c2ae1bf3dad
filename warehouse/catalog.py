"""The catalogue in memory: plain arrays, numbered so that nothing depends on the database."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

Integers: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Booleans: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]
Matrix: TypeAlias = csr_array[Any, tuple[int, int]]

NONE = -1  # In place of a song's, an artist's or a playlist's number.
NEAR_DUPLICATE_OVERLAP = (
    0.8  # Playlists are near-duplicates if they share this much of all their songs.
)


@dataclass(frozen=True)
class Keyed:
    """Who each row or column is."""

    ids: Integers
    sources: Texts
    keys: Texts

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, numbers: Integers) -> Self:
        return replace(self, **{name: array[numbers] for name, array in vars(self).items()})

    def with_placeholders(self, keys: Sequence[str]) -> Self:
        """These, followed by some that are in no database and of which only a key is known."""
        blanks = {"O": "", "i": NONE, "f": np.nan}
        added = {
            name: np.full(len(keys), blanks[array.dtype.kind], array.dtype)
            for name, array in vars(self).items()
        }
        added["keys"][:] = keys
        added["ids"] = self.ids.min(initial=NONE) - 1 - np.arange(len(keys))
        return replace(self, **{name: np.append(vars(self)[name], added[name]) for name in added})

    with_strangers = with_placeholders  # Its released name.

    def numbers_of(self, ids: Integers, order: Integers | None = None) -> Integers:
        """Return the number of each database id, or NONE for an id that is not here.

        A caller that asks often can keep `np.argsort(self.ids)`, and pass it as `order`.
        """
        if not len(self):
            return np.full(len(ids), NONE)
        order = np.argsort(self.ids) if order is None else order
        nearest = order[np.searchsorted(self.ids, ids, sorter=order).clip(max=len(self) - 1)]
        return np.where(self.ids[nearest] == ids, nearest, NONE)


@dataclass(frozen=True)
class Playlists(Keyed):
    names: Texts  # Empty where there is none, like `genres`.
    genres: Texts  # As declared.
    times: Floats  # Of the last change, in seconds since 1970; NaN where unknown.

    @classmethod
    def bare(cls, ids: Integers, sources: Texts, keys: Texts) -> Self:
        blank = np.full(len(ids), "", object)
        return cls(ids, sources, keys, blank, blank, np.full(len(ids), np.nan))


@dataclass(frozen=True)
class Songs(Keyed):
    key_order: Integers  # Each song's place when sorted by key, as UTF-8 bytes, then by source.
    artist_ids: Integers
    recordings: Integers  # Equal for the releases of one song, such as it and its remaster.


class Blocks(NamedTuple):
    """The blocks in force, as pairs of database ids. A playlist of NONE means everywhere."""

    playlist_ids: Integers = np.empty(0, np.int64)
    song_ids: Integers = np.empty(0, np.int64)


@dataclass(frozen=True)
class Catalog:
    """Playlists are numbered by source and key; songs by falling popularity, then by key.

    These are the orders that break ties, so everywhere the lower number wins, and the most popular
    songs are simply 0, 1, 2, ...
    """

    playlists: Playlists
    songs: Songs
    entries: Matrix  # Playlists × songs, binary. A library's row is empty: it is no evidence.
    libraries: Matrix  # The rows that `entries` leaves out.
    genre_names: Texts  # Sorted.
    genres: Matrix  # Genres × songs, binary.
    blocks: Blocks = field(default_factory=Blocks)

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {what}" for what, count in self.counts.items())

    @property
    def counts(self) -> dict[str, int]:
        playlists, songs = self.entries.shape
        return {"playlists": playlists, "songs": songs, "entries": self.holdings.nnz}

    @cached_property
    def holdings(self) -> Matrix:
        """Playlists × songs: what each playlist or library holds."""
        return self.entries + self.libraries if self.libraries.nnz else self.entries

    @cached_property
    def popularity(self) -> Integers:
        """pop(s): how many playlists hold each song."""
        return np.bincount(self.entries.indices, minlength=len(self.songs))

    @cached_property
    def sizes(self) -> Integers:
        """|h|: how many distinct songs each playlist holds."""
        return np.diff(self.entries.indptr).astype(np.int64)

    @cached_property
    def postings(self) -> Matrix:
        """Songs × playlists: the playlists that hold each song."""
        return self.entries.T.tocsr()

    @cached_property
    def artists(self) -> Matrix:
        """Artists × songs, binary. Artists are numbered by the lowest key among their songs."""
        songs = np.flatnonzero(self.songs.artist_ids != NONE)
        songs = songs[np.argsort(self.songs.key_order[songs])]
        _, firsts, artists = np.unique(self.songs.artist_ids[songs], True, True)
        numbers = np.argsort(np.argsort(firsts))
        return binary_matrix(numbers[artists], songs, (len(firsts), len(self.songs)))

    @cached_property
    def playlist_genres(self) -> Texts:
        """Each playlist's declared genre, else its songs' commonest (ties by name), else ""."""
        counts = (self.holdings @ self.genres.T).tocoo()
        order = np.lexsort((counts.col, -counts.data, counts.row))
        rows, firsts = np.unique(counts.row[order], return_index=True)
        commonest = np.full(len(self.playlists), "", object)
        commonest[rows] = self.genre_names[counts.col[order[firsts]]]
        return np.where(self.playlists.genres == "", commonest, self.playlists.genres)

    def with_playlists_genres(self) -> "Catalog":
        """Return a copy in which a song without a genre has those that its playlists declare."""
        declared = self.playlists.genres
        spellings = {name.casefold(): name for name in [*sorted(set(declared)), *self.genre_names]}
        names = np.array(sorted({*self.genre_names, *spellings.values()} - {""}), object)
        number_of = {name: number for number, name in enumerate(names)}
        of_playlists = np.array([number_of.get(spellings[g.casefold()], NONE) for g in declared])
        inherited = (one_per_row(of_playlists, len(names)).T @ self.entries).tocoo()
        is_new = (self.genres.sum(axis=0) == 0)[inherited.col]
        own = self.genres.tocoo()
        rows = np.append(np.searchsorted(names, self.genre_names)[own.row], inherited.row[is_new])
        songs = np.append(own.col, inherited.col[is_new])
        genres = binary_matrix(rows, songs, (len(names), len(self.songs)))
        return replace(self, genre_names=names, genres=genres)

    def renumbered(self) -> "Catalog":
        """This catalogue with its songs in the order that the class promises."""
        order = np.lexsort((self.songs.key_order, -self.popularity))
        return replace(
            self,
            songs=self.songs.take(order),
            entries=self.entries[:, order].sorted_indices(),
            libraries=self.libraries[:, order].sorted_indices(),
            genres=self.genres[:, order].sorted_indices(),
        )

    def without(self, playlists: Integers) -> "Catalog":
        """The catalogue as if these playlists had never been made. Songs stay, with new numbers."""
        kept = np.setdiff1d(np.arange(len(self.playlists)), playlists)
        return replace(
            self,
            playlists=self.playlists.take(kept),
            entries=self.entries[kept],
            libraries=self.libraries[kept],
        ).renumbered()

    def with_playlists(self, keys: Sequence[str], entries: Matrix) -> "Catalog":
        """The catalogue with more playlists after its own. Songs get new numbers."""
        return replace(
            self,
            playlists=self.playlists.with_placeholders(keys),
            entries=csr_array(vstack([self.entries, entries])),
            libraries=csr_array(vstack([self.libraries, empty_matrix(entries.shape)])),
        ).renumbered()

    def fingerprint(self) -> str:
        """A hash that is equal for equal data, whatever the database and the order of import."""
        digest = hashlib.sha256()
        for keyed in (self.playlists, self.songs):
            digest.update(repr((keyed.sources.tolist(), keyed.keys.tolist())).encode())
        digest.update(repr(self.genre_names.tolist()).encode())
        for matrix in (self.entries, self.libraries, self.genres):
            digest.update(matrix.indptr.astype("<i8").tobytes())
            digest.update(matrix.indices.astype("<i4").tobytes())
        return digest.hexdigest()[:16]


def binary_matrix(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """Ones at the given places, however often a place is given."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows)), places), shape=shape)
    matrix.data[:] = 1
    return matrix


def one_per_row(columns: Integers, width: int) -> Matrix:
    """A one in each row's given column, unless that is NONE."""
    given = columns != NONE
    starts = np.append(0, given.cumsum()).astype(np.int32)
    cells = np.ones(starts[-1]), columns[given].astype(np.int32), starts
    return csr_array(cells, shape=(len(columns), width))


def matrix_of_sets(sets: Iterable[Integers], width: int) -> Matrix:
    """A row for each set of columns."""
    members = list(sets)
    rows = np.repeat(np.arange(len(members)), [len(each) for each in members])
    return binary_matrix(rows, np.concatenate(members), (len(members), width))


def empty_matrix(shape: tuple[int, int]) -> Matrix:
    return csr_array(shape)


def row_of_each_cell(matrix: Matrix) -> Integers:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def count_by_row(marks: Booleans) -> Integers:
    counts: Integers = np.count_nonzero(marks, axis=1)
    return counts
