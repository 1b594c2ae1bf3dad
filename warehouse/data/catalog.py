"""The catalogue in memory, as plain arrays and sparse matrices.

A playlist's or a song's "number" is its index in these arrays. Unlike its database id, the number
depends only on the data, and not on the database or the order of import.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from warehouse.data.arrays import (
    NONE,
    Booleans,
    Floats,
    Integers,
    Matrix,
    Texts,
    binary_matrix,
    empty_matrix,
    one_per_row,
)
from warehouse.data.sequences import Sequences
from warehouse.data.timeline import Timeline

_OPTIONAL: Any = None  # An array of a `Keyed` with this default is filled with its blank.
_BLANKS = {"avoid": "", "albums": NONE, "flags": "", "nameless": False}
_BLANKS |= {"years": np.nan, "released": np.nan, "unsampled": 0}


@dataclass(frozen=True)
class Keyed:
    """The identities of playlists, listeners or songs, as parallel arrays indexed by number.

    ids      The database ids.
    sources  The name of the source that each was imported from.
    keys     The key that identifies each within its source.
    """

    ids: Integers
    sources: Texts
    keys: Texts

    def __post_init__(self) -> None:
        for name in [name for name, array in vars(self).items() if array is None]:
            blanks = np.full(len(self), _BLANKS[name], object if _BLANKS[name] == "" else None)
            object.__setattr__(self, name, blanks)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, numbers: Integers) -> Self:
        """Return a copy with only these rows, in this order."""
        return replace(self, **{name: array[numbers] for name, array in vars(self).items()})

    def with_placeholders(self, keys: Sequence[str]) -> Self:
        """Return a copy with a placeholder row appended for each of these keys.

        Placeholders are not in the database. Their ids are negative and their other fields blank.
        """
        blanks = {"O": "", "i": NONE, "f": np.nan, "b": False}
        added = {
            name: np.full(len(keys), _BLANKS.get(name, blanks[array.dtype.kind]), array.dtype)
            for name, array in vars(self).items()
        }
        added["keys"][:] = keys
        added["ids"] = self.ids.min(initial=NONE) - 1 - np.arange(len(keys))
        return replace(self, **{name: np.append(vars(self)[name], added[name]) for name in added})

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
class Units(Keyed):
    """Playlists or listeners. Besides the arrays of `Keyed`, it has these:

    names   Each playlist's name, or "".
    genres  The genre that the playlist itself declares, or "".
    times   When it last changed, in seconds since 1970, or NaN if that is unknown.
    avoid   The flags of songs that it must not be served, joined by "|".
    """

    names: Texts
    genres: Texts
    times: Floats
    avoid: Texts = _OPTIONAL

    @classmethod
    def bare(cls, ids: Integers, sources: Texts, keys: Texts) -> Self:
        """Return units that have no names, genres or times."""
        blank = np.full(len(ids), "", object)
        return cls(ids, sources, keys, blank, blank, np.full(len(ids), np.nan))


@dataclass(frozen=True)
class Songs(Keyed):
    """The songs. Besides the arrays of `Keyed`, it has these:

    key_order   Each song's position when sorted by key, as UTF-8 bytes, and then by source.
    artist_ids  The database id of the artist that it is filed under, or NONE. `Catalog.artists`
                has all of its artists.
    versions    A number shared by all versions of one song, such as an original and a remix.
    albums      A number shared by the songs of one album, or NONE.
    years       The year of its release, or NaN.
    released    The day of its release, in seconds since 1970, or NaN.
    flags       Its flags, joined by "|".
    nameless    Whether it has neither title nor artist, though most songs of its source have.
    unsampled   If the catalogue is a sample, the number of units outside it that hold the song.
    """

    key_order: Integers
    artist_ids: Integers
    versions: Integers
    albums: Integers = _OPTIONAL
    years: Floats = _OPTIONAL
    flags: Texts = _OPTIONAL
    nameless: Booleans = _OPTIONAL
    released: Floats = _OPTIONAL
    unsampled: Integers = _OPTIONAL


class Credits(NamedTuple):
    """Who made each song: the artist `artists[i]` is credited on the song with id `song_ids[i]`.

    `artists` indexes `names`, and `folded_names`, in which all spellings of a name are one.
    """

    song_ids: Integers
    artists: Integers
    names: Texts
    folded_names: Texts


@dataclass(frozen=True)
class Catalog:
    """The playlists, songs and genres that a model learns from. Models must not modify it.

        units        What the matrices' rows stand for: the playlists and libraries (a person's
                     liked or saved songs). In `Listening` and `Ratings` they are the listeners.
        songs        The songs, including those that are in no playlist.
        entries      A binary matrix of playlists × songs. A library's row is empty, so that models
                     do not learn from it.
        libraries    A matrix of the same shape, with the libraries' rows that `entries` leaves out.
        genre_names  The names of the genres, sorted.
        genres       A binary matrix of genres × songs.
        credits      Every song's artists. Without it, a song has the one in `songs.artist_ids`.
        order        Each playlist's and library's songs in order, with repeats, if that is known.
        timeline     When each of them gained its songs, or None if no entry has a date.

    All matrices are in SciPy's CSR format. Units are numbered by source and key. Songs are
    numbered by falling popularity and then by key, so the most popular songs are 0, 1, 2, ...
    Wherever there is a tie, the lower number wins.

    Past `run.sample` units, it has only a sample of them, but still every song.
    """

    units: Units
    songs: Songs
    entries: Matrix
    libraries: Matrix
    genre_names: Texts
    genres: Matrix
    credits: Credits | None = None
    order: Sequences | None = None
    timeline: Timeline | None = None

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {what}" for what, count in self.counts.items())

    @property
    def playlists(self) -> Units:
        """The units, as a model of playlists calls them."""
        return self.units

    @property
    def counts(self) -> dict[str, int]:
        playlists, songs = self.entries.shape
        return {"playlists": playlists, "songs": songs, "entries": self.holdings.nnz}

    @cached_property
    def holdings(self) -> Matrix:
        """A binary matrix of playlists × songs, with the libraries' songs as well as `entries`."""
        return self.entries + self.libraries if self.libraries.nnz else self.entries

    @cached_property
    def popularity(self) -> Integers:
        """The number of playlists that hold each song, with those that a sample leaves out."""
        return self.support + self.songs.unsampled

    @cached_property
    def support(self) -> Integers:
        """The number of each song's `entries`. It is less than its popularity only in a sample.

        The formulas call both pop(s). They mean this one where they weigh what `entries` shows.
        """
        return np.bincount(self.entries.indices, minlength=len(self.songs))

    @property
    def is_sample(self) -> bool:
        """Whether `run.sample` has left out units that hold songs."""
        return bool(self.songs.unsampled.any())

    @property
    def unsampled_ratio(self) -> float:
        """How many entries the sample leaves out for each one that it has."""
        return float(self.songs.unsampled.sum() / max(self.entries.nnz, 1))

    def extrapolated(self, ratio: float) -> "Catalog":
        """Return a copy in which each song's `unsampled` is this multiple of its support.

        The real counts would tell a test of what it withholds. With 0, only the sample counts.
        """
        if not (ratio or self.is_sample):
            return self
        unsampled = np.rint(ratio * self.support).astype(np.int64)
        return replace(self, songs=replace(self.songs, unsampled=unsampled))

    @cached_property
    def is_used(self) -> Booleans:
        """Whether each song is in a playlist, or has an event in the timeline."""
        is_used: Booleans = self.popularity > 0
        is_used[self.timeline.songs if self.timeline else []] = True
        return is_used

    @cached_property
    def sizes(self) -> Integers:
        """The number of distinct songs in each playlist (|h| in formulas), or 0 for a library."""
        return np.diff(self.entries.indptr).astype(np.int64)

    @cached_property
    def postings(self) -> Matrix:
        """The transpose of `entries`: each song's row lists the playlists that hold it."""
        return self.entries.T.tocsr()

    @cached_property
    def artists(self) -> Matrix:
        """A binary matrix of artists × songs, guests included. Database ids do not affect it."""
        if self.credits is not None:
            songs = self.songs.numbers_of(self.credits.song_ids)
            shape = len(self.credits.names), len(self.songs)
            return binary_matrix(self.credits.artists, songs, shape)
        songs = np.flatnonzero(self.songs.artist_ids != NONE)
        songs = songs[np.argsort(self.songs.key_order[songs])]
        _, firsts, artists = np.unique(self.songs.artist_ids[songs], True, True)
        numbers = np.argsort(np.argsort(firsts))
        return binary_matrix(numbers[artists], songs, (len(firsts), len(self.songs)))

    @cached_property
    def song_artists(self) -> Matrix:
        """The transpose of `artists`: each song's row lists its artists."""
        return self.artists.T.tocsr()

    @cached_property
    def song_genres(self) -> Matrix:
        """The transpose of `genres`: each song's row lists its genres."""
        return self.genres.T.tocsr()

    def songs_by(self, folded_name: str) -> Integers:
        """Return the songs that credit the artist with this folded name, the most popular first."""
        if (artist := self._artist_numbers.get(folded_name)) is None:
            return np.empty(0, np.int32)
        return self.artists.indices[self.artists.indptr[artist] : self.artists.indptr[artist + 1]]

    def song_numbers(self, ids: Integers) -> Integers:
        """Return the number of the song with each database id, or NONE if it is not here."""
        return self.songs.numbers_of(ids, self._songs_by_id)

    def unit_numbers(self, ids: Integers) -> Integers:
        """Return the number of the unit with each database id, or NONE if it is not here."""
        return self.units.numbers_of(ids, self._units_by_id)

    @cached_property
    def _songs_by_id(self) -> Integers:
        return np.argsort(self.songs.ids)

    @cached_property
    def _units_by_id(self) -> Integers:
        return np.argsort(self.units.ids)

    @cached_property
    def _artist_numbers(self) -> dict[str, int]:
        names = () if self.credits is None else self.credits.folded_names
        return {name: number for number, name in enumerate(names)}

    @cached_property
    def playlist_genres(self) -> Texts:
        """Each playlist's declared genre, or else the most common genre among its songs.

        Ties go to the name that sorts first. The genre is "" if there is neither.
        """
        counts = (self.holdings @ self.genres.T).tocoo()
        order = np.lexsort((counts.col, -counts.data, counts.row))
        rows, firsts = np.unique(counts.row[order], return_index=True)
        commonest = np.full(len(self.units), "", object)
        commonest[rows] = self.genre_names[counts.col[order[firsts]]]
        return np.where(self.units.genres == "", commonest, self.units.genres)

    def with_playlists_genres(self) -> "Catalog":
        """Return a copy in which a song without a genre has those that its playlists declare."""
        declared = self.units.genres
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
        """Return a copy with the songs numbered by falling popularity, and then by key."""
        order = np.lexsort((self.songs.key_order, -self.popularity))
        numbers = np.argsort(order)
        return replace(
            self,
            songs=self.songs.take(order),
            entries=self.entries[:, order].sorted_indices(),
            libraries=self.libraries[:, order].sorted_indices(),
            genres=self.genres[:, order].sorted_indices(),
            order=self.order and self.order.renumbered(numbers),
            timeline=self.timeline and self.timeline.renumbered(numbers),
        )

    def without(self, playlists: Integers) -> "Catalog":
        """Return a copy without these playlists. All songs are kept, but are renumbered."""
        kept = np.setdiff1d(np.arange(len(self.units)), playlists)
        return replace(
            self,
            units=self.units.take(kept),
            entries=self.entries[kept],
            libraries=self.libraries[kept],
            order=self.order and self.order[kept],
            timeline=if_dated(self.timeline and self.timeline[kept]),
        ).renumbered()

    def before(self, cut: float) -> "Catalog":
        """Return the catalogue as it was at this time. Playlists keep their numbers.

        An undated entry stays, unless its playlist has only such entries and has changed since.
        """
        shape, timeline = self.entries.shape, self.timeline
        is_later, later = self.units.times >= cut, empty_matrix(shape)
        if timeline:
            is_later &= np.diff(timeline.starts) == 0
            past = timeline.where(timeline.times < cut)
            dated, kept = (binary_matrix(t.rows, t.songs, shape) for t in (timeline, past))
            later, timeline = dated - kept, if_dated(past)
        later = later + csr_array(self.holdings.multiply(is_later[:, np.newaxis]))
        order = self.order
        if order and len(order.songs):
            order = order.where(later[order.rows, order.songs.copy()] == 0)
        earlier = replace(
            self,
            entries=(self.entries > later).astype(float),
            libraries=(self.libraries > later).astype(float),
            order=order,
            timeline=timeline,
        )
        return earlier.extrapolated(self.unsampled_ratio).renumbered()

    def with_playlists(self, keys: Sequence[str], entries: Matrix) -> "Catalog":
        """Return a copy with these playlists appended. The songs are renumbered."""
        order = self.order and Sequences.of(
            np.append(self.order.lengths, np.diff(entries.indptr)),
            np.append(self.order.songs, entries.indices),
        )
        return replace(
            self,
            order=order,
            timeline=self.timeline and self.timeline.padded(len(keys)),
            units=self.units.with_placeholders(keys),
            entries=csr_array(vstack([self.entries, entries])),
            libraries=csr_array(vstack([self.libraries, empty_matrix(entries.shape)])),
        ).renumbered()

    def fingerprint(self) -> str:
        """Return a hash of the data that depends on neither the database nor the import order."""
        digest = hashlib.sha256()
        for keyed in (self.units, self.songs):
            digest.update(repr((keyed.sources.tolist(), keyed.keys.tolist())).encode())
        digest.update(repr(self.genre_names.tolist()).encode())
        for matrix in (self.entries, self.libraries, self.genres):
            digest.update(matrix.indptr.astype("<i8").tobytes())
            digest.update(matrix.indices.astype("<i4").tobytes())
        return digest.hexdigest()[:16]


def if_dated(timeline: Timeline | None) -> Timeline | None:
    """Return the timeline, or None if it has no event."""
    return timeline if timeline and len(timeline.songs) else None
