"""Ratings in memory, as a `Catalog` in which each listener's rated songs are a playlist.

This lets the ranker, its rules and the list metrics work for listeners as they do for playlists.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from warehouse.data.arrays import Booleans, Floats, Integers, Matrix, binary_matrix, empty_matrix
from warehouse.data.catalog import Catalog, Units


class Rated(NamedTuple):
    """Ratings as parallel arrays. Each pair of a listener and a song occurs at most once."""

    listeners: Integers
    songs: Integers
    ratings: Floats
    times: Floats  # In seconds since 1970; NaN where unknown.

    def take(self, which: Booleans | Integers) -> "Rated":
        return Rated._make(array[which] for array in self)

    def joined(self, other: "Rated") -> "Rated":
        return Rated._make(map(np.append, self, other))

    def moved(self, old: Catalog, new: Catalog) -> "Rated":
        """Return the same ratings, with song numbers converted from `old` to `new`."""
        return self._replace(songs=new.songs.numbers_of(old.songs.ids)[self.songs])


@dataclass(frozen=True)
class Ratings:
    """The ratings that a rating model learns from.

    catalog  Has a playlist for each listener. A song's popularity is its number of ratings.
    rated    The ratings, in the order of the stored cells of `catalog.entries`.
    scales   An array of listeners × 2, with the lowest and highest rating that each can give.
    """

    catalog: Catalog
    rated: Rated
    scales: Floats

    @classmethod
    def of(cls, catalog: Catalog, rated: Rated, scales: Floats) -> Self:
        """Build from ratings of the listeners and songs in `catalog`. The songs are renumbered."""
        shape = len(catalog.units), len(catalog.songs)
        entries = binary_matrix(rated.listeners, rated.songs, shape)
        held = replace(catalog, entries=entries, libraries=empty_matrix(shape))
        held = replace(held, order=None, timeline=None)
        renumbered = held.extrapolated(0).renumbered()
        rated = rated.moved(catalog, renumbered)
        return cls(renumbered, rated.take(np.lexsort((rated.songs, rated.listeners))), scales)

    def __len__(self) -> int:
        return len(self.rated.ratings)

    @property
    def listeners(self) -> Units:
        return self.catalog.units

    @property
    def counts(self) -> dict[str, int]:
        return {"listeners": len(self.listeners), "ratings": len(self)}

    @cached_property
    def mean(self) -> float:
        return float(self.rated.ratings.mean())

    @cached_property
    def listener_means(self) -> Floats:
        """Each listener's mean rating, or the overall mean for a listener who has no ratings."""
        sizes = self.catalog.sizes
        sums = np.bincount(self.rated.listeners, self.rated.ratings, len(sizes))
        return np.where(sizes > 0, sums / sizes.clip(1), self.mean)

    def matrix(self, values: Floats) -> Matrix:
        """Return a matrix of listeners × songs from one value per rating. Zeros stay stored."""
        entries = self.catalog.entries
        return csr_array((values * 1.0, entries.indices, entries.indptr), shape=entries.shape)

    def take(self, which: Booleans) -> Self:
        """Return a copy with only the selected ratings. Listeners keep their numbers."""
        return self.of(self.catalog, self.rated.take(which), self.scales)

    def of_source(self, source: str) -> Self:
        """Return a copy with only this source's listeners and their ratings."""
        theirs = np.flatnonzero(self.listeners.sources == source)
        rated = self.rated.take(np.isin(self.rated.listeners, theirs))
        rated = rated._replace(listeners=np.searchsorted(theirs, rated.listeners))
        catalog = replace(self.catalog, units=self.listeners.take(theirs))
        return self.of(catalog, rated, self.scales[theirs])

    def with_placeholders(self, listeners: Sequence[str], songs: Sequence[str] = ()) -> Self:
        """Return a copy with placeholder listeners and songs appended, which have no ratings."""
        old = self.catalog
        unknown = empty_matrix((len(old.genre_names), len(songs)))
        catalog = replace(
            old,
            units=old.units.with_placeholders(listeners),
            songs=old.songs.with_placeholders(songs),
            genres=csr_array(hstack([old.genres, unknown], format="csr")),
        )
        scale = self.scales[self.rated.listeners[0]]
        scales = np.vstack([self.scales, np.tile(scale, (len(listeners), 1))])
        return self.of(catalog, self.rated, scales)

    def fingerprint(self) -> str:
        """Return a short hash of the catalogue and the rating values."""
        digest = hashlib.sha256(self.catalog.fingerprint().encode())
        digest.update(self.rated.ratings.astype("<f8").tobytes())
        return digest.hexdigest()[:8]
