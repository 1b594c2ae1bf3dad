"""Ratings in memory, as a `Catalog` in which each listener's rated songs are a playlist.

So the ranker, its rules and the measures of lists serve listeners without knowing it.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack

from warehouse.catalog import (
    Booleans,
    Catalog,
    Floats,
    Integers,
    Matrix,
    Playlists,
    binary_matrix,
    empty_matrix,
)


class Rated(NamedTuple):
    """Some ratings, as parallel arrays. No pair of listener and song is there twice."""

    listeners: Integers
    songs: Integers
    ratings: Floats
    times: Floats  # In seconds since 1970; NaN where unknown.

    def take(self, which: Booleans | Integers) -> "Rated":
        return Rated._make(array[which] for array in self)

    def joined(self, other: "Rated") -> "Rated":
        return Rated._make(map(np.append, self, other))

    def moved(self, old: Catalog, new: Catalog) -> "Rated":
        """The same ratings, with the songs numbered as in `new`."""
        return self._replace(songs=new.songs.numbers_of(old.songs.ids)[self.songs])


@dataclass(frozen=True)
class Ratings:
    catalog: Catalog  # A song's popularity here is its number of ratings.
    rated: Rated  # In the order of the cells of `catalog.entries`.
    scales: Floats  # Listeners × 2: the lowest and the highest rating that each can give.

    @classmethod
    def of(cls, catalog: Catalog, rated: Rated, scales: Floats) -> Self:
        """These ratings, among the listeners and songs of `catalog`. Songs get new numbers."""
        shape = len(catalog.playlists), len(catalog.songs)
        entries = binary_matrix(rated.listeners, rated.songs, shape)
        renumbered = replace(catalog, entries=entries, libraries=empty_matrix(shape)).renumbered()
        rated = rated.moved(catalog, renumbered)
        return cls(renumbered, rated.take(np.lexsort((rated.songs, rated.listeners))), scales)

    def __len__(self) -> int:
        return len(self.rated.ratings)

    @property
    def listeners(self) -> Playlists:
        return self.catalog.playlists

    @property
    def counts(self) -> dict[str, int]:
        return {"listeners": len(self.listeners), "ratings": len(self)}

    @cached_property
    def mean(self) -> float:
        return float(self.rated.ratings.mean())

    @cached_property
    def listener_means(self) -> Floats:
        """The mean of all ratings stands in for that of a listener who has none."""
        sizes = self.catalog.sizes
        sums = np.bincount(self.rated.listeners, self.rated.ratings, len(sizes))
        return np.where(sizes > 0, sums / sizes.clip(1), self.mean)

    def matrix(self, values: Floats) -> Matrix:
        """Listeners × songs, with one of `values` for each rating. A stored 0 is a value too."""
        entries = self.catalog.entries
        return csr_array((values * 1.0, entries.indices, entries.indptr), shape=entries.shape)

    def take(self, which: Booleans) -> Self:
        """Only some of the ratings. Listeners keep their numbers."""
        return self.of(self.catalog, self.rated.take(which), self.scales)

    def of_source(self, source: str) -> Self:
        """Only this source's listeners."""
        theirs = np.flatnonzero(self.listeners.sources == source)
        rated = self.rated.take(np.isin(self.rated.listeners, theirs))
        rated = rated._replace(listeners=np.searchsorted(theirs, rated.listeners))
        catalog = replace(self.catalog, playlists=self.listeners.take(theirs))
        return self.of(catalog, rated, self.scales[theirs])

    def with_placeholders(self, listeners: Sequence[str], songs: Sequence[str] = ()) -> Self:
        """With more listeners and songs, which have no ratings, after the others."""
        old = self.catalog
        unknown = empty_matrix((len(old.genre_names), len(songs)))
        catalog = replace(
            old,
            playlists=old.playlists.with_placeholders(listeners),
            songs=old.songs.with_placeholders(songs),
            genres=csr_array(hstack([old.genres, unknown], format="csr")),
        )
        scale = self.scales[self.rated.listeners[0]]
        scales = np.vstack([self.scales, np.tile(scale, (len(listeners), 1))])
        return self.of(catalog, self.rated, scales)

    with_strangers = with_placeholders  # Its released name.

    def fingerprint(self) -> str:
        digest = hashlib.sha256(self.catalog.fingerprint().encode())
        digest.update(self.rated.ratings.astype("<f8").tobytes())
        return digest.hexdigest()[:8]
